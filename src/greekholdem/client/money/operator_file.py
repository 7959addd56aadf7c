"""An operator's own statement, as CSV from its system or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from greekholdem.text import text_of

_DELIMITERS = ",;\t|"
_ALIASES = {"call": "type", "status": "state"}
_NO_MOVEMENT = ("refused", "pending", "failed", "rejected", "declined", "error")


class Line(NamedTuple):
    """A column that the file lacks is empty."""

    number: int
    transaction_id: str
    amount: int
    type: str
    player_id: str
    currency: str


def read_lines(saved: bytes) -> list[Line]:
    """Those that moved money. A ValueError says what is wrong with the file."""
    try:
        return list(_lines(text_of(saved)))
    except UnicodeDecodeError:
        raise ValueError("save it as UTF-8") from None
    except csv.Error as error:
        raise ValueError(str(error)) from None


def _lines(text: str) -> Iterator[Line]:
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        headings = next((h for h in map(_headings, reader) if "transaction_id" in h), None)
        if headings and "amount" in headings:
            break
    else:
        raise ValueError("no line has the headings transaction_id and amount")
    for name in Line._fields:
        if headings.count(name) > 1:
            raise ValueError(f"two columns have the heading {name}")
    for row in reader:
        if _headings(row) == headings:  # Files were joined.
            continue
        if any(cell.strip() for cell in row[len(headings) :]):
            raise ValueError(f"line {reader.line_num} has more cells than there are headings")
        cells = {name: cell.strip() for name, cell in zip(headings, row, strict=False)}
        if any(cells.values()) and (line := _line(reader.line_num, cells)):
            yield line


def _headings(row: list[str]) -> list[str]:
    names = ("_".join(re.findall("[a-z0-9]+", cell.lower())) for cell in row)
    return [_ALIASES.get(name, name) for name in names]


def _line(number: int, cells: dict[str, str]) -> Line | None:
    amount = cells.get("amount", "")
    if not cells.get("transaction_id"):
        raise ValueError(f"line {number} has no transaction_id")
    if not re.fullmatch("[-+\N{MINUS SIGN}]?[0-9]{1,19}", amount):
        raise ValueError(
            f"line {number}: the amount {amount!r} is not in whole minor units: write 5.00 as 500"
        )
    size = int(amount.lstrip("-+\N{MINUS SIGN}"))
    if not size or cells.get("state", "").lower() in _NO_MOVEMENT:
        return None
    call_type, currency = cells.get("type", "").lower(), cells.get("currency", "").upper()
    return Line(
        number,
        cells["transaction_id"].lower(),
        size,
        call_type,
        cells.get("player_id", ""),
        currency,
    )
