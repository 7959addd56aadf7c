"""Incremental reconciling and the full pass behind it, on real logs and a real ledger."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.adapters.peers import GrpcWallet
from greekholdem.table.adapters.postgres import last_reconciliation, reconciled
from greekholdem.table.adapters.postgres.database import open_store
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.reconciliation import books, full_pass
from greekholdem.table.reconciliation.full_pass import FullPass
from greekholdem.table.reconciliation.incremental import reconcile_new
from greekholdem.wallet.store import stretches
from tests.support.own_servers import value
from tests.support.paper_room import LoggedTable
from tests.support.services import refused
from tests.support.stack import eventually
from tests.support.wallet_driver import SETTLEMENT, buy_in, running_wallet, unique

FIRST_ENTRY = "account_id = (SELECT id FROM accounts WHERE name = 'player:EUR:p0') AND version = 1"
IDLE_ACCOUNT = "name = 'player:EUR:idle'"


class Room:
    def __init__(self, db, wallet):
        self.db = db
        self.wallet = wallet
        self.ledger = GrpcWallet(SimpleNamespace(metadata=SETTLEMENT), wallet.channel)

    async def table(self, seed=5, hands=5):
        table = await LoggedTable(self.db, self.wallet, seed).open()
        await table.play(hands)
        return table

    def new(self):
        return reconcile_new(self.db, self.ledger)

    def full(self):
        return books.reconcile(self.db, self.ledger)

    def checkpoint(self, table):
        return self.db.value("SELECT seq FROM reconciled WHERE table_id = $1", table.id)

    async def one_pass(self):
        """Each step by a new process. Gives how many steps there were."""
        before, steps = await reconciled.covered_since_s(self.db), 0
        while await reconciled.covered_since_s(self.db) == before:
            assert await FullPass(self.db, self.ledger, 0, 1).step() is not None
            steps += 1
        return steps


@pytest.fixture(scope="module")
async def url(new_database):
    return await new_database()


@pytest.fixture
async def room(tmp_path, url, redis_url, monkeypatch):
    await value(url, "DROP SCHEMA IF EXISTS wallet, tables CASCADE")
    monkeypatch.setattr(stretches, "MAX_STRETCH_ROWS", 20)
    async with running_wallet(tmp_path, url, redis_url) as wallet, open_store(url) as db:
        await wallet.deposit("idle", 5)
        yield Room(db, wallet)


@asynccontextmanager
async def changed_log_row(room, table):
    """The first that moves money."""
    first = "SELECT seq, events FROM log WHERE table_id = $1 AND money ORDER BY seq LIMIT 1"
    ((seq, kept),) = await room.db.fetch(first, table.id)
    await room.db.fetch("ALTER TABLE log DISABLE TRIGGER USER")
    change = "UPDATE log SET events = $3 WHERE table_id = $1 AND seq = $2"
    await room.db.fetch(change, table.id, seq, b"\xff")
    yield table.id
    await room.db.fetch(change, table.id, seq, kept)


@asynccontextmanager
async def changed_entry(room, _):
    await room.wallet.tamper(f"UPDATE entries SET balance = balance + 1 WHERE {FIRST_ENTRY}")
    yield "entry 1 of account player:EUR:p0"
    await room.wallet.tamper(f"UPDATE entries SET balance = balance - 1 WHERE {FIRST_ENTRY}")


@asynccontextmanager
async def changed_balance(room, _):
    await room.wallet.tamper(f"UPDATE accounts SET balance = 6 WHERE {IDLE_ACCOUNT}")
    yield "account player:EUR:idle has balance 0.06 EUR"
    await room.wallet.tamper(f"UPDATE accounts SET balance = 5 WHERE {IDLE_ACCOUNT}")


@pytest.mark.parametrize("seed", [5, 6])
async def test_each_hand_is_checked_once_and_no_table_from_its_start(room, monkeypatch, seed):
    table, quiet = await room.table(seed), await room.table()
    assert (await room.full()).hands == table.hands + quiet.hands
    monkeypatch.delattr(books, "judge_whole_table")
    for _ in range(8):
        settled = table.paper.table.settlement
        played = await table.play(2)
        found = await room.new()
        assert (found.problems, found.tables, found.hands) == ([], 1, played)
        assert found.settlements == table.paper.table.settlement - settled
        assert await room.checkpoint(table) == table.paper.table.seq
    assert (await room.new()).tables == 0


async def test_a_checkpoint_waits_for_the_outbox(room):
    table = await room.table()
    settled_seq, played = table.paper.table.seq, await table.play(3, settle=False)
    found = await room.new()
    assert (found.problems, found.hands) == ([], table.hands)
    assert found.unsettled >= played
    first_end = "SELECT min(last_seq) FROM hands WHERE last_seq > $1"
    assert settled_seq <= await room.checkpoint(table) < await room.db.value(first_end, settled_seq)
    await table.settle()
    assert (await room.new()).hands == played
    assert await room.checkpoint(table) == table.paper.table.seq


@pytest.mark.parametrize("finder", [Room.full, Room.one_pass])
@pytest.mark.parametrize("damage", [changed_log_row, changed_entry, changed_balance])
async def test_a_changed_old_row_is_listed_from_when_it_is_found_until_it_is_fixed(
    room, damage, finder
):
    table = await room.table()
    await room.new()
    async with damage(room, table) as words:
        assert (await room.new()).problems == []
        await finder(room)
        reached = await room.checkpoint(table)
        for _ in range(2):
            await table.play(1)
            assert words in " ".join((await room.new()).problems)
            assert await room.checkpoint(table) == reached
    assert (await room.new()).problems == []
    assert await room.checkpoint(table) == table.paper.table.seq
    assert (await room.new()).tables == 0
    assert (await reconciled.progress(room.db)).faults == []


async def test_new_damage_to_the_ledger_is_found_at_once_and_stays_listed(room):
    await room.new()
    await room.wallet.deposit("idle", 1)
    await room.wallet.tamper(f"UPDATE accounts SET balance = 9 WHERE {IDLE_ACCOUNT}")
    assert [(await room.new()).difference for _ in range(2)] == [3, 3]


SITTING = "(SELECT min(id) FROM accounts WHERE kind = 'sitting' AND balance > 0)"


@pytest.mark.parametrize(
    "damage",
    [
        f"UPDATE accounts SET balance = balance + 500 WHERE {IDLE_ACCOUNT}",
        f"UPDATE accounts SET balance = balance + 500 WHERE id = {SITTING}",
        f"UPDATE entries SET amount = amount + 500 WHERE account_id = {SITTING} AND version = 1",
        f"UPDATE entries SET balance = balance + 500 WHERE {FIRST_ENTRY}",
    ],
    ids=["a balance", "a sitting's balance", "a buy-in's amount", "a running balance"],
)
async def test_one_changed_number_is_a_difference_of_its_own_size(room, damage):
    await room.table()
    await room.wallet.tamper(damage)
    for check in room.new, room.full, room.new:
        found = await check()
        assert (found.difference, found.differences) == (500, {"EUR": 500}), found.problems
    assert len(found.problems) > 1


async def test_the_last_check_s_verdict_is_kept_unless_it_began_before_a_problem_was_found(room):
    def last():
        return last_reconciliation.read(room.db)

    assert not (await last()).ended_at_ms
    sound, earlier = await room.new(), await reconciled.progress(room.db)
    assert (await last()).ended_at_ms
    async with changed_balance(room, None):
        found = await room.full()
        await last_reconciliation.store(room.db, earlier.at, sound)
        kept = await last()
        assert (kept.problem_count, kept.differences) == (2, {"EUR": 1})
        assert kept.problems == found.problems
    await room.new()
    assert ((await last()).problem_count, (await last()).differences) == (0, {})


@pytest.mark.parametrize("where", ["a closed table", "no table"])
async def test_a_buy_in_that_no_log_has_is_found_and_stays_listed(room, where):
    table = await room.table()
    await room.db.fetch("UPDATE leases SET closed = true")
    await room.new()
    assert await reconciled.changed_tables(room.db) == set()
    table_id = unique() if where == "no table" else table.id
    assert await room.wallet.fund(buy_in(table_id, 9999, 9999, "idle", 5)) == [None]
    first, second, full = await room.new(), await room.new(), await room.full()
    assert table_id in first.problems[0]
    assert first.problems == second.problems == full.problems


async def test_a_settlement_lost_from_the_outbox_is_found(room):
    table = await room.table()
    await room.new()
    await table.play(1, settle=False)
    await room.db.fetch("DELETE FROM outbox")
    assert "in neither outbox nor ledger" in (await room.new()).problems[0]
    assert await room.checkpoint(table) == 0


async def test_a_refused_log_is_its_tables_problem_but_an_outage_is_none(room, monkeypatch):
    async def refuse(*_):
        raise refusal

    table = await room.table()
    await room.new()
    monkeypatch.setattr(PostgresLog, "rows", refuse)
    refusal = Refusal(Reason.UNAVAILABLE, "out of reach")
    with refused(Reason.UNAVAILABLE):
        await room.full()
    assert await room.checkpoint(table) == table.paper.table.seq
    refusal = Refusal(Reason.INTERNAL, "a file is missing")
    await room.full()
    expected = f"table {table.id}: its log cannot be read: a file is missing"
    assert (await room.new()).problems == [expected]


async def test_a_check_that_began_before_a_problem_was_found_does_not_clear_it(room):
    table = await room.table()
    earlier = await books.judge_whole_table(room.db, room.ledger, table.id)
    async with changed_log_row(room, table):
        await room.full()
        await reconciled.record(room.db, [earlier], advance=True)
        assert (await room.new()).problems


async def test_a_damaged_checkpoint_is_made_again(room):
    table = await room.table()
    await room.new()
    await room.db.fetch("UPDATE reconciled SET tally = '\\xff'")
    await table.play(1)
    found = await room.new()
    assert (found.problems, found.hands) == ([], table.hands)
    assert await room.checkpoint(table) == table.paper.table.seq


async def test_a_ledger_from_another_time_is_checked_in_full(
    room, tmp_path, new_database, redis_url
):
    table = await room.table()
    await room.new()
    async with running_wallet(tmp_path, await new_database(), redis_url) as restored:
        other = Room(room.db, restored)
        assert table.id in (await other.new()).problems[0]
        assert (await reconciled.progress(room.db)).ledger_through == 0
        assert table.id in (await other.new()).problems[0]


async def test_a_wallet_of_the_first_release_is_checked_in_full(room):
    table = await room.table()
    await room.new()
    missing = "/greekholdem.internal.v1.LedgerService/Missing"
    room.ledger._stub.CheckLedger = room.wallet.channel.unary_unary(missing, lambda _: b"")
    found = await room.new()
    assert (found.problems, found.hands) == ([], table.hands)


async def test_the_pass_keeps_its_place_and_its_rests(room, monkeypatch):
    monkeypatch.setattr(full_pass, "MAX_TABLES_PER_STEP", 1)
    tables = sorted([(await room.table(hands=1)).id for _ in range(3)])
    await room.new()
    assert await FullPass(room.db, room.ledger, 3600, 1).step() is None
    for table_id in tables[:2]:
        assert await FullPass(room.db, room.ledger, 0, 1).step() is False
        assert await room.db.value("SELECT after_table FROM full_pass") == table_id
    assert await FullPass(room.db, room.ledger, 3600, 1e-6).step() is False
    assert await FullPass(room.db, room.ledger, 0, 1).step() is None
    await room.db.fetch("UPDATE full_pass SET rests_until = now()")
    assert await room.one_pass() > 3


OLD_ROWS = 5000
OLD_HISTORY = f"""
    CREATE TEMP VIEW old AS SELECT n, 'old' || n AS id FROM generate_series(1, {OLD_ROWS}) AS n;
    SET search_path = tables;
    INSERT INTO tables (table_id, request, fingerprint) SELECT id, id::bytea, '' FROM old;
    INSERT INTO leases (table_id, seq, summary, closed) SELECT id, 1, '', true FROM old;
    INSERT INTO reconciled (table_id, seq, finished) SELECT id, 1, true FROM old;
    SET search_path = wallet;
    INSERT INTO tables SELECT id, 0 FROM old;
    INSERT INTO accounts (id, name, kind, owner, currency, player_id, version)
    OVERRIDING SYSTEM VALUE
    SELECT -n, 'sitting:' || id, 'sitting', id, 'EUR', 'p0', 2 FROM old;
    INSERT INTO transactions (id, scope, key, fingerprint, kind, legs, posted_by)
    SELECT nextval('transaction_ids'), 'cashier', id, '', 'transfer', 2, '' FROM old;
    INSERT INTO entries SELECT -n, version, t.id, 3 - 2 * version, 2 - version
    FROM old JOIN transactions t ON key = old.id, generate_series(1, 2) AS version;
    ANALYZE
"""
ROWS_READ = """
    SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)
        + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)
"""
ALONE = "SELECT count(*) = 1 FROM pg_stat_activity WHERE datname = current_database()"


async def test_the_rows_that_a_check_reads_do_not_grow_with_history(tmp_path, url, redis_url):
    async def rows_read():
        await eventually(lambda: value(url, ALONE))  # A session reports its counts as it ends.
        return await value(url, ROWS_READ)

    await value(url, "DROP SCHEMA IF EXISTS wallet, tables CASCADE")
    async with running_wallet(tmp_path, url, redis_url) as wallet, open_store(url) as db:
        table = await Room(db, wallet).table()
        async with wallet.sql() as sql:
            await sql.execute(OLD_HISTORY)
        assert (await Room(db, wallet).new()).problems == []
        played = await table.play(2)
    before = await rows_read()
    async with running_wallet(tmp_path, url, redis_url) as wallet, open_store(url) as db:
        assert (await Room(db, wallet).new()).hands == played
    assert 0 < await rows_read() - before < OLD_ROWS / 5
