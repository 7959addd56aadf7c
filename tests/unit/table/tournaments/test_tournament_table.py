"""What a tournament's table refuses, and players who are away."""

import pytest

from greekholdem.runtime.errors import Reason
from greekholdem.v1 import table_pb2 as pb
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import all_in, fold, tournament
from tests.support.memory.room import Table
from tests.support.services import refused
from tests.support.stack import eventually


async def first_table(field):
    await eventually(lambda: field.table_events("turn_started"))
    return Table(field.room, f"{field.id}-1")


def seat_of(field, player):
    return next(filter(None, (table.find_seat(player.id) for table in field.tables())), None)


def unless(player, choose):
    """That player never acts."""
    return lambda table, turn: table.seats[turn.seat].player_id != player.id and choose(table, turn)


@in_virtual_time
async def test_it_refuses_what_only_a_cash_table_does():
    async with tournament(2) as field:
        table, player, other = await first_table(field), field.players[0], await field.room.player()
        for method, caller, fields in [
            ("Sit", other, {"buy_in": 1000}),
            ("Wait", other, {}),
            ("TopUp", player, {"amount": 100}),
            ("SetAutoTopUp", player, {}),
            ("CloseTable", table.admin, {}),
            ("PauseTable", table.admin, {"reason": "so that it pays no blinds"}),
        ]:
            with refused(Reason.CASH_TABLES_ONLY, field.id):
                await table.call(method, caller, **fields)


@in_virtual_time
async def test_it_is_shown_only_to_those_who_ask_for_a_tournaments():
    async with tournament(2) as field:
        table = await first_table(field)
        assert not await field.room.listed()
        with refused(Reason.TABLE_NOT_FOUND, "does not allow"):
            await table.view()
        get, metadata = field.room.tables.GetTable, field.players[0].metadata
        seen = await get(
            pb.GetTableRequest(table_id=table.id, allow_tournament=True), metadata=metadata
        )
        assert (seen.state.config.currency, seen.state.config.tournament.level) == ("", 1)
        with refused(Reason.TABLE_NOT_FOUND):  # The director's log has the seed of the draws.
            await get(
                pb.GetTableRequest(table_id=field.id, allow_tournament=True), metadata=metadata
            )


@in_virtual_time
async def test_a_player_who_leaves_is_dealt_in_posts_and_may_come_back():
    async with tournament(3) as field:
        table, player = await first_table(field), field.players[0]
        await table.call("Leave", player)
        field.choose = unless(player, all_in_unless_raised)
        await eventually(lambda: seat_of(field, player).stack < 950)
        started = [event.seal_requested for _, event in field.table_events("seal_requested")]
        assert {len(each.seats) for each in started} == {3}
        await table.call("SitOut", player, come_back=True)
        await eventually(lambda: (turn := to_act(field)) and turn == player.id)


def all_in_unless_raised(table, turn):
    return (fold if turn.call > table.config.big_blind else all_in)(table, turn)


def to_act(field):
    (table,) = field.tables()
    return table.play and table.play.turn and table.seats[table.play.turn.seat].player_id


@in_virtual_time
async def test_timing_out_twice_makes_a_player_away():
    clocks = {"action_timeout_ms": 1000, "time_bank_ms": 0, "disconnect_time_ms": 0}
    async with tournament(3, **clocks) as field:
        field.choose = unless(player := field.players[0], fold)
        await eventually(lambda: (seat := seat_of(field, player)) and seat.sitting_out)
        hands = len(field.table_events("hand_ended"))
        await eventually(lambda: len(field.table_events("hand_ended")) > hands + 5)
        assert seat_of(field, player).stack


@pytest.mark.parametrize("seats", [2, 4])
@in_virtual_time
async def test_a_barred_player_is_blinded_away_and_keeps_their_prize(seats):
    terms = {"seats": seats, "starting_stack": 100, "payouts_bps": [4000, 3000, 2000, 1000]}
    async with tournament(4, **terms) as field:
        await first_table(field)
        field.cluster.wallet.restrict((player := field.players[0]).id, barred_until_ms=2**62)
        field.choose = fold
        await eventually(lambda: (seat := seat_of(field, player)) and seat.sitting_out)
        table = Table(field.room, (await field.entry(player)).table_id)
        with refused(Reason.PLAYER_BARRED):
            await table.call("SitOut", player, come_back=True)
        field.choose = unless(player, all_in)
        await field.settled()
        assert field.gains()[0] == (await field.entry(player)).prize - 1100 >= 400 - 1100


@pytest.mark.parametrize("seed", range(3))
@in_virtual_time
async def test_a_barred_player_cannot_come_back_just_after_a_move(seed):
    def at(number):
        return next((t for t in field.tables() if t.table_id == f"{field.id}-{number}"), None)

    async with tournament(4, seed, payouts_bps=[10_000]) as field:
        await eventually(lambda: len(field.table_events("turn_started")) == 2)
        player = next(each for each in field.players if at(1).find_seat(each.id))
        field.cluster.wallet.restrict(player.id, barred_until_ms=2**62)
        field.choose = fold
        await eventually(lambda: seat_of(field, player).sitting_out)
        field.choose = lambda table, turn: (all_in if table is at(2) else fold)(table, turn)
        await eventually(lambda: at(3) and at(3).find_seat(player.id), every_s=0.01)
        with refused(Reason.PLAYER_BARRED):
            await Table(field.room, at(3).table_id).call("SitOut", player, come_back=True)
