"""The ledger's balances and movements over a period.

A moment is made final in two steps. It is stored as a cutoff, after which no wallet dates a
transaction before it; then the commits already under way are waited for. The balances at a final
moment never change, so they are kept, and a later report reads only the entries since.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.postgres.database import Connection, Database
from greekholdem.runtime.postgres.horizon import wait_for_writers
from greekholdem.wallet.ledger.accounts import AccountKind
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import Kind
from greekholdem.wallet.store import revenue
from greekholdem.wallet.store.audit import BEGIN_LONG_READ, QUERY_TIMEOUT_S
from greekholdem.wallet.store.pools import ConcurrencyLimit

MAX_REPORTS_AT_ONCE = 1

_CUT_OFF = "INSERT INTO cutoffs VALUES ($1) ON CONFLICT DO NOTHING"
_KEPT = """
    SELECT at_ms, currency, kind, balance FROM cutoff_balances
    WHERE at_ms = (SELECT max(at_ms) FROM cutoff_balances WHERE at_ms <= $1)
"""
_GAINS = f"""
    SELECT part, currency, kind, posting, sum(gain)
    FROM {revenue.GAINS.format(part="posted_ms >= $2", until="$3")} GROUP BY 1, 2, 3, 4
"""
_KEEP = """
    INSERT INTO cutoff_balances
    SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::bigint[]) ORDER BY 1, 2, 3
    ON CONFLICT DO NOTHING
"""


@dataclass
class Figures:
    """One currency's."""

    opening: Counter[AccountKind] = field(default_factory=Counter)
    gains: Counter[tuple[AccountKind, Kind]] = field(default_factory=Counter)

    @property
    def closing(self) -> Counter[AccountKind]:
        balances = self.opening.copy()
        for (account, _), gain in self.gains.items():
            balances[account] += gain
        return balances


class Report(NamedTuple):
    final: bool
    currencies: dict[str, Figures]


class Reports:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._slots = ConcurrencyLimit(MAX_REPORTS_AT_ONCE)

    async def report(self, start_ms: int, end_ms: int) -> Report:
        async with self._slots:
            final = await self._cut_off("date", start_ms, end_ms)
            # A replica takes this only once it has all that those writers committed.
            currencies = await self._db.read(lambda reader: _read(reader, start_ms, end_ms))
            kept = [
                (at_ms, currency, kind, balance)
                for currency, figures in currencies.items()
                for at_ms, balances in [(start_ms, figures.opening), (end_ms, figures.closing)]
                for kind, balance in balances.items()
                if final or at_ms == start_ms
            ]
            if kept:
                async with self._db.connection() as connection:
                    await connection.execute(_KEEP, *zip(*kept, strict=True))
        return Report(final, currencies)

    async def revenue(
        self, start_ms: int, end_ms: int, operators: Operators
    ) -> tuple[bool, dict[revenue.Line, Counter[str]]]:
        """Whether it is final, and its lines."""
        async with self._slots:
            final = await self._cut_off("first", start_ms, end_ms)
            return final, await self._db.read(partial(revenue.read, start_ms, end_ms, operators))

    async def _cut_off(self, field_name: str, start_ms: int, end_ms: int) -> bool:
        """At the period's end if that has come, which this says, and else at its start."""
        async with self._db.connection() as connection:
            now_ms: int = await connection.fetchval("SELECT now_ms()")
            if now_ms < start_ms:
                raise Refusal(Reason.INVALID_FIELD, f"{field_name} is a day that has not begun")
            await make_final(connection, end_ms if end_ms <= now_ms else start_ms)
        return end_ms <= now_ms


async def make_final(connection: Connection, at_ms: int) -> None:
    await connection.execute(_CUT_OFF, at_ms)
    await wait_for_writers(connection, "transaction_ids")


async def _read(connection: Connection, start_ms: int, end_ms: int) -> dict[str, Figures]:
    await connection.execute(f"{BEGIN_LONG_READ}; SET LOCAL plan_cache_mode = force_custom_plan")
    kept = await connection.fetch(_KEPT, start_ms)
    since_ms = kept[0]["at_ms"] if kept else 0
    gains = await connection.fetch(_GAINS, since_ms, start_ms, end_ms, timeout=QUERY_TIMEOUT_S)
    await connection.execute("COMMIT")
    currencies: dict[str, Figures] = defaultdict(Figures)
    for _, currency, account, balance in kept:
        currencies[currency].opening[AccountKind(account)] = balance
    for within, currency, account, kind, gain in gains:
        if within:
            currencies[currency].gains[AccountKind(account), Kind(kind)] = int(gain)
        else:
            currencies[currency].opening[AccountKind(account)] += int(gain)
    return dict(sorted(currencies.items()))
