"""The house rule that keeps other players' finished hands from a player."""

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from tests.support.memory.room import in_memory
from tests.support.room import PlayStream


async def read(room, table, token, from_seq):
    """The hands whose moves that caller is sent, and why the watch then ended, if it did."""
    stream, end = PlayStream(room, token), (await table.state()).seq
    reply = await stream.ask(watch=pb.SubscribeRequest(table_id=table.id, from_seq=from_seq))

    def ended():
        return reply.error.reason or sum(each.ended.reason for each in stream.heard.updates)

    await stream.until(lambda: ended() or any(event.seq == end for event in stream.events(1)))
    return {e.turn_started.hand for e in stream.events(1) if e.HasField("turn_started")}, ended()


@pytest.mark.parametrize("anonymous", [False, True])
@in_memory
async def test_a_player_reads_the_live_hand_their_own_and_those_of_their_sitting(room, anonymous):
    table = await room.open_table(anonymous=anonymous)
    early, stayer, late, outsider = [await room.player() for _ in range(4)]
    for player in early, stayer:
        await table.seat(player, allow_anonymous=True)
    turn = await table.turn()
    await table.call("SitOut", early)
    await table.act(game.MOVE_FOLD, turn)
    await table.call("Leave", early)
    await table.seat(late, allow_anonymous=True)
    await table.turn()
    idle = await room.player()
    sat = await table.seat(idle, allow_anonymous=True, sitting_out=True)
    room.clock.advance(1)
    await table.act(game.MOVE_FOLD)
    await table.turn()
    ended = await table.facts("hand_ended")
    second, live = ended[1].first_seq, (await table.state()).seq
    assert await read(room, table, outsider.token, 1) == ({1, 2, 3}, 0)

    await room.switch(own_hands_only=True)
    for token, from_seq, due in [
        (outsider.token, 1, (set(), Reason.FORBIDDEN)),
        (outsider.token, second + 1, (set(), Reason.FORBIDDEN)),
        (outsider.token, live, ({3}, 0)),
        (room.token(Role.GATEWAY), 1, (set(), Reason.FORBIDDEN)),
        (early.token, 1, ({1}, Reason.FORBIDDEN)),
        (late.token, 1, (set(), Reason.FORBIDDEN)),
        (late.token, second, ({2, 3}, 0)),
        (idle.token, sat.seq, ({3}, 0)),
        (stayer.token, 1, ({1, 2, 3}, 0)),
    ]:
        assert await read(room, table, token, from_seq) == due, (token, from_seq)
    assert len(await table.facts("hand_started")) == 3  # Staff read it all.
