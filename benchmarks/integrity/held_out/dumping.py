"""Passing chips to `members[0]`. Giver and taker tell each other their cards, and see no others."""

from benchmarks.integrity.held_out.shared import (
    HEADS_UP,
    LIMIT,
    NO_LIMIT,
    POT_LIMIT,
    SIT_AND_GO,
    Cheat,
    all_in,
    alone,
    blinds_to_call,
    human_hours,
    usual_hour,
)
from benchmarks.integrity.players import Player, Spot
from benchmarks.integrity.rings import HOURS, Kind, Ring, Sitting, Strength
from greekholdem.engine import BOARD_CARDS, Act, Hand, Move

LARGE_POT_BLINDS = 20  # lost by the giver


class Dump(Cheat):
    """In an arranged hand the two see a flop, and `give` and `take` play it once they are alone."""

    share = 1.0  # of their hands that they try to arrange
    pots = 10_000  # large ones, after which a giver stops
    pause = 0  # hands, on average, that they let go by after a large pot
    taker_plays = 0.0  # the least starting hands with which they try
    giver_plays = 0.0

    _arranged = False
    _waiting = 0
    _last: tuple[Hand, Player, int, int] | None = None  # with the giver, their seat and first stack

    def prepare(self) -> None:
        self.taker = self.members[0]
        self._passed = dict.fromkeys(self.members[1:], 0)

    def begin_hand(self, seats: dict[int, Player]) -> None:
        if self._last:
            hand, giver, seat, stack = self._last
            if stack - hand.stacks[seat] >= min(stack, LARGE_POT_BLINDS * hand.rules.big_blind):
                self._passed[giver] += 1
                self._waiting = self.rng.randint(0, 2 * self.pause)
            self._last = None
        self._waiting -= 1
        owing = any(self._passed.get(each, self.pots) < self.pots for each in seats.values())
        self._arranged = owing and self._waiting < 0 and self.rng.random() < self.share

    def act(self, player: Player, spot: Spot) -> Act:
        partners = self.partners(spot)
        if not partners:
            return player.act(spot, self.rng)
        hand, takes = spot.hand, player is self.taker
        own, other = spot.strength, spot.strengths[partners[0]]
        taker_has, giver_has = (own, other) if takes else (other, own)
        if self._arranged and not hand.board:
            self._arranged = taker_has >= self.taker_plays and giver_has >= self.giver_plays
        if self._arranged:
            if not takes and not self._last:
                seat = spot.turn.seat
                self._last = hand, player, seat, hand.stacks[seat] + hand.contributed[seat]
            if act := self.arranged(spot, partners[0], takes, taker_has, giver_has):
                return act
        act = player.act(spot, self.rng)
        if giver_has > taker_has and (hand.board or spot.raises > 1):
            # Neither wants many chips to go the wrong way.
            if takes and blinds_to_call(spot) > self.by_strength(6, 3, 0):
                return spot.fold()
            if act.move is Move.RAISE and (takes or spot.bettor == partners[0]):
                return spot.call()
        return act

    def think(self, player: Player, spot: Spot, act: Act) -> int | None:
        """The blatant do not pretend to think about a move that is agreed."""
        taken = player.think(spot, act, self.rng)
        if taken and self.strength is Strength.BLATANT and self._arranged and self.partners(spot):
            return 300 + taken // 2
        return taken

    def arranged(
        self, spot: Spot, partner: int, takes: bool, taker_has: float, giver_has: float
    ) -> Act | None:
        """None leaves the move to the player."""
        if spot.bettor not in (0, partner) and (spot.hand.board or blinds_to_call(spot) > 5):
            return None
        if not spot.hand.board:
            if spot.raises > 2:
                return None
            opens = takes and spot.raises < self.by_strength(1, 1, 2)
            return spot.raise_by(self.rng.uniform(0.7, 1.1)) if opens else spot.call()
        if len(spot.hand.live) > 2:
            follows = not takes and spot.raises == 1 and blinds_to_call(spot) < 12
            return spot.call() if follows and taker_has > giver_has else None
        return (self.take if takes else self.give)(spot, taker_has, giver_has)

    def take(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        raise NotImplementedError

    def give(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        raise NotImplementedError

    def buy_in_deep(self) -> None:
        for player in self.members:
            least = self.by_strength(100, self.rng.choice((100, 150)), 200)
            player.buy_in_blinds = max(least, player.buy_in_blinds)


class LosingShowdowns(Dump):
    """The giver puts in a stack with the worse hand: with anything, heads-up (blatant); against a
    good hand at a full table (middling); only with a fair hand, over several days (careful)."""

    kind = Kind.LARGE_POTS

    def prepare(self) -> None:
        super().prepare()
        self.buy_in_deep()
        self.pots = self.count((3, 6), (4, 8), (5, 10))
        self.pause = self.by_strength(25, 8, 2)
        self.taker_plays = self.by_strength(0.55, 0.4, 0)
        self.giver_plays = self.by_strength(0.4, 0.15, 0)
        self.taker_needs = self.by_strength(0.8, 0.75, 0.7)
        self.giver_needs = self.by_strength(0.55, 0.2, 0)
        self.lead = self.by_strength(0.05, 0.15, 0.3)  # against the giver's winning by accident

    def sittings(self) -> list[Sitting]:
        game = self.by_strength(NO_LIMIT, NO_LIMIT, HEADS_UP)
        return self.pair_sittings(self.count((8, 14), (3, 6), (1, 2)), game)

    def take(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        return self._build(spot) if self._goes_on(taker_has, giver_has) else None

    def give(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        if not self._goes_on(taker_has, giver_has):
            return None
        # One raise is needed if bets of an ordinary size are to take a whole stack.
        deep = spot.hand.stacks[spot.turn.seat] > 2 * spot.hand.pot
        return self._build(spot) if deep and spot.raises < 2 else spot.call()

    def _goes_on(self, taker_has: float, giver_has: float) -> bool:
        return (
            taker_has >= self.taker_needs and self.giver_needs <= giver_has < taker_has - self.lead
        )

    def _build(self, spot: Spot) -> Act:
        if self.strength is Strength.BLATANT:
            return all_in(spot)
        if self.strength is Strength.MIDDLING:
            return all_in(spot) if spot.raises > 1 else spot.raise_by(self.rng.uniform(0.8, 1.3))
        return spot.call() if spot.raises > 2 else spot.raise_by(self.rng.uniform(0.6, 0.95))


class AbandonedPots(Dump):
    """The giver builds a pot and folds, so no cards are shown: after betting nearly a whole stack
    (blatant), after large bets (middling), or after what passes for a failed bluff (careful)."""

    kind = Kind.LARGE_POTS

    def prepare(self) -> None:
        super().prepare()
        self.buy_in_deep()
        self.pots = self.count((5, 9), (5, 10), (4, 9))
        self.pause = self.by_strength(25, 8, 2)
        self.taker_plays = self.by_strength(0.55, 0.35, 0)
        self.giver_plays = self.by_strength(0.35, 0, 0)
        self.bet_pots = self.by_strength((0.65, 1.0), (1.0, 1.6), (8.0, 30.0))
        self.keeps = self.by_strength(0.4, 0.25, 0.05)  # of the shorter stack, to fold with

    def sittings(self) -> list[Sitting]:
        game = self.by_strength(NO_LIMIT, NO_LIMIT, self.rng.choice((NO_LIMIT, HEADS_UP)))
        return self.pair_sittings(self.count((7, 12), (3, 5), (1, 2)), game)

    def take(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        if not self._plausible(taker_has, giver_has):
            return None
        if len(spot.hand.board) == BOARD_CARDS or self._room(spot) <= spot.hand.pot / 4:
            if not spot.raises and spot.hand.round.to_act[1:] and self._room(spot) > spot.hand.pot:
                return spot.call()  # The giver has one more bet to make.
            return spot.raise_by(self.rng.uniform(0.6, 1))
        return spot.call() if spot.raises else self._bet(spot, 0.6)

    def give(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        if not self._plausible(taker_has, giver_has):
            return None
        if spot.raises > 1 or self._room(spot) < spot.hand.rules.big_blind:
            return spot.fold()
        if spot.raises and len(spot.hand.board) == BOARD_CARDS:
            return spot.fold() if self._room(spot) < spot.hand.pot else self._bet(spot, 0.8)
        return self._bet(spot, 1)

    def _plausible(self, taker_has: float, giver_has: float) -> bool:
        return self.strength is not Strength.CAREFUL or giver_has < max(0.6, taker_has)

    def _room(self, spot: Spot) -> float:
        """What can still go in after a call, if both are to have chips for the last raise."""
        hand = spot.hand
        shorter = min(hand.stacks[seat] + hand.contributed[seat] for seat in hand.live)
        return shorter * (1 - self.keeps) - hand.contributed[spot.turn.seat] - spot.turn.call

    def _bet(self, spot: Spot, scale: float) -> Act:
        hand = spot.hand
        wanted = scale * self.rng.uniform(*self.bet_pots) * (hand.pot + spot.turn.call)
        more = min(wanted, self._room(spot))
        return spot.raise_to(hand.round.bet + more) if more >= hand.round.step else spot.call()


class RaiseAndFold(Dump):
    """The giver raises before the flop and folds to the taker's reraise: in most hands, heads-up
    (blatant); often, at a full table (middling); now and then, with playable cards (careful)."""

    kind = Kind.SMALL_POTS

    def prepare(self) -> None:
        super().prepare()
        self.share = self.by_strength(0.6, 0.55, 0.8)
        self.taker_plays = self.by_strength(0.45, 0.25, 0)
        self.giver_plays = self.by_strength(0.35, 0.1, 0)

    def sittings(self) -> list[Sitting]:
        full = self.rng.choice((NO_LIMIT, NO_LIMIT, NO_LIMIT, POT_LIMIT))
        game = self.by_strength(full, full, HEADS_UP)
        return self.pair_sittings(self.count((15, 20), (10, 16), (4, 8)), game)

    def arranged(
        self, spot: Spot, partner: int, takes: bool, taker_has: float, giver_has: float
    ) -> Act | None:
        if spot.hand.board:
            return super().arranged(spot, partner, takes, taker_has, giver_has)
        if spot.bettor not in (0, partner):
            return None
        if not spot.raises:
            return spot.raise_by(self.rng.uniform(0.8, 1.1))
        if spot.raises == 1:
            # If the taker had to open, the giver calls or reraises, and gives up afterwards.
            calls = not takes and self.rng.random() < self.by_strength(0.7, 0.5, 0)
            return spot.call() if calls else spot.raise_by(self.rng.uniform(0.6, 1))
        if takes:
            return spot.raise_by(self.rng.uniform(0.4, 0.6))
        return spot.call() if giver_has > self.by_strength(0.95, 0.99, 1) else spot.fold()

    def take(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        return spot.raise_by(self.rng.uniform(0.4, 0.8)) if spot.raises < 2 else None

    def give(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        return None if giver_has > self.by_strength(0.92, 0.97, 1) else spot.fold()


class PayingOff(Dump):
    """The giver calls the taker's small bets to the river, then loses or folds: whatever the cards
    (blatant), unless holding a very good hand (middling), or only when really behind (careful)."""

    kind = Kind.SMALL_POTS

    def prepare(self) -> None:
        super().prepare()
        self.share = self.by_strength(0.6, 0.6, 0.85)
        self.taker_plays = self.by_strength(0.55, 0.4, 0.15)
        self.giver_plays = self.by_strength(0.3, 0.1, 0)
        self.most_blinds = self.by_strength(12, 14, 16)  # that the giver pays in one hand

    def sittings(self) -> list[Sitting]:
        game = self.rng.choice((NO_LIMIT, NO_LIMIT, NO_LIMIT, POT_LIMIT, LIMIT))
        return self.pair_sittings(self.count((15, 20), (12, 18), (8, 14)), game)

    def take(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        if not self._goes_on(taker_has, giver_has):
            return None
        return spot.call() if spot.raises else spot.raise_by(self.rng.uniform(0.3, 0.55))

    def give(self, spot: Spot, taker_has: float, giver_has: float) -> Act | None:
        if not self._goes_on(taker_has, giver_has):
            return None
        hand = spot.hand
        paid = hand.contributed[spot.turn.seat] + spot.turn.call
        if paid > self.most_blinds * hand.rules.big_blind:
            return spot.fold()
        shows = self.by_strength(0.4, 0.2, 0) <= giver_has < taker_has
        return spot.call() if shows or len(hand.board) < BOARD_CARDS else spot.fold()

    def _goes_on(self, taker_has: float, giver_has: float) -> bool:
        return giver_has < max(taker_has, self.by_strength(0, 0.85, 1))


class Relay(Dump):
    """The givers take turns at the taker's table."""

    def visits(self, hours_each: tuple[int, int]) -> list[Sitting]:
        """The blatant follow one another without a break. The others come on different days."""
        rng, givers = self.rng, self.members[1:]
        usual = usual_hour(rng)
        visitors = [giver for giver in givers for _ in range(rng.randint(*hours_each))]
        if self.strength is Strength.BLATANT:
            start = min(24 * rng.randrange(6) + round(usual) % 24, HOURS - len(visitors))
            hours = list(range(start, start + len(visitors)))
        else:
            hours = human_hours(rng, len(visitors), self.by_strength(2, 3, 0), usual)
        game = self.by_strength(NO_LIMIT, NO_LIMIT, rng.choice((NO_LIMIT, HEADS_UP)))
        sittings = [
            Sitting(hour, (self.taker, giver), game)
            for hour, giver in zip(hours, visitors, strict=True)
        ]
        for player in self.members:
            apart = self.count((6, 10), (2, 6), (0, 1))
            if player is not self.taker:
                apart = self.count((2, 6), (0, 2), (0, 0))
            sittings += alone(player, human_hours(rng, apart, 2, usual, busy=hours))
        return sittings


class StolenAccounts(Relay, LosingShowdowns):
    """Three accounts each lose a few stacks at showdown: one after another, with anything
    (blatant); on different days (middling); with fair hands, and other play as cover (careful)."""

    kind = Kind.SEVERAL_ACCOUNTS
    size = 4

    def prepare(self) -> None:
        super().prepare()
        self.pots = self.count((1, 2), (2, 3), (3, 5))

    def sittings(self) -> list[Sitting]:
        return self.visits(self.by_strength((3, 6), (2, 3), (1, 1)))


class BonusAccounts(Relay, PayingOff):
    """Five accounts each lose a modest sum by calling down: in most hands of an hour or two
    (blatant), in fewer hands on different days (middling), or only when behind (careful)."""

    kind = Kind.SEVERAL_ACCOUNTS
    size = 6

    def prepare(self) -> None:
        super().prepare()
        self.share = self.by_strength(0.75, 0.7, 0.9)
        self.most_blinds = self.by_strength(22, 25, 30)

    def sittings(self) -> list[Sitting]:
        return self.visits(self.by_strength((3, 4), (2, 3), (1, 2)))


class TournamentAllIn(LosingShowdowns):
    """The giver goes out to the taker with the worse hand: at the first chance (blatant), when the
    taker has a good hand (middling), or only with a fair hand as well (careful)."""

    kind = Kind.TOURNAMENTS

    def prepare(self) -> None:
        super().prepare()
        self.pots, self.pause = Dump.pots, 0
        self.giver_needs = self.by_strength(0.45, 0.15, 0)
        self.taker_needs = self.by_strength(0.75, 0.7, 0.65)

    def sittings(self) -> list[Sitting]:
        return self.pair_sittings(self.count((8, 14), (8, 15), (8, 16)), SIT_AND_GO)

    def arranged(
        self, spot: Spot, partner: int, takes: bool, taker_has: float, giver_has: float
    ) -> Act | None:
        hand = spot.hand
        shorter = min(hand.stacks[s] + hand.contributed[s] for s in (spot.turn.seat, partner))
        short = shorter < self.by_strength(12, 20, 100) * hand.rules.big_blind
        if short and not hand.board and spot.bettor in (0, partner):
            if taker_has < max(0.8, giver_has + self.by_strength(0.1, 0.2, 0.3)):
                if shorter < 12 * hand.rules.big_blind:
                    return None
            elif not takes:
                return all_in(spot) if spot.raises else spot.call()
            else:
                return spot.call() if spot.raises else spot.raise_by(0.8)
        return super().arranged(spot, partner, takes, taker_has, giver_has)


class TournamentFolds(AbandonedPots):
    """The giver passes a stack with no showdown, by betting and folding: nearly all of it at once
    (blatant), in a few large pots (middling), or in several that pass for bluffs (careful)."""

    kind = Kind.TOURNAMENTS

    def prepare(self) -> None:
        super().prepare()
        self.pots, self.pause = Dump.pots, self.by_strength(4, 2, 0)
        self.keeps = self.by_strength(0.5, 0.3, 0.05)

    def sittings(self) -> list[Sitting]:
        return self.pair_sittings(self.count((8, 14), (8, 15), (8, 16)), SIT_AND_GO)

    def arranged(
        self, spot: Spot, partner: int, takes: bool, taker_has: float, giver_has: float
    ) -> Act | None:
        hand = spot.hand
        shorter = min(hand.stacks[s] + hand.contributed[s] for s in (spot.turn.seat, partner))
        if hand.board or shorter >= 10 * hand.rules.big_blind:
            return super().arranged(spot, partner, takes, taker_has, giver_has)
        # Too short to build a pot: the giver only gives up the blinds.
        if not takes and spot.bettor == partner:
            return spot.fold()
        return spot.raise_by(0.8) if takes and not spot.raises and len(hand.live) == 2 else None


CHEATS: tuple[type[Ring], ...] = (
    LosingShowdowns,
    AbandonedPots,
    RaiseAndFold,
    PayingOff,
    StolenAccounts,
    BonusAccounts,
    TournamentAllIn,
    TournamentFolds,
)
