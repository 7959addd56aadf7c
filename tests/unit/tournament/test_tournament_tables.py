"""Balancing, and who is dealt in at a tournament's table."""

import random
from itertools import combinations

import pytest

from greekholdem.engine import Lineup
from greekholdem.tournament.balancing import Tables, table_sizes
from greekholdem.tournament.seating import hands_before_blind, lineup, mover, seat_for_mover

SIZES = range(2, 11)


def opened(seats, sizes):
    tables = Tables(seats)
    for number, size in enumerate(sizes):
        tables.open(number, size)
    return tables, list(range(len(sizes)))


def balance(tables, numbers):
    """As if every table were between hands. Gives the moves that were not for a break."""
    while (broken := tables.to_break()) is not None:
        numbers.remove(broken)
        for _ in range(tables.close(broken)):
            tables.change(tables.shortest(), 1)
    moves = 0
    while giver := next(([n] for n in numbers if tables.taker(n) is not None), None):
        tables.change(tables.taker(*giver), 1)
        tables.change(*giver, -1)
        moves += 1
    return moves


def test_a_table_breaks_as_soon_as_the_others_have_room():
    tables, numbers = opened(9, [7, 6, 6])
    assert tables.to_break() is None
    tables.change(0, -1)
    balance(tables, numbers)
    assert list(map(tables.size_of, numbers)) == [9, 9]


def test_a_broken_tables_players_go_each_to_the_table_that_is_then_shortest():
    tables, _ = opened(9, [4, 8, 5, 7])
    assert tables.takers_of(0) == [2, 2, 2, 3]


def test_only_a_longest_table_gives_up_a_player():
    tables, numbers = opened(9, [9, 9, 8, 6])
    assert list(map(tables.taker, numbers)) == [3, 3, None, None]
    assert balance(tables, numbers) == 2


def test_full_tables_have_no_seat_for_a_late_entrant():
    tables, _ = opened(6, [6, 6])
    assert tables.shortest() is None
    with pytest.raises(ValueError, match="cannot have 7 players"):
        tables.change(0, 1)
    assert tables.players == 12


@pytest.mark.parametrize("seats", SIZES)
def test_any_field_starts_level_on_the_fewest_tables(seats):
    for players in range(2, 2001):
        sizes = table_sizes(players, seats)
        assert sum(sizes) == players > (len(sizes) - 1) * seats
        assert max(sizes) <= min(seats, min(sizes) + 1)


@pytest.mark.parametrize("seats", SIZES)
def test_tables_stay_level_through_every_field_with_at_most_a_move_for_each_who_goes(seats):
    chance = random.Random(seats)
    tables, numbers = opened(seats, table_sizes(2000, seats))
    for left in range(1999, 1, -1):
        tables.change(chance.choice(numbers), -1)
        assert balance(tables, numbers) <= 1
        assert sorted(map(tables.size_of, numbers), reverse=True) == table_sizes(left, seats)


LAST = Lineup((1, 3, 5, 8), button=1, big_blind=5)


@pytest.mark.parametrize(
    ("seat", "is_dealt_in", "big_blind"), [(2, True, 8), (4, False, 8), (6, True, 6), (9, True, 8)]
)
def test_a_newcomer_misses_a_hand_only_between_the_button_and_the_small_blind(
    seat, is_dealt_in, big_blind
):
    dealt = lineup(set(LAST.seats), {seat}, LAST, min)
    assert (dealt.button, seat in dealt.seats, dealt.big_blind) == (3, is_dealt_in, big_blind)


def test_the_next_big_blind_moves_to_the_free_seat_that_posts_it_soonest():
    playing = set(LAST.seats)
    assert mover(playing, set(), LAST) == 8
    assert seat_for_mover({2, 4, 7, 9}, playing, set(), LAST) == 7
    assert seat_for_mover({2, 4, 9}, playing, set(), LAST) == 9


def subsets(seats):
    return [set(each) for size in range(len(seats) + 1) for each in combinations(seats, size)]


def test_whoever_comes_or_goes_nobody_posts_twice_running_and_everyone_posts_soon():
    seats = set(range(1, 7))
    for before in (each for each in subsets(seats) if len(each) > 1):
        for button in before:
            last = lineup(before, set(), None, lambda _, button=button: button)
            for playing in filter(None, subsets(before)):
                for new in subsets(seats - playing):
                    if not (dealt := lineup(playing, new, last, min)):
                        assert len(playing | new) == 1
                        continue
                    assert playing <= set(dealt.seats)
                    assert dealt.big_blind != last.big_blind or dealt.big_blind in new
                    for seat in new:
                        assert hands_before_blind(seat, playing, new, last) <= len(playing | new)
