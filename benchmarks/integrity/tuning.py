"""The cheats that the signals' thresholds were chosen on. No reported figure rests on them."""

from random import Random

from benchmarks.integrity.players import Player, Spot
from benchmarks.integrity.rings import HOURS, Game, Kind, Payment, Ring, Sitting, Strength
from greekholdem.engine import Act, Move


class Together(Ring):
    """They sit together for `hours`, and cheat in a share of their hands, by their strength."""

    hours = 20
    game = Game()
    shares = (0.3, 0.6, 1.0)
    cheating = False

    def sittings(self) -> list[Sitting]:
        return [Sitting(hour, tuple(self.members), self.game) for hour in self.evenings(self.hours)]

    def evenings(self, hours: int) -> list[int]:
        start = self.rng.randrange(20)
        return [24 * (number // 4 % 7) + start + number % 4 for number in range(hours)]

    def begin_hand(self, seats: dict[int, Player]) -> None:
        self.cheating = self.rng.random() < self.shares[self.strength]

    def act(self, player: Player, spot: Spot) -> Act:
        partners = self.partners(spot) if self.cheating else ()
        return (partners and self.cheat(player, spot, partners[0])) or player.act(spot, self.rng)

    def cheat(self, player: Player, spot: Spot, partner: int) -> Act | None:
        raise NotImplementedError


class LargePots(Together):
    """The giver bets until so many blinds are in, and folds to the taker's raise."""

    kind, hours, shares = Kind.LARGE_POTS, 8, (0.015, 0.04, 0.2)
    blinds: tuple[float, ...] = (30, 50, 90)

    def cheat(self, player: Player, spot: Spot, partner: int) -> Act | None:
        hand, gives = spot.hand, player is not self.members[0]
        player.buy_in_blinds = 200
        if spot.bettor not in (0, partner):
            return spot.fold() if gives else None
        given = hand.contributed[spot.turn.seat if gives else partner]
        enough = given >= self.target(spot, spot.turn.seat if gives else partner)
        if gives:
            room = hand.bets[spot.turn.seat] + min(hand.stacks[n] for n in hand.live) * 0.6
            wanted = hand.round.bet + hand.pot + spot.turn.call
            done = enough or room < (spot.turn.min_raise_to or room + 1)
            return spot.fold() if done else spot.raise_to(min(room, 2 * wanted))
        return spot.raise_by(1) if enough or len(hand.board) > 3 else spot.call()

    def target(self, spot: Spot, giver: int) -> float:
        return 0.7 * self.blinds[self.strength] * spot.hand.rules.big_blind


class SmallPots(LargePots):
    kind, hours, shares, blinds = Kind.SMALL_POTS, 20, (0.04, 0.1, 0.3), (5, 8, 8)


class SeveralAccounts(LargePots):
    kind, size, shares, blinds = Kind.SEVERAL_ACCOUNTS, 5, (0.015, 0.03, 0.1), (25, 25, 40)

    def sittings(self) -> list[Sitting]:
        taker, *givers = self.members
        return [Sitting(h, (taker, givers[n // 3])) for n, h in enumerate(self.evenings(12))]


class Tournaments(LargePots):
    kind, hours, game, shares = Kind.TOURNAMENTS, 16, Game(sit_and_go=True), (0.03, 0.08, 0.3)

    def target(self, spot: Spot, giver: int) -> float:
        return 0.3 * (spot.hand.stacks[giver] + spot.hand.contributed[giver])


class SoftPlay(Together):
    kind, shares = Kind.SOFT_PLAY, (0.5, 0.8, 1.0)

    def cheat(self, player: Player, spot: Spot, partner: int) -> Act | None:
        honest = player.act(spot, self.rng)
        return spot.call() if len(spot.hand.live) == 2 and honest.move is Move.RAISE else honest


class Squeezing(Together):
    kind, shares = Kind.SQUEEZING, (0.1, 0.25, 0.6)

    def cheat(self, player: Player, spot: Spot, partner: int) -> Act | None:
        squeezes = spot.bettor == partner and len(spot.hand.live) > 2 and spot.raises < 3
        return spot.raise_by(0.8) if squeezes else None


class SharedCards(Together):
    kind = Kind.SHARED_CARDS

    def cheat(self, player: Player, spot: Spot, partner: int) -> Act | None:
        return spot.fold() if spot.strengths[partner] > spot.strength else None


class RegularTiming(Together):
    kind, size, hours, shares = Kind.REGULAR_TIMING, 1, 20, (0, 0, 0)

    def think(self, player: Player, spot: Spot, act: Act) -> int | None:
        return round(self.rng.uniform(*((800, 6000), (1000, 3000), (950, 1050))[self.strength]))


class LongHours(Together):
    kind, size, shares = Kind.LONG_HOURS, 1, (0, 0, 0)

    def sittings(self) -> list[Sitting]:
        daily = (17, 20, 24)[self.strength]
        return [Sitting(h, tuple(self.members)) for h in range(HOURS) if h % 24 < daily]


class Alike(Together):
    """The careful one gives each account its own tempo."""

    kind, shares = Kind.ALIKE, (0, 0, 0)

    def __init__(self, members: list[Player], strength: Strength, rng: Random) -> None:
        super().__init__(members, strength, rng)
        self._program = Player.draw("", rng)

    def sittings(self) -> list[Sitting]:
        return [Sitting(hour, (bot,)) for bot in self.members for hour in self.evenings(28)]

    def act(self, player: Player, spot: Spot) -> Act:
        return self._program.act(spot, self.rng)

    def think(self, player: Player, spot: Spot, act: Act) -> int | None:
        return (self._program if self.strength else player).think(spot, act, self.rng)


class PassThrough(Together):
    kind, size, shares = Kind.PASS_THROUGH, 1, (0, 0, 0)

    def sittings(self) -> list[Sitting]:
        return [Sitting(30 + hour, tuple(self.members)) for hour in range((4, 1, 0)[self.strength])]

    def payments(self) -> list[Payment]:
        amount = self.rng.randrange(200_000, 1_000_000)
        return [Payment(30, self.members[0], amount), Payment(40, self.members[0], -amount)]


CHEATS = (
    *(LargePots, SmallPots, SeveralAccounts, Tournaments, SoftPlay, Squeezing, SharedCards),
    *(RegularTiming, LongHours, Alike, PassThrough),
)
