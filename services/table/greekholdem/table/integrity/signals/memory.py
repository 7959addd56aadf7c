"""What the signals remember between hands, and what they find."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from greekholdem.v1.integrity_pb2 import Signal

LAYOUT = 1  # Raise it when the meaning of a count changes.
MAX_HANDS = 100  # kept as evidence, in one test
MAX_COUNT = 60_000
ROOM = ""  # the profile of all players together

# How many counts each signal keeps for a player.
SIZES = {"losses": 150, "habits": 504, "times": 64, "style": 176}


class Test(IntEnum):
    """These numbers are stored."""

    BURST = 1
    LARGE_POTS = 2
    SMALL_POTS = 3
    TOURNAMENT = 4
    SEVERAL_ACCOUNTS = 5
    SOFT_PLAY = 6
    SQUEEZING = 7
    SHARED_CARDS = 8
    SEVERAL_IN_A_BURST = 9


class Finding(NamedTuple):
    signal: Signal.ValueType
    players: Sequence[str]  # Of dumping, the taker comes first.
    weight: float  # 1 at the signal's threshold. With 0, its hands only join a case that is open.
    hands: Sequence[int]  # positions in the feed
    reason: str


@dataclass(slots=True)
class Evidence:
    """A cumulative sum test: it adds up log-likelihood ratios, and starts again on falling to 0."""

    score: float = 0
    hands: list[int] = field(default_factory=list)
    givers: list[str] = field(default_factory=list)  # where there are several: once for each gift
    reported: bool = False

    def conclude(self, threshold: float) -> tuple[float, Sequence[int]] | None:
        """Just after it has risen: the weight and the hands of a finding, if there is one.

        Once reported, it takes as much evidence again to make a new case.
        """
        if (weight := self.score / threshold - self.reported) < 1:
            return (0, self.hands[-1:]) if self.reported else None
        hands, self.hands, self.givers = self.hands, [], []
        self.score, self.reported = threshold, True
        return weight, hands


Tests: TypeAlias = dict[tuple[Test, bool], Evidence]  # True if the pair's second is the giver


def _counts(name: str) -> "array[int]":
    return array("H", bytes(2 * SIZES[name]))


@dataclass(slots=True)
class Profile:
    losses: "array[int]" = field(default_factory=lambda: _counts("losses"))
    habits: "array[int]" = field(default_factory=lambda: _counts("habits"))
    times: "array[int]" = field(default_factory=lambda: _counts("times"))
    style: "array[int]" = field(default_factory=lambda: _counts("style"))
    hours: int = 0  # a bit for each with play, the lowest for `last_hour`
    last_hour: int = 0
    hands: list[int] = field(default_factory=list)  # the latest
    tests: Tests = field(default_factory=dict)


@dataclass(slots=True)
class Memory:
    """It must have all that is stored of the players in the hands that are taken, and of `ROOM`."""

    profiles: defaultdict[str, Profile] = field(default_factory=lambda: defaultdict(Profile))
    pairs: dict[tuple[str, str], Tests] = field(default_factory=dict)  # sorted; none is empty

    def score(self, test: Test, one: str, other: str, directed: bool = False) -> float:
        tests = self.pairs.get((one, other) if one < other else (other, one))
        found = tests and tests.get((test, directed and other < one))
        return found.score if found else 0

    def weigh(
        self, test: Test, one: str, other: str, ratio: float, hand: int, directed: bool = False
    ) -> Evidence | None:
        """Adds a hand's log-likelihood ratio to a pair's score. Gives the evidence if it rose."""
        pair = (one, other) if one < other else (other, one)
        if (tests := self.pairs.get(pair)) is None:
            if ratio <= 0:
                return None
            tests = self.pairs[pair] = {}
        risen = weigh(tests, (test, directed and other < one), ratio, hand)
        if not tests:
            del self.pairs[pair]
        return risen


def weigh(tests: Tests, key: tuple[Test, bool], ratio: float, hand: int) -> Evidence | None:
    evidence = tests.get(key) or Evidence()
    evidence.score += ratio
    if evidence.score <= 0:
        tests.pop(key, None)
        return None
    tests[key] = evidence
    if ratio <= 0:
        return None
    evidence.hands = [*evidence.hands[1 - MAX_HANDS :], hand]
    return evidence


def count(counts: "array[int]", total: int, hit: int | None, kinds: int, most: int) -> None:
    """Counts an occasion at `total`, and perhaps one of the `kinds` outcomes that follow it.

    At `most` they are all halved, so old play fades.
    """
    counts[total] += 1
    if hit is not None:
        counts[total + 1 + hit] += 1
    if counts[total] >= most:
        for at in range(total, total + 1 + kinds):
            counts[at] //= 2
