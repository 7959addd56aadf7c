"""Seat draws, and what an id names."""

from collections import Counter

import pytest

from greekholdem.tournament import draws, ids

SEED = bytes(range(32))
TOURNAMENT = "t0123456789abcdef"


def test_every_order_is_about_as_likely():
    drawn = Counter(tuple(draws.draw(SEED, number, "abcd", 2)) for number in range(1, 2401))
    assert len(drawn) == 12
    assert sum((count - 200) ** 2 / 200 for count in drawn.values()) < 31.3  # p = 0.001


def test_a_draw_follows_from_its_seed_and_number_alone():
    seats = range(1, 10)
    first = draws.draw(SEED, 1, seats, 9)
    assert first == [8, 9, 3, 5, 7, 4, 6, 2, 1]
    assert draws.draw(SEED, 1, seats, 4) == first[:4]
    assert draws.draw(SEED, 2, seats, 9) != first != draws.draw(bytes(32), 1, seats, 9)


def test_more_seats_than_are_offered_cannot_be_drawn():
    with pytest.raises(ValueError, match="3 seats cannot be drawn from 2"):
        draws.draw(SEED, 1, [1, 2], 3)


@pytest.mark.parametrize(
    ("name", "kinds", "tournament"),
    [
        ("0123456789abcdef", (True, False, False), ""),
        (TOURNAMENT, (False, True, False), ""),
        (f"{TOURNAMENT}-12", (False, False, True), TOURNAMENT),
        (f"{TOURNAMENT}-0", (False, False, False), ""),
    ],
)
def test_an_id_tells_what_it_names(name, kinds, tournament):
    assert (ids.is_cash(name), ids.is_tournament(name), ids.is_tournament_table(name)) == kinds
    assert ids.tournament_of(name) == tournament
