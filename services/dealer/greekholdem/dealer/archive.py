"""Packs settled hands' deals into segments, moves those to the archive, and reads them.

A segment or a file is listed before it is made, and the next call finishes any that is listed. What
it replaces is removed by the statement that records it. Dealing reads neither, so a slow store
holds up no table.
"""

import asyncio
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from greekholdem.dealer import segment
from greekholdem.dealer.archive_store import ArchiveStore, Run
from greekholdem.dealer.attempts import AttemptKey, HandKey, StoredAttempt
from greekholdem.runtime.archive.listing import ListedFile
from greekholdem.runtime.archive.location import destination
from greekholdem.runtime.archive.reading import RecentSegments
from greekholdem.runtime.archive.store import ArchiveFile, ArchiveUnavailable, DamagedHistory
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

    async def pack(self, last_hands: Mapping[str, int]) -> None:
        """Packs each table's hands through the one named, as far as they are closed."""
        for run in await self._store.runs_to_pack(last_hands):
            await self._store.pack(run, segment.pack(map(dict, await self._store.rows(run))))

    async def archive(self, location: str, last_hands: Mapping[str, int]) -> None:
        """Like `pack`, and then archives them."""
        location = destination(location, self._allowed, self._is_deployed)
        await self.pack(last_hands)
        try:
            if await self._store.needs_file(last_hands):
                await require_writable(location)
                await self._store.begin(ArchiveFile(location, new_file_name("deals")), last_hands)
            for listed in await self._store.unfinished():
                await self._finish(listed)
        except ArchiveUnavailable as outage:
            raise outage.for_staff() from None

    async def hand(self, key: HandKey) -> list[StoredAttempt]:
        """Its attempts, or none if it is not packed."""
        if not (found := await self._store.segment_from(*key)):
            return []
        read = partial(self._read, found.run, checks_files=False)
        attempts = await self._recent.get(found.sha256, read)
        return [attempt for _, attempt in attempts if attempt.key.hand == key[1]]

    async def chain_segment(
        self,
        after: AttemptKey,
        since: datetime,
        until: datetime,
        limit: int,
        unreadable: list[UnreadableHands],
    ) -> list[StoredAttempt]:
        """Like the store's. What is lost or changed is left out, and added to `unreadable`."""
        since_us, until_us = ((at - _EPOCH) // timedelta(microseconds=1) for at in (since, until))
        rows: list[StoredAttempt] = []
        hand, has_begun = after.hand, False
        while len(rows) < limit and (
            found := await self._store.segment_from(after.table_id, hand, since)
        ):
            hand = found.run.last_hand + 1
            try:
                attempts = await self._read(found.run, checks_files=True)
            except DamagedHistory as damage:
                unreadable.append(UnreadableHands(**found.run._asdict(), problem=damage.message))
                continue
            for began_us, attempt in attempts:
                if began_us >= until_us:
                    return rows[:limit]
                has_begun |= began_us >= since_us
                if has_begun and attempt.key > after:
                    rows.append(attempt)
        return rows[:limit]

    async def _finish(self, listed: ListedFile) -> None:
        if segments := await self._store.contents(listed.file_id):
            rows = [run._asdict() | {SEGMENT: body} for run, body in segments]
            written = await write_and_read_back(listed.file, await asyncio.to_thread(_schema), rows)
            await self._store.finish(listed.file_id, [run for run, _ in segments], written)

    async def _read(self, run: Run, checks_files: bool) -> list[tuple[int, StoredAttempt]]:
        return segment.unpack(run.table_id, await self._store.body(run, checks_files))


def _schema() -> "pa.Schema":
    import pyarrow as pa

    hands = dict.fromkeys(("first_hand", "last_hand"), pa.int64())
    return pa.schema({"table_id": pa.string(), **hands, SEGMENT: pa.binary()})
