"""What goes with a player from one table to the next."""

import asyncio
from contextlib import suppress

import grpc
import pytest

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.state.table import Table as TableState
from greekholdem.table.game.tournament import instructions
from greekholdem.v1.tournament_log_pb2 import TableInstruction
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import all_in, tournament, wait
from tests.support.memory.room import Table
from tests.support.stack import eventually


async def pause_before_the_final_table(field):
    """Gives a player who remains, and their table."""
    await eventually(lambda: len(field.table_events("turn_started")) == 2)
    await field.call("PauseTournament", field.admin, reason="a test")
    field.choose = all_in
    await field.until(lambda now: now.remaining == 2)
    field.choose = wait
    entry = (await field.standings())[0]
    player = next(player for player in field.players if player.id == entry.player_id)
    return player, Table(field.room, entry.table_id)


async def arrives_away(field, player):
    await eventually(lambda: len(field.table_events("entry_seated")) == 6)
    arrivals = [event.entry_seated for _, event in field.table_events("entry_seated")]
    return next(each.stack.away for each in arrivals[4:] if each.player_id == player.id)


@pytest.mark.parametrize("comes_back", [False, True])
@in_virtual_time
async def test_one_who_leaves_or_comes_back_between_hands_is_moved_as_they_are(comes_back):
    async with tournament(4) as field:
        player, table = await pause_before_the_final_table(field)
        await table.call("Leave", player)
        if comes_back:
            await table.call("SitOut", player, come_back=True)
        await field.call("ResumeTournament", field.admin, reason="a test")
        assert await arrives_away(field, player) != comes_back


@pytest.mark.parametrize("after_ms", range(4))
@in_virtual_time
async def test_leaving_while_the_move_is_decided_holds_or_is_refused(after_ms):
    async with tournament(4) as field:
        (player, table), left = await pause_before_the_final_table(field), False
        resuming = asyncio.create_task(field.call("ResumeTournament", field.admin, reason="a test"))
        await asyncio.sleep(after_ms / 1000)
        with suppress(grpc.aio.AioRpcError):
            await table.call("Leave", player)
            left = True
        await resuming
        assert await arrives_away(field, player) == left


@pytest.mark.parametrize(
    "told",
    [
        {"level": 1},
        {"close": True},
        {"departures": [{"seat": 1}]},
        {"arrivals": [{"seat": 1, "player_id": "in the seat of one who is out"}]},
    ],
)
@in_virtual_time
async def test_a_stale_owner_in_mid_hand_has_the_next_instruction_sent_again(told):
    async with tournament(4) as field:
        await eventually(lambda: len(field.table_events("turn_started")) == 2)
        table_id, opened = field.table_events("table_opened")[0]
        stale = TableState(table_id, opened.table_opened.config)
        for event in field.events(table_id):
            stale.apply(event)
        with pytest.raises(Refusal, match="its hand must end") as refused:
            instructions.take(stale, TableInstruction(number=2, **told))
        assert (refused.value.reason, stale.emitted) == (Reason.UNAVAILABLE, [])
