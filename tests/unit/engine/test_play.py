import pytest

from greekholdem.engine import (
    Act,
    Acted,
    AntePosted,
    BetReturned,
    BlindPosted,
    BoardDue,
    DealBoard,
    Fault,
    IllegalMove,
    Move,
    Muck,
    PotAwarded,
    Rules,
    Show,
    Showdown,
    ShowdownDue,
    Shown,
    Structure,
    Turn,
    parse_card,
    start,
    step,
)

NO_LIMIT = Rules.of(Structure.NO_LIMIT, 2)


def cards(text):
    return tuple(map(parse_card, text.split()))


def play(stacks, *commands, rules=NO_LIMIT):
    """Seats count from 1 and the last has the button. Gives the hand and its last step's facts."""
    hand, facts = start(rules, dict(enumerate(stacks, 1)), len(stacks))
    for command in commands:
        hand, facts = step(hand, command)
    return hand, facts


@pytest.mark.parametrize(
    ("structure", "sizes"),
    [("classic", (2, 4)), ("limit", (4, 8)), ("pot-limit", (4, 4)), ("no-limit", (4, 4))],
)
def test_each_structure_has_its_bet_sizes(structure, sizes):
    rules = Rules.of(Structure(structure), 2)
    assert (rules.big_blind, rules.small_bet, rules.big_bet) == (4, *sizes)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"small_blind": 0}, "small blind"),
        ({"ante": -1}, "ante"),
        ({"rake_bps": 10_001}, "basis points"),
        ({"rake_bps": -1}, "basis points"),
        ({"rake_cap": -1}, "rake cap"),
    ],
)
def test_impossible_rules_are_refused(setting, cause):
    with pytest.raises(ValueError, match=cause):
        Rules.of(Structure.CLASSIC, **{"small_blind": 1, **setting})


@pytest.mark.parametrize(
    ("stacks", "cause"),
    [
        ({1: 9}, "2 to 10 players"),
        (dict.fromkeys(range(1, 12), 9), "2 to 10 players"),
        ({2: 9, 3: 9}, "button"),
        ({1: 9, 2: 1}, "seat 2 needs more than the ante"),
    ],
)
def test_a_hand_needs_players_who_can_be_dealt_in(stacks, cause):
    with pytest.raises(ValueError, match=cause):
        start(Rules.of(Structure.CLASSIC, 1, ante=1), stacks, 1)


def test_antes_come_before_blinds_and_count_toward_the_pot_limit_only():
    hand, facts = start(Rules.of(Structure.POT_LIMIT, 2, ante=1), {2: 99, 5: 99, 9: 99}, 5)
    assert facts == [
        *(AntePosted(seat, 1) for seat in (9, 2, 5)),
        BlindPosted(9, 2, big=False),
        BlindPosted(2, 4, big=True),
    ]
    assert hand.due == Turn(5, 4, 8, 17)


def test_blinds_alone_can_end_the_betting():
    hand, facts = play([1, 50])
    assert facts[-1] == BetReturned(2, 1)
    assert hand.due == ShowdownDue((1, 2))


def test_the_only_player_with_chips_matches_what_was_really_put_in():
    hand, _ = play([1, 3, 50])
    assert hand.due == Turn(3, 3, None, None)


def test_the_big_blind_wins_a_walk_and_may_show():
    hand, facts = play([50, 50], Act(2, Move.FOLD))
    assert facts[1:] == [BetReturned(1, 2), PotAwarded(0, 4, 0, ((1, 4),))]
    shown, facts = step(hand, Show(1, cards("7c 2d")))
    assert facts == [Shown(1, cards("7c 2d"))]
    assert (shown.stacks, shown.folded, shown.due) == ({1: 52, 2: 48}, {2}, None)


def test_the_first_wager_of_a_street_is_a_bet_and_the_next_a_raise():
    limped = Act(2, Move.CALL), Act(1, Move.CHECK), DealBoard(cards("2c 7d 9h"))
    hand, facts = play([50, 50], *limped, Act(1, Move.RAISE, 4))
    assert facts == [Acted(1, Move.BET, 4, 4)]
    assert step(hand, Act(2, Move.BET, 9))[1] == [Acted(2, Move.RAISE, 9, 9)]


def test_all_in_hands_show_from_the_last_raiser_before_the_board():
    hand, _ = play(
        [20, 50, 50],
        Act(3, Move.CALL),
        Act(1, Move.CALL),
        Act(2, Move.RAISE, 50),
        Act(3, Move.CALL),
        Act(1, Move.CALL),
    )
    assert hand.due == ShowdownDue((2, 3, 1))
    hand, _ = step(hand, Showdown({1: cards("Ac Ad"), 2: cards("Kc Kd"), 3: cards("Qc Qd")}))
    assert hand.due == BoardDue(3)


def test_a_refusal_names_the_legal_amounts():
    with pytest.raises(IllegalMove, match="cannot raise to 7: the amount must be from 8 to 50"):
        play([50, 50], Act(2, Move.RAISE, 7))


@pytest.mark.parametrize(
    "flop", [(1, 2), (1, 2, 3, 4), (1, 2, 2), (1, 2, 52), (-1, 2, 3), (1, 2, 8)]
)
def test_a_flop_is_three_real_cards_that_nobody_has_shown(flop):
    hand, _ = play([1, 50], Showdown({1: (8, 9), 2: (10, 11)}))
    with pytest.raises(IllegalMove) as refusal:
        step(hand, DealBoard(flop))
    assert refusal.value.fault is Fault.WRONG_CARDS


@pytest.mark.parametrize("holes", [{1: (8, 9)}, {1: (8, 9), 2: (9, 10)}, {1: (7, 8, 9), 2: (10,)}])
def test_a_showdown_needs_two_cards_of_their_own_from_each_player(holes):
    with pytest.raises(IllegalMove) as refusal:
        play([1, 50], Showdown(holes))
    assert refusal.value.fault is Fault.WRONG_CARDS


@pytest.mark.parametrize("command", [Show(2, (8, 9)), Muck(2)])
def test_nobody_shows_or_mucks_during_the_betting(command):
    with pytest.raises(IllegalMove) as refusal:
        play([50, 50], command)
    assert refusal.value.fault is Fault.NOT_DUE


def test_a_pot_whose_contenders_all_muck_goes_to_the_last_of_them():
    all_in = Act(3, Move.RAISE, 50), Act(1, Move.CALL), Act(2, Move.CALL)
    hand, _ = play([10, 50, 50], *all_in, Muck(3), Muck(2))
    assert hand.stacks == {1: 30, 2: 80, 3: 0}
