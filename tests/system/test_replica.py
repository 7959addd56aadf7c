"""Reads through a real streaming standby: each is right, wherever it had to be made."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest
from prometheus_client import REGISTRY

from greekholdem.doctor.replica import check_replica
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.postgres import replica
from greekholdem.runtime.postgres.database import PoolLimits, open_pool
from greekholdem.stack import LocalStack
from greekholdem.v1.game_pb2 import MOVE_FOLD
from greekholdem.v1.history_pb2 import HandFilter
from tests.support.hands import audit, client_for, sdk_game
from tests.support.own_servers import own_postgres, own_standby, value
from tests.support.room import enter
from tests.support.stack import eventually, suspended

NOTES = "SELECT count(*), pg_is_in_recovery() FROM notes"
# It waits on the standby alone, with a lock on the table.
STUCK = f"{NOTES} WHERE (SELECT pg_sleep(100 * pg_is_in_recovery()::int)) IS NOT NULL"
IS_STUCK = "SELECT max(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


@pytest.fixture(scope="module")
async def primary(tmp_path_factory):
    async with own_postgres(tmp_path_factory.mktemp("primary")) as server:
        await value(server.url(), "CREATE TABLE notes ()")
        await value(server.url(), "CREATE TABLE migrations ()")
        yield server


@pytest.fixture(scope="module")
async def standby(primary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("standby") / "it"
    async with own_standby(folder, primary, "max_standby_streaming_delay = 0") as server:
        yield server


@asynccontextmanager
async def reading(primary, url):
    limits = PoolLimits(2)
    async with (
        open_pool(primary.url(), "public", limits) as db,
        replica.with_replica(db, url, "public", limits) as reader,
    ):
        yield reader


@pytest.fixture
async def db(primary, standby, monkeypatch):
    monkeypatch.setattr(replica, "REST_S", 0)
    async with reading(primary, standby.url()) as reader:
        await eventually(lambda: read_on_standby(reader))
        yield reader


@asynccontextmanager
async def lagging(standby):
    await value(standby.url(), "SELECT pg_wal_replay_pause()")
    await eventually(
        lambda: value(standby.url(), "SELECT pg_get_wal_replay_pause_state() = 'paused'")
    )
    try:
        yield
    finally:
        await value(standby.url(), "SELECT pg_wal_replay_resume()")


async def read_on_standby(db):
    """Writes, and reads that write at once."""
    async with db.connection() as connection:
        await connection.execute("INSERT INTO notes DEFAULT VALUES")
        written, _ = await connection.fetchrow(NOTES)
    ((read, on_standby),) = await db.fetch(NOTES)
    assert read == written
    return on_standby


async def verdicts(primary, url):
    findings = await check_replica("wallet", "public", primary.url(), url)
    return {finding.check: f"{finding.status}: {finding.detail}" for finding in findings}


async def test_a_standby_takes_reads_and_each_has_the_write_before_it(db, primary, standby):
    before = REGISTRY.get_sample_value("greekholdem_replica_reads_total", {"path": "replica"})
    taken = sum([await read_on_standby(db) for _ in range(100)])
    after = REGISTRY.get_sample_value("greekholdem_replica_reads_total", {"path": "replica"})
    assert after - before == taken > 0
    found = await verdicts(primary, standby.url())
    assert found["connection"].startswith("ok")
    assert "warning: turn on hot_standby_feedback" in found["conflicts"]


@pytest.mark.parametrize("last", ["127.0.0.1", "[::1]"])
async def test_of_several_hosts_the_first_standby_is_read(primary, standby, last):
    listed = f":{primary.port},127.0.0.1:{standby.port},{last}:{standby.port}/"
    url = primary.url().replace(f":{primary.port}/", listed)
    assert (await verdicts(primary, url))["connection"].startswith("ok")
    async with reading(primary, url) as db:
        await eventually(lambda: read_on_standby(db))


async def test_one_that_lags_is_passed_over_until_it_has_caught_up(db, primary, standby):
    async with lagging(standby):
        assert not await read_on_standby(db)
        assert (await verdicts(primary, standby.url()))["connection"].startswith("warning: it has")
    await eventually(lambda: read_on_standby(db))


async def test_one_that_is_down_is_passed_over_until_it_is_back(db, primary, standby):
    await standby.process.stop()
    try:
        assert not await read_on_standby(db)
        assert (await verdicts(primary, standby.url()))["connection"].startswith("warning")
    finally:
        await standby.process.start()
    await eventually(lambda: read_on_standby(db))


@pytest.mark.parametrize("fault", ["a conflict", "a cancel", "a kill", "a freeze"])
async def test_a_read_that_fails_midway_is_made_again(db, primary, standby, monkeypatch, fault):
    monkeypatch.setattr(replica, "MAX_CATCH_UP_S", 60)
    written = await value(primary.url(), NOTES)
    read = asyncio.create_task(db.read(lambda connection: connection.fetch(STUCK, timeout=100)))
    pid = await eventually(lambda: value(standby.url(), IS_STUCK))
    if fault == "a conflict":
        await value(primary.url(), "VACUUM FULL notes")
    elif fault == "a freeze":
        with suspended(standby.process.pid):
            await eventually(read.done)
            assert not await read_on_standby(db)
    if fault != "a conflict":
        verb = "cancel" if fault == "a cancel" else "terminate"
        await value(standby.url(), f"SELECT pg_{verb}_backend({pid})")
    assert [tuple(row) for row in await read] == [(written, False)]


async def test_no_other_server_or_database_is_read(primary, standby, postgres):
    wrong = standby.url(database="template1"), standby.url(password="hunter2"), postgres.url
    for url in (*wrong, standby.url() + "?target_session_attrs=x&ssl_min_protocol_version=x&no=1"):
        async with reading(primary, url) as db:
            assert not await read_on_standby(db)
        found = await verdicts(primary, url)
        assert found["connection"].startswith("failed")
        assert "hunter2" not in found["connection"]
    assert "GREEKHOLDEM_REPLICA_URL" in (await verdicts(primary, "nonsense"))["connection"]


async def test_a_standby_of_a_replaced_primary_is_not_read_however_far_it_is(
    primary, standby, tmp_path
):
    async with own_standby(tmp_path / "promoted", primary) as promoted:
        assert await value(promoted.url(), "SELECT pg_promote()")
        await value(primary.url(), "CREATE TABLE filler AS SELECT generate_series(1, 100000)")
        end = await value(primary.url(), "SELECT pg_current_wal_lsn()::text")
        await eventually(
            lambda: value(standby.url(), f"SELECT pg_last_wal_replay_lsn() >= '{end}'")
        )
        async with reading(promoted, standby.url()) as db:
            assert not await read_on_standby(db)


async def test_a_room_reads_its_own_writes_with_a_standby_that_keeps_up_or_lags(
    primary, standby, tmp_path, monkeypatch
):
    monkeypatch.setenv("GREEKHOLDEM_STACK_POSTGRES_URL", primary.url())
    settings = {"table": {}, "wallet": {}}
    async with LocalStack(tmp_path) as stack:
        for service, env in settings.items():
            url = stack.running.database_urls[service]
            env["GREEKHOLDEM_REPLICA_URL"] = url.replace(f":{primary.port}/", f":{standby.port}/")
    async with (
        LocalStack(tmp_path, extra_env=settings) as stack,
        enter(stack) as room,
        client_for(stack, Role.FINANCE) as finance,
        client_for(stack, Role.CASHIER) as cashier,
        sdk_game(room) as game,
    ):
        hands = 0

        async def play_and_read():
            nonlocal hands
            hands += 1
            await game.table.act(MOVE_FOLD)
            await game.table.turn()
            listed = finance.history.hands(HandFilter(table_id=game.table.id))
            assert len([hand async for hand in listed]) == hands
            assert (await game.seats[0].receipt(hands)).record.hand == hands
            assert [player.hands async for player in finance.rake("EUR")] == [hands, hands]
            await cashier.wallet.deposit("ann", "USD", 1, key=str(hands))
            assert len([e async for e in finance.wallet.statement("USD", "ann")]) == hands
            today = await finance.wallet.accounting.day_report(datetime.now(UTC).date().isoformat())
            assert today.currencies[-1].closing.available == hands
            assert not (await finance.reconcile(incremental=True)).problems

        async def reads(path):
            name = "greekholdem_replica_reads_total"
            return [
                await room.metric(process, name, path=path) for process in ("table-1", "wallet")
            ]

        async def both_use_it():
            await play_and_read()
            return all(await reads("replica"))

        await eventually(both_use_it)
        async with lagging(standby):
            await play_and_read()
            assert all(await reads("primary"))
            assert (await audit(stack))["hands"] == hands
