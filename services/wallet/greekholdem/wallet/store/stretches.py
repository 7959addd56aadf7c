"""Checks the ledger against itself a stretch at a time, at a cost that its age does not change.

Every entry must follow from the one before, and every account must equal its last entry. So
stretches that cover all transactions and all accounts find what `audit.py` finds in one reading.
"""

from enum import Enum, auto
from typing import NamedTuple

from greekholdem.runtime.postgres.database import Connection, Database
from greekholdem.runtime.postgres.horizon import horizon
from greekholdem.wallet.ledger.postings import MAX_NUMBER
from greekholdem.wallet.store.audit import (
    Discrepancy,
    Total,
    as_discrepancy,
    calls_against_postings,
    number_of,
    table_of,
)

MAX_STRETCH_ROWS = 2000
MAX_DISCREPANCIES_OF_A_KIND = 500

# Without enable_seqscan, a plan cached while the ledger was small would read all of a large one.
_BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_seqscan = off"

# A row that was added by hand, beyond the sequence, must not carry a reader past those to come.
_NEWEST = "SELECT max(id) FROM transactions WHERE id <= (SELECT last_value FROM transaction_ids)"
_POSTED_MS = "SELECT coalesce((SELECT posted_ms FROM transactions WHERE id = $1), 0)"
_NTH = "SELECT id FROM {} WHERE id > $1 ORDER BY id OFFSET $2 - 1 LIMIT 1"

# The checks give the same columns as those of `audit.py`. OFFSET 0 and LIMIT 1 keep each join a
# look-up by key.
_ENTRIES = "FROM entries WHERE transaction_id > $1 AND transaction_id <= $2"
_TRANSACTIONS = "FROM transactions WHERE id > $1 AND id <= $2"


def _account(column: str, id_: str = "account_id") -> str:
    return f"(SELECT {column} FROM accounts WHERE id = {id_})"


def _settlement_exists(number: str) -> str:
    key = f"table_id || '/' || ({number})"
    return f"(SELECT true FROM transactions WHERE key = {key} AND scope = 'settlement') IS TRUE"


def _accounts_against_last_entries(ids: str) -> str:
    return f"""
        SELECT coalesce(account.balance, 0)::numeric - coalesce(last.balance, 0), currency,
               ARRAY[coalesce(account.balance, 0), coalesce(last.balance, 0)],
               format('account {{name}} has balance {{}} and version %s, but its last entry'
                      ' is number %s and shows {{}}',
                      coalesce(account.version, 0), coalesce(last.version, 0)),
               coalesce(name, 'number ' || wanted.id)
        FROM ({ids}) AS wanted (id)
        LEFT JOIN LATERAL (SELECT * FROM accounts WHERE id = wanted.id OFFSET 0) account ON true
        LEFT JOIN LATERAL (
            SELECT * FROM entries WHERE account_id = wanted.id ORDER BY version DESC LIMIT 1
        ) last ON true
        WHERE (account.balance, account.version)
            IS DISTINCT FROM (coalesce(last.balance, 0), coalesce(last.version, 0))
    """


_RUNNING_BALANCES = f"""
    SELECT entry.balance::numeric - amount - coalesce(before.balance, 0), {_account("currency")},
           ARRAY[entry.balance, amount, coalesce(before.balance, 0)],
           format('entry %s of account {{name}} shows {{}}, but adds {{}} to the {{}} of entry %s',
                  entry.version, coalesce(before.version, 0)),
           {_account("name")}
    FROM (SELECT * {_ENTRIES}) entry LEFT JOIN LATERAL (
        SELECT version, balance FROM entries
        WHERE account_id = entry.account_id AND version < entry.version
        ORDER BY version DESC LIMIT 1
    ) before ON true
    WHERE entry.balance::numeric - amount <> coalesce(before.balance, 0)
        OR entry.version - 1 <> coalesce(before.version, 0)
"""
_UNBALANCED_TRANSACTIONS = f"""
    SELECT sum(amount), currency, ARRAY[sum(amount)],
           CASE WHEN currency IS NULL THEN 'transaction {{name}} has an entry in no account'
                ELSE 'transaction {{name}} sums to {{}}' END,
           transaction_id
    FROM (SELECT *, {_account("currency")} {_ENTRIES} OFFSET 0) entry
    GROUP BY transaction_id, currency HAVING sum(amount) <> 0 OR currency IS NULL
"""
_TRANSACTIONS_AGAINST_ENTRIES = f"""
    SELECT coalesce(moved, 0), {_account("currency", "an_account")}, '{{}}'::bigint[],
           format('transaction %s ({{name}}) was posted with %s entries, but has %s',
                  id, coalesce(legs, 0), coalesce(count, 0)),
           coalesce(key, 'no key')
    FROM (SELECT id, key, legs {_TRANSACTIONS}) posted FULL JOIN (
        SELECT transaction_id AS id, count(*), sum(greatest(amount, 0)) AS moved,
               min(account_id) AS an_account
        {_ENTRIES} GROUP BY transaction_id
    ) AS totals USING (id)
    WHERE legs IS DISTINCT FROM coalesce(count, 0)
"""
_SETTLEMENTS_IN_SEQUENCE = f"""
    SELECT 0, '', '{{}}'::bigint[],
           format('table {{name}} is settled through %s, but its settlements do not run from 1'
                  ' to there', settled_through),
           table_id
    FROM (
        SELECT table_id, count(*), min(number) AS first, max(number) AS last,
               count(DISTINCT number) AS numbers,
               coalesce(
                   (SELECT settled_through FROM tables WHERE table_id = posted.table_id), 0
               ) AS settled_through
        FROM (
            SELECT {table_of("key")} AS table_id, nullif({number_of("key")}, 0) AS number
            {_TRANSACTIONS} AND scope = 'settlement'
        ) posted GROUP BY table_id
    ) AS runs
    WHERE numbers <> count OR last - first + 1 <> count OR last > settled_through
        OR first > 1 AND NOT {_settlement_exists("first - 1")}
        OR NOT {_settlement_exists("settled_through")}
"""
_ACTIVITY = f"""
    SELECT {table_of("key")}, coalesce(
        array_agg(least(coalesce({number_of("key")}, 0), {MAX_NUMBER})::bigint)
            FILTER (WHERE scope = 'table'),
        '{{}}'
    )
    {_TRANSACTIONS} AND (scope = 'settlement' OR scope = 'table' AND legs > 0) GROUP BY 1
"""


class Part(Enum):
    POSTINGS = auto()  # transactions, and the accounts that they touch
    TRANSACTIONS = auto()
    ACCOUNTS = auto()


_TOTALS = {
    _UNBALANCED_TRANSACTIONS: Total.TRANSACTION,
    _TRANSACTIONS_AGAINST_ENTRIES: Total.ENTRIES,
    _SETTLEMENTS_IN_SEQUENCE: Total.SETTLEMENTS,
    calls_against_postings("id > $1 AND id <= $2"): Total.CALLS,
}
_OF_TRANSACTIONS = (_RUNNING_BALANCES, *_TOTALS)
_TOUCHED_ACCOUNTS = _accounts_against_last_entries(f"SELECT DISTINCT account_id {_ENTRIES}")
_CHECKS = {
    Part.POSTINGS: (_TOUCHED_ACCOUNTS, *_OF_TRANSACTIONS),
    Part.TRANSACTIONS: _OF_TRANSACTIONS,
    Part.ACCOUNTS: (
        _accounts_against_last_entries("SELECT id FROM accounts WHERE id > $1 AND id <= $2"),
    ),
}


class Stretch(NamedTuple):
    through: int
    more: bool
    after_ms: int  # when the transactions at its two ends were posted
    through_ms: int
    discrepancies: list[Discrepancy]
    buy_ins: dict[str, list[int]]  # of each table that has a buy-in or a settlement in it


class Stretches:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def check(self, part: Part | None, after: int, through: int = 0) -> Stretch:
        """Without `through`, the next stretch. Without `part`, only where the ledger ends."""
        async with self._db.connection() as connection:
            through, more = (through, True) if through else await _next(connection, part, after)
            # The first and last stretches have no outer bound, so that no id lies outside them all.
            bounds = after or -MAX_NUMBER - 1, through if more else MAX_NUMBER
            await connection.execute(_BEGIN)
            found = [
                as_discrepancy(*row, total=_TOTALS.get(query))
                for query in (_CHECKS[part] if part else ())
                for row in await connection.fetch(
                    f"{query} LIMIT {MAX_DISCREPANCIES_OF_A_KIND}", *bounds
                )
            ]
            active = await connection.fetch(_ACTIVITY, *bounds) if part is Part.POSTINGS else []
            after_ms = await connection.fetchval(_POSTED_MS, after)
            through_ms = await connection.fetchval(_POSTED_MS, through)
            await connection.execute("COMMIT")
        return Stretch(through, more, after_ms, through_ms, found, {r[0]: r[1] for r in active})


async def _next(connection: Connection, part: Part | None, after: int) -> tuple[int, bool]:
    """Where the stretch ends, and whether another follows."""
    if part is Part.ACCOUNTS:
        relation, end = "accounts", await connection.fetchval("SELECT max(id) FROM accounts") or 0
    else:
        relation, end = "transactions", await horizon(connection, _NEWEST, "transaction_ids")
    nth = part and await connection.fetchval(_NTH.format(relation), after, MAX_STRETCH_ROWS)
    return (nth, True) if nth and nth < end else (end, False)
