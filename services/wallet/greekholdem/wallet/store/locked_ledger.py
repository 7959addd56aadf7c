"""Locks and loads the part of the ledger that some postings touch, and commits what they add.

Nothing is cached between commits, so one whose outcome is unknown needs no repair.

Every wallet process takes its locks in one order, and so none can deadlock: tables, accounts, new
accounts, new keys, each sorted. A key or an account that does not exist yet cannot be locked. If
another process adds it first, a unique index fails the whole commit, which is then decided afresh.

A player's debt, and what counts toward their limits, are guarded by the lock on their account, or
if their operator keeps their money, on their incoming money.
"""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from itertools import chain

import asyncpg

from greekholdem.runtime.concurrency.splitting import BATCH_TIMEOUT_MS
from greekholdem.runtime.postgres.database import DELAYS, Connection, Database, columns_of
from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.accounts import Account, AccountKind
from greekholdem.wallet.ledger.needs import Needs
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.policy import Policy, credits
from greekholdem.wallet.ledger.postings import Kind, Posting, Scope, Settlement
from greekholdem.wallet.ledger.rules import Holding, Ledger, Result, exposures
from greekholdem.wallet.ledger.seamless import SeamlessLedger
from greekholdem.wallet.protection.rules import NO_END, Protection
from greekholdem.wallet.store import (
    locks,
    outbox,
    protections,
    refusals,
    registrations,
    revenue,
    staff_log,
    stakes,
)
from greekholdem.wallet.store.ports import LostRace, Row, RowLock, RowWaitTimeout

_LOCK_TABLES = """
    INSERT INTO tables (table_id) SELECT unnest($1::text[])
    ON CONFLICT (table_id) DO UPDATE SET settled_through = tables.settled_through
    RETURNING table_id, settled_through
"""
_READ_RESULTS = f"""
    SELECT scope, key, id, fingerprint, {refusals.COLUMNS}
    FROM transactions WHERE key = ANY($1::text[])
"""
_LOCK_ACCOUNTS = """
    SELECT name, kind, owner, currency, player_id, balance, version, id, staked
    FROM accounts WHERE name = ANY($1::text[]) ORDER BY name FOR NO KEY UPDATE
"""
# The time is read after the ids are taken: a report that waits for the sequence's writers has
# then waited for every transaction that could fall in its day.
_TAKE_IDS = """
    SELECT ids, now_ms(),
           array(SELECT protections FROM protections WHERE player_id = ANY($2::text[]))
    FROM (SELECT array(SELECT nextval('transaction_ids') FROM generate_series(1, $1)) OFFSET 0)
        AS taken (ids)
"""
_ADD_DEBTORS = """
    INSERT INTO players (player_id) SELECT unnest($1::text[]) ORDER BY 1 ON CONFLICT DO NOTHING
"""
_OPEN_ACCOUNTS = """
    INSERT INTO accounts (name, kind, owner, currency, player_id)
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[])
    RETURNING name, id
"""
_WRITE = f"""
    WITH new_transactions AS (
        INSERT INTO transactions
            (id, scope, key, fingerprint, kind, legs, {refusals.COLUMNS}, posted_by, posted_ms)
        SELECT *, $20::bigint
        FROM unnest($1::bigint[], $2::text[], $3::text[], $4::bytea[], $5::text[],
                    $6::smallint[], $7::text[], $8::text[], $9::jsonb[], $10::text[])
            AS new (id, scope, key)
        ORDER BY key COLLATE "C", scope COLLATE "C"
    ), new_entries AS (
        INSERT INTO entries (account_id, version, transaction_id, amount, balance)
        SELECT * FROM unnest($11::bigint[], $12::bigint[], $13::bigint[], $14::bigint[],
                             $15::bigint[])
    )
    UPDATE accounts SET balance = new.balance, version = new.version, staked = new.staked,
        at_risk_until_ms = CASE
            WHEN kind NOT IN ('sitting', 'tournament') THEN NULL
            WHEN new.balance > 0 THEN {NO_END} ELSE $20
        END
    FROM unnest($16::bigint[], $17::bigint[], $18::bigint[], $19::bigint[])
        AS new (id, balance, version, staked)
    WHERE accounts.id = new.id AND accounts.id = ANY($16)
"""
_ADVANCE_TABLES = """
    INSERT INTO tables SELECT * FROM unnest($1::text[], $2::bigint[])
    ON CONFLICT (table_id) DO UPDATE SET settled_through = excluded.settled_through
"""
_HOLDERS = """
    SELECT 'tables', table_id, xmax::text, false FROM tables
    WHERE table_id = ANY($1::text[]) AND table_id NOT IN (
        SELECT table_id FROM tables WHERE table_id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED
    )
    UNION ALL
    SELECT 'accounts', name, xmax::text, player_id = '' AND kind <> 'sitting' FROM accounts
    WHERE name = ANY($2::text[]) AND name NOT IN (
        SELECT name FROM accounts WHERE name = ANY($2) FOR NO KEY UPDATE SKIP LOCKED
    )
"""
_KINDS = {kind.value: kind for kind in AccountKind}


class PostgresLedger:
    """The `LedgerStore` port."""

    def __init__(
        self, db: Database, policy: Policy, operators: Callable[[], Operators] = Operators
    ) -> None:
        self._db = db
        self._policy = policy
        self._operators = operators

    @asynccontextmanager
    async def locked(self, postings: Sequence[Posting], timeout_ms: int) -> AsyncIterator[Ledger]:
        legs = sum([len(posting.legs) for posting in postings])
        try:
            async with self._db.connection() as connection:
                await locks.begin_posting(connection, timeout_ms, legs)
                operators = self._operators()
                ledger = await _lock(connection, postings, self._policy, operators)
                yield ledger
                if ledger.added:
                    await _write(connection, ledger)
                    await revenue.write_shares(connection, ledger, operators)
                    await outbox.write(connection, ledger, operators)
                await connection.execute("COMMIT" if ledger.added else "ROLLBACK")
        except asyncpg.UniqueViolationError as error:
            if error.as_dict().get("constraint_name") in ("one_result_a_key", "one_account_a_name"):
                raise LostRace from error
            raise

    async def write_nothing(self) -> None:
        async with self._db.connection() as connection:
            await locks.begin_posting(connection, 1000 * locks.MAX_LOCK_WAIT_S)
            await connection.execute(_LOCK_TABLES, [])
            await connection.execute(_LOCK_ACCOUNTS, [])
            await connection.execute(_READ_RESULTS, [])
            await connection.execute(_TAKE_IDS, 0, [])
            await _write(connection, Ledger({}, {}, {}, iter(())))
            await connection.execute("ROLLBACK")

    async def locks_on(self, rows: Sequence[Row]) -> dict[Row, RowLock]:
        names = [[row.name for row in rows if row.relation == r] for r in ("tables", "accounts")]
        try:
            async with self._db.connection() as connection:
                await connection.execute(f"{locks.BEGIN}; {locks.time_limits(BATCH_TIMEOUT_MS)}")
                found = await connection.fetch(_HOLDERS, *names)
                await connection.execute("ROLLBACK")
        except DELAYS:  # The whole table is locked, which is no row's fault.
            return {}
        return {Row(*row): RowLock(holder, shared) for *row, holder, shared in found}


async def _lock_rows(
    connection: Connection, query: str, relation: str, names: list[str]
) -> list[asyncpg.Record]:
    try:
        return await connection.fetch(query, names)
    except DELAYS as delay:
        raise RowWaitTimeout([Row(relation, name) for name in names], delay) from None


async def _lock(
    connection: Connection, postings: Sequence[Posting], policy: Policy, operators: Operators
) -> Ledger:
    settled_through: dict[str, int] = {}
    if tables := sorted({p.table_id for p in postings if isinstance(p, Settlement)}):
        locked = await _lock_rows(connection, _LOCK_TABLES, "tables", tables)
        settled_through = {row[0]: row[1] for row in locked}

    # Keys are read before accounts, so that whatever a known key opened is seen too.
    needs = Needs(postings, operators)
    results = {
        (Scope(scope), key): Result(id_, fingerprint, refusals.restored(*refusal))
        for scope, key, id_, fingerprint, *refusal in await connection.fetch(
            _READ_RESULTS, needs.keys()
        )
    }
    new = needs.undecided(results)
    touched = needs.accounts(new)
    holdings = await _lock_accounts(connection, list(touched))
    wallets = [account for account in touched.values() if account.kind is AccountKind.PLAYER]
    # Ids are taken under the locks, so that they rise along each account's statement.
    [(ids, now_ms, rows)] = await connection.fetch(
        _TAKE_IDS, needs.transactions(new), [wallet.owner for wallet in wallets]
    )
    ledger = needs.ledger(
        holdings, results, settled_through, iter(ids), now_ms, policy, outbox.new_id
    )
    if isinstance(ledger, SeamlessLedger) and wallets:
        ledger.held = await outbox.held_operators(connection)
    if policy.registered_only:
        paid = (account for posting in new for account, _ in credits(posting))
        first_paid = {account.player_id for account in paid if account.name not in holdings}
        ledger.unregistered = await registrations.unregistered(connection, list(first_paid - {""}))
    ledger.protections = {
        row["player_id"]: protections.as_protection(row).at(now_ms) for row in rows
    }
    debtors = {p.legs[1][0].owner for p in new if p.kind is Kind.REVERSAL}
    for player_id in debtors - ledger.protections.keys():
        ledger.protections[player_id] = Protection(player_id)
    if ledger.protections:
        await _read_exposures(connection, ledger, new)
        await _lock_debts(connection, ledger, new, debtors)
    return ledger


async def _lock_accounts(connection: Connection, names: list[str]) -> dict[str, Holding]:
    return {
        name: Holding(Account(name, _KINDS[kind], owner, currency, player_id), *state)
        for name, kind, owner, currency, player_id, *state in await _lock_rows(
            connection, _LOCK_ACCOUNTS, "accounts", names
        )
    }


async def _read_exposures(connection: Connection, ledger: Ledger, new: Sequence[Posting]) -> None:
    meters = {
        meter
        for posting in new
        for player, kind, _ in exposures(posting)
        if (protection := ledger.protections.get(player.owner))
        for meter in protection.meters(kind, player.currency)
    }
    ledger.used = await protections.read_used(connection, meters, ledger.now_ms)


async def _lock_debts(
    connection: Connection, ledger: Ledger, new: Sequence[Posting], new_debtors: set[str]
) -> None:
    debts = [
        accounts.debt(account.owner, account.currency).name
        for posting in new
        for account, _ in posting.legs
        if account.kind is AccountKind.PLAYER and account.owner in ledger.protections
    ]
    found = await _lock_accounts(connection, debts)
    ledger.holdings |= found
    if new_debtors or any(debt.balance for debt in found.values()):
        # Each of those legs may be followed by a collection.
        spare_ids = await connection.fetchval(_TAKE_IDS, len(debts), [])
        ledger.transaction_ids = chain(ledger.transaction_ids, spare_ids)


async def _write(connection: Connection, ledger: Ledger) -> None:
    if opened := sorted(holding.account for holding in ledger.holdings.values() if not holding.id):
        for name, id_ in await connection.fetch(_OPEN_ACCOUNTS, *columns_of(opened, 5)):
            ledger.holdings[name].id = id_
        if debtors := [account.owner for account in opened if account.kind is AccountKind.DEBT]:
            await connection.execute(_ADD_DEBTORS, debtors)

    transactions, entries, changed = [], [], {}
    for posting, result, posted_by in ledger.added:
        id_ = result.transaction_id
        transactions.append(
            (
                id_,
                posting.scope,
                posting.key,
                posting.fingerprint,
                posting.kind,
                len(result.entries),
                *refusals.stored(result.refusal),
                posted_by,
            )
        )
        for holding, version, amount, balance in result.entries:
            entries.append((holding.id, version, id_, amount, balance))
            changed[holding.id] = (holding.id, balance, version, holding.staked)
    await connection.execute(
        _WRITE,
        *columns_of(transactions, 10),
        *columns_of(entries, 5),
        *columns_of(changed.values(), 4),
        ledger.now_ms,
    )
    await stakes.write(connection, ledger)
    if audit_entries := list(ledger.audit_entries()):
        await staff_log.record(connection, ledger.now_ms, audit_entries)
    if tables := ledger.settled_through:
        await connection.execute(_ADVANCE_TABLES, list(tables), list(tables.values()))
