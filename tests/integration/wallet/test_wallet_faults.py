"""A fault at one table, or in one account, stops no other."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from structlog.testing import capture_logs

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.wallet.ledger import postings
from greekholdem.wallet.ledger.rules import Ledger
from greekholdem.wallet.store import audit, locked_rows, locks, pools
from greekholdem.wallet.store.locked_ledger import PostgresLedger
from tests.support.services import refused
from tests.support.stack import eventually
from tests.support.triggers import HANG, RAISE, trigger
from tests.support.wallet_driver import (
    UNANSWERED,
    attempt,
    buy_in,
    cash_out,
    hand,
    move,
    running_wallet,
    unique,
    waiting_for_locks,
)

INTERNAL, UNAVAILABLE = Reason.INTERNAL, Reason.UNAVAILABLE
HELD_BACK = Reason.SETTLEMENT_CONFLICT


@pytest.fixture(autouse=True)
def logs():
    """Captured in every test, because the default renderer takes a second over a traceback."""
    with capture_logs() as logs:
        yield logs


@pytest.fixture
async def sql(wallet):
    async with wallet.sql() as sql:
        yield sql


@pytest.fixture
def commits(monkeypatch):
    """The keys in each commit that is tried."""
    tried, locked = [], PostgresLedger.locked

    def recording(store, batch, *more):
        tried.append([posting.key for posting in batch])
        return locked(store, batch, *more)

    monkeypatch.setattr(PostgresLedger, "locked", recording)
    return tried


def raked(table, number):
    return hand(table, number, {1: 1, 2: -2}, rake=1)


async def until_posted(send):
    async def posted():
        return not any(await send())

    await eventually(posted)


@asynccontextmanager
async def raising(cause, key, sql, monkeypatch):
    def raise_for_key(owner, name, key_of):
        honest = getattr(owner, name)

        def faulty(*arguments, **named):
            if key_of(*arguments) == key:
                raise ZeroDivisionError
            return honest(*arguments, **named)

        patch.setattr(owner, name, faulty)

    with monkeypatch.context() as patch:
        if cause == "the rules":
            raise_for_key(Ledger, "_balance_refusal", lambda _, posting: posting.key)
        elif cause == "the message":
            raise_for_key(postings, "_table_key", lambda table, number: f"{table}/{number}")
        condition = f"NEW.key = '{key}' AND NEW.legs > 0" if cause == "a trigger" else "false"
        async with trigger(sql, "transactions", condition, RAISE):
            yield


@pytest.mark.parametrize("cause", ["the rules", "the message", "a trigger"])
async def test_a_settlement_that_raises_halts_only_its_table(wallet, sql, monkeypatch, logs, cause):
    (bad, _, _), (good, ann, _) = await wallet.seated_pair(), await wallet.seated_pair()
    batch = [raked(good, 1), *(raked(bad, n) for n in (1, 2, 3)), cash_out(good, 2, 1, ann, 101)]
    async with raising(cause, f"{bad}/2", sql, monkeypatch):
        for _ in range(2):
            assert await wallet.settle(*batch) == [None, None, INTERNAL, HELD_BACK, None]
    assert {line["table_id"] for line in logs if line["log_level"] == "error"} == {bad}
    assert await wallet.balance(ann) == (1001, 0)
    assert await wallet.settle(*batch) == [None] * 5


@pytest.mark.parametrize("cause", ["the rules", "the message", "a trigger"])
async def test_a_buy_in_that_raises_is_refused_alone_and_for_good(wallet, sql, monkeypatch, cause):
    table, ann, bob = await wallet.seated_pair()
    batch = [buy_in(table, 3, 1, ann, 5), buy_in(table, 4, 2, bob, 5)]
    async with raising(cause, f"{table}/3", sql, monkeypatch):
        assert await wallet.fund(*batch) == [INTERNAL, None]
    assert await wallet.fund(*batch) == [INTERNAL, None]
    assert (await wallet.balance(ann), await wallet.balance(bob)) == ((900, 100), (895, 105))


async def test_a_buy_in_whose_refusal_cannot_be_stored_is_not_refused(wallet, sql):
    table, ann, bob = await wallet.seated_pair()
    batch = [buy_in(table, 3, 1, ann, 5), buy_in(table, 4, 2, bob, 5)]
    async with trigger(sql, "transactions", f"NEW.key = '{table}/3'", RAISE):
        assert await wallet.fund_or_wait(*batch) == [UNANSWERED, None]
    assert await wallet.fund_or_wait(*batch) == [None, None]


@pytest.mark.parametrize("row", ["tables WHERE table_id = $1", "accounts WHERE owner = $1 || '/2'"])
async def test_a_locked_row_leaves_only_its_table_unanswered(wallet, sql, commits, row):
    (bad, _, _), (good, _, _) = await wallet.seated_pair(), await wallet.seated_pair()
    await wallet.settle(raked(bad, 1))
    stuck = [raked(bad, 2), hand(bad, 3, {1: 0})]
    async with sql.transaction():
        await sql.execute(f"SELECT FROM {row} FOR UPDATE", bad)
        assert await wallet.settle(*stuck, raked(good, 1)) == [UNAVAILABLE, UNAVAILABLE, None]
        commits.clear()
        assert await wallet.settle(*stuck, raked(good, 2)) == [UNAVAILABLE, UNAVAILABLE, None]
        assert commits == [[f"{good}/2"]]
    assert await wallet.settle(*stuck) == [None, None]


async def test_a_locked_account_leaves_only_its_own_postings_unanswered(wallet, sql, monkeypatch):
    table, ann, bob = await wallet.seated_pair()
    batch = [buy_in(table, 3, 1, ann, 5), buy_in(table, 4, 2, bob, 5)]
    cat = unique()
    chain = [move(ann, cat, 7), move(cat, "", 7)]
    async with sql.transaction():
        await sql.execute("SELECT FROM accounts WHERE owner = $1 FOR UPDATE", ann)
        assert await wallet.fund_or_wait(*batch) == [UNANSWERED, None]
        with refused(UNAVAILABLE):
            await wallet.fund(*batch)
        with monkeypatch.context() as patch, refused(UNAVAILABLE):
            patch.setattr(locks, "MAX_LOCK_WAIT_S", 0)
            await wallet.post(*chain)
        assert (await wallet.deposit(bob, 1)).balance == 896
    assert await wallet.fund(*batch) == [None, None]
    assert all(result.transaction_id for result in await wallet.post(*chain))


async def test_a_wait_for_the_rake_is_no_refusal_and_holds_up_no_buy_in(
    wallet, sql, commits, monkeypatch
):
    monkeypatch.setattr(locked_rows, "SHARED_ROW_WAIT_S", 60)
    table, ann, _ = await wallet.seated_pair()
    await wallet.settle(raked(table, 1))
    async with sql.transaction():
        await sql.execute("SELECT FROM accounts WHERE name = 'rake:EUR' FOR UPDATE")
        commits.clear()
        settling = asyncio.create_task(wallet.settle(raked(table, 2), raked(table, 3)))
        await eventually(lambda: waiting_for_locks(sql, 1))
        assert await wallet.fund(buy_in(table, 9, 1, ann, 5)) == [None]
    assert await settling == [None, None]
    hands = [f"{table}/2", f"{table}/3"]
    assert commits == [hands, [f"{table}/9"], hands]


@pytest.mark.parametrize(("relation", "column"), [("transactions", "key"), ("tables", "table_id")])
async def test_a_slow_trigger_is_found_once(wallet, sql, commits, relation, column):
    (bad, _, _), (good, _, _) = await wallet.seated_pair(), await wallet.seated_pair()
    async with trigger(sql, relation, f"NEW.{column} LIKE '{bad}%'", HANG):
        assert await wallet.settle(raked(bad, 1), raked(good, 1)) == [UNAVAILABLE, None]
        commits.clear()
        for number in 2, 3:
            assert await wallet.settle(raked(bad, 1), raked(good, number)) == [UNAVAILABLE, None]
        assert [keys for keys in commits if len(keys) > 1] == []
    await until_posted(lambda: wallet.settle(raked(bad, 1)))


async def test_a_lock_on_a_whole_table_is_waited_for_and_not_searched(wallet, sql, commits):
    async def the_empty_write_waits():
        return await waiting_for_locks(sql, 1) and not await sql.fetchval(
            "SELECT count(*) FROM pg_locks WHERE relation = 'transaction_ids'::regclass"
        )

    ann = unique()
    async with sql.transaction():
        await sql.execute("LOCK transactions IN SHARE MODE")
        funding = asyncio.create_task(wallet.fund(*(buy_in(ann, n, 1, ann, 1) for n in range(8))))
        await eventually(the_empty_write_waits)
        assert len(commits) == 1
    assert await funding == [Reason.INSUFFICIENT_FUNDS] * 8


async def test_a_fault_in_every_write_fails_the_call_and_refuses_no_item(wallet, sql):
    table, ann, bob = await wallet.seated_pair()
    batch = [buy_in(table, 3, 1, ann, 5), buy_in(table, 4, 2, bob, 5)]
    async with trigger(sql, "entries", None, RAISE):
        with refused(INTERNAL):
            await wallet.fund(*batch)
    assert await wallet.fund(*batch) == [None, None]


async def test_one_players_protection_stops_neither_anothers_nor_any_posting(own_wallet):
    ann, bob, cat = (own_wallet.sdk(Role.PLAYER, who).protection for who in ("ann", "bob", "cat"))
    for player in ann, bob:
        await player.set_reality_check(60_000)
    async with own_wallet.sql() as sql:
        await sql.execute("UPDATE players SET limits = '[7]' WHERE player_id = 'bob'")
        async with sql.transaction():
            await sql.execute("SELECT FROM players WHERE player_id = 'ann' FOR UPDATE")
            changes = (attempt(player.set_reality_check(120_000)) for player in (ann, bob, cat))
            *changed, posted = await asyncio.gather(*changes, own_wallet.deposit("cat", 5))
    assert (changed, posted.balance) == ([UNAVAILABLE, INTERNAL, None], 5)
    assert len((await own_wallet.standings(after_version=0)).standings) == 3


async def test_slow_reads_are_refused_while_postings_and_health_go_on(
    wallet, sql, tmp_path, redis_url, monkeypatch
):
    monkeypatch.setattr(pools, "CONNECTION_WAIT_S", 0.5)
    monkeypatch.setattr(pools, "LONG_READ_WAIT_S", 0.1)
    monkeypatch.setattr(audit, "_CHECKS", ("SELECT FROM registrations WHERE false",))
    async with running_wallet(tmp_path, wallet.database_url, redis_url) as busy:
        table, ann, _ = await busy.seated_pair()
        staff = busy.sdk(Role.ADMIN)

        async def read_staff_log():
            return [line async for line in staff.accounting.staff_log()]

        async with sql.transaction():
            await sql.execute("LOCK staff_actions, registrations")
            reads = (busy.books, read_staff_log, lambda: staff.register_player(ann))
            calls = [asyncio.create_task(attempt(read())) for read in reads for _ in range(10)]
            held = pools.REPORT_CONNECTIONS + pools.LOOKUP_CONNECTIONS
            await eventually(lambda: sum(not call.done() for call in calls) <= held)
            assert {call.result() for call in calls if call.done()} <= {
                Reason.LIMIT_EXCEEDED,
                UNAVAILABLE,  # while the pool was still connecting
            }
            assert await busy.fund(buy_in(table, 3, 1, ann, 5)) == [None]
            assert await busy.settle(raked(table, 1)) == [None]
            assert (await busy.deposit(ann, 1)).balance == 896
            assert not (await busy.standings(ann)).standings
            check = health_pb2_grpc.HealthStub(busy.channel).Check
            health = await check(health_pb2.HealthCheckRequest())
            assert health.status == health_pb2.HealthCheckResponse.SERVING
        await asyncio.gather(*calls)
