"""`greekholdem archive`: move old hands to a folder or an object store."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.period import unix_ms
from greekholdem.cli.options.table_calls import as_admin, at_tables
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson

if TYPE_CHECKING:
    from greekholdem.client import Client

_BEFORE = "Only hands that ended before this time, such as 2026-03-01. UTC by default."
_TO = "A folder of the servers', or s3://BUCKET/PREFIX. By default, where they are set to archive."


@at_tables
def archive(
    target: Target,
    before: Annotated[str, typer.Option(metavar="TIME", help=_BEFORE)],
    to: Annotated[str | None, typer.Option(metavar="URL", help=_TO)] = None,
    as_json: AsJson = False,
) -> None:
    """Move finished, settled and reconciled hands to Parquet files. They can still be read."""
    from greekholdem.cli.printing.screen import counting
    from greekholdem.history import printable

    before_ms, location = unix_ms("--before", before), _location(to)
    files: dict[str, int] = {}
    problems: dict[str, None] = {}

    async def move(admin: "Client") -> None:
        with counting("Archiving hands", quiet=as_json) as advance:
            async for step in admin.archive.hands(before_ms, location):
                problems.update(dict.fromkeys(step.problems))
                if step.file:
                    files[step.file] = step.hands
                    advance(step.hands)

    as_admin(target, move)
    hands = sum(files.values())
    if as_json:
        typer.echo(json.dumps({"hands": hands, "files": list(files), "problems": list(problems)}))
    else:
        typer.echo(f"Hands archived: {hands:,}. Files written: {len(files):,}.")
        for problem in problems:
            typer.echo(printable(f"Problem: {problem}"))
    if problems:
        raise typer.Exit(1)


def _location(text: str | None) -> str:
    from greekholdem.runtime.archive.location import parse_location

    if text is None:
        return ""
    is_path = text.strip() and ":/" not in text
    try:
        return parse_location(str(Path(text).expanduser().absolute()) if is_path else text)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--to") from None
