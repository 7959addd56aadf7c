"""Which of the dealer's hands are in which archive file."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from asyncpg import Record

from greekholdem.runtime.archive.reading import PLACE_COLUMNS, Place
from greekholdem.runtime.archive.store import ArchiveFile
from greekholdem.runtime.archive.writing import Written
from greekholdem.runtime.postgres.database import Database, columns_of

HANDS_PER_SEGMENT = 50


class Unfinished(NamedTuple):
    file_id: int
    location: str
    name: str


class Run(NamedTuple):
    """The hands of one segment."""

    table_id: str
    first_hand: int
    last_hand: int


class Archived(NamedTuple):
    run: Run
    place: Place


# The latest hand stays, since the next seal names its hash and a checkpoint signs it.
_BEGIN = f"""
WITH wanted AS (
    SELECT id COLLATE "C" AS table_id, first_hand,
        least(first_hand + {HANDS_PER_SEGMENT - 1}, through) AS last_hand
    FROM unnest($2::text[], $3::bigint[]) AS asked (id, hand), LATERAL (
        SELECT least(asked.hand, coalesce(max(seals.hand), 0) - 1) AS through
        FROM seals WHERE table_id = id
    ) AS head, generate_series(
        (SELECT coalesce(max(last_hand), 0) + 1 FROM segments WHERE table_id = id),
        through, {HANDS_PER_SEGMENT}
    ) AS first_hand
), listed AS (
    INSERT INTO archive_files (name, location) SELECT $1, $4 WHERE EXISTS (SELECT FROM wanted)
    RETURNING file_id
)
INSERT INTO segments SELECT wanted.*, file_id FROM wanted, listed ORDER BY table_id, first_hand
"""
_MICROSECONDS = "(extract(epoch FROM {0}_at) * 1e6)::bigint AS {0}_us"
_ROWS = f"""
SELECT hand, attempt, seal_hash, seal, s.key_id, ciphertext,
    nonces, missing, blamed, o.key_id AS burn_key_id, o.signature AS burn_signature,
    record_hash, voided, c.key_id AS closing_key_id, c.signature AS closing_signature,
    {", ".join(map(_MICROSECONDS.format, ("sealed", "decided", "closed")))}
FROM (SELECT * FROM seals WHERE table_id = $1 AND hand BETWEEN $2 AND $3) AS s
    LEFT JOIN (SELECT * FROM outcomes WHERE table_id = $1 AND hand BETWEEN $2 AND $3) AS o
        USING (hand, attempt)
    LEFT JOIN (SELECT * FROM closings WHERE table_id = $1 AND hand BETWEEN $2 AND $3) AS c
        USING (hand, attempt)
WHERE EXISTS (SELECT FROM segments WHERE table_id = $1 AND last_hand = $3 AND start IS NULL)
ORDER BY hand, attempt
"""
# A trigger on `segments` removes their hands' rows.
_FINISH = """
WITH finished AS (
    UPDATE archive_files SET file_sha256 = $2, first_start = ($6::bigint[])[1]
    WHERE file_id = $1 AND file_sha256 IS NULL RETURNING file_id
)
UPDATE segments SET start = written.start, size = length(body), sha256 = sha256(body),
    last_began_at = coalesce((
        SELECT max(sealed_at) FROM seals
        WHERE table_id = id AND hand BETWEEN first_hand AND last_hand AND attempt = 1
    ), now())
FROM finished, unnest($3::text[], $4::bigint[], $5::bytea[], $6::bigint[])
    AS written (id, hand, body, start)
WHERE table_id = written.id AND last_hand = written.hand
"""
_FROM_HAND = f"""
SELECT table_id, first_hand, last_hand, {PLACE_COLUMNS}
FROM segments JOIN archive_files USING (file_id)
WHERE table_id = $1 AND start IS NOT NULL AND last_hand >= $2 {{}} ORDER BY last_hand LIMIT 1
"""
_SINCE = """AND last_hand >= (
    SELECT last_hand FROM segments WHERE table_id = $1 AND last_began_at >= $3
    ORDER BY last_began_at, last_hand LIMIT 1
)"""


class ArchiveStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def begin(self, file: ArchiveFile, last_hands: Mapping[str, int]) -> None:
        """Lists a file for those of these hands that have none. From now on they cannot change."""
        await self._db.fetch(_BEGIN, file.name, *columns_of(last_hands.items(), 2), file.location)

    async def unfinished(self) -> list[Unfinished]:
        query = (
            "SELECT file_id, location, name FROM archive_files WHERE file_sha256 IS NULL ORDER BY 1"
        )
        return [Unfinished(*row) for row in await self._db.fetch(query)]

    async def contents(self, file: Unfinished) -> list[tuple[Run, list[Record]]]:
        """Nothing, if another dealer has finished the file."""
        query = """
            SELECT table_id, first_hand, last_hand FROM segments
            WHERE file_id = $1 AND start IS NULL ORDER BY table_id, first_hand
        """
        runs = [Run(*row) for row in await self._db.fetch(query, file.file_id)]
        found = [(run, await self._db.fetch(_ROWS, *run)) for run in runs]
        return found if await self._db.fetch(query, file.file_id) else []

    async def finish(
        self,
        file_id: int,
        segments: Sequence[tuple[Run, bytes]],
        written: Written,
    ) -> None:
        rows = ((run.table_id, run.last_hand, body) for run, body in segments)
        await self._db.fetch(_FINISH, file_id, written.sha256, *columns_of(rows, 3), written.starts)

    async def segment_from(
        self, table_id: str, hand: int, since: datetime | None = None
    ) -> Archived | None:
        """The first that has this hand or a later one, and one that began at or after `since`."""
        query, times = (
            (_FROM_HAND.format(_SINCE), [since]) if since else (_FROM_HAND.format(""), [])
        )
        rows = await self._db.fetch(query, table_id, hand, *times)
        return Archived(Run(*rows[0][:3]), Place.of(rows[0])) if rows else None
