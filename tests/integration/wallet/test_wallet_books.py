"""What the database enforces, and what the audit finds once that is switched off."""

import asyncio

import asyncpg
import pytest
from structlog.testing import capture_logs

from greekholdem.runtime.errors import Reason
from greekholdem.runtime.postgres import database
from greekholdem.wallet.store import audit, stretches
from tests.support.stack import eventually
from tests.support.wallet_driver import (
    buy_in,
    cash_out,
    hand,
    jackpot,
    move,
    reasons,
    running_wallet,
    unique,
)

SECOND_HAND = "(SELECT id FROM transactions WHERE scope = 'settlement' AND key LIKE '%/2')"


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("UPDATE accounts SET balance = -1 WHERE kind = 'player'", "no_overdraft"),
        ("UPDATE accounts SET balance = -1 WHERE kind = 'sitting'", "no_overdraft"),
        ("INSERT INTO entries VALUES (0, 1, 0, 5, 5), (0, 2, 0, -4, 1)", "sum to zero"),
        ("UPDATE entries SET amount = -amount", "append-only"),
        ("DELETE FROM staff_actions", "append-only"),
        ("UPDATE adjustments SET amount = 1", "append-only"),
        ("UPDATE cutoff_balances SET balance = 1", "append-only"),
        ("UPDATE transactions SET key = key || '!'", "append-only"),
        ("UPDATE accounts SET player_id = 'thief'", "append-only"),
        *(
            (f"{verb} {table}", "append-only")
            for verb in ("DELETE FROM", "TRUNCATE")
            for table in ("entries", "transactions", "accounts", "tables")
        ),
    ],
)
async def test_the_database_guards_the_ledger_by_itself(wallet, statement, complaint):
    await wallet.seated_pair()
    async with wallet.sql() as sql:
        with pytest.raises(asyncpg.IntegrityConstraintViolationError, match=complaint):
            await sql.execute(statement)


@pytest.mark.parametrize(
    ("damage", "findings"),
    [
        pytest.param(
            "UPDATE accounts SET balance = balance + 7 WHERE kind = 'rake'",
            {"account rake:EUR has balance 0.08 EUR": 7, "the EUR balances sum to 0.07 EUR": 7},
            id="a changed balance",
        ),
        pytest.param(
            "UPDATE entries SET balance = 4 WHERE amount = 1",
            {"entry 1 of account rake:EUR shows 0.04 EUR": 3},
            id="a changed running balance",
        ),
        pytest.param(
            """UPDATE entries SET amount = 3, balance = 3 WHERE amount = 1;
               UPDATE accounts SET balance = 3 WHERE kind = 'rake'""",
            {"sums to 0.02 EUR": 2, "the EUR balances sum to 0.02 EUR": 2},
            id="money from nowhere",
        ),
        pytest.param(
            "UPDATE accounts SET currency = 'USD' WHERE kind = 'rake'",
            {"sums to -0.01 EUR": 1, "sums to 0.01 USD": 1, "EUR balances": 1, "USD balances": 1},
            id="mixed currencies",
        ),
        pytest.param(
            f"DELETE FROM transactions WHERE id = {SECOND_HAND}",
            {"settled through 3, but has 2 settlements": 0},
            id="a dropped settlement",
        ),
        pytest.param(
            f"""INSERT INTO transactions (id, scope, key, fingerprint, kind, legs, posted_by)
                SELECT 999, scope, key || '-again', fingerprint, kind, legs, posted_by
                FROM transactions WHERE id = {SECOND_HAND}""",
            {"settled through 3, but has 4 settlements": 0},
            id="a doubled settlement",
        ),
        pytest.param(
            """DELETE FROM entries WHERE abs(amount) = 9;
               UPDATE accounts SET (balance, version) =
                   (SELECT sum(amount), count(*) FROM entries WHERE account_id = id)""",
            {"was posted with 2 entries, but has 0": 0},
            id="a settlement undone, with balances to match",
        ),
        pytest.param(
            "UPDATE tables SET settled_through = 4",
            {"settled through 4, but has 3 settlements": 0},
            id="a skipped number",
        ),
        pytest.param(
            f"UPDATE accounts SET balance = {2**63 - 1} WHERE kind = 'player'",
            {"player:EUR:ann": 2**63 - 901, "player:EUR:bob": 2**63 - 901, "EUR bal": 2**63 - 1},
            id="more than 64 bits",
        ),
    ],
)
async def test_the_audit_finds_planted_damage(own_wallet, monkeypatch, damage, findings):
    monkeypatch.setattr(stretches, "MAX_STRETCH_ROWS", 2)
    table, _, _ = await own_wallet.seated_pair()
    await own_wallet.settle(
        hand(table, 1, {1: 4, 2: -5}, rake=1),
        hand(table, 2, {1: 0, 2: 0}),
        hand(table, 3, {1: 9, 2: -9}),
    )
    assert (await own_wallet.books())[0] == {}
    assert not await own_wallet.check_stretches("postings", "transactions", "accounts")
    await own_wallet.tamper(damage)
    assert await own_wallet.check_stretches("postings")
    assert await own_wallet.check_stretches("transactions", "accounts")
    problems, _ = await own_wallet.books()
    assert len(problems) == len(findings), problems
    for words, amount in findings.items():
        assert [by for problem, by in problems.items() if words in problem] == [amount], problems


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("INSERT INTO entries VALUES (1, 99, 99999, 5, 5)", "transaction 99999 (no key)"),
        ("INSERT INTO entries VALUES (1, 99, -1, 5, 5)", "transaction -1 (no key)"),
        ("DELETE FROM accounts WHERE kind = 'sitting'", "has an entry in no account"),
        (
            """INSERT INTO accounts (name, kind, owner, currency, player_id, balance)
               VALUES ('player:EUR:eve', 'player', 'eve', 'EUR', 'eve', 5)""",
            "account player:EUR:eve has balance 0.05 EUR",
        ),
    ],
    ids=["after the last id", "before the first", "no account", "no entry"],
)
async def test_no_row_lies_outside_every_stretch(own_wallet, monkeypatch, damage, words):
    monkeypatch.setattr(stretches, "MAX_STRETCH_ROWS", 2)
    await own_wallet.seated_pair()
    await own_wallet.tamper(damage)
    assert words in " ".join(await own_wallet.check_stretches("transactions", "accounts"))


async def test_a_damaged_account_stops_only_its_own_postings(own_wallet):
    table, ann, bob = await own_wallet.seated_pair()
    await own_wallet.tamper(f"UPDATE accounts SET version = 0 WHERE owner = '{ann}'")
    with capture_logs() as logs:
        posted, funded = await asyncio.gather(
            own_wallet.post(move("", bob, 1), move("", ann, 1), move("", bob, 2)),
            own_wallet.fund(buy_in(table, 3, 1, ann, 10), buy_in(table, 4, 2, bob, 10)),
        )
    assert [line.get("table_id") for line in logs if line.get("key") == f"{table}/3"] == [table]
    assert (reasons(posted), funded) == ([None, Reason.INTERNAL, None], [Reason.INTERNAL, None])
    assert await own_wallet.balance(bob) == (893, 110)
    await own_wallet.tamper(f"UPDATE accounts SET version = 2 WHERE owner = '{ann}'")
    assert await own_wallet.fund(buy_in(table, 3, 1, ann, 10)) == [Reason.INTERNAL]


async def test_the_books_come_in_bounded_pieces(own_wallet, monkeypatch):
    monkeypatch.setattr(audit, "MAX_PIECE_ROWS", 10)
    ann, tables = unique(), ["a", "a/1", "b"]
    await own_wallet.deposit(ann, 1000)
    await own_wallet.fund(*(buy_in(t, n, 1, ann, n) for n in range(1, 13) for t in tables))
    await own_wallet.settle(hand("refused", 2, {}), hand("a/1", 1, {1: -3}, rake=3))
    parts = [piece.tables async for piece in own_wallet.read_books()]
    assert all(sum(len(p.buy_ins) + len(p.sittings) for p in piece) <= 10 for piece in parts)
    named = [part.table_id for piece in parts for part in piece]
    assert named == sorted(named)
    _, books = await own_wallet.books()
    assert [(t, b.rake, b.sittings[1]) for t, b in books.items()] == [
        ("a", 0, 78),
        ("a/1", 3, 75),
        ("b", 0, 78),
    ]
    assert all(b.buy_ins == {n: n for n in range(1, 13)} for b in books.values())


async def test_one_tables_books_are_its_part_of_the_whole_and_name_the_holders(own_wallet):
    table, ann, bob = await own_wallet.seated_pair()
    await own_wallet.deposit(ann, 1, key=f"{table}/7")
    others = [buy_in(other, 1, 1, ann, 5) for other in (f"{table}/1", f"{table}0", f"{table}.")]
    assert await own_wallet.fund(*others, buy_in(table, 3, 3, bob, 10**6)) == [None] * 3 + [
        Reason.INSUFFICIENT_FUNDS
    ]
    settled = await own_wallet.settle(
        hand(table, 1, {1: 4, 2: -15}, rake=1, drop=10),
        hand(table, 2, {1: -2}, rake=2),
        jackpot(table, 3, {ann: 5000}),
        cash_out(table, 4, 2, bob, 85),
    )
    assert settled == [None] * 4
    await own_wallet.tamper("UPDATE accounts SET balance = 9 WHERE kind = 'rake'")
    _, whole = await own_wallet.books()
    assert not whole[table].holders
    whole[table].holders[1].player_id, whole[table].holders[1].currency = ann, "EUR"
    assert await own_wallet.books(table) == ({}, {table: whole[table]})
    assert await own_wallet.books("unknown") == ({}, {})


async def running(sql, words):
    query = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
               AND state = 'active' AND pid <> pg_backend_pid() AND strpos(query, $1) > 0"""
    return await sql.fetchval(query, words)


async def test_the_books_are_one_snapshot_and_hold_up_no_posting(own_wallet, monkeypatch):
    table, ann, _ = await own_wallet.seated_pair()
    gate = "SELECT '', 0 FROM pg_advisory_xact_lock(1) AS gate WHERE gate IS NULL"
    monkeypatch.setattr(audit, "_CHECKS", (gate, *audit._CHECKS))
    async with own_wallet.sql() as sql:
        await sql.execute("SELECT pg_advisory_lock(1)")
        reading = asyncio.create_task(own_wallet.books())
        await eventually(lambda: running(sql, "AS gate"))
        assert await own_wallet.fund(buy_in(table, 3, 1, ann, 5)) == [None]
        assert await own_wallet.settle(hand(table, 1, {1: 5, 2: -5})) == [None]
    problems, books = await reading
    assert (problems, books[table].settled_through) == ({}, 0)
    assert books[table].sittings == {1: 100, 2: 100}


async def test_a_long_audit_outlasts_the_usual_time_outs(
    new_database, tmp_path, redis_url, monkeypatch
):
    url = await new_database()
    async with running_wallet(tmp_path, url, redis_url) as wallet, wallet.sql() as sql:
        await sql.execute("ALTER ROLE CURRENT_USER SET statement_timeout = '3s'")
    monkeypatch.setattr(database, "QUERY_TIMEOUT_S", 3)
    slow = "SELECT 1, '', ARRAY[1], 'slow', '' FROM pg_sleep(3.2)"
    monkeypatch.setattr(audit, "_CHECKS", (slow,))
    async with running_wallet(tmp_path, url, redis_url) as wallet:
        assert await wallet.books() == ({"slow": 1}, {})


async def test_abandoned_audits_give_up_their_turns_and_their_queries(own_wallet, monkeypatch):
    async def none_running():
        return not await running(sql, "pg_sleep")

    async with own_wallet.sql() as sql:
        with monkeypatch.context() as patch:
            patch.setattr(audit, "_CHECKS", ("SELECT '', 0 FROM pg_sleep(100)",))
            calls = [own_wallet.read_books() for _ in range(audit.MAX_AUDITS_AT_ONCE)]

            async def all_running():
                return await running(sql, "pg_sleep") == len(calls)

            await eventually(all_running)
            for call in calls:
                call.cancel()
        assert await own_wallet.books() == ({}, {})
        await eventually(none_running)
