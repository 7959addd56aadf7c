"""The books of a tournament, on real logs, a real ledger and a real dealer."""

import pytest

from greekholdem.client import Client
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.table_pb2 import ActRequest, GetTableRequest
from tests.support.memory.field import all_in, create
from tests.support.room import new_id, persistently
from tests.support.services import refused
from tests.support.stack import eventually, stopped


@pytest.fixture
async def oversight(stack, room):
    async with Client(tables=stack.running.table_addresses, token=room.token(Role.ADMIN)) as admin:
        yield admin.oversight


async def take_turns(room, db, field, choose):
    """One move at each table that waits for one."""
    players = {player.id: player for player in field.players}
    playing = "SELECT table_id FROM leases WHERE table_id LIKE $1 AND NOT closed"
    for (table_id,) in await db.fetch(playing, f"{field.id}-%"):
        asked = GetTableRequest(table_id=table_id, allow_tournament=True)
        state = (await persistently(room.tables.GetTable, asked, field.admin)).state
        if (turn := state.turn).seat:
            (seat,) = (seat for seat in state.seats if seat.seat == turn.seat)
            act = ActRequest(request_id=new_id(), table_id=table_id, hand=turn.hand, turn=turn.turn)
            act.MergeFrom(ActRequest(**choose(state, turn)))
            await persistently(room.tables.Act, act, players[seat.player_id].metadata)


async def test_a_tournament_reconciles_all_through_play_and_lost_settlements_are_repaired(
    stack, room, oversight
):
    field = await create(room, max_entrants=5, guarantee=6000, payouts_bps=[7000, 3000])
    name = f"{field.id}-1"
    async with room.database("table") as db:
        async with stopped(stack, "settlement"):
            await field.enter(5)

            async def loses_a_closing():
                await take_turns(room, db, field, lambda *_: {"move": game.MOVE_FOLD})
                lose = "DELETE FROM outbox WHERE table_id = $1 AND number = 1 RETURNING true"
                return await db.fetchval(lose, name)

            await eventually(loses_a_closing)
            for incremental in True, False:
                found = await room.reconcile(incremental)
                (problem,) = found.problems
                assert (found.difference, f"{name}: hand 1 has no receipt" in problem) == (0, True)
            for table_id in field.id, name:
                with refused(Reason.CASH_TABLES_ONLY, "repair or restore"):
                    await oversight.pay_out(table_id, "a test")
            assert await oversight.repair(name, "a bad disk") == 1
            await db.execute("DELETE FROM outbox WHERE table_id = $1", field.id)
            (problem,) = (await oversight.inspect(field.id)).problems
            assert "settlement 1 is in neither outbox nor ledger" in problem
            assert (await room.reconcile(True)).differences == {"EUR": 1000}
            assert await oversight.repair(field.id, "it has lost the shortfall") == 1

        async def has_settled():
            await take_turns(room, db, field, all_in)
            for incremental in True, False:
                assert not (await room.reconcile(incremental)).problems
            return (await field.call("GetTournament", field.admin)).tournament.settled

        await eventually(has_settled, 120)
        await room.reconcile(incremental=True)
        behind = """
            SELECT count(*) FROM leases LEFT JOIN reconciled USING (table_id)
            WHERE table_id LIKE $1 || '%' AND (finished AND reconciled.seq = leases.seq) IS NOT TRUE
        """
        assert await db.fetchval(behind, field.id) == 0
    prizes = {entry.player_id: entry.prize for entry in await field.standings()}
    assert sum(prizes.values()) == 6000
    for player in field.players:
        assert (await player.balance()).available == 10_000 - 1100 + prizes[player.id]


async def test_a_cancel_pays_everyone_once_staff_give_up_a_table_that_cannot_answer(
    room, oversight
):
    field = await create(room, max_entrants=5)
    await field.enter(5)
    name = f"{field.id}-1"
    async with room.database("table") as db:
        await eventually(
            lambda: db.fetchval("SELECT seq > 5 FROM leases WHERE table_id = $1", name)
        )
        await db.execute(
            """
            WITH fenced AS (UPDATE leases SET epoch = epoch + 1, node = NULL WHERE table_id = $1)
            INSERT INTO quarantines (table_id, failures, cause, damaged, retry_at)
            VALUES ($1, 3, 'a bad disk', true, now() + interval '1 day')
            """,
            name,
        )
    await field.cancel("CANCEL_PAYMENT_REFUND")
    assert list(await oversight.pay_out(name, "it cannot be restored")) == []

    async def has_settled():
        return (await field.call("GetTournament", field.admin)).tournament.settled

    await eventually(has_settled)
    assert [(await player.balance()).available for player in field.players] == [10_000] * 5
    assert not (await room.reconcile()).problems
