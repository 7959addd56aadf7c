"""How the back office's commands print: in words, as JSON or as CSV."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from google.protobuf.message import Message

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV, and nothing else.")]


def show_one(message: "Message", as_json: bool, words: str) -> None:
    from greekholdem.cli.plain import plain
    from greekholdem.history import printable

    typer.echo(json.dumps(plain(message)) if as_json else printable(words))


def show_list(
    found: Sequence["Message"],
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    as_json: bool,
    as_csv: bool = False,
) -> None:
    from greekholdem.cli.plain import plain
    from greekholdem.cli.screen import show_rows
    from greekholdem.client.spreadsheet import csv_line

    if as_json:
        typer.echo(json.dumps([plain(message) for message in found]))
    elif as_csv:
        show_csv("".join(map(csv_line, (headings, *rows))))
    else:
        show_rows(headings, rows)


def show_csv(text: str) -> None:
    typer.echo(text.encode(), nl=False)  # as bytes, so that no locale or platform changes it


def moment(unix_ms: int) -> str:
    return f"{datetime.fromtimestamp(unix_ms // 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"


def word(name: str) -> str:
    """An enum value's name without its two-word prefix: LIMIT_KIND_LOSS gives "loss"."""
    return name.split("_", 2)[2].lower()


def when(at_ms: int) -> str:
    return f"{datetime.fromtimestamp(at_ms // 1000, UTC):%Y-%m-%d %H:%M:%S}.{at_ms % 1000:03}"
