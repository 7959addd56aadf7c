"""One snapshot of the whole ledger: where it disagrees with itself, and each table's books.

PostgreSQL does the summing and sorting, and rows come through a cursor, so that the wallet's
memory does not grow with the ledger. Nothing here locks a row, or holds up a posting.
"""

from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from enum import StrEnum
from typing import NamedTuple

from greekholdem.money import money
from greekholdem.runtime.postgres.database import Database, columns_of
from greekholdem.wallet.store.pools import ConcurrencyLimit

MAX_AUDITS_AT_ONCE = 2
MAX_PIECE_ROWS = 2000
QUERY_TIMEOUT_S = 3600
SLOW_READER_TIMEOUT_S = 300

# These replace the role's time-outs, which suit postings. Not every version has every setting.
BEGIN_LONG_READ = f"""
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SELECT set_config(name, wanted, true)
    FROM pg_settings JOIN (VALUES
        ('statement_timeout', '{QUERY_TIMEOUT_S}s'),
        ('transaction_timeout', '0'),
        ('idle_in_transaction_session_timeout', '{SLOW_READER_TIMEOUT_S}s'),
        ('client_connection_check_interval', '1s'),
        ('work_mem', '32MB')
    ) AS settings (name, wanted) USING (name)
"""


class Total(StrEnum):
    TRANSACTION = "transaction"
    ENTRIES = "entries"
    CURRENCY = "currency"
    SETTLEMENTS = "settlements"
    CALLS = "calls"


def table_of(column: str) -> str:
    return f"left({column}, -length(split_part({column}, '/', -1)) - 1)"


def number_of(column: str) -> str:
    return f"substring({column} FROM '/([0-9]+)$')::numeric"


# Each check gives the size of a fault, its currency, the sums to show, and its wording. The wording
# has `{}` for each sum, and `{name}` for the last column, which may be anybody's text.
_ACCOUNTS_AGAINST_ENTRIES = """
    SELECT coalesce(balance, 0) - coalesce(sum, 0), currency,
           ARRAY[coalesce(balance, 0), coalesce(sum, 0)],
           format('account {name} has balance {} and version %s, but %s entries that sum to {}',
                  coalesce(version, 0), coalesce(count, 0)),
           coalesce(name, 'number ' || id)
    FROM accounts FULL JOIN (
        SELECT account_id AS id, count(*), sum(amount) FROM entries GROUP BY account_id
    ) AS totals USING (id)
    WHERE (balance, version) IS DISTINCT FROM (coalesce(sum, 0), coalesce(count, 0))
"""
_RUNNING_BALANCES = """
    SELECT balance::numeric - amount - balance_before,
           (SELECT currency FROM accounts WHERE id = account_id),
           ARRAY[balance, amount, balance_before],
           format('entry %s of account {name} shows {}, but adds {} to the {} of entry %s',
                  version, version_before),
           (SELECT name FROM accounts WHERE id = account_id)
    FROM (
        SELECT *, lag(balance, 1, 0::bigint) OVER statement AS balance_before,
                  lag(version, 1, 0::bigint) OVER statement AS version_before
        FROM entries WINDOW statement AS (PARTITION BY account_id ORDER BY version)
    ) AS steps
    WHERE balance::numeric - amount <> balance_before OR version - 1 <> version_before
"""
_UNBALANCED_TRANSACTIONS = """
    SELECT sum(amount), currency, ARRAY[sum(amount)], 'transaction {name} sums to {}',
           transaction_id
    FROM entries JOIN accounts ON id = account_id
    GROUP BY transaction_id, currency HAVING sum(amount) <> 0
"""
_TRANSACTIONS_AGAINST_ENTRIES = """
    SELECT coalesce(moved, 0), (SELECT currency FROM accounts WHERE id = an_account),
           '{}'::bigint[],
           format('transaction %s ({name}) was posted with %s entries, but has %s',
                  id, coalesce(legs, 0), coalesce(count, 0)),
           coalesce(key, 'no key')
    FROM transactions FULL JOIN (
        SELECT transaction_id AS id, count(*), sum(greatest(amount, 0)) AS moved,
               min(account_id) AS an_account
        FROM entries GROUP BY transaction_id
    ) AS totals USING (id)
    WHERE legs IS DISTINCT FROM coalesce(count, 0)
"""
_UNBALANCED_CURRENCIES = """
    SELECT sum(balance), currency, ARRAY[sum(balance)], 'the {name} balances sum to {}', currency
    FROM accounts GROUP BY currency HAVING sum(balance) <> 0
"""
_TABLES_AGAINST_SETTLEMENTS = f"""
    SELECT 0, '', '{{}}'::bigint[],
           format('table {{name}} is settled through %s, but has %s settlements with %s numbers'
                  ' up to %s', coalesce(settled_through, 0), coalesce(count, 0),
                  coalesce(numbers, 0), coalesce(last, 0)),
           table_id
    FROM tables FULL JOIN (
        SELECT table_id, count(*), count(DISTINCT number) AS numbers, max(number) AS last
        FROM (
            SELECT {table_of("key")} AS table_id, nullif({number_of("key")}, 0) AS number
            FROM transactions WHERE scope = 'settlement'
        ) AS settlements GROUP BY table_id
    ) AS posted USING (table_id)
    WHERE coalesce(settled_through, 0) <> ANY(
        ARRAY[coalesce(count, 0), coalesce(numbers, 0), coalesce(last, 0)]
    )
"""


def calls_against_postings(where: str) -> str:
    """For the transactions that fit `where`: each has its call, in the state that it implies."""
    return f"""
        SELECT moved, (SELECT currency FROM accounts WHERE id = an_account), ARRAY[moved],
               format('transaction %s ({{name}}) moves {{}}, but its call to the operator is %s',
                      posted.id, coalesce(call.state || ', for ' || call.amount, 'missing')),
               posted.key
        FROM (
            SELECT * FROM transactions
            WHERE scope IN ('debit', 'credit', 'operator') AND {where} OFFSET 0
        ) posted, LATERAL (
            SELECT coalesce(max(amount), 0) AS moved, min(account_id) AS an_account FROM entries
            WHERE transaction_id = posted.id
        ) legs LEFT JOIN LATERAL (
            SELECT * FROM calls WHERE posted.scope <> 'operator' AND ledger_id = posted.id
            UNION ALL
            SELECT * FROM calls WHERE posted.scope = 'operator' AND transaction_id = posted.key
        ) call ON true
        WHERE call.amount IS DISTINCT FROM moved
            OR posted.kind IN ('debit', 'credit_delivered') AND call.state <> 'done'
            OR posted.kind = 'debit_undone' AND call.state <> 'refused' AND NOT (
                call.state = 'rolled_back'
                AND EXISTS (SELECT FROM calls WHERE ledger_id = posted.id OFFSET 0)
            )
    """


_CALLS_AGAINST_POSTINGS = calls_against_postings("true")
_IN_FLIGHT = """
    SELECT kind, currency, player_id, coalesce(balance, 0), coalesce(pending, 0)
    FROM (
        SELECT kind, currency, player_id, balance FROM accounts
        WHERE in_use AND kind IN ('incoming', 'outgoing')
    ) AS held FULL JOIN (
        SELECT CASE type WHEN 'debit' THEN 'incoming' ELSE 'outgoing' END, currency, player_id,
               sum(amount)
        FROM calls WHERE state = 'pending' AND type IN ('debit', 'credit') GROUP BY 1, 2, 3
    ) AS asked (kind, currency, player_id, pending) USING (kind, currency, player_id)
"""
_CHECKS = (
    _ACCOUNTS_AGAINST_ENTRIES,
    _RUNNING_BALANCES,
    _UNBALANCED_TRANSACTIONS,
    _TRANSACTIONS_AGAINST_ENTRIES,
    _UNBALANCED_CURRENCIES,
    _TABLES_AGAINST_SETTLEMENTS,
    _CALLS_AGAINST_POSTINGS,
)
# What each of these adds up across accounts. Every other check names one account.
_TOTALS = {
    _UNBALANCED_TRANSACTIONS: Total.TRANSACTION,
    _TRANSACTIONS_AGAINST_ENTRIES: Total.ENTRIES,
    _UNBALANCED_CURRENCIES: Total.CURRENCY,
    _TABLES_AGAINST_SETTLEMENTS: Total.SETTLEMENTS,
    _CALLS_AGAINST_POSTINGS: Total.CALLS,
}

_FIGURES = f"""
    SELECT table_id, 'settled_through', 0, settled_through FROM tables WHERE settled_through > 0
    UNION ALL
    SELECT {table_of("key")}, 'rake', 0, sum(amount)
    FROM entries JOIN transactions ON transactions.id = transaction_id
    WHERE account_id IN (SELECT id FROM accounts WHERE kind = 'rake') AND scope = 'settlement'
    GROUP BY 1
    UNION ALL
    SELECT {table_of("key")},
           CASE WHEN amount > 0 THEN 'jackpot_drop' ELSE 'jackpot_payout' END,
           CASE WHEN amount > 0 THEN 0 ELSE coalesce({number_of("key")}, 0) END,
           abs(sum(amount))
    FROM entries JOIN transactions ON transactions.id = transaction_id
    WHERE account_id IN (SELECT id FROM accounts WHERE kind = 'jackpot') AND scope <> 'house'
    GROUP BY 1, 2, 3
    UNION ALL
    SELECT {table_of("owner")}, 'sitting', {number_of("owner")}, balance
    FROM accounts WHERE kind = 'sitting' AND balance <> 0
    UNION ALL
    SELECT owner, 'sitting', 0, balance FROM accounts WHERE kind = 'tournament' AND balance <> 0
    UNION ALL
    SELECT {table_of("key")}, 'buy_in', coalesce({number_of("key")}, 0), sum(amount)
    FROM entries JOIN transactions ON transactions.id = transaction_id
    WHERE scope = 'table' AND amount > 0
    GROUP BY key
    ORDER BY 1
"""


def _belongs_to_table(column: str, prefix: str = "") -> str:
    """A range of an index, less the tables whose ids begin with this one's and a slash."""
    table = f"('{prefix}' || $1::text)"
    in_range = f"{column} > {table} || '/' AND {column} < {table} || '0'"
    return f"{in_range} AND {table_of(column)} = {table}"


# OFFSET 0 keeps each join a look-up by key, so the cost follows this table's history alone.
_FIGURES_OF_TABLE = f"""
    SELECT $1::text, 'settled_through', 0, settled_through, '', ''
    FROM tables WHERE table_id = $1 AND settled_through > 0
    UNION ALL
    SELECT $1, measure,
           CASE WHEN measure IN ('buy_in', 'jackpot_payout')
                THEN coalesce({number_of("key")}, 0) ELSE 0 END,
           sum(abs(amount)), '', ''
    FROM transactions, LATERAL (
        SELECT amount, CASE
            WHEN scope = 'table' THEN CASE WHEN amount > 0 THEN 'buy_in' END
            WHEN account.kind = 'rake' THEN 'rake'
            WHEN account.kind = 'jackpot' AND amount > 0 THEN 'jackpot_drop'
            WHEN account.kind = 'jackpot' THEN 'jackpot_payout'
        END AS measure
        FROM entries, LATERAL (SELECT kind FROM accounts WHERE id = account_id OFFSET 0) account
        WHERE transaction_id = transactions.id OFFSET 0
    ) leg
    WHERE {_belongs_to_table("key")} AND scope IN ('table', 'settlement') AND measure IS NOT NULL
    GROUP BY 2, 3
    UNION ALL
    SELECT $1, 'sitting', {number_of("name")}, balance, player_id, currency
    FROM accounts WHERE {_belongs_to_table("name", "sitting:")} AND balance <> 0
    UNION ALL
    SELECT $1, 'sitting', 0, balance, '', '' FROM accounts
    WHERE name = 'tournament:' || $1 AND balance <> 0
"""
# A table numbers its settlements and its buy-ins without gaps, so the new ones are found by key.
_NEW_FIGURES = f"""
    WITH RECURSIVE asked AS (
        SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[])
            AS asked (table_id, settlement, buy_in)
    ), following (table_id, scope, number, id) AS (
        SELECT table_id, scope, number, NULL::bigint
        FROM asked, LATERAL (VALUES ('settlement', settlement), ('table', buy_in)) v (scope, number)
        UNION ALL
        SELECT table_id, following.scope, number + 1, next.id FROM following, LATERAL (
            SELECT id FROM transactions
            WHERE key = table_id || '/' || (number + 1) AND scope = following.scope OFFSET 0
        ) next
    ), posted AS (
        SELECT * FROM following
        UNION
        SELECT table_id, 'table', number, (
            SELECT id FROM transactions WHERE key = table_id || '/' || number AND scope = 'table'
        ) FROM unnest($4::text[], $5::bigint[]) AS named (table_id, number)
    ), legs AS (
        SELECT table_id, number, amount, owner, account.kind, CASE
            WHEN scope = 'table' THEN CASE WHEN amount > 0 THEN 'buy_in' END
            WHEN account.kind = 'rake' THEN 'rake'
            WHEN account.kind = 'jackpot' AND amount > 0 THEN 'jackpot_drop'
            WHEN account.kind = 'jackpot' THEN 'jackpot_payout'
        END AS measure
        FROM posted,
            LATERAL (SELECT * FROM entries WHERE transaction_id = posted.id OFFSET 0) entry,
            LATERAL (SELECT kind, owner FROM accounts WHERE id = account_id OFFSET 0) account
    ), sittings (owner) AS (
        SELECT owner FROM legs WHERE kind = 'sitting'
        UNION
        SELECT table_id || '/' || number
        FROM unnest($6::text[], $7::bigint[]) AS named (table_id, number)
    )
    SELECT table_id COLLATE "C", 'settled_through', 0, settled_through FROM asked, LATERAL (
        SELECT settled_through FROM tables WHERE table_id = asked.table_id OFFSET 0
    ) found
    UNION ALL
    SELECT table_id, measure,
           CASE WHEN measure IN ('buy_in', 'jackpot_payout') THEN number ELSE 0 END,
           sum(abs(amount))
    FROM legs WHERE measure IS NOT NULL GROUP BY 1, 2, 3
    UNION ALL
    SELECT {table_of("owner")}, 'sitting', {number_of("owner")}, balance FROM sittings, LATERAL (
        SELECT balance FROM accounts WHERE name = 'sitting:' || sittings.owner OFFSET 0
    ) found WHERE balance <> 0
    UNION ALL
    SELECT table_id, 'sitting', 0, balance FROM asked, LATERAL (
        SELECT balance FROM accounts WHERE name = 'tournament:' || asked.table_id OFFSET 0
    ) found WHERE balance <> 0
    ORDER BY 1
"""


class Since(NamedTuple):
    """Where a table's figures are to begin, and which earlier ones are wanted too."""

    table_id: str
    settlement: int
    buy_in: int
    buy_ins: Sequence[int]
    sittings: Sequence[int]


class Discrepancy(NamedTuple):
    problem: str
    amount: int
    currency: str
    account: str
    total: str


class Measure(StrEnum):
    SETTLED_THROUGH = "settled_through"
    RAKE = "rake"
    JACKPOT_DROP = "jackpot_drop"
    JACKPOT_PAYOUT = "jackpot_payout"
    SITTING = "sitting"
    BUY_IN = "buy_in"


class Figure(NamedTuple):
    """One figure of a table's books. `number` says which sitting, buy-in or payout."""

    table_id: str
    measure: Measure
    number: int
    value: int
    player_id: str = ""  # a sitting's holder, when one table is read
    currency: str = ""


class Piece(NamedTuple):
    discrepancies: list[Discrepancy]
    figures: list[Figure]


class Auditor:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._slots = ConcurrencyLimit(MAX_AUDITS_AT_ONCE)
        self._table_slots = ConcurrencyLimit(1)  # so as not to wait for a whole audit
        self._new_slots = ConcurrencyLimit(1)  # nor for a table's whole history

    async def read_books(self) -> AsyncGenerator[Piece]:
        """Discrepancies first, then the figures, with each table's together."""
        async with self._slots, self._db.connection() as connection:
            await connection.execute(BEGIN_LONG_READ)
            for query in (*_CHECKS, _FIGURES):
                cursor = await connection.cursor(query, timeout=QUERY_TIMEOUT_S)
                while rows := await cursor.fetch(MAX_PIECE_ROWS, timeout=QUERY_TIMEOUT_S):
                    if query is _FIGURES:
                        yield Piece([], [_figure(*row) for row in rows])
                    else:
                        yield Piece(
                            [as_discrepancy(*r, total=_TOTALS.get(query)) for r in rows], []
                        )
            await connection.execute("COMMIT")

    async def check_in_flight(self) -> tuple[list[Discrepancy], Counter[tuple[str, str]]]:
        """What is wrong, and the sum of pending calls by kind of account and currency."""
        found, sums = [], Counter[tuple[str, str]]()
        for kind, currency, player_id, held, pending in await self._db.fetch(_IN_FLIGHT):
            sums[kind, currency] += int(pending)
            if held != pending:
                wording = "account {name} holds {}, but its pending calls add up to {}"
                name = f"{kind}:{currency}:{player_id}"
                found.append(
                    as_discrepancy(held - pending, currency, [held, pending], wording, name)
                )
        return found[:MAX_PIECE_ROWS], sums

    def read_table(self, table_id: str) -> AsyncGenerator[Piece]:
        """One table's figures, with each sitting's holder. Nothing is checked."""
        return self._read_figures(self._table_slots, _FIGURES_OF_TABLE, table_id)

    def read_new(self, tables: Sequence[Since]) -> AsyncGenerator[Piece]:
        """What some tables' figures have gained. Nothing is checked."""
        return self._read_figures(
            self._new_slots,
            _NEW_FIGURES,
            *columns_of((since[:3] for since in tables), 3),
            *columns_of(((since.table_id, n) for since in tables for n in since.buy_ins), 2),
            *columns_of(((since.table_id, n) for since in tables for n in since.sittings), 2),
        )

    async def _read_figures(
        self, slots: ConcurrencyLimit, query: str, *arguments: object
    ) -> AsyncGenerator[Piece]:
        async with slots, self._db.connection() as connection:
            # A plan cached while the ledger was small would otherwise read all of a large one.
            await connection.execute(f"{BEGIN_LONG_READ}; SET LOCAL enable_seqscan = off")
            cursor = await connection.cursor(query, *arguments, timeout=QUERY_TIMEOUT_S)
            while rows := await cursor.fetch(MAX_PIECE_ROWS, timeout=QUERY_TIMEOUT_S):
                yield Piece([], [_figure(*row) for row in rows])
            await connection.execute("COMMIT")


def _figure(table_id: str, measure: str, number: int, value: int, *holder: str) -> Figure:
    return Figure(table_id, Measure(measure), int(number), _fit(value), *holder)


def as_discrepancy(
    size: int,
    currency: str | None,
    sums: list[int],
    wording: str,
    name: object,
    *,
    total: Total | None = None,
) -> Discrepancy:
    shown = (money(int(each), currency or "").strip() for each in sums)
    problem, account = wording.format(*shown, name=name), "" if total else str(name)
    return Discrepancy(problem, _fit(abs(size)), currency or "", account, total or "")


def _fit(amount: int) -> int:
    """Sums over a damaged ledger can pass 64 bits, and must still be reported."""
    return max(-(2**63), min(int(amount), 2**63 - 1))
