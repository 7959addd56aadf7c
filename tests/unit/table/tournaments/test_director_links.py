"""Linked players: not in one sit-and-go, and at different tables of a larger field."""

import pytest

from greekholdem.runtime.errors import Reason
from greekholdem.wire.tournament_checks import LogCheck
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import fold, tournament, two_all_in
from tests.support.services import refused
from tests.support.stack import eventually


def hands(field):
    started = (event.hand_started for _, event in field.table_events("hand_started"))
    return [{seat.player_id for seat in hand.seats} for hand in started]


@pytest.mark.parametrize("terms", [{"max_entrants": 9}, {"max_entrants": 3, "starts_in_s": 600}])
@in_virtual_time
async def test_one_of_two_linked_players_enters_a_sit_and_go_or_a_field_of_one_table(terms):
    async with tournament(**terms) as field:
        first, later, other = await field.enter(), await field.enter(), await field.room.player()
        field.room.link(first, later, other)
        with refused(Reason.PLAYERS_LINKED):
            await field.call("RegisterForTournament", other.metadata)
        await eventually(lambda: field.gains() == [-1100, 0])


@pytest.mark.parametrize("seed", range(6))
@in_virtual_time
async def test_they_are_apart_while_there_are_tables_enough_and_the_draws_still_verify(seed):
    async with tournament(seed=seed, max_entrants=12, starts_in_s=5) as field:
        await field.enter(12)
        groups = field.players[:2], field.players[2:4], field.players[4:8]
        for number, group in enumerate(groups, 1):
            field.room.link(*group, group=number)
        field.choose = two_all_in
        await field.settled()

        for dealt in hands(field)[:4]:  # Four full tables: no seat is free to move to.
            assert all(len(dealt & {each.id for each in group}) < 2 for group in groups)
        opened = field.facts("opened")[0]
        check = LogCheck(opened.config, opened.seat_seed.seed)
        for event in field.events(field.id):
            check.add(event)
        assert check.ended
        assert check.seats.swaps == sum(len(draw.swaps) for draw in field.facts("seats_drawn"))


@in_virtual_time
async def test_two_who_are_linked_in_play_are_parted_and_balancing_keeps_them_so():
    async with tournament(max_entrants=7, seats=4, starts_in_s=5) as field:
        await field.enter(7)
        field.choose = fold
        await field.until(lambda _: len(hands(field)) > 2)
        pair = sorted(max(hands(field), key=len))[:2]
        field.room.link(*(player for player in field.players if player.id in pair))
        await field.until(lambda progress: progress.moves)
        before = len(hands(field)) + 2
        await field.until(lambda _: len(hands(field)) > before + 20)
        assert not any(dealt.issuperset(pair) for dealt in hands(field)[before:])
        assert field.progress.moves == 1


@pytest.mark.parametrize(
    ("entrants", "seats", "paid"),
    [(7, 6, [2500, 2000, 1500, 1500, 1500, 1000]), (7, 6, [10_000]), (4, 3, [10_000])],
    ids=["hand for hand", "two tables", "tables of two"],
)
@in_virtual_time
async def test_one_who_is_linked_to_all_the_others_holds_up_no_table(entrants, seats, paid):
    terms = {"max_entrants": entrants, "seats": seats, "payouts_bps": paid, "starts_in_s": 5}
    async with tournament(**terms) as field:
        await field.enter(entrants)
        for number, other in enumerate(field.players[1:], 1):
            field.room.link(field.players[0], other, group=number)
        field.choose = fold
        await field.until(lambda progress: len(hands(field)) > 30 or progress.moves > 1)
        assert field.progress.moves <= 1


@in_virtual_time
async def test_an_entry_stays_if_its_only_partner_was_refunded():
    async with tournament(max_entrants=9) as field:
        first, second, third = [await field.enter() for _ in range(3)]
        field.room.link(first, second, group=1)
        field.room.link(second, third, group=2)
        await field.enter()
        await eventually(lambda: field.gains() == [-1100, 0, -1100, -1100])
