"""At an anonymous table the log has only aliases, and money and cards still find their players."""

import asyncio

import pytest

from greekholdem.runtime.errors import Reason
from greekholdem.table.requests import Request
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from tests.support.memory.room import NODES, in_memory
from tests.support.room import PlayStream
from tests.support.services import refused
from tests.support.stack import eventually


async def sit(table, player, buy_in=100, **fields):
    return (await table.seat(player, buy_in, allow_anonymous=True, **fields)).alias


async def anonymous_game(room, **config):
    table = await room.open_table(anonymous=True, **config)
    aliases = [await sit(table, await room.player()) for _ in range(2)]
    await table.turn()
    return table, aliases


@in_memory
async def test_nothing_in_the_log_names_a_player_or_can_be_matched_to_their_request(room):
    table, aliases = await anonymous_game(room, seats=2)
    waiter, (first, _) = await room.player(), table.players.values()
    waiting = await table.call("Wait", waiter, allow_anonymous=True)
    await table.call("TopUp", first, request_id="1", amount=10)
    await table.check_down()
    await table.close()
    log = b"".join(event.SerializeToString() for event in await table.log())
    assert all(alias.encode() in log for alias in [*aliases, waiting.alias])
    assert b"player-" not in log
    guessed = Request.of(first.id, pb.TopUpRequest(request_id="1", table_id=table.id, amount=10))
    assert guessed.key not in log
    assert sum([await player.settled() for player in table.players.values()]) == 20_000


@pytest.mark.parametrize("node", NODES)
@in_memory
async def test_each_player_gets_their_own_cards_and_one_whose_id_is_an_alias_gets_none(room, node):
    table, aliases = await anonymous_game(room)
    through = room.through(node)
    impostor = type(table.admin)(room, aliases[0])
    viewers = dict(zip([*table.players.values(), impostor], [*aliases, ""], strict=True))
    streams = {viewer: PlayStream(through, viewer.token) for viewer in viewers}
    for stream in streams.values():
        await stream.ask(watch=pb.SubscribeRequest(table_id=table.id, from_seq=1))
    for _ in range(2):
        await table.act(game.MOVE_FOLD)
    turn, end = await table.turn(), (await table.state()).seq
    for viewer, alias in viewers.items():
        stream, seen = streams[viewer], await table.view(viewer)
        await stream.until(lambda stream=stream: len(stream.events(1)) == end)
        cards = [(each.hand, each.player_id) for u in stream.updates(1) for each in u.hole_cards]
        assert cards == [(hand, alias) for hand in (1, 2, 3) if alias]
        assert (seen.alias, seen.hole_cards.player_id) == (alias, alias)
    with refused(Reason.NOT_SEATED):
        await table.act(game.MOVE_FOLD, turn, by=impostor)


@in_memory
async def test_a_buy_in_is_answered_once_with_its_alias_though_the_table_has_moved(room):
    table, player = await room.open_table(anonymous=True), await room.player()
    with room.cluster.wallet.stopped():
        first = asyncio.create_task(sit(table, player, request_id="once"))
        await table.until(lambda state: state.seats)
        await room.fail_over(table)
    (seat,) = (await table.state()).seats
    assert await first == await sit(table, player, request_id="once") == seat.player_id
    assert (await player.balance()).available == 9900


@in_memory
async def test_a_new_sitting_has_a_new_alias_and_must_bring_back_what_the_last_took(room):
    table, player = await room.open_table(anonymous=True), await room.player()
    first = await sit(table, player, 300)
    await table.call("Leave", player)
    await room.fail_over(table)
    assert (await table.view(player)).buy_in_range.min == 300
    with refused(Reason.BUY_IN_OUT_OF_RANGE):
        await sit(table, player, 100)
    assert await sit(table, player, 300) != first
    with refused(Reason.ALREADY_SEATED):
        await sit(table, player, 300)


@in_memory
async def test_bars_and_links_reach_players_behind_their_aliases(room):
    table, _ = await anonymous_game(room)
    barred, partner = table.players[1], await room.player()
    room.link(barred, partner)
    with refused(Reason.PLAYERS_LINKED):
        await sit(table, partner)
    room.cluster.wallet.restrict(barred.id, barred_until_ms=2**63 - 1)
    await eventually(lambda: barred.id in room.owner(table).table.restrictions)
    await table.act(game.MOVE_FOLD)
    await barred.settled()


@in_memory
async def test_a_client_that_knows_no_aliases_gets_no_seat(room):
    table, player = await room.open_table(anonymous=True), await room.player()
    for method, fields in ("Sit", {"buy_in": 100}), ("Wait", {}):
        with refused(Reason.TABLE_NOT_FOUND, "anonymous"):
            await table.call(method, player, **fields)
    with refused(Reason.INVALID_FIELD, "alias"):  # Its nonce would later show whose it was.
        await sit(table, player, commitment=bytes(32))
