"""Honest players, of unequal skill, style and tempo."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from greekholdem.engine import Act, Card, Hand, Move, Turn

TILT_AFTER_BLINDS = 60  # lost in one hand
TILT_HANDS = 25
SHORT_STACK_BLINDS = 12


@dataclass(slots=True)
class Spot:
    """A decision. An honest player looks only at their own seat's cards."""

    hand: Hand
    turn: Turn
    players: Mapping[int, "Player"]  # by seat
    holes: Mapping[int, Sequence[Card]]
    strengths: Mapping[int, float]  # on this street: the share of hands that each seat's beats
    raises: int  # bets and raises so far on this street
    bettor: int  # the seat that made the last of them, or 0
    in_tournament: bool

    @property
    def strength(self) -> float:
        return self.strengths[self.turn.seat]

    def fold(self) -> Act:
        """Checks if that is free."""
        return Act(self.turn.seat, Move.FOLD if self.turn.call else Move.CHECK)

    def call(self) -> Act:
        return Act(self.turn.seat, Move.CALL if self.turn.call else Move.CHECK)

    def raise_to(self, total: float) -> Act:
        """The nearest bet or raise that is legal, or else a call."""
        least, most = self.turn.min_raise_to, self.turn.max_raise_to
        if least is None or most is None:
            return self.call()
        return Act(self.turn.seat, Move.RAISE, max(least, min(most, round(total))))

    def raise_by(self, pots: float) -> Act:
        hand = self.hand
        return self.raise_to(hand.round.bet + pots * (hand.pot + self.turn.call))


@dataclass(slots=True, eq=False)
class Player:
    name: str
    skill: float  # from 0 to 1
    looseness: float  # the share of hands that they open
    aggression: float  # how often they bet a hand that is worth it
    bluffing: float
    stickiness: float  # how much worse a hand they call with than is sound
    temper: float  # how much looser a large loss makes them
    think_ms: float  # the median
    think_spread: float  # of its logarithm
    think_harder: float  # how much a costly decision slows them
    buy_in_blinds: int
    friends: frozenset[str] = frozenset()
    tilted_hands: int = 0

    @classmethod
    def draw(cls, name: str, rng: Random) -> "Player":
        skill, wild = rng.betavariate(2, 2), rng.random() < 0.03
        return cls(
            name,
            skill,
            looseness=rng.uniform(0.6, 0.9) if wild else 0.12 + (1 - skill) * rng.uniform(0, 0.6),
            aggression=rng.uniform(0.1 + 0.45 * skill, 0.95),
            bluffing=rng.uniform(0.25, 0.5) if wild else rng.uniform(0.01, 0.22),
            stickiness=(1 - skill) * rng.uniform(-0.08, 0.3) + 0.15 * wild,
            temper=rng.uniform(0, 0.3) * (1 - skill),
            think_ms=rng.lognormvariate(math.log(3000), 0.4),
            think_spread=rng.uniform(0.35, 0.9),
            think_harder=rng.uniform(0.1, 0.9),
            buy_in_blinds=rng.choice((40, 60, 100, 100, 100, 100, 150, 200)),
        )

    def act(self, spot: Spot, rng: Random) -> Act:
        error = rng.gauss(0, 0.05 + 0.25 * (1 - self.skill)) + self.temper * bool(self.tilted_hands)
        bluffing = self.bluffing
        if spot.bettor:
            bettor = spot.players[spot.bettor]
            error += 0.8 * self.skill * (bettor.bluffing - 0.12)  # Good players read others.
            if bettor.name in self.friends:
                error, bluffing = error + 0.08, 1.3 * bluffing
        felt = spot.strength + error * (1.05 - spot.strength)
        decide = self._after_flop if spot.hand.board else self._before_flop
        return decide(spot, felt, bluffing, rng)

    def think(self, spot: Spot, act: Act, rng: Random) -> int | None:
        """Milliseconds, or None for a move that was chosen ahead of the turn."""
        if act.move is Move.FOLD and not spot.hand.board and rng.random() < 0.25:
            return None
        cost = min(1, spot.turn.call / (15 * spot.hand.rules.big_blind))
        harder = self.think_harder * (cost + 0.5 * (act.move is Move.RAISE))
        distracted = rng.uniform(4000, 20_000) if rng.random() < 0.015 else 0
        taken = self.think_ms * math.exp(rng.gauss(harder, self.think_spread)) + distracted
        return min(round(250 + taken), 45_000)

    def take_result(self, net_blinds: float) -> None:
        tilted = net_blinds <= -TILT_AFTER_BLINDS
        self.tilted_hands = TILT_HANDS if tilted else max(0, self.tilted_hands - 1)

    def _before_flop(self, spot: Spot, felt: float, bluffing: float, rng: Random) -> Act:
        hand, call = spot.hand, spot.turn.call
        blind, stack = hand.rules.big_blind, hand.stacks[spot.turn.seat]
        played = min(0.95, self.looseness * (1 + 2.5 / len(hand.live) ** 1.5))
        if stack < SHORT_STACK_BLINDS * blind:
            goes = felt > 1 - (0.15 + played) * (0.55 if spot.raises else 1)
            return spot.raise_to(stack + hand.round.bet) if goes else spot.fold()
        if spot.raises:
            played *= 0.5**spot.raises * (1.4 - call / (hand.pot + call))
            played *= 0.5 if call > 25 * blind else 1
        if felt < 1 - played:
            bluffs = rng.random() < 0.15 * bluffing and spot.raises < 2
            return spot.raise_by(1) if bluffs else spot.fold()
        worth_it = not spot.raises or felt > 1 - 0.3 * played
        if worth_it and rng.random() < self.aggression:
            return spot.raise_by(rng.uniform(0.6, 1.1))
        return spot.call()

    def _after_flop(self, spot: Spot, felt: float, bluffing: float, rng: Random) -> Act:
        hand, call = spot.hand, spot.turn.call
        others = len(hand.live) - 1
        if not call:
            chance = self.aggression if felt > 0.65 + 0.05 * others else 1.5 * bluffing / others
            return spot.raise_by(rng.uniform(0.35, 0.85)) if rng.random() < chance else spot.call()
        price = call / (hand.pot + call)
        # The share of hands that are worth a call.
        worth = (1 - min(0.8, 2 * price)) * (1 + 2.5 * self.stickiness) * 0.6 ** (spot.raises - 1)
        worth /= 1 + call / (12 * hand.rules.big_blind)
        if felt > 1 - 0.2 * worth and rng.random() < self.aggression:
            return spot.raise_by(rng.uniform(0.6, 1))
        if felt > 1 - worth:
            return spot.call()
        bluffs = spot.raises == 1 and rng.random() < 0.2 * bluffing
        return spot.raise_by(0.8) if bluffs else spot.fold()
