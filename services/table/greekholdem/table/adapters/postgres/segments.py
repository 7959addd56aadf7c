"""Reads segments, from the database or from the archive.

History only ever moves from `log` to a segment, and from there to the archive. So whoever has not
found it in one place finds it in the next.
"""

import asyncio
from collections.abc import Sequence
from functools import partial
from hashlib import sha256

from asyncpg import Record

from greekholdem.internal.v1.segments_pb2 import LogSegment
from greekholdem.runtime.archive.reading import PLACE_COLUMNS, Place, RecentSegments
from greekholdem.runtime.postgres.database import Connection
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.log.reading import DamagedLog
from greekholdem.table.log.segment import unpack

# SQL for a column of a table's newest segment, or 0. It takes the column, and the table's id.
LATEST = """coalesce(
    (SELECT {} FROM segments WHERE segments.table_id = {} ORDER BY last_seq DESC LIMIT 1), 0
)"""

_FIND = """
SELECT last_seq, sha256 FROM segments WHERE table_id = $1 AND last_seq >= $2
ORDER BY last_seq LIMIT 1
"""
_FETCH = f"""
SELECT {PLACE_COLUMNS},
    (SELECT body FROM segment_bodies WHERE table_id = $1 AND last_seq = $2) AS body
FROM segments LEFT JOIN archive_files USING (file_id) WHERE table_id = $1 AND last_seq = $2
"""


class Segments:
    def __init__(self, db: "Database | Connection", checks_files: bool = False) -> None:
        self._db = db
        self._checks_files = checks_files
        self._recent = RecentSegments[LogSegment]()

    async def holding(self, table_id: str, seq: int) -> LogSegment | None:
        """The one that has this event, unless it is not packed."""
        for last_seq, checksum in await self._db.fetch(_FIND, table_id, seq):
            return await self._recent.get(checksum, partial(self._fetch, table_id, last_seq))
        return None

    async def secret(self) -> bytes:
        """The key to their answers."""
        return bytes((await self._db.fetch("SELECT secret FROM archiving"))[0][0])

    async def rows(self, table_id: str, first_seq: int, last_seq: int) -> Sequence[bytes]:
        """The packed rows that hold these events, or the first of them."""
        rows = []
        while first_seq <= last_seq and (segment := await self.holding(table_id, first_seq)):
            for row in segment.rows:
                if first_seq <= min(row.seq, last_seq):
                    rows.append(row.events)
                    first_seq = row.seq + 1
        return rows

    async def _fetch(self, table_id: str, last_seq: int) -> LogSegment:
        (row,) = await self._db.fetch(_FETCH, table_id, last_seq)
        if row["start"] is None:
            body = checked_body(table_id, last_seq, row)
        else:
            body = await Place.of(row).read(self._checks_files)
        return await asyncio.to_thread(unpack, body)


def checked_body(table_id: str, last_seq: int, row: Record) -> bytes:
    body: bytes = row["body"] or b""
    if sha256(body).digest() != row["sha256"]:
        raise DamagedLog(table_id, f"the segment that ends at event {last_seq} has changed")
    return body
