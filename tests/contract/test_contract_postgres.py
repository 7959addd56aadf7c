"""What only PostgreSQL can show of the ports: locks, triggers and its own clock."""

import asyncio
from contextlib import asynccontextmanager

import asyncpg
import pytest

from greekholdem.table.adapters.postgres.database import COMMITS, open_pool
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.presence import sightings
from greekholdem.table.ports import Blocked, Claim, Holder, LogEnd
from greekholdem.v1.oversight_pb2 import LINK_CONNECTED, LINK_DISCONNECTED
from tests.support.stack import eventually
from tests.support.stores import LEASE_S, commit, entries


@pytest.fixture
def store(postgres_store):
    return postgres_store


@asynccontextmanager
async def uncommitted(store, statement, table_id):
    async with store.db.pool.acquire() as connection, connection.transaction():
        await connection.execute(statement, table_id)
        yield


def locked(store, relation, table_id):
    return uncommitted(store, f"SELECT FROM {relation} WHERE table_id = $1 FOR UPDATE", table_id)


async def test_a_commit_that_races_a_takeover_loses(store):
    table_id = await store.table()
    epoch = (await store.leases("a").claim(table_id)).epoch
    takeover = "UPDATE leases SET epoch = epoch + 1 WHERE table_id = $1"
    waiting = """SELECT count(*) FROM pg_stat_activity
                 WHERE datname = current_database() AND wait_event_type = 'Lock'"""
    async with uncommitted(store, takeover, table_id):
        late = asyncio.create_task(store.log.write([commit(table_id, epoch)]))
        await eventually(lambda: store.db.value(waiting))
    assert await late == set()
    assert await store.log.rows(table_id, 2, money_only=False) == []


@pytest.mark.parametrize(
    "change", ["UPDATE log SET money = true", "DELETE FROM log", "TRUNCATE log"]
)
async def test_the_database_refuses_to_change_the_log(store, change):
    with pytest.raises(asyncpg.RaiseError, match="append-only"):
        await store.db.fetch(change)


async def test_a_locked_row_blocks_a_commit_and_none_of_the_batch_is_written(store, store_url):
    tables = [await store.table(), await store.table()]
    batch = [commit(table_id) for table_id in tables]
    async with open_pool(store_url, COMMITS) as commits:
        log = PostgresLog(store.db, commits)
        async with locked(store, "leases", tables[1]):
            with pytest.raises(Blocked):
                await log.write(batch)
        assert await log.ends(tables) == dict.fromkeys(tables, LogEnd(1, False, False))
        assert await log.write(batch) == set(tables)


async def test_resigning_passes_over_a_locked_lease_which_can_be_claimed_all_the_same(store):
    node = await store.live("a")
    free, stuck = await store.table(), await store.table()
    async with locked(store, "leases", stuck):
        await node.resign()
    assert [await node.holder(table) for table in (free, stuck)] == [Holder(None), Holder("a")]
    assert await store.leases("b").claim(stuck) == Claim(1, failover=True)


async def test_a_batch_of_claims_passes_over_a_locked_lease(store):
    free, stuck = tables = [await store.table(), await store.table()]
    node = await store.live("a")
    async with locked(store, "leases", stuck):
        assert await node.claim_many(tables) == [Claim(1, failover=False), None]
    assert [await node.holder(table) for table in (free, stuck)] == [Holder("a"), Holder(None)]


async def test_handing_over_passes_over_a_locked_lease(store):
    tables = [await store.table() for _ in range(3)]
    node, _ = await store.live("a"), await store.live("b")
    await node.claim_many(tables)
    async with locked(store, "leases", tables[1]):
        await node.hand_over([(table_id, 1) for table_id in tables[:2]])
    assert [await node.holder(table) for table in tables[:2]] == [Holder("b"), Holder("a")]


async def test_removing_settlements_passes_over_a_locked_one(store):
    free, stuck = tables = [await store.table(), await store.table()]
    await store.log.write([commit(table, outbox=entries(table, 1)) for table in tables])
    settled = [entry.settlement for entry in entries(free, 1) + entries(stuck, 1)]
    async with locked(store, "outbox", stuck):
        assert await store.outbox.remove(settled) == 1
    assert await store.outbox.oldest(tables, 9) == list(entries(stuck, 1))


async def test_a_watch_that_moves_to_another_node_is_no_disconnection(store):
    table_id = await store.table()
    await store.live("a"), await store.live("b")
    old, new, ann = store.presence("a"), store.presence("b"), {(table_id, "ann")}
    for at_ms, (node, watching) in enumerate([(old, ann), (new, ann), (old, set()), (new, set())]):
        await node.report(watching, at_ms)
    seen = [(each.node, each.link) for each in await sightings(store.db, table_id, ["ann"], 0, 9)]
    assert seen == [("a", LINK_CONNECTED), ("b", LINK_CONNECTED), ("b", LINK_DISCONNECTED)]


async def test_a_first_release_node_at_a_drained_nodes_address_is_soon_given_tables(store):
    await store.leases("a").renew(draining=True)
    await store.pass_time(LEASE_S)
    await store.db.fetch(
        """
        INSERT INTO nodes VALUES ('a', now() + interval '1 hour')
        ON CONFLICT (address) DO UPDATE SET expires_at = excluded.expires_at
        """
    )
    survey = await store.leases("b").survey()
    assert (survey.nodes, survey.draining) == (["a"], set())
