"""The dealer's segments: which hands each holds, and whether it is in the database or a file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from asyncpg import Record, UniqueViolationError

from greekholdem.runtime.archive.listing import ListedFile, unfinished_files
from greekholdem.runtime.archive.reading import PLACE_COLUMNS, Place
from greekholdem.runtime.archive.store import ArchiveFile, DamagedHistory
from greekholdem.runtime.archive.writing import Written
from greekholdem.runtime.postgres.database import Database, columns_of

# Over the table service's 50, so that a latest hand which had to stay fits in with the next ones.
HANDS_PER_SEGMENT = 64


class Run(NamedTuple):
    """The hands of one segment."""

    table_id: str
    first_hand: int
    last_hand: int


class Packed(NamedTuple):
    run: Run
    sha256: bytes


# The latest hand stays, since the next seal names its hash and a checkpoint signs it. So do
# all from the first that is cut and not closed, since a packed hand can take no closing.
_LIST_RUNS = f"""
INSERT INTO segments
SELECT id, first_hand, least(first_hand + {HANDS_PER_SEGMENT - 1}, through)
FROM unnest($1::text[], $2::bigint[]) AS asked (id, hand), LATERAL (
    SELECT least(asked.hand, coalesce(max(seals.hand), 0) - 1, (
        SELECT min(cut.hand) - 1 FROM outcomes AS cut LEFT JOIN closings USING (table_id, hand)
        WHERE table_id = id AND cut.hand <= asked.hand AND nonces IS NOT NULL AND closed_at IS NULL
    )) AS through
    FROM seals WHERE table_id = id
) AS head, generate_series(
    (SELECT coalesce(max(last_hand), 0) + 1 FROM segments WHERE table_id = id),
    through, {HANDS_PER_SEGMENT}
) AS first_hand
ORDER BY id COLLATE "C", first_hand
"""
_UNPACKED = """
SELECT table_id, first_hand, last_hand FROM segments WHERE sha256 IS NULL AND table_id = ANY($1)
ORDER BY table_id, last_hand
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
ORDER BY hand, attempt
"""
# A trigger on `segments` removes the hands' rows.
_PACK = """
UPDATE segments SET body = $4, size = length($4::bytea), sha256 = sha256($4),
    last_began_at = coalesce((
        SELECT max(sealed_at) FROM seals
        WHERE table_id = $1 AND hand BETWEEN $2 AND $3 AND attempt = 1
    ), now())
WHERE table_id = $1 AND last_hand = $3 AND sha256 IS NULL
"""
# One that has changed stays here, where the audit names it and it can be restored.
_FOR_A_FILE = """
SELECT table_id, last_hand FROM unnest($1::text[], $2::bigint[]) AS asked (id, hand)
    JOIN segments ON table_id = id AND last_hand <= hand
WHERE file_id IS NULL AND sha256 = sha256(body) ORDER BY table_id, last_hand
"""
_BEGIN = f"""
WITH chosen AS ({_FOR_A_FILE} FOR NO KEY UPDATE OF segments), listed AS (
    INSERT INTO archive_files (name, location) SELECT $3, $4 WHERE EXISTS (SELECT FROM chosen)
    RETURNING file_id
)
UPDATE segments SET file_id = listed.file_id FROM listed, chosen
WHERE (segments.table_id, segments.last_hand) = (chosen.table_id, chosen.last_hand)
"""
_CONTENTS = """
SELECT table_id, first_hand, last_hand, sha256, body FROM segments
WHERE file_id = $1 AND start IS NULL ORDER BY table_id, last_hand
"""
_FINISH = """
WITH finished AS (
    UPDATE archive_files SET file_sha256 = $2, first_start = ($5::bigint[])[1]
    WHERE file_id = $1 AND file_sha256 IS NULL RETURNING file_id
)
UPDATE segments SET start = written.start, body = NULL
FROM finished, unnest($3::text[], $4::bigint[], $5::bigint[]) AS written (id, hand, start)
WHERE table_id = written.id AND last_hand = written.hand
"""
_FROM_HAND = """
SELECT table_id, first_hand, last_hand, sha256 FROM segments
WHERE table_id = $1 AND sha256 IS NOT NULL AND last_hand >= $2 {} ORDER BY last_hand LIMIT 1
"""
_SINCE = """AND last_hand >= (
    SELECT last_hand FROM segments WHERE table_id = $1 AND last_began_at >= $3
    ORDER BY last_began_at, last_hand LIMIT 1
)"""
_FETCH = f"""
SELECT {PLACE_COLUMNS}, body FROM segments LEFT JOIN archive_files USING (file_id)
WHERE table_id = $1 AND last_hand = $2
"""


class ArchiveStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def runs_to_pack(self, last_hands: Mapping[str, int]) -> list[Run]:
        """Lists those of these hands that are in no segment. From then on they cannot change."""
        while True:
            with suppress(UniqueViolationError):  # Another dealer has listed some of them.
                await self._db.fetch(_LIST_RUNS, *columns_of(last_hands.items(), 2))
                return [Run(*row) for row in await self._db.fetch(_UNPACKED, list(last_hands))]

    async def rows(self, run: Run) -> list[Record]:
        return await self._db.fetch(_ROWS, *run)

    async def pack(self, run: Run, body: bytes) -> None:
        """It does nothing if another dealer has been first."""
        await self._db.fetch(_PACK, *run, body)

    async def needs_file(self, last_hands: Mapping[str, int]) -> bool:
        return bool(await self._db.fetch(_FOR_A_FILE, *columns_of(last_hands.items(), 2)))

    async def begin(self, file: ArchiveFile, last_hands: Mapping[str, int]) -> None:
        """Lists a file for those of these hands' segments that have none."""
        await self._db.fetch(_BEGIN, *columns_of(last_hands.items(), 2), file.name, file.location)

    async def unfinished(self) -> list[ListedFile]:
        return await unfinished_files(self._db)

    async def contents(self, file_id: int) -> list[tuple[Run, bytes]]:
        """Nothing, if another dealer has finished the file."""
        rows = await self._db.fetch(_CONTENTS, file_id)
        return [(run := Run(*row[:3]), _checked_body(run, row)) for row in rows]

    async def finish(self, file_id: int, runs: Sequence[Run], written: Written) -> None:
        keys = columns_of(((run.table_id, run.last_hand) for run in runs), 2)
        await self._db.fetch(_FINISH, file_id, written.sha256, *keys, written.starts)

    async def segment_from(
        self, table_id: str, hand: int, since: datetime | None = None
    ) -> Packed | None:
        """The first that has this hand or a later one, and one that began at or after `since`."""
        query, times = (
            (_FROM_HAND.format(_SINCE), [since]) if since else (_FROM_HAND.format(""), [])
        )
        rows = await self._db.fetch(query, table_id, hand, *times)
        return Packed(Run(*rows[0][:3]), rows[0]["sha256"]) if rows else None

    async def body(self, run: Run, checks_files: bool) -> bytes:
        (row,) = await self._db.fetch(_FETCH, run.table_id, run.last_hand)
        if row["start"] is None:
            return _checked_body(run, row)
        return await Place.of(row).read(checks_files)


def _checked_body(run: Run, row: Record) -> bytes:
    body: bytes = row["body"] or b""
    if sha256(body).digest() != row["sha256"]:
        hands = f"hands {run.first_hand} to {run.last_hand} of table {run.table_id}"
        raise DamagedHistory(f"the dealer's segment with {hands} has changed")
    return body
