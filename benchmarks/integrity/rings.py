"""A simulated cheat: one or more accounts, when they sit, and how they differ from people."""

from enum import Enum, IntEnum
from random import Random
from typing import ClassVar, NamedTuple

from benchmarks.integrity.players import Player, Spot
from greekholdem.engine import Act, Structure

HOURS = 168  # that a room is played for
HANDS_AN_HOUR = 50  # at a cash table. A sit-and-go takes an hour too, and has about 60.
BIG_BLIND = 100  # cents, at every cash table


class Kind(Enum):
    LARGE_POTS = "Dumping in a few large pots"
    SMALL_POTS = "Dumping in many small pots"
    SEVERAL_ACCOUNTS = "Dumping through several accounts"
    TOURNAMENTS = "Dumping in tournaments"
    SOFT_PLAY = "Soft play"
    SQUEEZING = "Squeezing"
    SHARED_CARDS = "Sharing cards"
    REGULAR_TIMING = "A bot with regular timing"
    LONG_HOURS = "A bot that hardly stops"
    ALIKE = "Bots that play alike"
    PASS_THROUGH = "Money passed through"


class Strength(IntEnum):
    CAREFUL = 0
    MIDDLING = 1
    BLATANT = 2


class Game(NamedTuple):
    structure: Structure = Structure.NO_LIMIT
    seats: int = 6
    sit_and_go: bool = False


GAMES = {  # with the share of honest players who prefer each
    Game(): 0.58,
    Game(Structure.POT_LIMIT): 0.1,
    Game(Structure.LIMIT): 0.15,
    Game(seats=2): 0.02,
    Game(sit_and_go=True): 0.15,
}


class Sitting(NamedTuple):
    """These players take one table for an hour. Others fill its free seats."""

    hour: int  # from 0 to HOURS - 1
    players: tuple[Player, ...]
    game: Game = Game()


class Payment(NamedTuple):
    """A deposit comes before that hour's play, and a withdrawal, which is negative, after it."""

    hour: int
    player: Player
    amount: int  # cents


class Ring:
    """A subclass overrides what its cheats do. In all else they are the people they were drawn as.

    Its members play only in its `sittings`. It may change their fields, such as `buy_in_blinds`.
    """

    kind: ClassVar[Kind]
    size: ClassVar[int] = 2

    def __init__(self, members: list[Player], strength: Strength, rng: Random) -> None:
        self.members = members
        self.strength = strength
        self.rng = rng

    def sittings(self) -> list[Sitting]:
        """It is called once."""
        raise NotImplementedError

    def payments(self) -> list[Payment]:
        """It is called once, after `sittings`."""
        return []

    def begin_hand(self, seats: dict[int, Player]) -> None:
        """Before each hand that a member is dealt into."""

    def act(self, player: Player, spot: Spot) -> Act:
        return player.act(spot, self.rng)

    def think(self, player: Player, spot: Spot, act: Act) -> int | None:
        return player.think(spot, act, self.rng)

    def partners(self, spot: Spot) -> list[int]:
        """The seats of the other members who have not folded."""
        others = (seat for seat in spot.hand.live if seat != spot.turn.seat)
        return [seat for seat in others if spot.players[seat] in self.members]
