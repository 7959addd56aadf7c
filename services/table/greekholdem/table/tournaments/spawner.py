"""Opens tournaments, and keeps each template's open.

Every node does this, with no leader. A template's next tournament is opened under a key made of
its start or of the one before it, so nodes that see the same need open one between them.
"""

from copy import copy

from greekholdem.runtime.concurrency.periodic import attempt
from greekholdem.table.deals import Deals
from greekholdem.table.game.director.config import table_config
from greekholdem.table.log.opening import first_commit
from greekholdem.table.ports import Catalog, Clock, NewTable, Randomness, TemplateInUse
from greekholdem.table.requests import TABLE_ID_BYTES, request_key
from greekholdem.table.tournaments.templates import open_starts_ms
from greekholdem.tournament import ids
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.tournament_log_pb2 import TournamentOpened
from greekholdem.v1.tournament_pb2 import Tournament
from greekholdem.v1.tournament_terms_pb2 import TournamentConfig


class TournamentSpawner:
    def __init__(self, catalog: Catalog, deals: Deals, clock: Clock, random: Randomness) -> None:
        self._catalog = catalog
        self._deals = deals
        self._clock = clock
        self._random = random

    async def open(
        self,
        config: TournamentConfig,
        key: bytes,
        fingerprint: bytes = b"",
        action: StaffAction | None = None,
    ) -> tuple[str, bytes]:
        """Opens one, unless `key` has. Gives that key's tournament and fingerprint."""
        name = ids.PREFIX + self._random.randbytes(TABLE_ID_BYTES).hex()
        seed = await self._deals.seat_seed(name)
        opened = TournamentOpened(config=config, seat_seed=seed)
        first = first_commit(name, table_config(name, config, 0), self._clock.now_ms(), opened)
        if action:
            action.target = name
        terms = Tournament(tournament_id=name, config=config, seat_seed=seed)
        return await self._catalog.create(NewTable(first, "", key, fingerprint, action, terms))

    async def follow_templates(self) -> None:
        now_ms = self._clock.now_ms()
        for in_use in await self._catalog.tournament_templates(now_ms):
            if not in_use.template.retired:
                what = f"following the template {in_use.template.template_id}"
                await attempt(what, self._follow(in_use, now_ms))

    async def _follow(self, in_use: TemplateInUse, now_ms: int) -> None:
        template, config = in_use.template, copy(in_use.template.config)
        if template.HasField("schedule"):
            for start_ms in open_starts_ms(template.schedule, now_ms):
                if start_ms not in in_use.starts_ms:
                    config.starts_at_ms = start_ms
                    await self.open(config, request_key("", template.template_id, f"at {start_ms}"))
        elif not in_use.registering:
            await self.open(
                config, request_key("", template.template_id, f"after {in_use.latest_id}")
            )
