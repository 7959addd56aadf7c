"""Notes the hashes of devices and addresses in players' tokens, from which links are suggested."""

from greekholdem.runtime.auth.callers import Caller
from greekholdem.table.adapters.postgres import links
from greekholdem.table.adapters.postgres.database import Database

STORE_EVERY_S = 1
MAX_UNSTORED = 50_000  # Any more are noted with their players' next tokens.


class TokenHashes:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._unstored: set[tuple[str, str, str]] = set()

    def note(self, caller: Caller) -> None:
        if caller.player_id and len(self._unstored) < MAX_UNSTORED:
            self._unstored.update((kind, value, caller.player_id) for kind, value in caller.hashes)

    async def store(self) -> None:
        if batch := self._unstored.copy():
            await links.note_hashes(self._db, batch)
            self._unstored -= batch
