"""The dealer's rows. A batch reads them in one statement and adds to them in one."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

import asyncpg

from greekholdem.dealer.attempts import (
    MAX_HAND,
    Additions,
    AttemptKey,
    HandKey,
    StoredAttempt,
    attempt_from_row,
)
from greekholdem.fairness.checkpoint import Head
from greekholdem.runtime.concurrency.splitting import BATCH_TIMEOUT_MS
from greekholdem.runtime.postgres.database import Database, columns_of

MAX_LOCK_WAIT_S = 8

_APPEND = """
WITH sealed AS (
    INSERT INTO seals (table_id, hand, attempt, seal_hash, seal, key_id, ciphertext)
    SELECT * FROM unnest($1::text[], $2::bigint[], $3::int[],
                         $4::bytea[], $5::bytea[], $6::text[], $7::bytea[])
), decided AS (
    INSERT INTO outcomes (table_id, hand, attempt, nonces, missing, blamed, key_id, signature)
    SELECT * FROM unnest($8::text[], $9::bigint[], $10::int[],
                         $11::bytea[], $12::bytea[], $13::bool[], $14::text[], $15::bytea[])
)
INSERT INTO closings (table_id, hand, attempt, record_hash, voided, key_id, signature)
SELECT * FROM unnest($16::text[], $17::bigint[], $18::int[],
                     $19::bytea[], $20::bool[], $21::text[], $22::bytea[])
"""

# One descent of the index for each table, however many hands it has had.
_HEADS = """
WITH RECURSIVE tables (id) AS (
    SELECT min(table_id) FROM seals WHERE table_id > $1
    UNION ALL
    SELECT (SELECT min(table_id) FROM seals WHERE table_id > id) FROM tables WHERE id IS NOT NULL
)
SELECT head.* FROM (SELECT id FROM tables LIMIT $2) AS page, LATERAL (
    SELECT table_id, hand, attempt, seal_hash FROM seals WHERE table_id = page.id
    ORDER BY hand DESC, attempt DESC LIMIT 1
) head
ORDER BY head.table_id
"""


def _time_of(table: str, column: str) -> str:
    key = "(table_id, hand, attempt) = (a.table_id, a.hand, a.attempt)"
    return f"(SELECT {column} FROM {table} WHERE {key})"


# Times pick the nearest hand outside each end. So what lies between is a whole segment of the
# chain, and a hand whose first seal has been removed is still listed.
_CHAIN_SEGMENT = f"""
SELECT *, greatest({_time_of("seals", "sealed_at")},
                   {_time_of("outcomes", "decided_at")},
                   {_time_of("closings", "closed_at")}) AS changed_at
FROM attempts a
WHERE table_id = $1 AND (hand > $2 OR attempt > $3)
  AND hand >= greatest($2, (SELECT hand + 1 FROM seals
                            WHERE table_id = $1 AND attempt = 1 AND sealed_at < $4
                            ORDER BY sealed_at DESC, hand DESC LIMIT 1))
  AND hand <= least({MAX_HAND}, (SELECT hand - 1 FROM seals
                                 WHERE table_id = $1 AND attempt = 1 AND sealed_at >= $5
                                 ORDER BY sealed_at, hand LIMIT 1))
ORDER BY hand, attempt LIMIT $6
"""


class Store:
    """The `DealStore` port on PostgreSQL, and the reads of past hands."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def hands(self, keys: Collection[HandKey]) -> dict[HandKey, list[StoredAttempt]]:
        rows = await self._db.fetch("SELECT * FROM attempts_of($1, $2)", *_columns(keys, 2))
        hands: dict[HandKey, list[StoredAttempt]] = {key: [] for key in keys}
        for attempt in sorted(map(_attempt, rows), key=lambda attempt: attempt.key.attempt):
            hands[attempt.key[:2]].append(attempt)
        return hands

    async def append(self, new: Additions, timeout_ms: int) -> bool:
        seals = [(*a.key, a.seal_hash, a.encoded_seal, a.key_id, a.ciphertext) for a in new.sealed]
        outcomes = [(*a.key, *_outcome(a)) for a in new.decided]
        closings = [
            (*a.key, a.closing.record_hash, a.closing.voided, a.closing.key_id, a.closing.signature)
            for a in new.closed
            if a.closing
        ]
        if seals or outcomes or closings:
            columns = (*_columns(seals, 7), *_columns(outcomes, 8), *_columns(closings, 7))
            try:
                if timeout_ms == BATCH_TIMEOUT_MS:  # the pool's own, which costs no round trip
                    await self._db.fetch(_APPEND, *columns)
                else:
                    await self._execute_within(timeout_ms, _APPEND, *columns)
            except asyncpg.UniqueViolationError:
                return False
        return True

    async def write_nothing(self) -> None:
        await self._execute_within(1000 * MAX_LOCK_WAIT_S, _APPEND, *[()] * 22)
        await self.hands([])

    async def any_key_id(self) -> str | None:
        rows = await self._db.fetch("SELECT key_id FROM seals LIMIT 1")
        return rows[0]["key_id"] if rows else None

    async def heads(self, after_table_id: str, limit: int) -> list[Head]:
        return [Head(*row) for row in await self._db.fetch(_HEADS, after_table_id, limit)]

    async def unclosed(self, table_id: str) -> list[int]:
        query = """
            SELECT hand FROM outcomes WHERE table_id = $1 AND nonces IS NOT NULL
            EXCEPT SELECT hand FROM closings WHERE table_id = $1 ORDER BY hand
        """
        return [row["hand"] for row in await self._db.fetch(query, table_id)]

    async def chain_segment(
        self, after: AttemptKey, since: datetime, until: datetime, limit: int
    ) -> list[StoredAttempt]:
        """The next attempts of one table, among its hands that began in this time."""
        return list(
            map(_attempt, await self._db.fetch(_CHAIN_SEGMENT, *after, since, until, limit))
        )

    async def log_openings(self, auditor: str, reason: str, opened: Sequence[AttemptKey]) -> None:
        async with self._db.connection() as connection:
            await connection.executemany(
                "INSERT INTO openings (auditor, reason, table_id, hands) VALUES ($1, $2, $3, $4)",
                [
                    (auditor, reason, table_id, [key.hand for key in keys])
                    for table_id, keys in groupby(opened, lambda key: key.table_id)
                ],
            )

    async def _execute_within(self, timeout_ms: int, query: str, *arguments: object) -> None:
        async with self._db.connection() as connection:
            await connection.execute(f"BEGIN; SET LOCAL statement_timeout = {timeout_ms}")
            await connection.execute(query, *arguments)
            await connection.execute("COMMIT")


def _columns(rows: Iterable[tuple[Any, ...]], width: int) -> list[tuple[Any, ...]]:
    """Sorted by key, so that racing inserts queue up behind each other and never deadlock."""
    return columns_of(sorted(rows), width)


def _outcome(attempt: StoredAttempt) -> tuple[Any, ...]:
    if burn := attempt.burn:
        return None, bytes(burn.missing_seats), burn.blamed, burn.key_id, burn.signature
    return b"".join(attempt.nonces or ()), None, None, None, None


def _attempt(row: asyncpg.Record) -> StoredAttempt:
    attempt = attempt_from_row(row["table_id"], row)
    if changed_at := row.get("changed_at"):
        attempt.changed_at_ms = int(changed_at.timestamp() * 1000)
    return attempt
