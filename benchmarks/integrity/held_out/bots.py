"""Accounts that a program plays."""

from dataclasses import replace

from benchmarks.integrity.held_out.shared import (
    DAYS,
    LIMIT,
    NO_LIMIT,
    POT_LIMIT,
    Cheat,
    alone,
    blinds_to_call,
    human_hours,
    usual_hour,
)
from benchmarks.integrity.players import Player, Spot
from benchmarks.integrity.rings import HOURS, Kind, Ring, Sitting, Strength
from greekholdem.engine import Act, Move


class Bot(Cheat):
    """A sound, fairly tight player who never tilts."""

    def prepare(self) -> None:
        rng = self.rng
        self.game = rng.choice((*[NO_LIMIT] * 5, POT_LIMIT, LIMIT, LIMIT))
        skill, looseness = rng.uniform(0.7, 0.98), rng.uniform(0.14, 0.3)
        aggression, bluffing = rng.uniform(0.55, 0.9), rng.uniform(0.04, 0.2)
        stickiness = rng.uniform(-0.03, 0.05)
        for player in self.members:
            player.skill, player.looseness, player.aggression = skill, looseness, aggression
            player.bluffing, player.stickiness, player.temper = bluffing, stickiness, 0
            player.buy_in_blinds = 100

    def human_week(self, player: Player, total: int, usual: float) -> list[Sitting]:
        hours = human_hours(self.rng, total, total // DAYS + self.rng.randint(1, 2), usual)
        return alone(player, hours, self.game)


class Timed(Bot):
    kind = Kind.REGULAR_TIMING
    size = 1

    def sittings(self) -> list[Sitting]:
        return self.human_week(self.members[0], self.rng.randint(20, 30), usual_hour(self.rng))


class RandomDelay(Timed):
    """It waits for a time drawn evenly from one range, whatever the decision: all but fixed
    (blatant), a second or two wide (middling), or several seconds wide with pauses (careful)."""

    def prepare(self) -> None:
        super().prepare()
        self.least_ms = self.count((900, 1800), (1000, 2500), (400, 2000))
        self.range_ms = self.count((3000, 6000), (1000, 2500), (0, 100))

    def think(self, player: Player, spot: Spot, act: Act) -> int | None:
        rng = self.rng
        taken = self.least_ms + self.range_ms * rng.random() + rng.expovariate(1 / 60)
        if self.strength is Strength.CAREFUL and rng.random() < 0.02:
            taken += rng.uniform(3000, 10_000)
        return round(taken)


class DelayByStreet(Timed):
    """It takes a set time for each street, and longer to type an amount: with only the network's
    noise (blatant), with some added (middling), or with more, and folds chosen ahead (careful)."""

    def prepare(self) -> None:
        super().prepare()
        rng = self.rng
        before, after = rng.uniform(900, 2200), rng.uniform(300, 1500)
        self.street_ms = {0: before, 3: before + after}
        self.street_ms |= {cards: before + after * rng.uniform(0.7, 1.5) for cards in (4, 5)}
        self.typing_ms = rng.uniform(300, 900)
        self.noise = rng.uniform(*self.by_strength((0.2, 0.32), (0.08, 0.16), (0, 0.02)))

    def think(self, player: Player, spot: Spot, act: Act) -> int | None:
        rng, cards = self.rng, len(spot.hand.board)
        folds_early = act.move is Move.FOLD and not cards
        if self.strength is Strength.CAREFUL and folds_early and rng.random() < 0.2:
            return None
        taken = self.street_ms[cards] + self.typing_ms * (act.move is Move.RAISE)
        return round(taken * rng.lognormvariate(0, self.noise) + rng.expovariate(1 / 60))


class EveryDay(Bot):
    """It plays every day of the week: round the clock (blatant), for 18 to 21 hours (middling), or
    for 14 to 17 with a break for a meal and a night off (careful)."""

    kind = Kind.LONG_HOURS
    size = 1

    def sittings(self) -> list[Sitting]:
        rng, hours = self.rng, set[int]()
        first = rng.randint(6, 14)
        for day in range(DAYS):
            start = 24 * day + first + self.count((-1, 1), (0, 1), (0, 0))
            awake = list(range(start, start + self.count((15, 18), (18, 21), (24, 24))))
            if self.strength is Strength.CAREFUL:
                del awake[rng.randint(5, 10)]
            hours.update(hour % HOURS for hour in awake)
        return alone(self.members[0], sorted(hours), self.game)


class LeftRunning(Bot):
    """It runs until its owner stops it: for days on end (blatant), for a day and a half at a time
    (middling), or for a little under a day, with a long rest after each run (careful)."""

    kind = Kind.LONG_HOURS
    size = 1

    def sittings(self) -> list[Sitting]:
        hour, hours = self.rng.randrange(10), list[int]()
        while hour < HOURS:
            end = hour + self.count((17, 23), (28, 42), (55, 90))
            hours += range(hour, min(end, HOURS))
            hour = end + self.count((8, 13), (6, 12), (1, 5))
        return alone(self.members[0], hours, self.game)


class Farm(Bot):
    """Each account has its own human tempo, unless the owner is blatant."""

    kind = Kind.ALIKE

    def prepare(self) -> None:
        super().prepare()
        first = self.members[0]
        for player in self.members[1:]:
            if self.strength is Strength.BLATANT:
                player.think_ms, player.think_spread = first.think_ms, first.think_spread
                player.think_harder = first.think_harder
            elif self.strength is Strength.CAREFUL:
                player.buy_in_blinds = self.rng.choice((60, 100, 100, 150))

    def sittings(self) -> list[Sitting]:
        """The room never seats two sittings of one ring at the same table."""
        rng, usual = self.rng, usual_hour(self.rng)
        if self.strength is Strength.BLATANT:
            week = self.human_week(self.members[0], rng.randint(30, 40), usual)
            return [each._replace(players=(player,)) for player in self.members for each in week]
        sittings = []
        for player in self.members:
            start = usual_hour(rng) if self.strength is Strength.CAREFUL else usual
            sittings += self.human_week(player, rng.randint(30, 40), start)
        return sittings


class SameProfile(Farm):
    """Three accounts load one profile of a mixed strategy: at the same hours (blatant), at hours
    of their own (middling), or with the settings changed a little for each (careful)."""

    size = 3

    def prepare(self) -> None:
        super().prepare()
        rng, change = self.rng, self.by_strength(0.12, 0, 0)
        opening, betting = rng.choice((0.6, 0.75, 1)), rng.choice((0.5, 0.6, 0.67, 0.75))
        self.sizes: dict[Player, tuple[float, float]] = {}  # in pots, before and after the flop
        for player in self.members:
            player.looseness *= 1 + rng.uniform(-change, change)
            player.aggression *= 1 + rng.uniform(-change, change) / 2
            player.bluffing *= 1 + rng.uniform(-change, change)
            scale = 1 + rng.uniform(-change, change)
            self.sizes[player] = opening * scale, betting * scale

    def act(self, player: Player, spot: Spot) -> Act:
        act = player.act(spot, self.rng)
        if act.move is not Move.RAISE or act.to == spot.turn.max_raise_to:
            return act
        noise = self.by_strength(0.25, 0.1, 0) * self.rng.uniform(-1, 1)
        return spot.raise_by(self.sizes[player][bool(spot.hand.board)] * (1 + noise))


class SameChart(Farm):
    """Two accounts follow one chart of fixed thresholds: to the letter (blatant), with blurred
    edges and sizes (middling), or leaving some moves to a second style for each (careful)."""

    size = 2

    def prepare(self) -> None:
        super().prepare()
        rng = self.rng
        self.opens, self.widens = rng.uniform(0.82, 0.89), rng.uniform(0.03, 0.06)
        self.flats, self.reraises = rng.uniform(0.86, 0.92), rng.uniform(0.95, 0.975)
        self.bets, self.calls = rng.uniform(0.68, 0.8), rng.uniform(0.55, 0.68)
        self.continues = rng.uniform(0.2, 0.5)  # the least with which it bets a flop heads-up
        self.opening, self.betting = rng.choice((0.6, 0.8, 1)), rng.choice((0.5, 0.67, 0.75))
        self.blur = self.by_strength(0.2, 0.1, 0)
        self.styles = {
            player: replace(player, looseness=rng.uniform(0.15, 0.4), aggression=rng.random())
            for player in self.members
        }

    def act(self, player: Player, spot: Spot) -> Act:
        rng, hand = self.rng, spot.hand
        if self.strength is Strength.CAREFUL and rng.random() < 0.15:
            return self.styles[player].act(spot, rng)
        held = spot.strength + self.blur * rng.uniform(-1, 1) * (1 - spot.strength)
        size = 1 + self.blur * rng.uniform(-1, 1)
        if not hand.board:
            if not spot.raises:
                opens = held > self.opens - self.widens * (6 - len(hand.round.to_act))
                return spot.raise_by(self.opening * size) if opens else spot.fold()
            dearer = 0.6 ** (spot.raises - 1) * (0.5 if blinds_to_call(spot) > 20 else 1)
            if held > 1 - (1 - self.reraises) * dearer:
                return spot.raise_by(0.9 * size)
            return spot.call() if held > 1 - (1 - self.flats) * dearer else spot.fold()
        if not spot.turn.call:
            least = self.continues if len(hand.board) == 3 and len(hand.live) == 2 else self.bets
            return spot.raise_by(self.betting * size) if held > least else spot.call()
        worth = (1 - self.calls) * 0.5 ** (spot.raises - 1) / (1 + blinds_to_call(spot) / 20)
        if held > 1 - 0.15 * worth:
            return spot.raise_by(0.8 * size)
        return spot.call() if held > 1 - worth else spot.fold()


CHEATS: tuple[type[Ring], ...] = (
    RandomDelay,
    DelayByStreet,
    EveryDay,
    LeftRunning,
    SameProfile,
    SameChart,
)
