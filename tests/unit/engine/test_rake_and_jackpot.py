from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greekholdem import engine
from greekholdem.engine import Act, BoardDue, Category, DealBoard, Move, Showdown, Turn
from greekholdem.engine.cards import RANKS
from greekholdem.engine.rake import attribute_rake

FOUR_EIGHTS = engine.least_rank(Category.FOUR_OF_A_KIND, RANKS.index("8"))
TERMS = engine.JackpotTerms(1000, FOUR_EIGHTS, 4, 4000, 2000, 2000)
RULES = replace(engine.Rules.of(engine.Structure.CLASSIC, 50, rake_bps=500), jackpot=TERMS)


def cards(text):
    return tuple(map(engine.parse_card, text.split()))


def checked_down(holes, board, rules=RULES):
    holes = dict(enumerate(map(cards, holes), 1))
    hand, _ = engine.start(rules, dict.fromkeys(holes, 1000), len(holes))
    while due := hand.due:
        if isinstance(due, Turn):
            command = Act(due.seat, Move.CALL if due.call else Move.CHECK)
        elif isinstance(due, BoardDue):
            command = DealBoard(cards(board)[len(hand.board) :][: due.count])
        else:
            command = Showdown(holes)
        hand, _ = engine.step(hand, command)
    return hand


@given(st.lists(st.integers(1, 10**15), min_size=2, max_size=10), st.integers(0, 10_000))
def test_attributed_rake_sums_exactly_and_is_within_a_chip_of_each_share(contributions, bps):
    pot = sum(contributions)
    rake = pot * bps // 10_000
    parts = attribute_rake(rake, dict(enumerate(contributions, 1)))
    assert sum(parts.values()) == rake
    for part, chips in zip(parts.values(), contributions, strict=True):
        assert abs(part - Fraction(rake * chips, pot)) < 1


def test_odd_chips_of_rake_go_to_the_largest_remainder_and_then_the_earlier_seat():
    assert attribute_rake(5, {1: 10, 2: 45, 3: 45}) == {1: 1, 2: 2, 3: 2}
    assert attribute_rake(2, {3: 10, 1: 10, 2: 10}) == {3: 1, 1: 1, 2: 0}


def test_a_qualifying_hand_is_shown_even_though_it_has_already_lost():
    hand = checked_down(["9c 9d", "8c 8d", "2d 3d", "4d 5d"], "8h 8s 9h 9s Kc")
    assert list(hand.shown) == [1, 2]
    assert engine.jackpot_drop(hand) == 2
    assert engine.jackpot_shares(hand) == {1: 2000, 2: 4000, 3: 1000, 4: 1000}


@pytest.mark.parametrize(
    ("holes", "board", "rules"),
    [
        (["9c 9d", "7c 7d", "2d 3d", "4d 5d"], "7h 7s 9h 9s Kc", RULES),
        (["9c 9d", "8c 8d", "2d 3d"], "8h 8s 9h 9s Kc", RULES),
        (["9c 9d", "8c 8d", "2d 3d", "4d 5d"], "8h 8s 9h 9s Kc", replace(RULES, rake_cap=9)),
        (["Ac 2c", "Kc 2h", "2d 3d", "4d 5d"], "9h 9s 9c 9d 7c", RULES),
    ],
    ids=["under the qualifier", "too few players", "nothing dropped", "four on the board"],
)
def test_no_jackpot_is_won(holes, board, rules):
    assert engine.jackpot_shares(checked_down(holes, board, rules)) == {}


def test_odds_count_every_river_under_the_greek_rule():
    """In Texas hold'em any club would give the kings a flush. Here only a king saves them."""
    holes = {1: cards("Ah Ad"), 2: cards("Kc Kd")}
    assert engine.odds(holes, cards("2c 7c 9c 3h")) == (44, {1: 42, 2: 2}, {1: 0, 2: 0})


def test_hands_that_cannot_part_tie_on_all_990_boards():
    holes = {1: cards("Ah Kd"), 2: cards("Ad Kh")}
    assert engine.odds(holes, cards("2c 7c 9s")) == (990, {1: 0, 2: 0}, {1: 990, 2: 990})
