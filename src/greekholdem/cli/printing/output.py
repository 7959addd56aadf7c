"""How the back office's commands print: in words, as JSON or as CSV."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from greekholdem.money import figure

if TYPE_CHECKING:
    from google.protobuf.message import Message

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV, and nothing else.")]


class Sum(NamedTuple):
    """A cell of money: in its currency's units on a screen, and in minor units in CSV."""

    amount: int
    currency: str

    def __str__(self) -> str:
        return figure(self.amount, self.currency)


def show_one(message: "Message", as_json: bool, words: str) -> None:
    from greekholdem.history import printable
    from greekholdem.wire.plain import plain

    typer.echo(json.dumps(plain(message)) if as_json else printable(words))


def show_list(
    found: Sequence["Message"],
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    as_json: bool,
    as_csv: bool = False,
) -> None:
    """The headings of a list that can be CSV are field names, and are labels on a screen."""
    from greekholdem.cli.printing.screen import show_rows
    from greekholdem.client.money.spreadsheet import csv_line
    from greekholdem.wire.plain import plain

    if as_json:
        typer.echo(json.dumps([plain(message) for message in found]))
    elif as_csv:
        lines = ([c.amount if isinstance(c, Sum) else c for c in row] for row in (headings, *rows))
        show_csv("".join(map(csv_line, lines)))
    else:
        show_rows([_label(heading) for heading in headings], rows)


def _label(heading: str) -> str:
    return heading[:1].upper() + heading[1:].removesuffix("_id").replace("_", " ")


def show_csv(text: str) -> None:
    typer.echo(text.encode(), nl=False)  # as bytes, so that no locale or platform changes it


def iso_time(unix_ms: int) -> str:
    return f"{datetime.fromtimestamp(unix_ms // 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"


def until(end_ms: int) -> str:
    return "for good" if end_ms == 2**63 - 1 else f"to {iso_time(end_ms)}"


def exact_time(unix_ms: int) -> str:
    return f"{datetime.fromtimestamp(unix_ms // 1000, UTC):%Y-%m-%d %H:%M:%S}.{unix_ms % 1000:03}"


def word(message: "Message", field: str) -> str:
    from greekholdem.wire import words  # It loads protobuf, which `--help` does without.

    return words.word(message, field)
