"""Whole tournaments, on the production nodes in memory."""

import asyncio

import pytest

from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import all_in, call, fold, tournament, two_all_in
from tests.support.stack import eventually


@pytest.mark.parametrize(("entrants", "seats"), [(2, 2), (7, 2), (7, 3), (20, 6), (31, 9)])
@in_virtual_time
async def test_a_field_is_played_down_to_a_winner_and_paid(entrants, seats):
    async with tournament(entrants, seats=seats, payouts_bps=[5000, 3000, 2000]) as field:
        field.choose = all_in
        standings = await field.settled()
        assert sorted(entry.entry for entry in standings) == list(range(1, entrants + 1))
        assert [entry.place for entry in standings][:2] == [1, 2]
        assert sum(entry.prize for entry in standings) == 1000 * entrants
        by_entry = sorted(standings, key=lambda entry: entry.entry)
        assert field.gains() == [entry.prize - 1100 for entry in by_entry]
        assert field.cluster.wallet.rake == 100 * entrants


@pytest.mark.parametrize("structure", ["CLASSIC", "LIMIT", "POT_LIMIT"])
@in_virtual_time
async def test_every_structure_is_played_out_with_antes_that_some_cannot_cover(structure):
    levels = [{"small_blind": 20, "ante": 30, "duration_ms": 5000}]
    terms = {"structure": f"STRUCTURE_{structure}", "starting_stack": 205, "levels": levels}
    async with tournament(5, **terms) as field:
        field.choose = call
        assert sum(entry.prize for entry in await field.settled()) == 5000


@in_virtual_time
async def test_on_the_bubble_no_table_begins_a_hand_until_all_have_finished():
    def hands(number):
        return [name for name, _ in field.table_events("hand_ended")].count(f"{field.id}-{number}")

    async with tournament(4, seats=2, payouts_bps=[5000, 3000, 2000]) as field:
        assert field.progress.hand_for_hand
        field.choose = lambda table, turn: table.table_id.endswith("-1") and fold(table, turn)
        await eventually(lambda: hands(1))
        await asyncio.sleep(60)  # of virtual time
        assert (hands(1), len(field.table_events("seal_requested"))) == (1, 2)
        field.choose = fold
        await eventually(lambda: hands(1) > 2)
        assert hands(2) >= 2


@in_virtual_time
async def test_two_who_go_out_in_one_round_at_different_tables_share_a_place():
    async with tournament(max_entrants=4, seats=2, payouts_bps=[5000, 3000, 2000]) as field:
        for number in (1, 2):
            cards = {1: ["As", "Ah"], 2: ["7c", "2d"]}, ["Ad", "Kc", "9s", "4h", "Jd"]
            field.cluster.dealer.fixed[f"{field.id}-{number}"] = cards
        await field.enter(4)
        field.choose = all_in
        standings = await field.settled()
        assert [(each.place, each.prize) for each in standings[2:]] == [(3, 400), (3, 400)]


@in_virtual_time
async def test_it_goes_on_with_the_same_chips_however_often_its_owners_change():
    async with tournament(14, payouts_bps=[5000, 3000, 2000]) as field:
        field.choose, takeovers = two_all_in, 0
        while (remaining := field.progress.remaining) > 1:
            await field.until(lambda now, before=remaining: now.remaining < before)
            if field.progress.remaining > 1:
                await field.room.fail_over(field)
                takeovers += 1
        standings = await field.settled()
        assert takeovers > 2 < field.progress.moves
        assert not any(event.hand_ended.voided for _, event in field.table_events("hand_ended"))
        assert sum(field.gains()) == sum(entry.prize for entry in standings) - 14 * 1100 == -1400
