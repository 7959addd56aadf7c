"""Moves segments to the archive, a file at a time.

1. The file is listed, with its segments.
2. The dealer archives the same hands' deals.
3. The file is written, and read back.
4. One statement records where each segment is, and removes it from the database.

Each step can be taken twice, and the next run finishes any listed file in the same place. So a
crash at any point loses no hand and leaves none in two files.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import TypeAlias

from greekholdem.runtime.archive.store import ArchiveFile
from greekholdem.runtime.archive.writing import new_file_name, require_writable, write_and_read_back
from greekholdem.runtime.errors import Refusal
from greekholdem.table import metrics
from greekholdem.table.adapters.postgres import archive_files
from greekholdem.table.adapters.postgres.archive_files import Unfinished
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.archive import columns
from greekholdem.table.log.reading import DamagedLog
from greekholdem.v1.archive_pb2 import ArchiveHandsResponse

SEGMENTS_PER_FILE = 100

# It takes the location, and each table's last hand.
ArchiveDeals: TypeAlias = Callable[[str, Mapping[str, int]], Awaitable[object]]


async def archive_segments(
    db: Database, archive_deals: ArchiveDeals, location: str, before_ms: int
) -> AsyncIterator[ArchiveHandsResponse]:
    await require_writable(location)
    for listed in await archive_files.unfinished(db):
        yield await _finish(db, archive_deals, listed)
    while new := await archive_files.begin(
        db, ArchiveFile(location, new_file_name("hands")), before_ms, SEGMENTS_PER_FILE
    ):
        yield await _finish(db, archive_deals, new)


async def _finish(
    db: Database, archive_deals: ArchiveDeals, listed: Unfinished
) -> ArchiveHandsResponse:
    try:
        segments = await archive_files.contents(db, listed)
        rows = [row for each in segments for row in await asyncio.to_thread(columns.rows_of, each)]
    except DamagedLog as damage:
        return ArchiveHandsResponse(problems=[damage.message])
    except (OSError, Refusal):
        raise
    except Exception as error:
        return ArchiveHandsResponse(problems=[f"the file {listed.name} cannot be made: {error!r}"])
    if not segments:
        return ArchiveHandsResponse()
    file = ArchiveFile(listed.location, listed.name)
    await archive_deals(file.location, {each.table_id: each.last_hand for each in segments})
    written = await write_and_read_back(file, await asyncio.to_thread(columns.schema), rows)
    if not await archive_files.finish(db, listed.file_id, segments, written):
        return ArchiveHandsResponse()
    metrics.HANDS_ARCHIVED.inc(len(rows))
    return ArchiveHandsResponse(file=file.name, hands=len(rows))
