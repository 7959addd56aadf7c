"""Lends out a locked part of the ledger, and commits what was added to it.

Nothing is remembered between commits, so one whose outcome is unknown needs no repair.

Every wallet process takes its locks in one order, and so none can deadlock: tables, accounts, new
accounts, new keys, each sorted. A key or an account that does not exist yet cannot be locked. If
another process adds it first, a unique index fails the whole commit, which is then decided afresh.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import asyncpg

from greekholdem.runtime.database import Connection, Pool, borrow
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.wallet.accounts import Account, AccountKind
from greekholdem.wallet.ledger import Holding, Ledger, Result
from greekholdem.wallet.postings import Posting, Scope, Settlement

MAX_IDLE_WITH_LOCKS_S = 5  # how long a frozen wallet can hold up the others
MAX_LOCK_WAIT_S = 8

# Without enable_seqscan, a plan cached while the ledger was small would read all of a large one.
_BEGIN = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '{MAX_IDLE_WITH_LOCKS_S}s';
    SET LOCAL lock_timeout = '{MAX_LOCK_WAIT_S}s';
    SET LOCAL enable_seqscan = off
"""
_LOCK_TABLES = """
    INSERT INTO tables (table_id) SELECT unnest($1::text[])
    ON CONFLICT (table_id) DO UPDATE SET settled_through = tables.settled_through
    RETURNING table_id, settled_through
"""
_READ_RESULTS = """
    SELECT scope, key, id, fingerprint, refusal, refusal_message
    FROM transactions WHERE key = ANY($1::text[])
"""
_LOCK_ACCOUNTS = """
    SELECT name, kind, owner, currency, player_id, balance, version, id
    FROM accounts WHERE name = ANY($1::text[]) ORDER BY name FOR NO KEY UPDATE
"""
_TAKE_IDS = "SELECT array(SELECT nextval('transaction_ids') FROM generate_series(1, $1))"
_OPEN_ACCOUNTS = """
    INSERT INTO accounts (name, kind, owner, currency, player_id)
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[])
    RETURNING name, id
"""
_WRITE = """
    WITH new_transactions AS (
        INSERT INTO transactions
            (id, scope, key, fingerprint, kind, legs, refusal, refusal_message, posted_by)
        SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::bytea[], $5::text[],
                             $6::smallint[], $7::text[], $8::text[], $9::text[])
            AS new (id, scope, key)
        ORDER BY key COLLATE "C", scope COLLATE "C"
    ), new_entries AS (
        INSERT INTO entries (account_id, version, transaction_id, amount, balance)
        SELECT * FROM unnest($10::bigint[], $11::bigint[], $12::bigint[], $13::bigint[],
                             $14::bigint[])
    )
    UPDATE accounts SET balance = new.balance, version = new.version
    FROM unnest($15::bigint[], $16::bigint[], $17::bigint[]) AS new (id, balance, version)
    WHERE accounts.id = new.id AND accounts.id = ANY($15)
"""
_ADVANCE_TABLES = """
    INSERT INTO tables SELECT * FROM unnest($1::text[], $2::bigint[])
    ON CONFLICT (table_id) DO UPDATE SET settled_through = excluded.settled_through
"""
_KINDS = {kind.value: kind for kind in AccountKind}


class LostRace(Exception):
    """Another process added a key or an account first. Nothing was written."""


class Rejected(Exception):
    """The database refused what the rules allowed: the books are damaged. Nothing was written."""


@asynccontextmanager
async def locked_ledger(pool: Pool, postings: Sequence[Posting]) -> AsyncIterator[Ledger]:
    try:
        async with borrow(pool) as connection:
            await connection.execute(_BEGIN)
            ledger = await _lock(connection, postings)
            yield ledger
            if ledger.added:
                await _write(connection, ledger)
            await connection.execute("COMMIT" if ledger.added else "ROLLBACK")
    except (asyncpg.IntegrityConstraintViolationError, asyncpg.DataError) as error:
        if error.as_dict().get("constraint_name") in ("one_result_a_key", "one_account_a_name"):
            raise LostRace from error
        raise Rejected(str(error)) from error


async def _lock(connection: Connection, postings: Sequence[Posting]) -> Ledger:
    settled_through: dict[str, int] = {}
    if tables := sorted({p.table_id for p in postings if isinstance(p, Settlement)}):
        settled_through = {row[0]: row[1] for row in await connection.fetch(_LOCK_TABLES, tables)}

    # Keys are read before accounts, so that whatever a known key opened is seen too.
    results = {
        (Scope(scope), key): Result(id_, fingerprint, reason and Refusal(Reason[reason], message))
        for scope, key, id_, fingerprint, reason, message in await connection.fetch(
            _READ_RESULTS, [posting.key for posting in postings]
        )
    }
    new = [posting for posting in postings if (posting.scope, posting.key) not in results]
    names = list({account.name for posting in new for account, _ in posting.legs})
    holdings = {
        name: Holding(Account(name, _KINDS[kind], owner, currency, player_id), *state)
        for name, kind, owner, currency, player_id, *state in await connection.fetch(
            _LOCK_ACCOUNTS, names
        )
    }
    # Ids are taken under the locks, so that they rise along each account's statement.
    ids = await connection.fetchval(_TAKE_IDS, len(new))
    return Ledger(holdings, results, settled_through, iter(ids))


async def _write(connection: Connection, ledger: Ledger) -> None:
    if opened := sorted(holding.account for holding in ledger.holdings.values() if not holding.id):
        for name, id_ in await connection.fetch(_OPEN_ACCOUNTS, *_columns(opened, 5)):
            ledger.holdings[name].id = id_

    transactions, entries, changed = [], [], {}
    for posting, result, posted_by in ledger.added:
        id_, refusal = result.transaction_id, result.refusal
        transactions.append(
            (
                id_,
                posting.scope,
                posting.key,
                posting.fingerprint,
                posting.kind,
                len(result.entries),
                refusal and refusal.reason.name,
                refusal and refusal.message,
                posted_by,
            )
        )
        for holding, version, amount, balance in result.entries:
            entries.append((holding.id, version, id_, amount, balance))
            changed[holding.id] = (holding.id, balance, version)
    await connection.execute(
        _WRITE,
        *_columns(transactions, 9),
        *_columns(entries, 5),
        *_columns(list(changed.values()), 3),
    )
    if tables := ledger.settled_through:
        await connection.execute(_ADVANCE_TABLES, list(tables), list(tables.values()))


def _columns(rows: Sequence[tuple[Any, ...]], width: int) -> list[tuple[Any, ...]]:
    return list(zip(*rows, strict=True)) or [()] * width
