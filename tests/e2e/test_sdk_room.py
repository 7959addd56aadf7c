"""The lobby, seating, rake and the jackpot, through the SDK and the command line."""

import asyncio
import contextlib
import json
import tomllib

import pytest

from greekholdem.client import HandFilter, Jackpot, TableConfig, TableFilter, Verdict
from greekholdem.engine import Category, category_of, greek_rank
from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import events_pb2, game_pb2, wallet_pb2
from tests.support.chosen_deals import chosen_deals
from tests.support.commands import GREEKHOLDEM, run
from tests.support.hands import audit, command
from tests.support.sdk_room import SdkRoom
from tests.support.stack import eventually


@pytest.fixture
async def room(stack):
    async with contextlib.AsyncExitStack() as exits:
        yield SdkRoom(stack, exits)


async def test_a_lobby_watcher_sees_a_quick_seat_fill_the_table(room, currency):
    table_id = await room.table(currency=currency, seats=2)
    wanted = TableFilter(currency=currency, min_free_seats=2)
    async with contextlib.aclosing(room.admin.lobby.watch(wanted)) as lists:
        assert list(await anext(lists)) == [table_id]
        seat = await (await room.player(currency)).quick_seat(wanted, 500)
        assert (seat.table.table_id, seat.state.stack) == (table_id, 500)
        assert await anext(lists) == {}


async def test_a_waiter_is_given_the_freed_seat_and_one_who_cancels_loses_their_place(room):
    table_id = await room.table(seats=2)
    leaver, stayer = await room.seat(table_id), await room.seat(table_id)
    room.call_down(stayer)
    quitter, waiter = await room.player(), await room.player()
    quitting = asyncio.create_task(quitter.wait_for_seat(table_id))
    await eventually(lambda: quitter.player_id in stayer.table.waiting_list)
    waiting = asyncio.create_task(waiter.wait_for_seat(table_id))
    await eventually(lambda: len(stayer.table.waiting_list) == 2)
    quitting.cancel()
    await eventually(lambda: list(stayer.table.waiting_list) == [waiter.player_id])
    await leaver.leave()
    assert await waiting == leaver.number
    room.call_down(seat := await waiter.sit(table_id, 2000))
    assert seat.number == leaver.number


async def test_a_pre_action_a_show_and_an_automatic_top_up(room):
    table_id = await room.table()
    seats = [await room.seat(table_id), await room.seat(table_id)]
    await eventually(lambda: all(seat.table.turn for seat in seats))
    raiser, folder = sorted(seats, key=lambda seat: seat.number != seat.table.turn.seat)
    events = folder.events("player_acted", "cards_volunteered", "chips_added")
    held = raiser.cards
    await folder.auto_top_up(2000)
    await folder.pre_call(0)
    await (await anext(raiser.turns())).call()
    moves = [(await anext(events)).player_acted for _ in range(2)]
    assert (moves[1].move, moves[1].cause) == (game_pb2.MOVE_CHECK, events_pb2.CAUSE_CHOSEN)
    await raiser.sit_out()  # Or a slow wallet would let a second hand start first.
    await (await anext(folder.turns())).fold()
    await anext(events)
    assert (await anext(events)).chips_added.amount == 10
    await raiser.show(1)
    while not (event := await anext(events)).HasField("cards_volunteered"):
        pass
    assert tuple(card.text for card in event.cards_volunteered.cards) == held
    await asyncio.gather(*(seat.leave() for seat in seats))


def a_full_house_loses_at_a_full_table(holes, board):
    *beaten, _ = sorted({greek_rank(hole, board) for hole in holes})
    return len(holes) < 10 or any(category_of(rank) >= Category.FULL_HOUSE for rank in beaten)


async def test_a_jackpot_from_real_deals_is_in_the_receipt_the_history_and_the_books(
    room, stack, currency
):
    terms = Jackpot(category=game_pb2.CATEGORY_FULL_HOUSE, drop_bps=5000)
    config = {"currency": currency, "seats": 10, "rake_bps": 2000, "max_buy_in": 50_000}
    table_id = await room.table(**config, jackpot=terms)
    gateway = room.client(Role.GATEWAY)
    seats = {}
    async with chosen_deals(stack, table_id, a_full_house_loses_at_a_full_table):
        for _ in range(10):
            player = await gateway.attach(room.token(await room.funded(currency)))
            seats[player] = seat = await player.sit(table_id, 50_000)
        endings = seat.events("hand_ended")
        for each in seats.values():
            room.call_down(each)
        while len((hit := (await anext(endings)).hand_ended).results) < 10:
            pass
        await room.admin.close_table(table_id)
        ends = [e.hand_ended async for e in room.admin.log(table_id) if e.HasField("hand_ended")]
    assert hit.jackpot_settlement

    receipt = await seat.receipt(hit.hand)
    shares = {result.seat: result.jackpot_bps for result in hit.results}
    assert dict(receipt.jackpot.shares) == shares
    assert await player.history.verify(receipt) is Verdict.FAIR
    exported = [piece async for piece in player.history.export(HandFilter(table_id=table_id))]
    (told,) = (h for h in tomllib.loads("".join(exported)).values() if h["hand"] == hit.hand)
    assert dict(zip(told["seats"], told["_jackpot_bps"], strict=True)) == shares

    await eventually(lambda: settled(room))
    paid = [
        entry.amount
        for player in seats
        async for entry in player.wallet.statement(currency)
        if entry.kind == wallet_pb2.TRANSACTION_KIND_JACKPOT
    ]
    house = await room.admin.wallet.house_balance(currency)
    assert 0 < sum(paid) == sum(end.jackpot_drop for end in ends) - house.jackpot
    assert sum([payer.rake async for payer in room.admin.rake(currency)]) == house.rake
    assert (await audit(stack, "--table", table_id))["problems"] == []


async def settled(room):
    books = await room.admin.reconcile()
    assert not books.problems
    return not books.unsettled


@pytest.mark.parametrize("flags", [(), ("--jackpot",)])
async def test_raked_bots_balance_and_the_attributed_rake_is_the_rake_account(room, stack, flags):
    async def unattributed():
        """The fees of other tests' tournaments."""
        await eventually(lambda: settled(room))
        payers = json.loads((await command(stack, "rake", "eur", "--json")).out)
        return (await room.admin.wallet.house_balance("EUR")).rake - sum(p["rake"] for p in payers)

    before = await unattributed()
    ended = await command(stack, "bots", "--hands", 30, "--rake-bps", 500, "--json", *flags)
    tally = json.loads(ended.out)
    assert tally["deposited"] == tally["final_balances"] + tally["rake"] + tally["jackpot"]
    assert (ended.code, tally["rake"] > 0, tally["jackpot"] > 0) == (0, True, bool(flags))
    assert await unattributed() == before


async def test_staff_run_a_template_from_a_file(room, stack, currency, tmp_path):
    async def staff(*words):
        return await run(*GREEKHOLDEM, *words, "--data", stack.data_dir)

    file = tmp_path / "low.toml"
    text = f'name = "Αθήνα"\ncurrency = "{currency.lower()}"\nstructure = "No limit"\n'
    file.write_text(text + "small_blind = 25\n", "utf-16", newline="\r\n")
    assert (await staff("templates", "put", currency, file)).out == "Stored as version 1.\n"
    async with contextlib.aclosing(room.admin.lobby.watch(TableFilter(currency=currency))) as lists:
        while not await anext(lists):
            pass
    (listed,) = json.loads((await staff("tables", "list", "--currency", currency, "--json")).out)
    config = listed["config"]
    assert (config["name"], config["structure"]) == ("Αθήνα", "STRUCTURE_NO_LIMIT")
    assert (config["min_buy_in"], config["template_version"]) == (500, 1)

    file.write_text(text + "smal_blind = 25\n", "utf-8")
    refused = await staff("templates", "put", currency, file)
    assert (refused.code, "smal_blind" in refused.err) == (2, True)
    last = TableConfig(currency=currency, small_blind=25)
    assert (await room.admin.lobby.put_template(currency, last, retired=True)).version == 2
