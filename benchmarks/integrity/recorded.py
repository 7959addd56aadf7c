"""False alarms on recorded hands of honest Texas hold'em, in which every hole card is known."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from benchmarks.integrity.trial import Signals
from greekholdem.engine import DECK, Acted, Card, texas_rank
from greekholdem.history import HistoryError, replay_file
from greekholdem.table.integrity.observation import Course, Timing, observe
from greekholdem.table.integrity.signals.memory import Finding
from greekholdem.table.integrity.strength import strengths
from greekholdem.v1.integrity_pb2 import SIGNAL_SIMILAR_PLAY

HANDS_SAMPLED = 60  # to rate a hand on a board


def false_alarms(file: Path) -> tuple[int, list[Finding]]:
    """With the number of hands. The file names nobody, so each is taken to move one seat a hand.

    That does not keep people apart, and so accounts that play alike are not looked for.
    """
    signals, found, number = Signals(), list[Finding](), 0
    for number, (_, replayed) in enumerate(replay_file(file), 1):
        if isinstance(replayed, HistoryError):
            raise replayed
        hand = replayed.played
        players = {seat: f"p{(seat + number) % len(hand.stacks)}" for seat in hand.stacks}
        holes = [hand.holes[seat] for seat in players]
        timings = [Timing(True, None) for fact in hand.facts if isinstance(fact, Acted)]
        course = Course(hand.rules, players, hand.stacks, holes, hand.facts, timings)
        found += signals.take(observe(number, 0, False, course, _texas_strengths))
    return number, [finding for finding in found if finding.signal != SIGNAL_SIMILAR_PLAY]


def _texas_strengths(holes: Sequence[Sequence[Card]], board: Sequence[Card]) -> Sequence[float]:
    if not board:
        return strengths(holes, board)
    rng, rest = Random(sum(board)), [card for card in DECK if card not in board]
    others = [texas_rank(rng.sample(rest, 2), board) for _ in range(HANDS_SAMPLED)]
    ranks = [texas_rank(hole, board) for hole in holes]
    return [sum((rank > n) + (rank >= n) for n in others) / (2 * len(others)) for rank in ranks]
