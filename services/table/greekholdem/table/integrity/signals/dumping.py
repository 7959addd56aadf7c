"""Chip dumping: one player loses to another more often, and worse, than they lose to the rest.

A loss has a size and a fault, from none (a cooler) to gross. Each test asks how much likelier a
hand's outcome is if a share of the pair's hands are gifts, than at the loser's own usual rates.
"""

from bisect import bisect_right
from collections.abc import Iterator
from math import log
from typing import NamedTuple

from greekholdem.engine import Move
from greekholdem.table.integrity.observation import Game, ObservedHand
from greekholdem.table.integrity.signals.memory import (
    MAX_COUNT,
    ROOM,
    Evidence,
    Finding,
    Memory,
    Test,
    count,
    weigh,
)
from greekholdem.v1 import integrity_pb2 as pb

SIZES_IN_BLINDS = (2.5, 6, 15, 40, 100)
SIZES_IN_STACKS = (0.08, 0.15, 0.3, 0.5, 0.9)  # in a tournament
FAULTS = 4
KINDS = len(SIZES_IN_BLINDS) * FAULTS
SHORT_STACK_BLINDS = 10  # With fewer, any cards will do.

# A new room's rates, for a player and a hand, which count as this many hands of its own.
FIRST_RATES = [s * f for s in (0.05, 0.03, 0.015, 0.005, 0.001) for f in (0.5, 0.38, 0.1, 0.02)]
FIRST_HANDS = 3000
ROOM_WEIGHT = 2  # The room's rate counts as so many of a player's own losses.
MAX_PLAYER_HANDS = 5000
SUSPECT_SCORE = 2  # Beyond it, a pair's hands no longer teach what is usual.
MAX_RATIO = 6.0  # for one hand, so that it never makes a case alone
WINNING_BACK = -0.7  # A giver wins half as often from the taker.
MIN_GIVERS = 3


class Hypothesis(NamedTuple):
    test: Test
    signal: pb.Signal.ValueType
    share: float  # of the pair's hands that are gifts
    sizes: tuple[float, ...]  # how gifts are spread over those
    threshold: float
    gift: str

    def rate_of(self, kind: int) -> float:
        return self.share * self.sizes[kind // FAULTS] * _GIFT_FAULTS[kind % FAULTS]


_GIFT_FAULTS = (0.1, 0.3, 0.35, 0.25)
_LARGE = (0, 0, 0.15, 0.4, 0.45)
CASH = (
    Hypothesis(Test.BURST, pb.SIGNAL_LARGE_POTS, 0.25, _LARGE, 12, "large pots"),
    Hypothesis(Test.LARGE_POTS, pb.SIGNAL_LARGE_POTS, 0.015, _LARGE, 12, "large pots"),
    Hypothesis(
        Test.SMALL_POTS, pb.SIGNAL_SMALL_POTS, 0.05, (0.4, 0.4, 0.2, 0, 0), 12, "small pots"
    ),
)
CHIPS = Hypothesis(
    Test.TOURNAMENT, pb.SIGNAL_TOURNAMENT_DUMPING, 0.05, (0.2,) * 5, 12, "tournament pots"
)
SEVERAL = Hypothesis(
    Test.SEVERAL_ACCOUNTS, pb.SIGNAL_SEVERAL_ACCOUNTS, 0.05, (0.1, 0.2, 0.3, 0.25, 0.15), 14, "pots"
)


class Loss(NamedTuple):
    winner: int
    kind: int
    usual: float  # the chance of such a loss to that one opponent


def take(memory: Memory, hand: ObservedHand) -> Iterator[Finding]:
    players, hypotheses = hand.players, (CHIPS,) if hand.game is Game.TOURNAMENT else CASH
    winner = max(range(len(players)), key=hand.nets.__getitem__)
    at, room = (2 * hand.game + (len(players) == 2)) * (KINDS + 1), memory.profiles[ROOM].losses
    losses = {}
    for loser, name in enumerate(players):
        own, kind = memory.profiles[name].losses, _kind(hand, loser, winner)
        if kind is not None:
            in_room = (room[at + 1 + kind] + FIRST_HANDS * FIRST_RATES[kind]) / (
                room[at] + FIRST_HANDS
            )
            usual = (own[at + 1 + kind] + ROOM_WEIGHT) / (own[at] + ROOM_WEIGHT / in_room)
            losses[loser] = Loss(winner, kind, usual / (len(players) - 1))
            scores = (memory.score(each.test, name, players[winner], True) for each in hypotheses)
            if max(scores) > SUSPECT_SCORE:
                continue
        count(own, at, kind, KINDS, MAX_PLAYER_HANDS)
        count(room, at, kind, KINDS, MAX_COUNT)
    for giver, name in enumerate(players):
        loss = losses.get(giver)
        for taker, other in enumerate(players):
            lost = loss if loss and taker == winner else None
            if lost or (giver != taker and (min(name, other), max(name, other)) in memory.pairs):
                won = giver == winner and taker in losses
                for each in hypotheses:
                    ratio = _ratio(each, lost, won)
                    found = memory.weigh(each.test, name, other, ratio, hand.position, True)
                    if found and found.score >= each.threshold:
                        yield _finding(each, found, other, [name])
    if hand.game is not Game.TOURNAMENT:
        yield from _from_several(memory, hand, losses)


def _kind(hand: ObservedHand, loser: int, winner: int) -> int | None:
    """The size and fault of what this player lost to the winner, if it was anything much."""
    passed = min(-hand.nets[loser], hand.nets[winner])
    if hand.game is Game.TOURNAMENT:
        size = bisect_right(SIZES_IN_STACKS, passed / hand.stacks[loser]) - 1
    else:
        size = bisect_right(SIZES_IN_BLINDS, passed / hand.big_blind) - 1
    if size < 0 or not (own := [each for each in hand.decisions if each.player == loser]):
        return None
    if hand.stacks[loser] < SHORT_STACK_BLINDS * hand.big_blind:
        return size * FAULTS
    last, faults = own[-1], 0
    if last.move is Move.FOLD:
        faults += 2 * (size > 1 and last.to_call < 0.15 * last.pot)  # at odds that nobody refuses
        faults += bool(last.strengths) and last.strengths[loser] > max(0.5, last.strengths[winner])
    if last.strengths:
        backed = _strength_backed(hand, loser)
        faults += (backed < 0.65) + (backed < 0.35) + (_strength_backed(hand, winner) < 0.6)
    return size * FAULTS + min(faults, FAULTS - 1)


def _strength_backed(hand: ObservedHand, player: int) -> float:
    """How good their cards were as they put their chips in."""
    paid = [(d.amount, d.strengths[player]) for d in hand.decisions if d.player == player]
    total = sum(amount for amount, _ in paid)
    return sum(amount * strength for amount, strength in paid) / total if total else 1


def _ratio(hypothesis: Hypothesis, loss: Loss | None, won: bool = False) -> float:
    if loss is None:
        return log(1 - hypothesis.share) + WINNING_BACK * won
    return min(MAX_RATIO, log(1 - hypothesis.share + hypothesis.rate_of(loss.kind) / loss.usual))


def _from_several(memory: Memory, hand: ObservedHand, losses: dict[int, Loss]) -> Iterator[Finding]:
    """The same test for a taker, whoever gives. Any opponent may be the giver."""
    key, opponents = (Test.SEVERAL_ACCOUNTS, False), len(hand.players) - 1
    for taker, name in enumerate(hand.players):
        tests = memory.profiles[name].tests
        gifts = [
            (_ratio(SEVERAL, loss._replace(usual=opponents * loss.usual)), hand.players[giver])
            for giver, loss in losses.items()
            if loss.winner == taker
        ]
        if not (gifts or tests):
            continue
        ratio, giver = max(gifts, default=(_ratio(SEVERAL, None), ""))
        if found := weigh(tests, key, ratio, hand.position):
            found.givers = [*found.givers, giver][-len(found.hands) :]
            givers = sorted({each for each in found.givers if found.givers.count(each) > 1})
            if found.score >= SEVERAL.threshold and len(set(found.givers)) >= MIN_GIVERS and givers:
                yield _finding(SEVERAL, found, name, givers)


def _finding(hypothesis: Hypothesis, evidence: Evidence, taker: str, givers: list[str]) -> Finding:
    reason = (
        f"{', '.join(givers)} lost {len(evidence.hands)} {hypothesis.gift} to {taker}, far more"
        " often or more needlessly than they lose to others."
    )
    weight, hands = evidence.score / hypothesis.threshold, evidence.hands
    evidence.score, evidence.hands, evidence.givers = 0, [], []
    return Finding(hypothesis.signal, [taker, *givers], weight, hands, reason)
