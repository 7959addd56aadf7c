"""An anonymous table through the SDK: all that a player can get, and what staff can."""

import asyncio
import json

from greekholdem.client import TableFilter, Verdict, write_receipt
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from tests.support.services import refused


async def play_hands(seat, hands, everyone):
    async for turn in seat.turns():
        if turn.hand > hands:
            await asyncio.gather(*(each.leave() for each in everyone))
        else:
            await turn.call()


async def test_only_those_who_ask_are_offered_one(room, client, admin, currency):
    named, hidden = [await room.open_table(currency=currency, anonymous=a) for a in (False, True)]
    player = client(Role.PLAYER, (await room.player(currency=currency)).id)
    for caller, anonymity, due in [
        (player, 0, [named]),
        (client(Role.GATEWAY), 0, [named]),
        (player, "anonymous", [hidden]),
        (player, "any", [named, hidden]),
        (admin, 0, [named, hidden]),
    ]:
        wanted = TableFilter(currency=currency, anonymity=anonymity)
        assert [t.table_id async for t in caller.tables(wanted)] == [table.id for table in due]
    wanted = TableFilter(currency=currency, anonymity="anonymous")
    seat = await (await player.player()).quick_seat(wanted, 100)
    assert (seat.table.table_id, seat.state.player_id[:5]) == (hidden.id, "anon-")


async def test_its_hands_are_provable_and_paid_and_only_staff_learn_who_played(
    room, client, admin, command
):
    table, accounts = await room.open_table(anonymous=True), [await room.player() for _ in "ab"]
    players = [await client(Role.PLAYER, account.id).player() for account in accounts]
    for player in players:
        await player.names.set("Named-" + player.player_id)
    await admin.pause_table(table.id, "so that both cut the first hand")
    seats = [await player.sit(table.id, 100) for player in players]
    await admin.resume_table(table.id, "both are seated")
    await asyncio.gather(*(play_hands(seat, 2, seats) for seat in seats))
    assert sum([await account.settled() for account in accounts]) == 20_000

    for player, seat in zip(players, seats, strict=True):
        receipt = await seat.receipt(2)
        assert await player.history.verify(receipt) is Verdict.FAIR
        assert receipt.viewer.player_id == seat.state.player_id
        hands = [hand async for hand in player.history.hands()]
        assert [bool(hand.hole_cards.cards) for hand in hands] == [True] * 3
        told = [write_receipt(receipt).decode(), *map(str, hands), *map(str, await table.log())]
        told += [text async for text in player.history.export()]
        assert "player-" not in "".join(told)
        with refused(Reason.FORBIDDEN):
            await client(Role.PLAYER, player.player_id).integrity.resolve(table.id, "x", "curious")

    due = {seat.state.player_id: account.id for seat, account in zip(seats, accounts, strict=True)}
    asked = await command("aliases", table.id, *due, "anon-0", "--reason", "a dispute", "--json")
    assert (asked.code, json.loads(asked.out)) == (1, due | {"anon-0": None})
    (look,) = [a async for a in admin.site.staff_log() if a.action == "ResolveAliases"]
    assert (look.target, look.reason) == (table.id, "a dispute")
    assert {s.player_id for s in (await admin.oversight.timeline(table.id, 2)).sightings} <= set(
        due
    )

    await players[0].report(table.id, 2, "they knew my cards")
    (case,) = [each async for each in admin.integrity.cases(accounts[1].id)]
    assert set((await admin.integrity.case(case.case_id)).hands[0].nets) == set(due.values())


async def test_a_receipt_is_only_for_those_who_played_if_the_house_says_so(room, client, admin):
    table = await room.game()
    await table.check_down()
    outsider = client(Role.PLAYER).history
    await outsider.receipt(table.id, 1)
    await admin.site.set_rules("a test", own_hands_only=True)
    with refused(Reason.FORBIDDEN, "their own"):
        await outsider.receipt(table.id, 1)
    for caller in admin, client(Role.PLAYER, table.players[1].id):
        await caller.history.receipt(table.id, 1)
