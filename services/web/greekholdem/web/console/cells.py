"""The values that pages and CSV files show. Anything else is shown as its text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias
from urllib.parse import quote, urlencode

from greekholdem.money import decimals
from greekholdem.tournament import ids
from greekholdem.web.console import figures


def address(*path: object, **query: object) -> str:
    """Of a page of the console. An empty value in the query is left out."""
    asked = urlencode({name: value for name, value in query.items() if value})
    return "/console/" + "/".join(quote(str(p), safe="") for p in path) + f"?{asked}" * bool(asked)


@dataclass(frozen=True)
class Money:
    amount: int
    currency: str  # empty for a tournament's chips
    signed: bool = False


@dataclass(frozen=True)
class Moment:
    ms: int  # 0 for none


@dataclass(frozen=True)
class Player:
    """Shown by name, with a link to their page."""

    id: str

    @property
    def href(self) -> str:
        return address("players", id=self.id)


@dataclass(frozen=True)
class Table:
    """A table or a tournament, likewise."""

    id: str

    @property
    def href(self) -> str:
        return address("tournaments" if ids.is_tournament(self.id) else "tables", self.id)


@dataclass(frozen=True)
class Link:
    text: str
    href: str


@dataclass(frozen=True)
class Button:
    text: str
    href: str
    danger: bool = False


@dataclass(frozen=True)
class Badge:
    text: str
    tone: str = "muted"


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Cards:
    cards: Sequence[str]


_Value: TypeAlias = Money | Moment | Player | Table | Link | Button | Badge | Code | Cards
Cell: TypeAlias = str | int | _Value | list["Cell"] | None
Row: TypeAlias = Sequence[Cell]


def hand_link(table_id: str, hand: int) -> Link:
    return Link(f"Hand {hand}", address("tables", table_id, "hands", hand))


def flattened(cells: Iterable[Cell]) -> Iterator[Cell]:
    for cell in cells:
        yield from flattened(cell) if isinstance(cell, list) else [cell]


def for_spreadsheet(cell: Cell) -> str | int | Decimal:
    """Money is a number in its currency's units. A player or a table is its id."""
    match cell:
        case Money():
            return Decimal(cell.amount).scaleb(-decimals(cell.currency))
        case Moment():
            return figures.moment(cell.ms) if cell.ms else ""
        case Player() | Table():
            return cell.id
        case Link() | Badge() | Code():
            return cell.text
        case Cards():
            return " ".join(cell.cards)
        case list():
            parts = [part for part in map(for_spreadsheet, cell) if part != ""]
            return parts[0] if len(parts) == 1 else " ".join(map(str, parts))
        case Button() | None:
            return ""
    return cell
