"""One update for many watches of a stream, on production nodes in memory."""

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from tests.support.memory.room import NODES, in_memory
from tests.support.room import PlayStream


async def watch(stream, table, player=None, **fields):
    if player:
        await stream.ask(attach={"token": player.token})
    request = pb.SubscribeRequest(table_id=table.id, **fields)
    return (await stream.ask(player_id=player.id if player else "", watch=request)).id


async def catch_up(stream, table, watch_ids):
    await table.turn()
    log = await table.log()
    await stream.until(lambda: all(stream.events(each)[-1:] == log[-1:] for each in watch_ids))
    return log


async def fold(table, hands):
    for _ in range(hands):
        await table.act(game.MOVE_FOLD)


def sharers(stream):
    shared = [each for each in stream.heard.updates if each.also_watch_ids]
    return [{each.watch_id, *each.also_watch_ids} for each in shared]


@pytest.mark.parametrize("node", NODES)
@in_memory
async def test_watches_that_ask_share_public_events_and_never_cards(room, node):
    table = await room.game()
    stream = PlayStream(room.through(node), room.token(Role.GATEWAY))
    viewers = [*table.players.values(), None, None]
    sharing = [await watch(stream, table, each, share_updates=True) for each in viewers]
    apart = [await watch(stream, table) for _ in range(2)]
    for _ in range(3):
        await table.check_down()
    log = await catch_up(stream, table, sharing + apart)

    for watch_id, viewer in zip(sharing + apart, [*viewers, None, None], strict=True):
        updates = stream.updates(watch_id)
        assert stream.events(watch_id) == log[updates[0].state.seq :]
        cards = [(each.hand, each.player_id) for update in updates for each in update.hole_cards]
        assert cards == ([(hand, viewer.id) for hand in (1, 2, 3, 4)] if viewer else [])
    assert set(sharing) in sharers(stream)
    assert set().union(*sharers(stream)) == set(sharing)
    for each in stream.heard.updates:
        assert not each.also_watch_ids or each.update == pb.TableUpdate(events=each.update.events)


@pytest.mark.parametrize("node", NODES)
@in_memory
async def test_watches_that_come_replay_and_go_disturb_no_other(room, node):
    table = await room.game()
    stream = PlayStream(room.through(node), room.token(Role.GATEWAY))
    first, second = [await watch(stream, table, share_updates=True) for _ in range(2)]
    await fold(table, 2)
    late = await watch(stream, table, share_updates=True, from_seq=1)
    await fold(table, 2)
    await stream.ask(unwatch={"watch_id": first})
    had = stream.events(first)
    await fold(table, 2)
    log = await catch_up(stream, table, [second, late])

    assert stream.events(first) == had
    assert stream.events(second) == log[stream.updates(second)[0].state.seq :]
    assert stream.events(late) == log
    assert sharers(stream)[-1] == {second, late}


@in_memory
async def test_each_of_them_is_told_that_the_table_has_closed(room):
    table = await room.game()
    stream = PlayStream(room, room.token(Role.GATEWAY))
    watch_ids = [await watch(stream, table, share_updates=True) for _ in range(3)]
    await table.close()

    def ended():
        return [each.watch_id for each in stream.heard.updates if each.HasField("ended")]

    await stream.until(lambda: ended() == watch_ids)
    log = await table.log()
    assert [stream.events(each)[-1] for each in watch_ids] == [log[-1]] * 3
