"""PHH's action strings, such as `d dh p1 AhKh` and `p2 cbr 40`."""

import re
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

from greekholdem.engine import Card, Seat, parse_card
from greekholdem.history.amounts import Amount, read_amount
from greekholdem.history.errors import HistoryError, quoted

_PLAYER = re.compile(r"p([0-9]{1,3})")
_NUMBER = re.compile(r"-?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]{1,3})?")
_CARD = re.compile(r"(?:10|.).?")


class Verb(Enum):
    DEAL_HOLE = "dh"
    DEAL_BOARD = "db"
    FOLD = "f"
    CHECK_OR_CALL = "cc"
    BET_OR_RAISE = "cbr"
    SHOW = "sm"
    MUCK = "sm without cards"


@dataclass(frozen=True, slots=True)
class Action:
    """An unknown card is None. A show without cards is of the cards that were dealt."""

    verb: Verb
    seat: Seat = 0
    cards: tuple[Card | None, ...] = ()
    amount: Amount = 0


def parse_action(text: str, players: int) -> Action | None:
    """None for a string that holds only a comment."""
    match text.partition("#")[0].lower().split():
        case []:
            return None
        case [player, "f"]:
            return Action(Verb.FOLD, _seat(player, players))
        case [player, "cc"]:
            return Action(Verb.CHECK_OR_CALL, _seat(player, players))
        case ["d", "dh", player, *cards] if cards:
            return Action(Verb.DEAL_HOLE, _seat(player, players), _cards(cards))
        case ["d", "db", *cards] if cards:
            return Action(Verb.DEAL_BOARD, cards=_cards(cards))
        case [player, "cbr", amount]:
            number = Decimal(amount) if _NUMBER.fullmatch(amount) else amount
            to = read_amount(number, "the amount")
            return Action(Verb.BET_OR_RAISE, _seat(player, players), amount=to)
        case [player, "sm"]:
            return Action(Verb.MUCK, _seat(player, players))
        case [player, "sm", "-"]:
            return Action(Verb.SHOW, _seat(player, players))
        case [player, "sm", *cards]:
            return Action(Verb.SHOW, _seat(player, players), _cards(cards))
    raise HistoryError(
        "not an action: expected 'd dh pN CARDS', 'd db CARDS', "
        "or pN with 'f', 'cc', 'cbr AMOUNT' or 'sm'"
    )


def _seat(word: str, players: int) -> Seat:
    match = _PLAYER.fullmatch(word)
    if not match or not 1 <= int(match[1]) <= players:
        raise HistoryError(f"{quoted(word)} is not a player: they are p1 to p{players}")
    return int(match[1])


def _cards(words: list[str]) -> tuple[Card | None, ...]:
    try:
        names = _CARD.findall("".join(words))
        return tuple([None if len(n) > 1 and "?" in n else parse_card(n) for n in names])
    except ValueError as error:
        raise HistoryError(str(error)) from None
