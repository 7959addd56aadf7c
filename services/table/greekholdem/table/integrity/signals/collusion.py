"""Collusion: a player treats one opponent as they treat no other, in the same kind of spot.

Each test names occasions, and the move that a colluder favours in them. How often the player makes
that move against anyone is their baseline. The test asks how much likelier the moves against one
opponent are if the player is sure to make it on a share of the occasions.
"""

from bisect import bisect_right
from collections.abc import Iterator
from math import log
from typing import NamedTuple

from greekholdem.engine import Move
from greekholdem.table.integrity.observation import Decision, ObservedHand
from greekholdem.table.integrity.signals.memory import (
    MAX_COUNT,
    ROOM,
    Finding,
    Memory,
    Test,
    count,
)
from greekholdem.v1 import integrity_pb2 as pb

GRADES = ((0.6, 0.8, 0.92), (0.5, 0.7, 0.87))  # of strength: before the flop, and after
# Where each test's kinds of spot begin among the counts of one game.
SOFT, SQUEEZE, GIVING_WAY, BUILDING, SPOTS = 0, 16, 32, 80, 84
ROOM_WEIGHT = 5  # The room's rate counts as so many of a player's own occasions.
MAX_PLAYER_OCCASIONS = 400
SUSPECT_SCORE = 3  # Beyond it, a pair's hands no longer teach what is usual.
THRESHOLD = 9.5
MAX_RATIO = 3.0  # for one hand

_SIGNALS = {
    Test.SOFT_PLAY: (
        pb.SIGNAL_SOFT_PLAY,
        "{} and {} hold back against each other, where they would bet against others.",
    ),
    Test.SQUEEZING: (
        pb.SIGNAL_SQUEEZING,
        "{} and {} raise each other with a third player in the pot, far more than they do others.",
    ),
    Test.SHARED_CARDS: (
        pb.SIGNAL_SHARED_CARDS,
        "{} and {} play as if each knew the other's cards.",
    ),
}


class Occasion(NamedTuple):
    test: Test
    opponent: int
    spot: int
    made: bool  # the move that a colluder favours
    share: float


def take(memory: Memory, hand: ObservedHand) -> Iterator[Finding]:
    if len(hand.players) < 3:  # There is nobody to cheat.
        return
    names, room = hand.players, memory.profiles[ROOM].habits
    ratios: dict[tuple[Test, int, int], float] = {}
    for decision in hand.decisions:
        player, own = decision.player, memory.profiles[names[decision.player]].habits
        learnt = []
        for test, opponent, spot, made, share in _occasions(decision) if decision.strengths else ():
            at = 2 * (hand.game * SPOTS + spot)
            in_room = (room[at + 1] + 1) / (room[at] + 2)
            usual = (own[at + 1] + ROOM_WEIGHT * in_room) / (own[at] + ROOM_WEIGHT)
            key = test, min(player, opponent), max(player, opponent)
            ratios[key] = ratios.get(key, 0) + log(1 - share + share * made / usual)
            if memory.score(test, names[player], names[opponent]) <= SUSPECT_SCORE:
                learnt.append((at, 0 if made else None))
        for at, hit in learnt:
            count(own, at, hit, 1, MAX_PLAYER_OCCASIONS)
            count(room, at, hit, 1, MAX_COUNT)
    for (test, one, other), ratio in ratios.items():
        pair, (signal, words) = sorted((names[one], names[other])), _SIGNALS[test]
        found = memory.weigh(test, pair[0], pair[1], min(ratio, MAX_RATIO), hand.position)
        if found and (concluded := found.conclude(THRESHOLD)):
            yield Finding(signal, pair, *concluded, words.format(*pair))


def _occasions(decision: Decision) -> Iterator[Occasion]:
    strengths, others, bettor = decision.strengths, decision.others, decision.bettor
    strength, raised, street = strengths[decision.player], decision.raised, decision.after_flop
    grade = bisect_right(GRADES[street], strength)
    if decision.may_raise:
        if len(others) == 1:
            spot = SOFT + (2 * street + (bettor is not None)) * 4 + grade
            yield Occasion(Test.SOFT_PLAY, others[0], spot, not raised, 0.7)
        elif bettor is not None:
            spot = SQUEEZE + (2 * street + (decision.raises > 1)) * 4 + grade
            yield Occasion(Test.SQUEEZING, bettor, spot, raised, 0.2)
    gave_way = decision.move is Move.FOLD or (street and decision.move is Move.CHECK)
    for other in others:
        if grade and strengths[other] > strength:
            facing = 0 if bettor is None else 1 + (bettor == other)
            spot = GIVING_WAY + ((3 * street + facing) * 2 + (len(others) > 2)) * 4 + grade
            yield Occasion(Test.SHARED_CARDS, other, spot, gave_way, 0.45)
        elif not grade and strengths[other] > GRADES[street][-1] and len(others) > 1:
            spot, stayed = BUILDING + 2 * street + (bettor is not None), bool(decision.amount)
            yield Occasion(Test.SHARED_CARDS, other, spot, stayed, 0.1)
