"""Moves segments to the archive, a file at a time.

1. The file is listed, with its segments.
2. The dealer archives the same hands' deals.
3. The file is written, and read back.
4. One statement records where each segment is, and removes it from the database.

Each step can be taken twice, and the next run finishes any listed file in the same place. So a
crash at any point loses no hand and leaves none in two files.
"""

import asyncio
from collections.abc import AsyncIterator

from greekholdem.runtime.archive.listing import ListedFile, unfinished_files
from greekholdem.runtime.archive.store import ArchiveFile
from greekholdem.runtime.archive.writing import new_file_name, require_writable, write_and_read_back
from greekholdem.runtime.errors import Refusal
from greekholdem.table import metrics
from greekholdem.table.adapters.postgres import archive_files
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.archive import columns
from greekholdem.table.archive.ports import PastDeals
from greekholdem.table.log.reading import DamagedLog
from greekholdem.tournament import ids
from greekholdem.v1.archive_pb2 import ArchiveHandsResponse

SEGMENTS_PER_FILE = 100
# Apart, so that no query over the cash hands adds up chips.
_FOLDERS = {"hands": True, "tournament-hands": False}  # whether each is for cash


async def archive_segments(
    db: Database, deals: PastDeals, location: str, before_ms: int
) -> AsyncIterator[ArchiveHandsResponse]:
    for listed in await unfinished_files(db):
        yield await _finish(db, deals, listed)
    for folder, cash in _FOLDERS.items():
        while await archive_files.needs_file(db, before_ms, cash):
            await require_writable(location)
            file = ArchiveFile(location, new_file_name(folder))
            if new := await archive_files.begin(db, file, before_ms, SEGMENTS_PER_FILE, cash):
                yield await _finish(db, deals, new)


async def _finish(db: Database, deals: PastDeals, listed: ListedFile) -> ArchiveHandsResponse:
    file = listed.file
    try:
        segments = await archive_files.contents(db, listed.file_id)
        rows = [row for each in segments for row in await asyncio.to_thread(columns.rows_of, each)]
    except DamagedLog as damage:
        return ArchiveHandsResponse(problems=[damage.message])
    except (OSError, Refusal):
        raise
    except Exception as error:
        return ArchiveHandsResponse(problems=[f"the file {file.name} cannot be made: {error!r}"])
    if not segments:
        return ArchiveHandsResponse()
    await deals.archive(file.location, {each.table_id: each.last_hand for each in segments})
    schema = await asyncio.to_thread(columns.schema, ids.is_cash(segments[0].table_id))
    written = await write_and_read_back(file, schema, rows)
    if not await archive_files.finish(db, listed.file_id, segments, written):
        return ArchiveHandsResponse()
    metrics.HANDS_ARCHIVED.inc(len(rows))
    return ArchiveHandsResponse(file=file.name, hands=len(rows))
