"""Settlements waiting to be posted. A row goes only once the wallet and the dealer both have it."""

from collections.abc import Sequence
from contextlib import suppress

from google.protobuf.message import DecodeError

from greekholdem.internal.v1.ledger_pb2 import Attribution, Settlement
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.ports import Backlog

MAX_ROWS_PER_CLAIM = 5000


def read_entry(table_id: str, number: int, stored: bytes) -> OutboxEntry:
    """A damaged row, or one that holds another's entry, comes back with nothing but its place."""
    with suppress(DecodeError):
        entry = OutboxEntry.FromString(stored)
        if (entry.settlement.table_id, entry.settlement.number) == (table_id, number):
            return entry
    return OutboxEntry(settlement=Settlement(table_id=table_id, number=number))


def _attributed(entry: OutboxEntry, attribution: bytes) -> OutboxEntry:
    if attribution and entry.settlement.HasField("hand"):
        with suppress(DecodeError):  # It moves no money, so the hand is settled without it.
            entry.settlement.hand.attribution.CopyFrom(Attribution.FromString(attribution))
    return entry


class PostgresOutbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def claim_new(self, patience_s: float) -> list[str]:
        return await self._claim("overdue_at IS NULL", patience_s)

    async def claim_overdue(self, patience_s: float) -> list[str]:
        return await self._claim("overdue_at < now()", patience_s)

    async def oldest(self, table_ids: Sequence[str], each: int) -> list[OutboxEntry]:
        rows = await self._db.fetch(
            """
            SELECT table_id, front.* FROM unnest($1::text[]) AS asked (table_id), LATERAL (
                SELECT number, entry, attribution FROM outbox WHERE outbox.table_id = asked.table_id
                ORDER BY number LIMIT $2
            ) AS front
            ORDER BY table_id, number
            """,
            table_ids,
            each,
        )
        return [_attributed(read_entry(*row), attribution) for *row, attribution in rows]

    async def remove(self, settled: Sequence[Settlement]) -> int:
        """A locked row is left, and falls overdue again."""
        removed: int = await self._db.value(
            """
            WITH removed AS (
                DELETE FROM outbox WHERE ctid = ANY(array(
                    SELECT ctid FROM outbox WHERE table_id = ANY($1)
                        AND (table_id, number) IN (SELECT * FROM unnest($1::text[], $2::bigint[]))
                    FOR UPDATE SKIP LOCKED
                ))
                RETURNING 1
            )
            SELECT count(*) FROM removed
            """,
            [settlement.table_id for settlement in settled],
            [settlement.number for settlement in settled],
        )
        return removed

    async def refuse(self, settlement: Settlement, why: str, retry_s: float) -> None:
        await self._db.fetch(
            """
            WITH noticed AS (
                INSERT INTO notices (type, subject) SELECT 'table.halted', table_id FROM outbox
                WHERE table_id = $1 AND number = $2 AND refusal IS NULL
            )
            UPDATE outbox SET refusal = CASE WHEN number = $2 THEN $3 END,
                overdue_at = now() + make_interval(secs => $4)
            WHERE table_id = $1 AND number >= $2
            """,
            settlement.table_id,
            settlement.number,
            why,
            retry_s,
        )

    async def backlog(self) -> Backlog:
        (row,) = await self._db.fetch(
            """
            SELECT count(*), count(refusal),
                coalesce(extract(epoch FROM now() - min(created_at)), 0)::float
            FROM outbox
            """
        )
        return Backlog(*row)

    async def _claim(self, condition: str, patience_s: float) -> list[str]:
        rows = await self._db.fetch(
            f"""
            WITH claimed AS (
                UPDATE outbox SET overdue_at = now() + make_interval(secs => $1)
                WHERE ctid = ANY(array(
                    SELECT ctid FROM outbox WHERE {condition}
                    LIMIT {MAX_ROWS_PER_CLAIM} FOR UPDATE SKIP LOCKED
                ))
                RETURNING table_id
            )
            SELECT DISTINCT table_id FROM claimed
            """,
            patience_s,
        )
        return [row[0] for row in rows]
