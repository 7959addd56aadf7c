"""Who may have a seat: links, the limit on tables, and tables that only a quick seat fills."""

import asyncio
from contextlib import suppress

import grpc

from greekholdem.runtime.errors import Reason
from greekholdem.table.owner.admissions import RESERVATION_S
from greekholdem.table.requests import Request
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.table_pb2 import SitRequest
from tests.support.memory.room import NODES, in_memory
from tests.support.room import new_id
from tests.support.services import refused
from tests.support.stack import eventually


async def seated(table):
    return [seat.player_id for seat in (await table.state()).seats]


async def try_to_sit(table, player):
    with suppress(grpc.aio.AioRpcError):
        return await table.seat(player)


@in_memory
async def test_a_link_holds_from_the_moment_that_it_is_stored_until_it_ends(room):
    table, (ann, bob, cy) = await room.open_table(), [await room.player() for _ in range(3)]
    await table.seat(ann, sitting_out=True)
    room.link(ann, bob)
    room.link(bob, cy, group=2)
    for method, fields in ("Sit", {"buy_in": 100}), ("Wait", {}):
        with refused(Reason.PLAYERS_LINKED):
            await table.call(method, bob, **fields)
    await table.seat(cy, sitting_out=True)  # Groups do not join.
    room.link()
    room.link(group=2)
    await table.seat(bob, sitting_out=True)
    assert await seated(table) == [ann.id, cy.id, bob.id]


@in_memory
async def test_a_seat_that_is_held_is_not_given_against_a_later_link(room):
    table, waiter = await room.game(seats=2), await room.player()
    await table.call("Wait", waiter)
    room.link(waiter, table.players[1])
    await table.call("Leave", table.players[2])
    with suppress(grpc.aio.AioRpcError):
        await table.act(game.MOVE_FOLD, (await table.state()).turn, by=table.players[1])
    await table.until(lambda state: state.waiting_list[0].seat)
    with refused(Reason.PLAYERS_LINKED):
        await table.seat(waiter)


@in_memory
async def test_of_two_who_are_linked_at_a_table_the_later_leaves_after_the_hand(room):
    table = await room.game()
    first, later = table.players.values()
    room.link(first, later)
    await eventually(lambda: room.owner(table).table.links)
    await room.fail_over(table)
    await table.check_down()
    await later.settled()
    assert await seated(table) == [first.id]
    assert len(await table.facts("hand_ended")) == len(await table.facts("seal_requested")) == 1


@in_memory
async def test_a_player_who_asks_many_tables_at_once_gets_only_as_many_as_the_limit(room):
    tables, player = [await room.open_table() for _ in range(6)], await room.player()
    await tables[0].seat(player)
    await room.switch(max_tables=3)
    got = await asyncio.gather(*(try_to_sit(table, player) for table in tables[1:]))
    assert sum(map(bool, got)) == 2
    await room.fail_over(tables[0])
    spare = tables[1 + got.index(None)]
    with refused(Reason.TOO_MANY_TABLES, "is 3"):
        await spare.seat(player)
    await tables[0].call("Leave", player)
    await spare.seat(player)


@in_memory
async def test_a_refused_seat_does_not_count_nor_for_long_one_whose_owner_died(room):
    full, free, player = await room.game(seats=2), await room.open_table(), await room.player()
    await room.switch(max_tables=1)
    with refused(Reason.TABLE_FULL):
        await full.seat(player)
    await free.seat(player)
    await free.call("Leave", player)
    assert await room.cluster.catalog.reserve_seat(full.id, player.id, 1, RESERVATION_S)
    with refused(Reason.TOO_MANY_TABLES):
        await free.seat(player)
    await asyncio.sleep(RESERVATION_S)
    await free.seat(player)


@in_memory
async def test_only_a_quick_seat_fills_such_a_table_through_any_node(room):
    table = await room.open_table(quick_seat_only=True)
    for node in NODES:
        player = await room.player()
        for method, fields in ("Sit", {"buy_in": 100}), ("Wait", {}):
            with refused(Reason.QUICK_SEAT_ONLY):
                await table.through(room.through(node)).call(method, player, **fields)
        sit = Request.of(player.id, SitRequest(request_id=new_id(), table_id=table.id, buy_in=100))
        sit.by_quick_seat = True
        await room.cluster.processes[node].node.ask(sit)
    assert len(await seated(table)) == 2
