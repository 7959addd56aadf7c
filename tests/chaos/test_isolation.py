"""A local fault stays local: while it is held, healthy tables finish hands and none reloads.

There is one table node, so every table shares the damaged one's batches, and none is passed on.
"""

import asyncio
from contextlib import asynccontextmanager

import grpc
import pytest

from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import table_pb2 as pb
from tests.chaos import injections
from tests.chaos.cluster import open_cluster
from tests.chaos.habits import table_config
from tests.chaos.injections import CAUSE, PAST_CURRENCY, PAST_TABLE
from tests.chaos.isolation import leases, play_on
from tests.chaos.load import open_load
from tests.chaos.victims import FUNDS, open_stage
from tests.support.room import new_id
from tests.support.stack import PATIENCE_S, eventually, frozen

SERVICES = ["table-1", "dealer-1", "dealer-2", "wallet-1", "settlement-1"]
SETTINGS = {
    "GREEKHOLDEM_LEASE_S": "4",
    "GREEKHOLDEM_MAX_LAG_MS": "5000",
    "GREEKHOLDEM_RECONCILE_EVERY_S": "1",
}
HEALTHY_TABLES = 8
CALLS = 40  # More than any pool has connections.
CALLS_PER_S = 40
PAST_ROWS = 20_000
TRY_LATER = {Reason.LIMIT_EXCEEDED, Reason.UNAVAILABLE}


def unhurried(rng):
    config = table_config(rng)
    config.seats, config.hand_pause_ms = 3, 200
    config.action_timeout_ms = config.reveal_timeout_ms = 600_000
    return config


@pytest.fixture(scope="module")
async def cluster(tmp_path_factory):
    root = tmp_path_factory.mktemp("isolation")
    async with open_cluster(root, services=SERVICES, overrides=SETTINGS) as started:
        yield started


@pytest.fixture(scope="module")
async def load(cluster):
    async with open_load(cluster.card_room, 1, HEALTHY_TABLES, unhurried) as opened:
        playing = asyncio.create_task(opened.play())
        await play_on(cluster, opened, hands=1)
        yield opened
        playing.cancel()
        await asyncio.wait([playing])


@pytest.fixture
async def stage(cluster):
    async with open_stage(cluster) as opened:
        yield opened


@pytest.fixture
def contained(cluster, stage, load):
    """Holds a fault for the block, and then until every healthy table has played on."""

    async def no_halts():
        return not await stage.halts()

    @asynccontextmanager
    async def hold(fault, hands=3):
        before = await leases(cluster, load)
        async with fault as held:
            yield held
            await play_on(cluster, load, hands)
            assert await leases(cluster, load) == before
            assert not before.keys() & await stage.halts()
        await stage.close_victims()
        assert await leases(cluster, load) == before
        assert [c for company in load.companies for c in company.testimony.complaints] == []
        await eventually(no_halts)  # A node clears a quarantine in its next round.
        books = await stage.admin.reconcile()
        assert (books.problems, books.difference) == ([], 0)

    return hold


async def gauge_reads(stage, name, value):
    async def reads():
        return await stage.room.metric("settlement-1", f"greekholdem_{name}") == value

    await eventually(reads)


async def first_outcomes(calls):
    await eventually(lambda: len(calls) >= CALLS)
    async with asyncio.timeout(PATIENCE_S):
        return set(await asyncio.gather(*calls[:CALLS]))


async def quarantine_of(stage, victim):
    async def quarantined():
        halt = await victim.halt()
        return halt.quarantined and halt

    halt = await eventually(quarantined)
    await gauge_reads(stage, "tables_quarantined", 1)
    return halt


@asynccontextmanager
async def past_hands_block_their_readers(cluster):
    """Stands for millions of rows. A lock on all of `hand_players` would stop commits too."""
    async with cluster.database("table") as db:
        await db.execute(
            f"""
            CREATE POLICY slow ON hand_players
                USING (table_id <> '{PAST_TABLE}' OR pg_advisory_xact_lock_shared(1, 1)::text = '');
            ALTER TABLE hand_players ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY
            """
        )
        async with db.transaction():
            await db.execute("SELECT pg_advisory_xact_lock(1, 1)")
            yield


async def test_an_unreadable_old_log_row_is_one_problem_in_the_books(stage, contained):
    async with contained(injections.damage_old_log_row(stage)) as victim:
        books = await stage.admin.reconcile()
        (problem,) = books.problems
        assert victim.id in problem
        assert books.tables > HEALTHY_TABLES
        await gauge_reads(stage, "ledger_problems", 1)


async def test_a_lock_on_names_holds_up_only_names(stage, contained):
    async with contained(injections.lock_names(stage, CALLS_PER_S)) as calls:
        assert await first_outcomes(calls) <= TRY_LATER
        await (await stage.open_game()).close()
    assert await stage.admin.names.of(["anyone"]) == {}


async def test_slow_rake_reports_are_refused_and_hold_up_nothing_else(cluster, stage, contained):
    @asynccontextmanager
    async def slow_reports():
        async with (
            past_hands_block_their_readers(cluster),
            injections.flood_rake_reports(stage, CALLS_PER_S) as calls,
        ):
            yield calls

    await injections.add_past_hands(cluster, PAST_ROWS)
    async with contained(slow_reports()) as calls:
        assert await first_outcomes(calls) <= TRY_LATER
        await (await stage.open_game()).close()
    assert [player async for player in stage.admin.rake(PAST_CURRENCY, *injections.past_hour())]


async def test_a_table_that_cannot_commit_is_quarantined_until_it_can(stage, contained):
    async with contained(injections.fail_log_inserts(stage)) as victim:
        assert CAUSE in (await quarantine_of(stage, victim)).refusal
    await gauge_reads(stage, "tables_quarantined", 0)


async def test_a_locked_lease_stops_only_its_own_table(stage, contained):
    async with contained(injections.lock_lease(stage), hands=10):
        await (await stage.open_game()).close()


async def test_the_dealers_failing_writes_stall_only_their_own_table(stage, contained):
    async with contained(injections.fail_dealer_writes(stage), hands=10) as victim:
        assert not (await victim.table.state()).HasField("turn")


async def test_deals_go_to_the_dealer_that_is_not_frozen(stage, contained):
    async with contained(injections.freeze_one_dealer(stage), hands=10):
        await (await stage.open_game()).close()


async def test_a_settlement_that_raises_halts_only_its_own_table(cluster, stage, contained):
    others = await stage.open_game()
    async with contained(injections.fail_settlements(stage)) as victim:
        # Everything falls due at once, so that one batch has both tables' settlements.
        async with frozen(cluster, "settlement-1"), cluster.database("table") as db:
            await others.close()
            await db.execute("UPDATE outbox SET overdue_at = NULL WHERE table_id = $1", victim.id)
        assert sum([await player.settled() for player in others.players.values()]) == 2 * FUNDS
        assert not (await victim.halt()).quarantined


async def test_an_unreadable_snapshot_is_rebuilt_from_the_log(stage, contained):
    async with contained(injections.damage_snapshot(stage)) as victim:
        await victim.table.until(lambda state: state.hand > 3)
        assert victim.id not in await stage.halts()
        assert (await stage.admin.oversight.inspect(victim.id)).problems == []


async def test_staff_can_pay_the_players_of_a_table_whose_log_is_unreadable(stage, contained):
    async with contained(injections.damage_last_log_row(stage)) as victim:
        assert (await quarantine_of(stage, victim)).refusal
        problems = (await stage.admin.oversight.inspect(victim.id)).problems
        assert {victim.id in problem for problem in problems} == {True}

        players = list(victim.table.players.values())
        leave = pb.LeaveRequest(request_id=new_id(), table_id=victim.id)
        with pytest.raises(grpc.aio.AioRpcError) as refused:
            await stage.room.tables.Leave(leave, metadata=players[0].metadata)
        refusal = refusal_from(refused.value)
        assert refusal.reason in (Reason.TABLE_CLOSED, Reason.UNAVAILABLE)
        assert victim.id in str(refusal)

        balances = {player: await player.balance() for player in players}
        paid = {(p.player_id, p.currency, p.amount) for p in await victim.pay_out()}
        assert paid == {(player.id, "EUR", held.at_tables) for player, held in balances.items()}
        for player, held in balances.items():
            assert await player.settled() == held.available + held.at_tables
    await gauge_reads(stage, "tables_quarantined", 0)
