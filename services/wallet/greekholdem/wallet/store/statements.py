"""Reads of the ledger that take no lock: balances, statements and keys."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.postgres.database import Database
from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.accounts import Account, AccountKind
from greekholdem.wallet.ledger.postings import MAX_NUMBER, Kind, Leg, Scope
from greekholdem.wallet.ledger.rules import Result
from greekholdem.wallet.store import refusals

_BALANCES = """
    SELECT currency,
           coalesce(sum(balance) FILTER (WHERE kind = 'player'), 0)::bigint,
           coalesce(sum(balance) FILTER (WHERE kind = 'sitting'), 0)::bigint,
           coalesce(sum(version) FILTER (WHERE kind = 'player'), 0)::bigint,
           coalesce(sum(balance) FILTER (WHERE kind = 'held'), 0)::bigint,
           coalesce(-sum(balance) FILTER (WHERE kind = 'debt'), 0)::bigint,
           coalesce(sum(balance) FILTER (WHERE kind = 'incoming'), 0)::bigint,
           coalesce(sum(balance) FILTER (WHERE kind = 'outgoing'), 0)::bigint
    FROM accounts WHERE in_use AND player_id = $1 AND $2 IN ('', currency)
    GROUP BY currency ORDER BY currency
"""
_BALANCE = "SELECT balance FROM accounts WHERE name = $1"
# A semicolon sorts just after the colon that parts a currency from a pool.
_JACKPOTS = """
    SELECT owner, balance,
           coalesce((SELECT -balance FROM accounts WHERE name = 'house:' || jackpot.name), 0)
    FROM accounts jackpot WHERE name = $1 OR name > $1 || ':' AND name < $1 || ';' ORDER BY name
"""
_BUDGETS = """
    SELECT owner, currency, (
        SELECT coalesce(-sum(amount), 0)::bigint FROM entries
        WHERE account_id = accounts.id AND amount < 0
          AND (SELECT kind FROM transactions WHERE id = transaction_id) = 'promotion'
    ), balance
    FROM accounts WHERE name > 'budget:' AND name < 'budget;' ORDER BY name
"""
# An account's entries are in the order of their times, so halving finds the last one before $5.
_LINES = """
    WITH RECURSIVE account AS (SELECT id, version FROM accounts WHERE name = $1), bounds AS (
        SELECT CASE WHEN $5 > now_ms() THEN version ELSE 0 END AS low, version AS high FROM account
        UNION ALL
        SELECT CASE WHEN early THEN middle ELSE low END,
               CASE WHEN early THEN high ELSE middle - 1 END
        FROM bounds, LATERAL (SELECT (low + high + 1) / 2) AS half (middle), LATERAL (
            SELECT (SELECT posted_ms < $5::bigint FROM transactions WHERE id = transaction_id)
            FROM entries WHERE account_id = (SELECT id FROM account) AND version = middle OFFSET 0
        ) AS entry (early)
        WHERE low < high
    )
    SELECT version, transaction_id, key, scope, kind, amount, balance, posted_ms,
        CASE WHEN kind IN ('buy_in', 'cash_out') THEN (
            SELECT max((SELECT owner FROM accounts WHERE id = account_id AND kind = 'sitting'))
            FROM entries WHERE transaction_id = page.transaction_id
        ) END
    FROM (
        SELECT * FROM entries WHERE account_id = (SELECT id FROM account)
            AND version <= least($2, (SELECT min(high) FROM bounds))
        ORDER BY version DESC LIMIT $3
    ) AS page, LATERAL (SELECT * FROM transactions WHERE id = transaction_id OFFSET 0) AS posted
    WHERE posted_ms >= $4 ORDER BY version DESC
"""
_RESULT = f"""
    SELECT id, kind, posted_ms, posted_by, {refusals.COLUMNS}
    FROM transactions WHERE key = $1 AND scope = $2
"""
_LEGS = """
    SELECT amount, name, kind, owner, currency, player_id
    FROM entries JOIN accounts ON id = account_id WHERE transaction_id = $1 ORDER BY amount, name
"""
# OFFSET 0 keeps each join a look-up by key, whatever the tables' sizes were when it was planned.
_POSTED = """
    SELECT key, posted.*, leg.*
    FROM (SELECT DISTINCT unnest($1::text[]) AS key) wanted, LATERAL (
        SELECT id, scope, kind, posted_ms, posted_by FROM transactions
        WHERE key = wanted.key COLLATE "C" AND scope = $2 AND refusal IS NULL OFFSET 0
    ) posted LEFT JOIN LATERAL (
        SELECT amount, name, kind, owner, currency, player_id
        FROM entries, LATERAL (SELECT * FROM accounts WHERE id = account_id OFFSET 0) account
        WHERE transaction_id = posted.id ORDER BY amount, name
    ) leg ON true
"""
_BALANCE_AFTER = """
    SELECT (SELECT name FROM accounts WHERE id = account_id), balance
    FROM entries WHERE transaction_id = ANY(ARRAY[$1::bigint, (
        SELECT id FROM transactions WHERE key = $1::text AND scope = 'collection'
    )]) ORDER BY transaction_id
"""


class Balance(NamedTuple):
    currency: str
    available: int
    at_tables: int
    version: int
    held: int
    owed: int
    incoming: int
    outgoing: int


class Jackpot(NamedTuple):
    pool: str
    balance: int
    seeded: int


class Budget(NamedTuple):
    name: str
    currency: str
    given: int
    left: int


class Line(NamedTuple):
    version: int
    transaction_id: int
    key: str
    scope: Scope
    kind: Kind
    amount: int
    balance: int
    time_ms: int
    sitting: str | None


class Transaction(NamedTuple):
    id: int
    key: str
    scope: Scope
    kind: Kind
    time_ms: int
    posted_by: str
    legs: list[Leg]  # by rising amount, so the payers come first


class Statements:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def balances(self, player_id: str, currency: str) -> list[Balance]:
        """In every currency that the player has used, if `currency` is empty."""
        async with self._db.connection() as connection:
            rows = await connection.fetch(_BALANCES, player_id, currency)
        if currency and not rows:
            return [Balance(currency, 0, 0, 0, 0, 0, 0, 0)]
        return [Balance(*row) for row in rows]

    async def balance(self, account: Account) -> int:
        async with self._db.connection() as connection:
            return await connection.fetchval(_BALANCE, account.name) or 0

    async def jackpots(self, currency: str) -> list[Jackpot]:
        async with self._db.connection() as connection:
            rows = await connection.fetch(_JACKPOTS, accounts.jackpot(currency).name)
        return [Jackpot(*row) for row in rows]

    async def budgets(self) -> list[Budget]:
        return [Budget(*row) for row in await self._db.fetch(_BUDGETS)]

    async def lines(
        self,
        account: Account,
        from_version: int | None,
        count: int,
        period_ms: tuple[int, int] = (0, MAX_NUMBER),
    ) -> list[Line]:
        """Newest first."""
        newest = MAX_NUMBER if from_version is None else from_version
        rows = await self._db.fetch(_LINES, account.name, newest, count, *period_ms)
        return [
            Line(version, id_, key, Scope(scope), Kind(kind), *rest)
            for version, id_, key, scope, kind, *rest in rows
        ]

    async def result(self, scope: Scope, key: str) -> Transaction | Refusal | None:
        async with self._db.connection() as connection:
            found = await connection.fetchrow(_RESULT, key, scope)
            if found is None:
                return None
            id_, kind, time_ms, posted_by, *columns = found
            if refusal := refusals.restored(*columns):
                return refusal
            legs = [
                (Account(name, AccountKind(account_kind), *rest), amount)
                for amount, name, account_kind, *rest in await connection.fetch(_LEGS, id_)
            ]
        return Transaction(id_, key, scope, Kind(kind), time_ms, posted_by, legs)

    async def posted(self, scope: Scope, keys: Sequence[str]) -> list[Transaction]:
        return as_transactions(await self._db.fetch(_POSTED, keys, scope))

    async def balance_after(self, result: Result, account: Account) -> int:
        """For a player, it is after any debt was collected from what the posting gave them."""
        for entry in (*(result.collection or result).entries, *result.entries):
            if entry.holding.account == account:
                return entry.balance
        async with self._db.connection() as connection:
            rows = await connection.fetch(_BALANCE_AFTER, result.transaction_id)
        balances: dict[str, int] = {row[0]: row[1] for row in rows}
        return balances[account.name]


def as_transactions(rows: Iterable[Any]) -> list[Transaction]:
    """From a row for each leg."""
    found: dict[int, Transaction] = {}
    for key, id_, scope, kind, time_ms, by, amount, name, account_kind, *rest in rows:
        if id_ not in found:
            found[id_] = Transaction(id_, key, Scope(scope), Kind(kind), time_ms, by, [])
        if name is not None:  # A hand in which nobody won or lost has no leg.
            found[id_].legs.append((Account(name, AccountKind(account_kind), *rest), amount))
    return list(found.values())
