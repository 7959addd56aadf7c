"""A fault at one table stops no other."""

import asyncio

import asyncpg
import pytest
from structlog.testing import capture_logs

from greekholdem.dealer import pools
from greekholdem.dealer.store import Store
from greekholdem.internal.v1 import dealer_pb2 as pb
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from tests.support.dealers import Steps, running_dealer
from tests.support.services import as_role, refused
from tests.support.stack import eventually
from tests.support.triggers import HANG, RAISE, trigger
from tests.support.wallet_driver import attempt, reasons, waiting_for_locks


@pytest.fixture(autouse=True)
def logs():
    """Captured in every test, because the default renderer takes a second over a traceback."""
    with capture_logs() as logs:
        yield logs


@pytest.fixture
def writes(monkeypatch):
    """The tables in each write that is tried."""
    tried, append = [], Store.append

    def recording(self, new, *more):
        tried.append({row.key.table_id for row in (*new.sealed, *new.decided, *new.closed)})
        return append(self, new, *more)

    monkeypatch.setattr(Store, "append", recording)
    return tried


async def until_taken(dealer, step):
    async def taken():
        return reasons(await dealer.deal(step)) == [None]

    await eventually(taken)


@pytest.mark.parametrize(
    ("action", "reason"), [(RAISE, Reason.INTERNAL), (HANG, Reason.UNAVAILABLE)]
)
async def test_a_table_whose_writes_fail_or_hang_is_kept_out_of_the_others_batch(
    dealer, sql, table, writes, logs, action, reason
):
    one, two = Steps(), Steps()
    async with trigger(sql, "seals", f"NEW.table_id = '{table.id}'", action):
        results = await dealer.deal(one.seal(), table.seal(), two.seal())
        assert reasons(results) == [None, reason, None]
        assert {line["table_id"] for line in logs if line["log_level"] != "info"} == {table.id}
        writes.clear()
        assert reasons(await dealer.deal(one.cut(), table.seal(), two.cut())) == reasons(results)
        assert all(tables == {table.id} for tables in writes if table.id in tables)
        await sql.execute(
            "SELECT pg_cancel_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND wait_event = 'PgSleep'"
        )
    await until_taken(dealer, table.seal())


async def test_a_row_that_another_session_holds_leaves_only_its_closing_unanswered(
    dealer, sql, table
):
    other = Steps()
    await dealer.take(table.seal(), table.cut(), other.seal(), other.cut())
    request = pb.CloseRequest(closings=[table.closing(), other.closing()])

    async def close():
        return reasons(
            (await dealer.stub.Close(request, metadata=as_role(Role.SETTLEMENT))).results
        )

    async def closed():
        return await close() == [None, None]

    await sql.execute("BEGIN")
    await sql.execute("INSERT INTO closings VALUES ($1, 1, 1, now(), '', false, '', '')", table.id)
    results = await close()
    await sql.execute("ROLLBACK")
    assert results == [Reason.UNAVAILABLE, None]
    await eventually(closed)


async def test_a_seal_that_cannot_be_decoded_stops_no_other_deal_or_audit(dealer, rival, sql, logs):
    bad, good = Steps("0-bad"), Steps("0-good")
    await dealer.take(bad.seal(), good.seal())
    await sql.execute(r"""
        ALTER TABLE seals DISABLE TRIGGER append_only;
        UPDATE seals SET seal = '\xff' WHERE table_id = '0-bad';
        ALTER TABLE seals ENABLE TRIGGER append_only
    """)
    assert reasons(await rival.deal(bad.cut(), good.cut())) == [Reason.INTERNAL, None]
    assert (await dealer.attempts())[0].seal.table_id == good.id
    assert [line["table_id"] for line in logs if line["log_level"] == "error"] == [bad.id] * 2


async def test_a_fault_in_every_write_fails_the_call_without_a_search(dealer, sql, writes):
    async with trigger(sql, "seals", None, RAISE):
        with refused(Reason.INTERNAL):
            await dealer.deal(*(Steps().seal() for _ in range(8)))
    assert len(writes) == 1


async def test_slow_audits_are_refused_while_deals_go_on(
    folder, database_url, redis_url, table, monkeypatch
):
    monkeypatch.setattr(pools, "CONNECTION_WAIT_S", 0.5)
    async with running_dealer(folder, database_url, redis_url) as dealer:
        await dealer.take(table.seal(), table.cut())
        await dealer.close(table.closing())
        sql = await asyncpg.connect(database_url)
        async with sql.transaction():
            await sql.execute("LOCK dealer.openings")
            audits = [
                asyncio.create_task(attempt(dealer.attempts(table_id=table.id))) for _ in range(12)
            ]
            await eventually(lambda: waiting_for_locks(sql, pools.PAST_CONNECTIONS))
            await eventually(lambda: sum(not a.done() for a in audits) <= pools.PAST_CONNECTIONS)
            await dealer.take(table.seal(2), table.cut(2))
        await sql.close()
        assert Reason.LIMIT_EXCEEDED in await asyncio.gather(*audits)
