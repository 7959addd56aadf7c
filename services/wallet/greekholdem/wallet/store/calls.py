"""The calls' rows: the `CallStore` port, and what staff read and send again."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from greekholdem.runtime.postgres.database import Database, columns_of
from greekholdem.wallet.ledger.calls import WEBHOOK_DEADLINE_MS, Call, CallType, State
from greekholdem.wallet.ledger.postings import MAX_NUMBER, AuditEntry
from greekholdem.wallet.store import locks, staff_log
from greekholdem.wallet.store.outbox import CALL_COLUMNS
from greekholdem.wallet.store.ports import Claimed, Lane

HOUR_MS = 3_600_000
KEEP_WEBHOOKS_MS = 30 * 24 * 3_600_000
WEBHOOKS_PER_PRUNING = 5000

NOT_FROZEN = "(type <> 'credit' OR player_id NOT IN (SELECT player_id FROM freezes))"

_CLAIM = f"""
    WITH held AS MATERIALIZED (SELECT name FROM held_operators), due AS MATERIALIZED (
        SELECT wanted.lane AS claimed_in, found.position AS place
        FROM clock_ms() AS now,
            unnest($1::text[], $2::text[], $3::int[]) AS wanted (operator, lane, room), LATERAL (
                SELECT position FROM calls
                WHERE state = 'pending' AND operator = wanted.operator COLLATE "C"
                  AND lane = wanted.lane AND next_try_ms <= now
                  AND (type <> 'debit' OR deadline_ms > now) AND {NOT_FROZEN}
                  AND (type <> 'credit' OR operator NOT IN (SELECT name FROM held))
                ORDER BY next_try_ms LIMIT room FOR UPDATE SKIP LOCKED
            ) AS found
    )
    UPDATE calls SET tries = tries + 1, next_try_ms = clock_ms() + $4
    FROM due WHERE position = ANY(array(SELECT place FROM due)) AND position = place
    RETURNING claimed_in, tries, {CALL_COLUMNS}
"""
_POSTPONE = """
    UPDATE calls SET last_answer = $2, next_try_ms = now + $3,
        state = CASE WHEN type = 'webhook' AND deadline_ms <= now THEN 'failed' ELSE state END,
        ended_ms = CASE WHEN type = 'webhook' AND deadline_ms <= now THEN now END
    FROM clock_ms() AS now WHERE transaction_id = $1 AND state = 'pending'
"""
_FINISH = """
    UPDATE calls SET state = 'done', ended_ms = now_ms(), last_answer = $2
    WHERE transaction_id = $1 AND state = 'pending'
"""
_OVERDUE = f"""
    SELECT {CALL_COLUMNS} FROM calls
    WHERE state = 'pending' AND type = 'debit' AND deadline_ms <= (SELECT clock_ms())
    ORDER BY deadline_ms LIMIT $1
"""
_PRUNE = f"""
    DELETE FROM calls WHERE position = ANY(array(
        SELECT position FROM calls
        WHERE type = 'webhook' AND ended_ms < (SELECT clock_ms()) - {KEEP_WEBHOOKS_MS}
        LIMIT {WEBHOOKS_PER_PRUNING} FOR UPDATE SKIP LOCKED
    )) RETURNING position
"""
_SELECT = f"""
    SELECT position, state, created_ms, coalesce(ended_ms, 0), tries, next_try_ms, last_answer,
           {CALL_COLUMNS}
    FROM calls
"""
# These are planned afresh for their filters, so that each can use the index that suits it.
_BEGIN_READ = "BEGIN READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan"
_PAGE = f"""{_SELECT}
    WHERE ($1 = '' OR operator = $1) AND ($2 = '' OR player_id = $2) AND (type = 'webhook') = $3
      AND (NOT $4 OR state IN ('pending', 'failed'))
      AND (cardinality($5::text[]) = 0 OR transaction_id = ANY($5)) AND position <= $6
    ORDER BY position DESC LIMIT $7
"""
_OF_OPERATOR = "operator = $1 AND type <> 'webhook'"
_IN_PERIOD = "(ended_ms >= $2 AND ended_ms < $3 OR ended_ms IS NULL AND created_ms < $3)"
# The bounds keep a walk by position within the period. No commit lasts an hour, so a call that was
# stored an hour after the period comes after all of its own.
_STATEMENT = f"""{_SELECT}
    WHERE {_OF_OPERATOR} AND {_IN_PERIOD} AND position >= coalesce($4, (
        SELECT min(position)
        FROM (SELECT position FROM calls WHERE {_OF_OPERATOR} AND {_IN_PERIOD} OFFSET 0) AS its
    )) AND position < coalesce((
        SELECT position FROM calls
        WHERE {_OF_OPERATOR} AND ended_ms >= $3 + {HOUR_MS} AND created_ms >= $3 + {HOUR_MS}
        ORDER BY ended_ms LIMIT 1
    ), {MAX_NUMBER})
    ORDER BY position LIMIT $5
"""
_SEND_AGAIN = f"""
    WITH due AS (
        UPDATE calls SET state = 'pending', ended_ms = NULL, next_try_ms = clock_ms(),
            deadline_ms = CASE WHEN type = 'webhook' THEN clock_ms() + {WEBHOOK_DEADLINE_MS} END
        WHERE position = ANY(array(
            SELECT position FROM calls
            WHERE type <> 'debit' AND (type = 'webhook' OR state = 'pending') AND (
                transaction_id = ANY($1::text[]) OR operator = $2 AND state IN ('pending', 'failed')
            ) FOR UPDATE SKIP LOCKED
        )) RETURNING position
    )
    SELECT count(*), now_ms() FROM due
"""


class Stored(NamedTuple):
    position: int
    state: State
    created_ms: int
    ended_ms: int
    tries: int
    next_try_ms: int
    last_answer: str
    call: Call


class Filter(NamedTuple):
    operator: str = ""
    player_id: str = ""
    webhooks: bool = False
    undelivered_only: bool = False
    transaction_ids: Sequence[str] = ()


class PostgresCalls:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def claim(self, room: Mapping[tuple[str, Lane], int], lease_ms: int) -> list[Claimed]:
        wanted = columns_of(((*lane, count) for lane, count in room.items()), 3)
        rows = await self._db.fetch(_CLAIM, *wanted, lease_ms)
        return [Claimed(Lane(lane), _call(*columns), tries) for lane, tries, *columns in rows]

    async def postpone(self, transaction_id: str, answer: str, delay_ms: int) -> None:
        await self._db.fetch(_POSTPONE, transaction_id, answer, delay_ms)

    async def finish(self, transaction_id: str, answer: str) -> None:
        await self._db.fetch(_FINISH, transaction_id, answer)

    async def overdue_debits(self, count: int) -> list[Call]:
        return [_call(*row) for row in await self._db.fetch(_OVERDUE, count)]

    async def prune_webhooks(self) -> None:
        while len(await self._db.fetch(_PRUNE)) == WEBHOOKS_PER_PRUNING:
            pass

    async def page(self, wanted: Filter, start: int | None, count: int) -> list[Stored]:
        """Newest first."""
        return await self._read(_PAGE, *wanted, start or MAX_NUMBER, count)

    async def statement(
        self, operator: str, start_ms: int, end_ms: int, start: int | None, count: int
    ) -> list[Stored]:
        """Oldest first."""
        return await self._read(_STATEMENT, operator, start_ms, end_ms, start, count)

    async def resend(self, ids: Sequence[str], operator: str, logged: AuditEntry) -> int:
        async with self._db.connection() as connection:
            await connection.execute(
                f"{locks.BEGIN}; SET LOCAL plan_cache_mode = force_custom_plan"
            )
            [(due, now_ms)] = await connection.fetch(_SEND_AGAIN, ids, operator)
            if due:
                await staff_log.record(connection, now_ms, [logged])
            await connection.execute("COMMIT")
        return int(due)

    async def _read(self, query: str, *arguments: object) -> list[Stored]:
        async with self._db.connection() as connection:
            await connection.execute(_BEGIN_READ)
            rows = await connection.fetch(query, *arguments)
            await connection.execute("COMMIT")
        return [
            Stored(position, State(state), created, ended, tries, due, answer, _call(*columns))
            for position, state, created, ended, tries, due, answer, *columns in rows
        ]


def _call(transaction_id: str, operator: str, call_type: str, *rest: Any) -> Call:
    return Call(transaction_id, operator, CallType(call_type), *rest)
