"""The lobby, quick seats, templates' versions, and a cash-out in mid-hand."""

import asyncio
import contextlib
import json

import pytest

from greekholdem.client import Refusal, TableFilter
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.table.lobby import watchers
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import lobby_pb2 as pb
from greekholdem.v1.history_pb2 import HandFilter, ListHandsRequest
from tests.support.room import QUIET_TABLE, Table, new_id, persistently
from tests.support.services import refused
from tests.support.stack import eventually


async def listed(room, **wanted):
    request = pb.ListTablesRequest(filter=pb.TableFilter(**wanted))
    return (await persistently(room.lobby.ListTables, request, room.as_role(Role.PLAYER))).tables


def quick_seat(room, player, request_id=None, buy_in=100, **wanted):
    request = pb.QuickSeatRequest(
        request_id=request_id or new_id(), filter=pb.TableFilter(**wanted), buy_in=buy_in
    )
    return persistently(room.lobby.QuickSeat, request, player.metadata)


async def put_template(
    room, template_id, role=Role.ADMIN, request_id=None, retired=False, **config
):
    request = pb.PutTemplateRequest(
        request_id=request_id or new_id(),
        template_id=template_id,
        config=game.TableConfig(**QUIET_TABLE | {"seats": 2} | config),
        retired=retired,
    )
    return (await persistently(room.lobby.PutTemplate, request, room.as_role(role))).template


async def test_the_lobby_filters_by_structure_stakes_currency_and_free_seats(room, currency):
    small = await room.open_table(currency=currency, seats=2)
    large = await room.open_table(currency=currency, small_blind=50, structure=game.STRUCTURE_LIMIT)
    await room.open_table()
    await small.seat(await room.player(currency=currency))
    for wanted, tables in [
        ({}, [small, large]),
        ({"structure": game.STRUCTURE_LIMIT}, [large]),
        ({"min_small_blind": 3}, [large]),
        ({"max_small_blind": 2}, [small]),
        ({"min_free_seats": 1}, [small, large]),
        ({"min_free_seats": 2}, [large]),
    ]:
        found = await listed(room, currency=currency, **wanted)
        assert [table.table_id for table in found] == [table.id for table in tables], wanted
    for reason, wanted in [
        (Reason.INVALID_FIELD, {"currency": "eur"}),
        (Reason.INVALID_FIELD, {"structure": 9}),
        (Reason.INVALID_AMOUNT, {"min_small_blind": 5, "max_small_blind": 4}),
    ]:
        with refused(reason):
            await listed(room, **wanted)


async def test_a_lobby_watcher_hears_of_tables_that_open_change_and_go(room, currency):
    request = pb.WatchTablesRequest(filter=pb.TableFilter(currency=currency, min_free_seats=5))
    await listed(room)  # so that the channel is connected
    stream = room.lobby.WatchTables(request, metadata=room.as_role(Role.PLAYER))
    assert await stream.read() == pb.WatchTablesResponse()
    table = await room.open_table(currency=currency)
    assert [(t.table_id, t.players) for t in (await stream.read()).tables] == [(table.id, 0)]
    await table.seat(await room.player(currency=currency))
    assert [(t.table_id, t.players) for t in (await stream.read()).tables] == [(table.id, 1)]
    await table.seat(await room.player(currency=currency))
    assert (await stream.read()).removed_table_ids == [table.id]
    stream.cancel()


async def test_the_sdk_gives_no_part_of_a_long_list_by_itself(room, admin, currency, monkeypatch):
    monkeypatch.setattr(watchers, "MAX_TABLES_PER_MESSAGE", 2)
    tables = [await room.open_table(currency=currency) for _ in range(5)]
    async with contextlib.aclosing(admin.lobby.watch(TableFilter(currency=currency))) as lists:
        assert list(await anext(lists)) == [table.id for table in tables]


async def test_the_sdk_and_the_command_search_and_sort(room, admin, command, currency):
    for name, small_blind in (("Ρόδος 10", 5), ("Πάτρα", 1), ("ΡΟΔΟΣ 9", 2)):
        await room.open_table(currency=currency, name=name, small_blind=small_blind)

    async def names(name="", **how):
        found = admin.tables(TableFilter(currency=currency, name=name), **how)
        return [table.config.name async for table in found]

    assert await names(sort="name") == ["Πάτρα", "ΡΟΔΟΣ 9", "Ρόδος 10"]
    assert await names("πατρα", include_closed=True) == ["Πάτρα"]
    words = "--currency", currency, "--name", "ροδος", "--sort", "Stakes", "--json"
    for flags, small_blinds in (((), [2, 5]), (("--descending",), [5, 2])):
        printed = json.loads((await command("tables", "list", *words, *flags)).out)
        assert [int(table["config"]["small_blind"]) for table in printed] == small_blinds
    with pytest.raises(Refusal, match="sort must be one of opened, name, stakes"):
        await names(sort="size")
    with pytest.raises(Refusal, match="oldest first"):
        await names(sort="name", include_closed=True)


async def test_racing_quick_seats_fill_the_fitting_tables_and_no_more(room, currency):
    tables = [await room.open_table(currency=currency, seats=2) for _ in range(3)]
    await room.open_table(currency=currency, min_buy_in=101)
    players = [await room.player(currency=currency) for _ in range(8)]
    asked = (quick_seat(room, player, currency=currency) for player in players)
    answers = await asyncio.gather(*asked, return_exceptions=True)
    seats = [(a.table_id, a.seat) for a in answers if isinstance(a, pb.QuickSeatResponse)]
    assert sorted(seats) == sorted((table.id, seat) for table in tables for seat in (1, 2))
    with refused(Reason.NO_FITTING_TABLE):
        await quick_seat(room, await room.player(currency=currency), currency=currency)
    with refused(Reason.INVALID_FIELD, "currency"):
        await quick_seat(room, players[0])


async def test_a_retried_quick_seat_takes_one_seat_and_a_new_one_takes_another(
    room, parlour, currency
):
    tables = {t.id: t for t in [await room.open_table(currency=currency) for _ in range(4)]}
    player = await room.player(currency=currency, funds=450)
    first, *again = await asyncio.gather(
        *(quick_seat(room, player, "once", currency=currency) for _ in range(4))
    )
    await parlour.fail_over(tables[first.table_id])
    assert [*again, await quick_seat(room, player, "once", currency=currency)] == [first] * 4
    with refused(Reason.REQUEST_ID_REUSED):
        await quick_seat(room, player, "once", buy_in=99, currency=currency)
    with refused(Reason.INSUFFICIENT_FUNDS):
        await quick_seat(room, player, buy_in=351, currency=currency)
    others = [(await quick_seat(room, player, currency=currency)).table_id for _ in range(3)]
    assert sorted([first.table_id, *others]) == sorted(tables)


async def test_a_new_version_applies_between_hands_and_each_hand_names_its_own(room, parlour):
    name = f"Μικρά {new_id()}"
    first = await put_template(room, name, request_id=name)
    assert await put_template(room, name, request_id=name) == first
    with refused(Reason.REQUEST_ID_REUSED):
        await put_template(room, name, request_id=name, ante=1)
    with refused(Reason.INVALID_FIELD, "seats"):
        await put_template(room, name, seats=3)
    with refused(Reason.FORBIDDEN):
        await put_template(room, name, role=Role.SUPPORT)

    async def its_table():
        return [t.table_id for t in await listed(room) if t.config.template_id == name]

    table = Table(room, (await eventually(its_table))[0])
    for _ in range(2):
        await table.seat(await room.player(), 400)
    await table.turn()
    assert (await put_template(room, name, small_blind=5)).version == 2
    await parlour.fail_over(table)
    assert (await table.state()).config.small_blind == 2
    while (turn := await table.turn()).call == 2:
        await table.act(game.MOVE_FOLD, turn)
    assert turn.call == 5
    await table.act(game.MOVE_FOLD, turn)
    request = ListHandsRequest(filter=HandFilter(table_id=table.id))
    hands = (await persistently(room.history.ListHands, request, table.admin.metadata)).hands
    played = [(hand.config.template_version, hand.config.small_blind) for hand in hands]
    assert (played[0], played[-1]) == ((1, 2), (2, 5))

    await put_template(room, name, retired=True)
    request = pb.ListTemplatesRequest(template_id=name)
    versions = await persistently(room.lobby.ListTemplates, request, room.as_role(Role.AUDITOR))
    assert [(t.version, t.retired) for t in versions.templates] == [
        (1, False),
        (2, False),
        (3, True),
    ]


async def test_a_folded_leaver_is_paid_once_in_mid_hand_through_a_failover(room, parlour):
    table = await room.game(players=3)
    while await table.turn() and not all(s.dealt_in for s in (await table.state()).seats):
        await table.act(game.MOVE_FOLD)
    await table.act(game.MOVE_CALL)
    seat = (await table.turn()).seat
    leaver = table.players[seat]
    await table.act(game.MOVE_FOLD)
    (stack,) = (each.stack for each in (await table.state()).seats if each.seat == seat)
    await table.call("Leave", leaver)

    async def paid():
        return (await leaver.balance()).available == 9900 + stack

    await eventually(paid)
    await parlour.fail_over(table)
    assert not (await room.reconcile()).problems
    assert (len(await table.facts("chips_returned")), await table.facts("player_left")) == (1, [])
    await table.check_down()
    assert await leaver.settled() == 9900 + stack
    assert (await table.view(leaver)).buy_in_range.min == stack


async def test_a_player_lists_the_tables_at_which_they_sit_or_wait(room, client):
    ann, _elsewhere = await room.player(), await room.game()
    seated, masked = await room.open_table(), await room.open_table(anonymous=True)
    full = await room.game(seats=2)
    lobby = client(Role.PLAYER, ann.id).lobby

    async def own():
        return [(each.table.table_id, each.waiting) async for each in lobby.own_tables()]

    await seated.seat(ann)
    await masked.call("Wait", ann, allow_anonymous=True)
    await full.call("Wait", ann)
    assert await own() == [(full.id, True), (masked.id, True), (seated.id, False)]
    await masked.seat(ann, allow_anonymous=True)
    await full.call("Wait", ann, give_up=True)
    await seated.call("Leave", ann)
    assert await own() == [(masked.id, False)]
