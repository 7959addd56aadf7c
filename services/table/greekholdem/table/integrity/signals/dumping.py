"""Chip dumping: one player loses to another more often, and worse, than they lose to the rest.

A loss has a size and a fault, from none (a cooler) to gross. Each test asks how much likelier a
hand's outcome is if a share of the pair's hands are gifts, than at the loser's own usual rates.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from math import log
from typing import NamedTuple

from greekholdem.engine import Move
from greekholdem.table.integrity.observation import Game, ObservedHand
from greekholdem.table.integrity.signals.memory import (
    MAX_COUNT,
    MAX_HANDS,
    ROOM,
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
# For each game, heads-up or not: hands, each kind of loss, and small and large wins with the weak.
COUNTS = 1 + KINDS + 4
WEAK, HOPELESS = 0.65, 0.35  # strengths
TAKER_WEAK = 0.55  # how often a gift is won with weak cards
SHORT_STACK_BLINDS = 10  # With fewer, any cards will do.

# A new room's rates, for a player and a hand, which count as this many losses of each kind.
# So a few gifts, which are rare kinds, cannot make gifts look usual.
FIRST_RATES, FIRST_TOURNAMENT_RATES = (
    [size * fault for size in sizes for fault in (0.6, 0.3, 0.09, 0.01)]
    for sizes in ((0.05, 0.03, 0.015, 0.005, 0.001), (0.05, 0.03, 0.015, 0.008, 0.012))
)
FIRST_LOSSES = 10
ROOM_WEIGHT = 4  # The room's rate counts as so many of a player's own losses.
MAX_PLAYER_HANDS = 5000
SUSPECT_SCORE = 2  # Beyond it, a pair's hands no longer teach what is usual.
MAX_RATIO = 6.0  # for one hand, so that it never makes a case alone
WINNING_BACK = -0.7  # A giver wins half as often from the taker.
MIN_GIVERS = 2  # who have each given more than once, or plainly
PLAIN_RATIO = 2.5


class Hypothesis(NamedTuple):
    test: Test
    signal: pb.Signal.ValueType
    share: float  # of the pair's hands that are gifts
    sizes: tuple[float, ...]  # how gifts are spread over those
    threshold: float
    gift: str

    def rate_of(self, kind: int) -> float:
        return self.share * self.sizes[kind // FAULTS] * _GIFT_FAULTS[kind % FAULTS]


_GIFT_FAULTS = (0.2, 0.35, 0.3, 0.15)
_LARGE = (0, 0, 0.15, 0.4, 0.45)
CASH = (
    Hypothesis(Test.BURST, pb.SIGNAL_DUMPING_LARGE_POTS, 0.25, _LARGE, 11, "large pots"),
    Hypothesis(Test.LARGE_POTS, pb.SIGNAL_DUMPING_LARGE_POTS, 0.015, _LARGE, 8, "large pots"),
    Hypothesis(
        Test.SMALL_POTS, pb.SIGNAL_DUMPING_SMALL_POTS, 0.05, (0.4, 0.4, 0.2, 0, 0), 14, "small pots"
    ),
)
CHIPS = Hypothesis(
    Test.TOURNAMENT, pb.SIGNAL_DUMPING_IN_TOURNAMENT, 0.05, (0.2,) * 5, 9.5, "tournament pots"
)
_ANY_SIZE = (0.1, 0.2, 0.3, 0.25, 0.15)
SEVERAL = (
    Hypothesis(
        Test.SEVERAL_IN_A_BURST, pb.SIGNAL_DUMPING_SEVERAL_ACCOUNTS, 0.15, _LARGE, 13, "large pots"
    ),
    Hypothesis(
        Test.SEVERAL_ACCOUNTS, pb.SIGNAL_DUMPING_SEVERAL_ACCOUNTS, 0.05, _ANY_SIZE, 17, "pots"
    ),
)


class Loss(NamedTuple):
    kind: int
    usual: float  # the chance of such a loss to that one opponent
    by_winner: float  # how much likelier the winner's cards are, if they knew that it was a gift


def take(memory: Memory, hand: ObservedHand) -> Iterator[Finding]:
    players, hypotheses = hand.players, (CHIPS,) if hand.game is Game.TOURNAMENT else CASH
    winner = max(range(len(players)), key=hand.nets.__getitem__)
    losses = _losses(memory, hand, winner, hypotheses)
    for giver, taker in permutations(range(len(players)), 2):
        name, other = players[giver], players[taker]
        loss = losses.get(giver) if taker == winner else None
        tests = memory.pairs.get((name, other) if name < other else (other, name), ())
        for each in hypotheses if loss or tests else ():
            if loss or (each.test, other < name) in tests:
                ratio = _ratio(each, loss, won=giver == winner and taker in losses)
                found = memory.weigh(each.test, name, other, ratio, hand.position, True)
                if found and (concluded := found.conclude(each.threshold)):
                    yield _finding(each, *concluded, other, [name])
    if hand.game is not Game.TOURNAMENT:
        yield from _from_several(memory, hand, winner, losses)


def _losses(
    memory: Memory, hand: ObservedHand, winner: int, hypotheses: Sequence[Hypothesis]
) -> dict[int, Loss]:
    """By loser. The hand then counts toward what is usual for them, the winner and the room."""
    players, losses, room = hand.players, {}, memory.profiles[ROOM].losses
    at, winners = (2 * hand.game + (len(players) == 2)) * COUNTS, memory.profiles[players[winner]]
    first = FIRST_TOURNAMENT_RATES if hand.game is Game.TOURNAMENT else FIRST_RATES
    for loser, name in enumerate(players):
        own, kind = memory.profiles[name].losses, _kind(hand, loser, winner)
        if kind is not None:
            hit = at + 1 + kind
            in_room = (room[hit] + FIRST_LOSSES) / (room[at] + FIRST_LOSSES / first[kind])
            usual = (own[hit] + ROOM_WEIGHT) / (own[at] + ROOM_WEIGHT / in_room)
            wins_at, weak = at + 1 + KINDS + 2 * (kind >= 2 * FAULTS), _won_weakly(hand, winner)
            by_winner = _by_winner(winners.losses, room, wins_at, weak)
            losses[loser] = Loss(kind, usual / (len(players) - 1), by_winner)
            scores = (memory.score(each.test, name, players[winner], True) for each in hypotheses)
            if max(scores) > SUSPECT_SCORE:
                continue
            for counts in () if weak is None else (winners.losses, room):
                count(counts, wins_at, 0 if weak else None, 1, MAX_PLAYER_HANDS)
        count(own, at, kind, KINDS, MAX_PLAYER_HANDS)
        count(room, at, kind, KINDS, MAX_COUNT)
    return losses


def _won_weakly(hand: ObservedHand, winner: int) -> bool | None:
    return _strength_backed(hand, winner) < WEAK if hand.decisions[0].strengths else None


def _by_winner(own: Sequence[int], room: Sequence[int], at: int, weak: bool | None) -> float:
    if weak is None:
        return 1
    in_room = (room[at + 1] + 4) / (room[at] + 20)  # a fifth, in a new room
    usual = (own[at + 1] + 2 * ROOM_WEIGHT * in_room) / (own[at] + 2 * ROOM_WEIGHT)
    return TAKER_WEAK / usual if weak else (1 - TAKER_WEAK) / (1 - usual)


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
        faults += bool(last.strengths) and last.strengths[loser] > max(WEAK, last.strengths[winner])
    if last.strengths:
        backed = _strength_backed(hand, loser)
        faults += (backed < WEAK) + (backed < HOPELESS)
    return size * FAULTS + min(faults, FAULTS - 1)


def _strength_backed(hand: ObservedHand, player: int) -> float:
    """How good their cards were as they put their chips in."""
    paid = [(d.amount, d.strengths[player]) for d in hand.decisions if d.player == player]
    total = sum(amount for amount, _ in paid)
    return sum(amount * strength for amount, strength in paid) / total if total else 1


def _ratio(hypothesis: Hypothesis, loss: Loss | None, won: bool = False) -> float:
    if loss is None:
        return log(1 - hypothesis.share) + WINNING_BACK * won
    likelier = hypothesis.rate_of(loss.kind) / loss.usual * loss.by_winner
    return min(MAX_RATIO, log(1 - hypothesis.share + likelier))


def _from_several(
    memory: Memory, hand: ObservedHand, winner: int, losses: dict[int, Loss]
) -> Iterator[Finding]:
    """The same tests for a taker, whoever gives. Any opponent may be the giver."""
    opponents = len(hand.players) - 1
    gifts = {hand.players[n]: e._replace(usual=opponents * e.usual) for n, e in losses.items()}
    for taker, name in enumerate(hand.players):
        tests, won = memory.profiles[name].tests, gifts if taker == winner else {}
        for each in SEVERAL if won or tests else ():
            ratios = ((_ratio(each, loss), giver) for giver, loss in won.items())
            ratio, giver = max(ratios, default=(_ratio(each, None), ""))
            if found := weigh(tests, (each.test, False), ratio, hand.position):
                found.givers = [*found.givers[-MAX_HANDS:], *[giver] * (1 + (ratio > PLAIN_RATIO))]
                givers = sorted(one for one, times in Counter(found.givers).items() if times > 1)
                if len(givers) >= MIN_GIVERS and (concluded := found.conclude(each.threshold)):
                    yield _finding(each, *concluded, name, givers)
                elif found.reported and ratio > PLAIN_RATIO:
                    yield _finding(each, 0, [hand.position], name, [giver])


def _finding(
    hypothesis: Hypothesis, weight: float, hands: Sequence[int], taker: str, givers: list[str]
) -> Finding:
    reason = (
        f"{', '.join(givers)} lost {hypothesis.gift} to {taker} far more often, or more needlessly,"
        " than to anyone else."
    )
    return Finding(hypothesis.signal, [taker, *givers], weight, hands, reason)
