import asyncio
import secrets
from urllib.parse import urlsplit

import asyncpg
import pytest
from structlog.testing import capture_logs

from greekholdem.doctor.postgres import check_database
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.postgres import database, primary
from greekholdem.runtime.postgres.database import OUTAGES, borrow, open_database, ping
from tests.support.own_servers import own_postgres, value
from tests.support.pooler import pgbouncer
from tests.support.relay_proxy import relay_to
from tests.support.stack import eventually


@pytest.fixture
def migrations(tmp_path):
    folder = tmp_path / f"package_{secrets.token_hex(4)}" / "migrations"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    (folder / "0001_table.sql").write_text("CREATE TABLE notes (n integer)")
    (folder / "0002_row.sql").write_text("INSERT INTO notes VALUES (2)")
    return folder


@pytest.fixture
def opened(migrations, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    return lambda url: open_database(url, "example", migrations.parent.name)


async def notes(opening):
    async with opening as pool:
        return [row[0] for row in await pool.fetch("SELECT n FROM example.notes ORDER BY n")]


async def test_racing_starts_apply_each_migration_once(new_database, opened, migrations):
    url = await new_database()
    assert await asyncio.gather(*(notes(opened(url)) for _ in range(4))) == [[2]] * 4
    (migrations / "0003_row.sql").write_text("INSERT INTO notes VALUES (3)")
    assert await asyncio.gather(*(notes(opened(url)) for _ in range(4))) == [[2, 3]] * 4


async def test_a_failed_migration_leaves_nothing_behind(new_database, opened, migrations):
    url = await new_database()
    (migrations / "0003_bad.sql").write_text("INSERT INTO notes VALUES (3); SELECT 1 / 0")
    with pytest.raises(SetupError, match="division by zero"):
        await notes(opened(url))
    (migrations / "0003_bad.sql").unlink()
    assert await notes(opened(url)) == [2]


INDEX = """
SELECT 'DROP INDEX CONCURRENTLY by_n' FROM pg_index
WHERE indexrelid = to_regclass('by_n') AND NOT indisvalid;
CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS by_n ON notes (n);
"""
IS_VALID = "SELECT indisvalid FROM pg_index WHERE indexrelid = 'by_n'::regclass"


async def test_a_concurrent_migration_lets_writes_through_while_racing_starts_wait(
    new_database, opened, migrations
):
    async with opened(url := await new_database()) as pool, pool.acquire() as old:
        (migrations / "0003_index.concurrent.sql").write_text(INDEX)
        async with old.transaction():
            await old.execute("INSERT INTO notes VALUES (3)")
            starts = asyncio.gather(*(notes(opened(url)) for _ in range(3)))
            await eventually(lambda: pool.fetchval("SELECT to_regclass('by_n')"))
            await pool.execute("INSERT INTO notes VALUES (4)")
            as_the_first_release_starts = "SELECT pg_advisory_xact_lock(hashtext('example'))"
            await pool.execute(as_the_first_release_starts)
        assert await starts == [[2, 3, 4]] * 3
        assert await pool.fetchval(IS_VALID)


async def test_a_concurrent_migration_that_failed_runs_again(new_database, opened, migrations):
    async with opened(url := await new_database()) as pool:
        await pool.execute("INSERT INTO notes VALUES (2)")
        (migrations / "0003_index.concurrent.sql").write_text(INDEX)
        with pytest.raises(SetupError, match="UniqueViolation"):
            await notes(opened(url))
        await pool.execute("DELETE FROM notes")
        assert await notes(opened(url)) == []
        assert await pool.fetchval(IS_VALID)


async def test_a_migration_that_waits_for_a_lock_holds_up_no_write(
    new_database, opened, migrations
):
    async with opened(url := await new_database()) as pool, pool.acquire() as report:
        (migrations / "0003_column.sql").write_text("ALTER TABLE notes ADD extra text")
        async with report.transaction():
            await report.execute("SELECT FROM notes")
            with capture_logs() as logs:
                start = asyncio.create_task(notes(opened(url)))
                await eventually(lambda: any("waits for a lock" in each["event"] for each in logs))
            await pool.execute("INSERT INTO notes VALUES (3)")
        assert await start == [2, 3]


async def test_an_unusable_url_is_a_setup_error_without_its_password(new_database, opened):
    url = await new_database()
    password = urlsplit(url).password
    for bad in (
        url.replace("postgresql", "mysql"),
        url.replace(password, f"{password}x"),
        f"postgresql://user:{password}/x@127.0.0.1:1/name",
        f"postgresql://user:{password}@127.0.0.1:1,/name",
    ):
        with pytest.raises(SetupError, match="GREEKHOLDEM_DATABASE_URL") as caught:
            await notes(opened(bad))
        assert password not in str(caught.value)


async def test_a_borrowed_connection_rolls_back_on_failure(new_database, opened):
    async with opened(await new_database()) as pool:
        with pytest.raises(asyncpg.DivisionByZeroError):
            async with borrow(pool) as connection:
                await connection.execute("BEGIN; DELETE FROM notes; SELECT 1 / 0")
        assert await pool.fetchval("SELECT count(*) FROM notes") == 1


async def test_a_server_that_takes_no_writes_is_neither_healthy_nor_chosen(new_database, opened):
    url = await new_database()
    async with opened(url) as pool:
        await pool.execute(
            "ALTER ROLE CURRENT_USER SET default_transaction_read_only = on;"
            "SET default_transaction_read_only = on"
        )
        with pytest.raises(OUTAGES):
            await ping(pool)
    with pytest.raises(SetupError, match="standby, or read-only"):
        await database.connect_pool(url, "example", patient=False)


async def test_a_migration_under_a_prepared_statement_is_one_passing_outage(new_database, opened):
    async with opened(await new_database()) as pool:

        async def read():
            async with borrow(pool) as connection:
                await connection.execute("BEGIN")
                row = await connection.fetchrow("SELECT n FROM notes")
                await connection.execute("COMMIT")
                return row[0]

        await read()
        await pool.execute("ALTER TABLE notes ALTER n TYPE bigint")
        with pytest.raises(OUTAGES):
            await read()
        assert await read() == 2


async def test_pgbouncer_serves_in_session_mode_and_is_refused_in_any_other(
    new_database, opened, tmp_path
):
    url = await new_database()
    async with pgbouncer(url, tmp_path) as pooled:
        assert await notes(opened(pooled["session"])) == [2]
        with pytest.raises(SetupError, match="pool_mode = session"):
            await notes(opened(pooled["transaction"]))
    assert await notes(opened(url)) == [2]


async def test_a_frozen_server_times_a_query_out(new_database, opened, monkeypatch):
    monkeypatch.setattr(database, "QUERY_TIMEOUT_S", 4)
    async with relay_to(await new_database()) as relay, opened(relay.url) as pool:
        relay.flowing.clear()
        [done], _ = await asyncio.wait([asyncio.create_task(ping(pool))], timeout=30)
        assert isinstance(done.exception(), TimeoutError)
        relay.flowing.set()
        await ping(pool)


@pytest.fixture
def looks(monkeypatch):
    """The hosts at which a look for a new primary has ended. Any wait is a reason for one."""
    ended, look_at = [], primary.Primary._look_at

    async def noted(self, host):
        await look_at(self, host)
        ended.append(host)

    monkeypatch.setattr(primary.Primary, "_look_at", noted)
    for name in ("TICK_S", "LONG_WAIT_S", "LOOK_EVERY_S"):
        monkeypatch.setattr(primary, name, 0.05)
    return ended


def with_hosts(url, *others):
    hosts = ",".join(urlsplit(each).netloc.rpartition("@")[2] for each in others)
    return url.replace(urlsplit(url).netloc.rpartition("@")[2], hosts)


async def test_a_long_wait_for_a_lock_is_no_sign_of_a_failover(new_database, opened, looks):
    async with opened(await new_database()) as pool, borrow(pool) as holder:
        await holder.execute("BEGIN; LOCK notes")
        waiter = asyncio.ensure_future(pool.fetchval("SELECT n FROM notes"))
        await eventually(lambda: len(looks) >= 3)
        await holder.execute("COMMIT")
        assert await waiter == 2


async def test_a_silent_primary_is_kept_until_another_is_promoted(new_database, opened, looks):
    url = await new_database()
    async with relay_to(url) as relay, opened(with_hosts(url, relay.url, url)) as pool:
        backend = await pool.fetchval("SELECT pg_backend_pid()")
        relay.flowing.clear()
        looks.clear()
        waiter = asyncio.ensure_future(pool.fetchval("SELECT pg_backend_pid()"))
        await eventually(lambda: len(looks) >= 3)
        relay.flowing.set()
        assert await waiter == backend


async def test_another_cluster_s_later_timeline_is_no_sign_of_a_failover(
    new_database, opened, looks, monkeypatch
):
    async def elsewhere(_):
        return primary.Timeline(cluster=1, number=1000)

    async with opened(await new_database()) as pool, borrow(pool) as connection:
        monkeypatch.setattr(primary, "read_timeline", elsewhere)
        looks.clear()
        await eventually(lambda: len(looks) >= 2)
        assert await connection.fetchval("SELECT n FROM notes") == 2


async def test_a_silent_host_does_not_hide_those_listed_after_it(new_database, opened):
    url = await new_database()
    async with relay_to(url) as silent:
        silent.flowing.clear()
        listed = with_hosts(url, silent.url, url).partition("?")[0]
        assert await notes(opened(f"{listed}?connect_timeout=1")) == [2]


async def test_a_server_that_withholds_its_timeline_is_used_and_doctor_warns(
    postgres, new_database
):
    url = await new_database()
    as_admin = urlsplit(postgres.url)._replace(path=urlsplit(url).path).geturl()
    await value(as_admin, "REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC")
    found = {f.check: f.status for f in await check_database("wallet", url, deployed=True)}
    assert (found["connection"], found["failover"]) == ("ok", "warning")


async def test_a_new_connection_reads_nothing_until_a_standby_has_it_too(tmp_path):
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    async with own_postgres(tmp_path, "synchronous_standby_names = 'absent'") as server:
        url = server.url()
        opening = asyncio.create_task(database.connect_pool(url, "public"))
        await eventually(lambda: value(url, waiting))
        found = {f.check: f.status for f in await check_database("wallet", url, deployed=True)}
        assert found["connection"] == "ok"
        assert not opening.done()
        await value(url, "ALTER SYSTEM RESET synchronous_standby_names")
        await value(url, "SELECT pg_reload_conf()")
        await (await opening).close()
