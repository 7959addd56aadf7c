"""What a hand can wait for, what it can be told, and why it may refuse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from greekholdem.engine.cards import Card
from greekholdem.engine.facts import Move
from greekholdem.engine.rules import Seat


@dataclass(slots=True, unsafe_hash=True)  # not frozen, which would triple the cost of making one
class Turn:
    """A player must act. Each amount is capped by their stack; no limits means no raise."""

    seat: Seat
    call: int
    min_raise_to: int | None
    max_raise_to: int | None


@dataclass(frozen=True, slots=True)
class BoardDue:
    count: int


@dataclass(frozen=True, slots=True)
class ShowdownDue:
    """These seats have yet to show or muck, in this order."""

    seats: tuple[Seat, ...]


Due: TypeAlias = Turn | BoardDue | ShowdownDue


@dataclass(slots=True, unsafe_hash=True)  # not frozen, which would triple the cost of making one
class Act:
    """`to` is the total of a bet or raise on this street. Either of those stands for the other."""

    seat: Seat
    move: Move
    to: int = 0


@dataclass(frozen=True, slots=True)
class DealBoard:
    cards: Sequence[Card]


@dataclass(frozen=True, slots=True)
class Showdown:
    """Hold the showing that is due. `holes` covers at least the seats of `ShowdownDue`."""

    holes: Mapping[Seat, Sequence[Card]]


@dataclass(frozen=True, slots=True)
class Show:
    """One player shows: at a recorded showdown, or by choice once the hand is over."""

    seat: Seat
    cards: Sequence[Card]


@dataclass(frozen=True, slots=True)
class Muck:
    """One player gives up at a recorded showdown."""

    seat: Seat


@dataclass(frozen=True, slots=True)
class RunOut:
    """Deal a street although all-in hands have yet to show, as some records have it."""

    cards: Sequence[Card]


Command: TypeAlias = Act | DealBoard | Showdown | Show | Muck | RunOut


class Fault(Enum):
    NOT_YOUR_TURN = auto()
    CANNOT_CHECK = auto()
    NOTHING_TO_CALL = auto()
    RAISE_NOT_ALLOWED = auto()
    WRONG_AMOUNT = auto()
    NOT_DUE = auto()
    WRONG_CARDS = auto()


class IllegalMove(Exception):
    """A refused command. Its message never names an unshown card."""

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault
