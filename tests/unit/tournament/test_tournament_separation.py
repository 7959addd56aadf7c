from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greekholdem.tournament.separation import swapped, swaps


def apart(*groups):
    return {entry: set(group) - {entry} for group in groups for entry in group}


@given(st.permutations([1, 2, 3] * 4), st.permutations(range(1, 13)))
def test_groups_no_larger_than_the_number_of_tables_are_parted(tables, order):
    groups = order[:3], order[3:5], order[5:7]
    after = swapped(tables, swaps(tables, range(1, 13), apart(*groups), {}))
    assert Counter(after) == Counter(tables)
    assert all(len({after[entry - 1] for entry in group}) == len(group) for group in groups)


def test_a_draw_that_already_parts_them_or_cannot_is_left_alone():
    assert swaps([1, 2, 1, 2], [1, 2, 3, 4], apart([1, 2]), {}) == []
    assert swaps([1, 1, 1], [1, 2, 3], apart([1, 2]), {}) == []


def test_a_late_entry_takes_the_next_seat_of_the_shuffle_that_is_away_from_its_partner():
    assert swaps([4, 4, 7, 5], [9], apart([9, 2]), {2: 4}) == [(0, 2)]


def test_a_swap_must_be_of_seats_on_offer():
    with pytest.raises(ValueError, match="not on offer"):
        swapped([1, 2], [(0, 2)])
