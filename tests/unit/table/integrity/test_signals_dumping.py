"""What counts as dumping, and what is only bad luck."""

import pytest

from greekholdem.table.integrity.signals.memory import Evidence
from greekholdem.v1 import integrity_pb2 as pb
from tests.support.watched_hands import Watcher

# On a board of Kd 9s 4c 2h Js. The giver has the button.
WAYS = {
    "raises nearly all in, and folds": ("7c 3d", "8d 5c", [19_000, 20_000, "f"]),
    "does that with good cards": ("Ac Ad", "8d 5c", [19_000, 20_000, "f"]),
    "does that with worse cards": ("Ac Qd", "Kc Kh", [19_000, 20_000, "f"]),
    "calls all-in with nothing": ("7c 3d", "Kc Kh", ["c"] * 6 + [19_900]),
    "goes all-in with anything": ("8c 3d", "Qc 9h", [20_000]),
}
COOLER = {"giver": "9c 9d", "taker": "Kc Kh"}, [300, "c", 400, 1500, 19_700]
OTHERS = {"ann": "6c 2d", "bob": "Tc 3h", "cy": "5d 2c", "di": "8h 6d"}


@pytest.mark.parametrize("way", WAYS)
def test_five_large_gifts_make_a_finding(way):
    watcher, (giver, taker, moves) = Watcher(), WAYS[way]
    for _ in range(5):
        watcher.play({"giver": giver, "taker": taker}, moves)
    assert watcher.signals() == {(pb.SIGNAL_DUMPING_LARGE_POTS, "taker", "giver")}
    assert {hand for found in watcher.findings for hand in found.hands} == {1, 2, 3, 4, 5}


def test_after_a_finding_it_takes_as_much_evidence_again_to_open_another_case():
    evidence, weights = Evidence(), []
    for hand in range(1, 7):
        evidence.score += 4
        evidence.hands.append(hand)
        weights.append(evidence.conclude(threshold=10))
    first, second = (pytest.approx(1.2), [1, 2, 3]), (pytest.approx(1.2), [4, 5, 6])
    assert weights == [None, None, first, (0, [4]), (0, [5]), second]


def test_they_do_so_at_a_full_table_and_with_hands_between():
    watcher, holes = Watcher(), {"giver": "7c 3d", "taker": "8d 5c"} | OTHERS
    for _ in range(5):
        watcher.play(holes, ["f"] * 3 + [19_000, 20_000, "f", "f"])
        for _ in range(40):
            watcher.play(holes, ["f"] * 5)
    assert watcher.signals() == {(pb.SIGNAL_DUMPING_LARGE_POTS, "taker", "giver")}


def test_without_cards_a_fold_at_such_odds_is_still_seen():
    watcher, (giver, taker, moves) = Watcher(), WAYS["raises nearly all in, and folds"]
    for _ in range(5):
        watcher.play({"giver": giver, "taker": taker}, moves, known=False)
    assert watcher.signals() == {(pb.SIGNAL_DUMPING_LARGE_POTS, "taker", "giver")}


@pytest.mark.parametrize("way", WAYS)
def test_no_single_hand_makes_a_finding(way):
    watcher, (giver, taker, moves) = Watcher(), WAYS[way]
    watcher.play({"giver": giver, "taker": taker}, moves, stack=20_000)
    assert not watcher.findings


def test_nor_do_two_coolers_and_their_trace_fades():
    watcher = Watcher()
    for _ in range(2):
        assert watcher.play(*COOLER).nets == [-20_000, 20_000]
    assert not watcher.findings
    for _ in range(150):
        watcher.play(COOLER[0], ["f"])
    assert not watcher.memory.pairs


def test_one_who_loses_like_that_to_everyone_is_only_a_bad_player():
    watcher, (giver, taker, moves) = Watcher(), WAYS["goes all-in with anything"]
    for number in range(300):
        watcher.play({"giver": giver, f"other-{number}": taker}, moves)
        watcher.play({"giver": giver, f"other-{number}": taker}, ["f"])
    for _ in range(5):
        watcher.play({"giver": giver, "taker": taker}, moves)
        watcher.play({"giver": giver, "taker": taker}, ["f"])
    assert not watcher.findings


def test_many_small_gifts_make_a_finding():
    watcher, holes = Watcher(), {"giver": "7c 3d", "taker": "8d 5c"} | OTHERS
    for _ in range(12):
        watcher.play(holes, ["f"] * 3 + [500, 1500, "f", "f"])
        for _ in range(8):
            watcher.play(holes, ["f"] * 5)
    assert watcher.signals() == {(pb.SIGNAL_DUMPING_SMALL_POTS, "taker", "giver")}


@pytest.mark.parametrize("givers", ["abcab", "abcde"])
@pytest.mark.parametrize("way", WAYS)
def test_gifts_too_few_for_any_pair_are_added_up_for_their_taker(givers, way):
    watcher, (given, taken, moves) = Watcher(), WAYS[way]
    for giver in givers:
        watcher.play({giver: given, "taker": taken}, moves)
    found = [each for each in watcher.findings if each.signal == pb.SIGNAL_DUMPING_SEVERAL_ACCOUNTS]
    assert {each.players[0] for each in found} == {"taker"}
    assert {giver for each in found for giver in each.players[1:]} == set(givers)


@pytest.mark.parametrize("way", WAYS)
def test_other_pairs_gifts_do_not_make_gifts_look_usual(way):
    watcher, (given, taken, moves) = Watcher(), WAYS[way]
    for number in range(40):
        watcher.play({f"giver-{number}": given, f"taker-{number}": taken}, moves)
    for _ in range(5):
        watcher.play({"giver": given, "taker": taken}, moves)
    assert watcher.signals() == {(pb.SIGNAL_DUMPING_LARGE_POTS, "taker", "giver")}


def test_in_a_tournament_a_gift_is_measured_by_the_stack():
    watcher = Watcher()
    for _ in range(5):
        watcher.play({"giver": "7c 3d", "taker": "8d 5c"}, [1400, 1500, "f"], 1500, chips=True)
    assert watcher.signals() == {(pb.SIGNAL_DUMPING_IN_TOURNAMENT, "taker", "giver")}


def test_a_short_stack_may_go_all_in_with_anything():
    watcher = Watcher()
    for _ in range(5):
        watcher.play({"giver": "8c 3d", "taker": "Kc Kh"}, [600], stack=600, chips=True)
    assert not watcher.findings
