"""Rakeback: the plan, players' rates, and paying each period once.

One transaction reckons a period: it fixes every payment, and moves the plan on. Each payment is
then posted under a key of its own, so any number of wallets may do either step at once.
"""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import structlog

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.postgres.database import Connection, Database, columns_of
from greekholdem.wallet.ledger import rewards
from greekholdem.wallet.ledger.days import Calendar
from greekholdem.wallet.ledger.postings import WHOLE_BPS, AuditEntry
from greekholdem.wallet.ledger.rules import Result
from greekholdem.wallet.store import locks, reports, staff_log
from greekholdem.wallet.store.audit import QUERY_TIMEOUT_S
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.revenue import FEES

PAYMENTS_PER_COMMIT = 200
PAYER = "rakeback"

_PLAN = "SELECT period, time_zone, default_bps, tiers, start_ms, end_ms FROM rakeback_plan"
# Postings only read the plan, so this lock holds none of them up.
_ONE_WRITER = "LOCK rakeback_plan IN EXCLUSIVE MODE"
_PUT_PLAN = """
    INSERT INTO rakeback_plan VALUES (true, $1, $2, $3, $4, $5, $6)
    ON CONFLICT (the_only_row) DO UPDATE
    SET (period, time_zone, default_bps, tiers, start_ms, end_ms) = ($1, $2, $3, $4, $5, $6)
"""
_TIER_IN_USE = (
    "SELECT tier FROM rakeback_rates WHERE tier <> ALL($1::text[]) AND bps IS NULL LIMIT 1"
)
RATE = "coalesce(bps, (tiers ->> tier)::integer, default_bps)"
_OWN_RATE = f"""
    SELECT coalesce(tier, ''), {RATE} FROM rakeback_plan LEFT JOIN rakeback_rates ON player_id = $1
"""
_LATE_MS = """
    SELECT now_ms() - least(end_ms, (SELECT min(end_ms) FROM rakeback_payments WHERE NOT posted))
    FROM rakeback_plan
"""
_BEGIN_RECKONING = f"""
    BEGIN; SET LOCAL statement_timeout = '{QUERY_TIMEOUT_S}s'; SET LOCAL lock_timeout = '1s';
    SET LOCAL idle_in_transaction_session_timeout = '{locks.MAX_IDLE_WITH_LOCKS_S}s';
    SET LOCAL plan_cache_mode = force_custom_plan; {_ONE_WRITER}
"""
_RECKON = f"""
    WITH raked AS (DELETE FROM rake_by_player WHERE slot_ms < $2 RETURNING *), paid AS (
        SELECT currency, player_id, sum(rake) AS rake, sum(fees) AS fees FROM (
            SELECT currency, player_id, rake, 0 FROM raked
            UNION ALL
            SELECT currency, player_id, 0, fees FROM ({FEES}) AS fees
        ) AS parts (currency, player_id, rake, fees) GROUP BY 1, 2
    )
    INSERT INTO rakeback_payments
    SELECT player_id, $1, $2, currency, rake, fees, rate, amount
    FROM rakeback_plan, paid LEFT JOIN rakeback_rates USING (player_id),
        LATERAL (SELECT {RATE}) AS terms (rate),
        LATERAL (SELECT div((rake + fees) * rate, {WHOLE_BPS})) AS due (amount)
    WHERE amount > 0
"""
_UNPOSTED = """
    SELECT player_id, start_ms, currency, amount FROM rakeback_payments
    WHERE NOT posted AND (player_id, start_ms, currency) > ($1, $2, $3) ORDER BY 1, 2, 3 LIMIT $4
"""
_MARK_POSTED = """
    UPDATE rakeback_payments SET posted = true WHERE NOT posted AND player_id = ANY($1::text[])
      AND (player_id, start_ms, currency) IN (SELECT * FROM unnest($1, $2::bigint[], $3::text[]))
"""
_PAYMENTS = """
    SELECT start_ms, end_ms, currency, rake, fees, bps, amount, posted FROM rakeback_payments
    WHERE player_id = $1 ORDER BY start_ms DESC, currency LIMIT $2
"""

_log = structlog.get_logger()


class Plan(NamedTuple):
    period: Calendar
    time_zone: str
    default_bps: int
    tiers: Mapping[str, int]
    start_ms: int = 0
    end_ms: int = 0

    def starting_at(self, start_ms: int) -> "Plan":
        return self._replace(start_ms=start_ms, end_ms=self.period.end_ms(start_ms, self.time_zone))


class Rakeback:
    def __init__(self, lookups: Database, long_work: Database, committer: GroupCommitter) -> None:
        self._db = lookups
        self._long_work = long_work
        self._committer = committer

    async def plan(self) -> Plan | None:
        async with self._db.connection() as connection:
            return await _read_plan(connection)

    async def put_plan(self, plan: Plan, logged: AuditEntry) -> Plan:
        async with self._changing() as (connection, old, now_ms):
            if tier := await connection.fetchval(_TIER_IN_USE, list(plan.tiers)):
                raise Refusal(Reason.INVALID_FIELD, f"tiers must keep {tier}, which a player is in")
            plan = plan.starting_at(old.start_ms if old else now_ms)
            if plan != old:
                await _write_plan(connection, plan)
                await staff_log.record(connection, now_ms, [logged])
        return plan

    async def set_rate(
        self, player_id: str, tier: str | None, bps: int | None, logged: AuditEntry
    ) -> None:
        async with self._changing() as (connection, plan, now_ms):
            if plan is None:
                raise Refusal(Reason.NOT_FOUND, "there is no rakeback plan; put one first")
            if tier is not None and tier not in plan.tiers:
                known = ", ".join(sorted(plan.tiers)) or "none"
                raise Refusal(Reason.NOT_FOUND, f"the plan has no such tier; it has {known}")
            remove = "DELETE FROM rakeback_rates WHERE player_id = $1 RETURNING tier, bps"
            if tuple(await connection.fetchrow(remove, player_id) or (None, None)) != (tier, bps):
                await staff_log.record(connection, now_ms, [logged])
            if (tier, bps) != (None, None):
                add = "INSERT INTO rakeback_rates VALUES ($1, $2, $3)"
                await connection.execute(add, player_id, tier, bps)

    async def of_player(self, player_id: str, most: int) -> tuple[str, int, list[dict[str, Any]]]:
        """Their tier, their rate and their latest payments."""
        rates = await self._db.fetch(_OWN_RATE, player_id)
        tier, bps = tuple(rates[0]) if rates else ("", 0)
        return tier, bps, [dict(row) for row in await self._db.fetch(_PAYMENTS, player_id, most)]

    async def late_ms(self) -> int | None:
        """How long something has been due; below zero if nothing is. None if there is no plan."""
        late_ms: int | None = await self._db.value(_LATE_MS)
        return late_ms

    async def pay(self) -> None:
        while await self._reckon_period():
            pass
        after = "", 0, ""
        while due := await self._long_work.fetch(_UNPOSTED, *after, PAYMENTS_PER_COMMIT):
            batch = [rewards.rakeback(start, who, currency, n) for who, start, currency, n in due]
            posted = []
            for row, outcome in zip(due, await self._committer.post(batch, PAYER), strict=True):
                if refusal := outcome.refusal if isinstance(outcome, Result) else outcome:
                    _log.error("rakeback was refused", player_id=row[0], why=str(refusal))
                else:
                    posted.append(tuple(row)[:3])
            await self._long_work.fetch(_MARK_POSTED, *columns_of(posted, 3))
            after = due[-1][0], due[-1][1], due[-1][2]

    async def _reckon_period(self) -> bool:
        async with self._long_work.connection() as connection:
            plan = await _read_plan(connection)
            if plan is None or plan.end_ms > await connection.fetchval("SELECT now_ms()"):
                return False
            await reports.make_final(connection, plan.end_ms)
            await connection.execute(_BEGIN_RECKONING)
            if plan == await _read_plan(connection):
                period = plan.start_ms, plan.end_ms
                await connection.execute(_RECKON, *period, timeout=QUERY_TIMEOUT_S)
                await _write_plan(connection, plan.starting_at(plan.end_ms))
            await connection.execute("COMMIT")
        return True

    @asynccontextmanager
    async def _changing(self) -> AsyncIterator[tuple[Connection, Plan | None, int]]:
        async with self._long_work.connection() as connection:
            await connection.execute(f"{locks.BEGIN}; {_ONE_WRITER}")
            now_ms = await connection.fetchval("SELECT now_ms()")
            yield connection, await _read_plan(connection), now_ms
            await connection.execute("COMMIT")


async def _read_plan(connection: Connection) -> Plan | None:
    for period, time_zone, default_bps, tiers, *span in await connection.fetch(_PLAN):
        return Plan(Calendar(period), time_zone, default_bps, json.loads(tiers), *span)
    return None


async def _write_plan(connection: Connection, plan: Plan) -> None:
    await connection.execute(_PUT_PLAN, *plan[:3], json.dumps(plan.tiers), *plan[4:])
