"""Levels, prizes and places. The worked examples are model-labelled."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greekholdem.tournament.levels import Level, level
from greekholdem.tournament.places import is_hand_for_hand, knock_out, pay_out
from greekholdem.tournament.prizes import pool_of, prizes_of

FIELDS = range(2, 2001)
TOP_THREE = 5000, 3000, 2000


def test_the_odd_cent_goes_to_first_place():
    assert prizes_of(pool_of(7, 1001, 0).amount, 7, TOP_THREE) == [3504, 2102, 1401]


def test_equal_stacks_share_the_higher_place_and_the_earlier_entry_gets_the_odd_cent():
    assert knock_out({6: 40, 2: 40}, 2, [3504, 2102, 1401]) == [(2, 3, 701), (6, 3, 700)]


def test_the_larger_stack_is_placed_higher():
    finishes = knock_out({1: 10, 2: 30, 3: 10, 4: 5}, 1, [500, 300, 151, 50])
    assert finishes == [(2, 2, 300), (1, 3, 101), (3, 3, 100), (4, 5, 0)]


@pytest.mark.parametrize(
    ("terms", "pool"),
    [
        ((10, 1000, 100, 15_000), (15_000, 5000, 1000)),
        ((20, 1000, 100, 15_000), (20_000, 0, 2000)),
        ((5, 0, 0, 700), (700, 700, 0)),
    ],
)
def test_the_house_makes_up_its_guarantee_and_keeps_the_fees(terms, pool):
    assert pool_of(*terms) == pool


def test_the_shares_of_missing_places_are_spread_in_proportion():
    assert prizes_of(1000, 2, TOP_THREE) == [625, 375]


@pytest.mark.parametrize(
    ("stacks", "finishes"),
    [
        ({1: 100, 2: 600, 3: 300}, [(2, 1, 4400), (3, 2, 3200), (1, 3, 2400)]),
        ({1: 1, 2: 1, 3: 1}, [(1, 1, 3334), (2, 1, 3333), (3, 1, 3333)]),
        ({1: 1, 2: 2}, [(2, 1, 4333), (1, 2, 3667)]),
        ({1: 4, 2: 3, 3: 2, 4: 1}, [(1, 1, 4000), (2, 2, 3000), (3, 3, 2000), (4, 4, 1000)]),
    ],
)
def test_a_cancel_pays_each_the_least_they_could_win_and_the_rest_by_chips(stacks, finishes):
    assert pay_out(stacks, TOP_THREE) == finishes


def test_the_usual_payouts_pay_about_15_percent_of_any_field_and_add_up():
    for entries in (*FIELDS, 253_692):
        prizes = prizes_of(1001 * entries, entries)
        assert abs(len(prizes) - 0.15 * entries) <= 0.7
        assert (sum(prizes), prizes) == (1001 * entries, sorted(prizes, reverse=True))
        assert prizes[-1] >= 1501


def test_in_any_field_each_entry_gets_one_place_and_the_whole_pool_is_paid():
    chance = random.Random(1)
    for entries in FIELDS:
        prizes, left = prizes_of(1001 * entries, entries), list(range(entries))
        finishes, cancel_at = [], chance.choice((1, chance.randint(1, entries)))
        while len(left) > cancel_at:
            going = chance.randint(1, len(left) - cancel_at)
            stacks = {left.pop(): 1 + int(chance.random() * 4) for _ in range(going)}
            finishes += knock_out(stacks, len(left), prizes)
        finishes += pay_out({entry: 1 + entry % 7 for entry in left}, prizes)
        assert sorted(each.entry for each in finishes) == list(range(entries))
        assert sum(each.prize for each in finishes) == 1001 * entries
        places = sorted(each.place for each in finishes)
        assert all(place in (at + 1, places[at - 1]) for at, place in enumerate(places))


@given(
    st.dictionaries(st.integers(1, 99), st.integers(1, 10**9), min_size=1, max_size=12),
    st.lists(st.integers(0, 10**9), min_size=1, max_size=12),
)
def test_in_a_cancel_more_chips_never_win_less(stacks, prizes):
    won = {each.entry: each.prize for each in pay_out(stacks, prizes)}
    assert sum(won.values()) == sum(prizes[: len(stacks)])
    assert all(won[a] >= won[b] for a in stacks for b in stacks if stacks[a] > stacks[b])


def test_play_is_hand_for_hand_only_one_place_before_the_money():
    assert [left for left in range(1, 9) if is_hand_for_hand(left, TOP_THREE)] == [4]


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (1, Level(25, 0, 100)),
        (2, Level(50, 10, 200, break_ms=5)),
        (3, Level(100, 20, 200)),
        (5, Level(400, 80, 200)),
        (6, Level(500, 160, 200)),
        (10**12, Level(500, 1000, 200)),
    ],
)
def test_past_the_last_level_the_blinds_double_up_to_the_chips_in_play(number, expected):
    assert level([Level(25, 0, 100), Level(50, 10, 200, break_ms=5)], number, 1000) == expected


def test_the_blinds_never_fall_though_the_last_level_passes_the_chips_in_play():
    assert level([Level(900, 0, 1)], 2, 1000).small_blind == 900
