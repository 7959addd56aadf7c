"""Schedules, and what else the families of cheats have in common."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

from benchmarks.integrity.players import Player, Spot
from benchmarks.integrity.rings import HOURS, Game, Ring, Sitting, Strength
from greekholdem.engine import Act, Structure

T = TypeVar("T")

DAYS = HOURS // 24
NO_LIMIT = Game()
POT_LIMIT = Game(Structure.POT_LIMIT)
LIMIT = Game(Structure.LIMIT)
HEADS_UP = Game(seats=2)
SIT_AND_GO = Game(sit_and_go=True)


class Cheat(Ring):
    def __init__(self, members: list[Player], strength: Strength, rng: Random) -> None:
        super().__init__(members, strength, rng)
        self.prepare()

    def prepare(self) -> None:
        """Draws the ring's settings."""

    def by_strength(self, careful: T, middling: T, blatant: T) -> T:
        return (careful, middling, blatant)[self.strength]

    def count(
        self, careful: tuple[int, int], middling: tuple[int, int], blatant: tuple[int, int]
    ) -> int:
        """A whole number from this strength's range."""
        return self.rng.randint(*self.by_strength(careful, middling, blatant))

    def pair_sittings(self, together: int, game: Game) -> list[Sitting]:
        """Hours at one table, and the hours apart with which the more careful cover them."""
        usual = usual_hour(self.rng)
        shared = human_hours(self.rng, together, self.count((2, 3), (2, 4), (4, 6)), usual)
        sittings = [Sitting(hour, tuple(self.members), game) for hour in shared]
        for player in self.members:
            apart = self.count((6, 10), (1, 5), (0, 0))
            hours = human_hours(self.rng, apart, 2, usual, busy=shared)
            sittings += alone(player, hours, NO_LIMIT if game == HEADS_UP else game)
        return sittings


def usual_hour(rng: Random) -> float:
    """The time of day at which somebody tends to start."""
    return rng.gauss(20, 3.5)


def human_hours(
    rng: Random, total: int, stretch: int, usual: float, busy: Iterable[int] = ()
) -> list[int]:
    """Exactly `total` hours, none of them `busy`, about `stretch` a day from the `usual` hour."""
    taken, hours = set(busy), list[int]()
    while len(hours) < total:
        for day in rng.sample(range(DAYS), DAYS):
            hour = round(24 * day + usual + rng.gauss(0, 1.5))
            for _ in range(min(max(1, stretch + rng.randint(-1, 1)), total - len(hours))):
                while hour % HOURS in taken:
                    hour += 1
                taken.add(hour % HOURS)
                hours.append(hour % HOURS)
    return sorted(hours)


def alone(player: Player, hours: Sequence[int], game: Game = NO_LIMIT) -> list[Sitting]:
    return [Sitting(hour, (player,), game) for hour in hours]


def blinds_to_call(spot: Spot) -> float:
    return spot.turn.call / spot.hand.rules.big_blind


def all_in(spot: Spot) -> Act:
    """Or as near to it as the structure allows."""
    return spot.raise_to(spot.turn.max_raise_to or 0)
