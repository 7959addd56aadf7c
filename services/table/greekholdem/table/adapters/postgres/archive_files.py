"""Which segments go to which archive file."""

from collections.abc import Sequence
from typing import NamedTuple

from greekholdem.runtime.archive.listing import ListedFile
from greekholdem.runtime.archive.store import ArchiveFile
from greekholdem.runtime.archive.writing import Written
from greekholdem.table.adapters.postgres.database import IS_CASH, Database
from greekholdem.table.adapters.postgres.segments import checked_body


class Packed(NamedTuple):
    table_id: str
    last_seq: int
    last_hand: int
    body: bytes


_BEGIN = f"""
WITH chosen AS (
    SELECT table_id, last_seq FROM segments
    WHERE file_id IS NULL AND ended_ms < $2 AND ({IS_CASH}) = $5
    ORDER BY ended_ms LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED
), listed AS (
    INSERT INTO archive_files (name, location) SELECT $1, $4 WHERE EXISTS (SELECT FROM chosen)
    RETURNING file_id, location, name
), assigned AS (
    UPDATE segments SET file_id = listed.file_id FROM listed, chosen
    WHERE (segments.table_id, segments.last_seq) = (chosen.table_id, chosen.last_seq)
)
SELECT * FROM listed
"""
_CONTENTS = """
SELECT table_id, last_seq, last_hand, sha256, body FROM segments LEFT JOIN LATERAL (
    SELECT body FROM segment_bodies
    WHERE table_id = segments.table_id AND last_seq = segments.last_seq OFFSET 0
) AS stored ON true
WHERE file_id = $1 AND start IS NULL ORDER BY table_id, last_seq
"""
# A trigger on `segments` removes their bodies.
_FINISH = """
WITH finished AS (
    UPDATE archive_files SET file_sha256 = $2, first_start = ($5::bigint[])[1]
    WHERE file_id = $1 AND file_sha256 IS NULL RETURNING file_id
), placed AS (
    UPDATE segments SET start = written.start
    FROM finished, unnest($3::text[], $4::bigint[], $5::bigint[]) AS written (id, seq, start)
    WHERE table_id = written.id AND last_seq = written.seq
)
SELECT FROM finished
"""


async def needs_file(db: Database, before_ms: int, cash: bool) -> bool:
    query = f"""
        SELECT FROM segments WHERE file_id IS NULL AND ended_ms < $1 AND ({IS_CASH}) = $2
        ORDER BY ended_ms LIMIT 1
    """
    return bool(await db.fetch(query, before_ms, cash))


async def begin(
    db: Database, file: ArchiveFile, before_ms: int, segments: int, cash: bool
) -> ListedFile | None:
    """Lists a file, and gives it the oldest segments that have none. None if there are no such."""
    rows = await db.fetch(_BEGIN, file.name, before_ms, segments, file.location, cash)
    return ListedFile.of(rows[0]) if rows else None


async def contents(db: Database, file_id: int) -> list[Packed]:
    """Nothing, if another process has finished the file."""
    return [
        Packed(row[0], row[1], row[2], checked_body(row[0], row[1], row))
        for row in await db.fetch(_CONTENTS, file_id)
    ]


async def finish(db: Database, file_id: int, segments: Sequence[Packed], written: Written) -> bool:
    """False if another process has done it."""
    keys = [each.table_id for each in segments], [each.last_seq for each in segments]
    return bool(await db.fetch(_FINISH, file_id, written.sha256, *keys, written.starts))
