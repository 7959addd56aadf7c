"""A pair is flagged for treating each other as they treat nobody else."""

import pytest

from greekholdem.v1 import integrity_pb2 as pb
from tests.support.watched_hands import Watcher

# Ann has the button, the opponent the small blind. For each: their cards, then Ann's usual play
# and her play against her partner.
HABITS = {
    pb.SIGNAL_SOFT_PLAY: (
        ("Kc Kh", "Qc 7d", "6c 3d"),
        [300, "c", "f", "c", 400, "c", "c", 900, "c", "c", 2000],
        [300, "c", "f"],
    ),
    pb.SIGNAL_SQUEEZING: (
        ("7c 3d", "8d 5c", "6c 3h"),
        ["c", 400, "c", "f"],
        ["c", 400, "c", 1500, "c", "f"],
    ),
    pb.SIGNAL_SHARED_CARDS: (("Ac Qd", "Kc Kh", "6c 3d"), [300, "f", "f"], ["f", "f"]),
}


def play(watcher, signal, opponent, moves):
    holes = dict(zip(("ann", opponent, f"third-{opponent}"), HABITS[signal][0], strict=True))
    watcher.play(holes, moves)


def flagged(watcher, signal):
    return {tuple(found.players) for found in watcher.findings if found.signal == signal}


@pytest.mark.parametrize("signal", HABITS)
def test_a_habit_that_is_kept_for_one_opponent_makes_a_finding(signal):
    watcher, (_, usual, colluding) = Watcher(), HABITS[signal]
    for number in range(60):
        play(watcher, signal, f"other-{number % 6}", usual)
    assert not flagged(watcher, signal)
    for _ in range(15):
        play(watcher, signal, "bob", colluding)
    assert flagged(watcher, signal) == {("ann", "bob")}


@pytest.mark.parametrize("signal", HABITS)
def test_the_same_habit_against_everyone_makes_none(signal):
    watcher = Watcher()
    for number in range(60):
        play(watcher, signal, f"other-{number % 6}", HABITS[signal][2])
    for _ in range(60):
        play(watcher, signal, "bob", HABITS[signal][2])
    assert not flagged(watcher, signal)
