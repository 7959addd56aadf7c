"""Moves settled hands' deals to the archive, and reads them there.

A file is listed, written, read back, and only then recorded, in the statement that removes its
rows. The next call finishes any listed file in the same place. Dealing never reads the archive,
so a slow store holds up no table.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

import asyncpg

from greekholdem.dealer import segment
from greekholdem.dealer.archive_store import ArchiveStore, Unfinished
from greekholdem.dealer.attempts import AttemptKey, HandKey, StoredAttempt
from greekholdem.runtime.archive.location import destination
from greekholdem.runtime.archive.reading import Place, RecentSegments
from greekholdem.runtime.archive.store import ArchiveFile, ArchiveUnavailable, DamagedArchive
from greekholdem.runtime.archive.writing import (
    SEGMENT,
    new_file_name,
    require_writable,
    write_and_read_back,
)
from greekholdem.v1.audit_pb2 import UnreadableHands

if TYPE_CHECKING:
    import pyarrow as pa

_EPOCH = datetime.fromtimestamp(0, UTC)


class Archive:
    def __init__(self, store: ArchiveStore, allowed: str | None, is_deployed: bool) -> None:
        self._store = store
        self._allowed = allowed
        self._is_deployed = is_deployed
        self._recent = RecentSegments[list[tuple[int, StoredAttempt]]]()

    async def add(self, location: str, last_hands: Mapping[str, int]) -> None:
        """Archives each table's hands through the one named, which the caller knows is settled."""
        location = destination(location, self._allowed, self._is_deployed)
        try:
            await require_writable(location)
            while not await self._begin(location, last_hands):
                pass
            for listed in await self._store.unfinished():
                await self._finish(listed)
        except ArchiveUnavailable as outage:
            raise outage.for_staff() from None

    async def hand(self, key: HandKey) -> list[StoredAttempt]:
        """Its attempts, or none if it is not archived."""
        if not (found := await self._store.segment_from(*key)):
            return []
        read = partial(_read, key[0], found.place, checks_files=False)
        attempts = await self._recent.get(found.place.sha256, read)
        return [attempt for _, attempt in attempts if attempt.key.hand == key[1]]

    async def chain_segment(
        self,
        after: AttemptKey,
        since: datetime,
        until: datetime,
        limit: int,
        unreadable: list[UnreadableHands],
    ) -> list[StoredAttempt]:
        """Like the store's. A lost or changed file is left out, and added to `unreadable`."""
        since_us, until_us = ((at - _EPOCH) // timedelta(microseconds=1) for at in (since, until))
        rows: list[StoredAttempt] = []
        hand, has_begun = after.hand, False
        while len(rows) < limit and (
            found := await self._store.segment_from(after.table_id, hand, since)
        ):
            hand = found.run.last_hand + 1
            try:
                attempts = await _read(after.table_id, found.place, checks_files=True)
            except DamagedArchive as damage:
                unreadable.append(UnreadableHands(**found.run._asdict(), problem=damage.message))
                continue
            for began_us, attempt in attempts:
                if began_us >= until_us:
                    return rows[:limit]
                has_begun |= began_us >= since_us
                if has_begun and attempt.key > after:
                    rows.append(attempt)
        return rows[:limit]

    async def _begin(self, location: str, last_hands: Mapping[str, int]) -> bool:
        with suppress(asyncpg.UniqueViolationError):  # Another dealer has listed some of them.
            await self._store.begin(ArchiveFile(location, new_file_name("deals")), last_hands)
            return True
        return False

    async def _finish(self, listed: Unfinished) -> None:
        contents = await self._store.contents(listed)
        if not (segments := [(run, segment.pack(map(dict, rows))) for run, rows in contents]):
            return
        file = ArchiveFile(listed.location, listed.name)
        rows = [run._asdict() | {SEGMENT: body} for run, body in segments]
        written = await write_and_read_back(file, await asyncio.to_thread(_schema), rows)
        await self._store.finish(listed.file_id, segments, written)


async def _read(table_id: str, place: Place, checks_files: bool) -> list[tuple[int, StoredAttempt]]:
    return segment.unpack(table_id, await place.read(checks_files))


def _schema() -> "pa.Schema":
    import pyarrow as pa

    hands = dict.fromkeys(("first_hand", "last_hand"), pa.int64())
    return pa.schema({"table_id": pa.string(), **hands, SEGMENT: pa.binary()})
