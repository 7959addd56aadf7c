"""`greekholdem aliases`: who played at an anonymous table."""

import json
from typing import Annotated

import typer

from greekholdem.cli.options.table_calls import TableArgument, Why, as_admin, at_tables
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson
from greekholdem.history import printable


@at_tables
def aliases(
    target: Target,
    table_id: TableArgument,
    names: Annotated[list[str], typer.Argument(metavar="ALIAS...", help="As the table gave them.")],
    reason: Why,
    as_json: AsJson = False,
) -> None:
    """Say whose an anonymous table's aliases are. Exits 1 if it never gave one of them."""
    found = as_admin(target, lambda client: client.integrity.resolve(table_id, names, reason))
    if as_json:
        typer.echo(json.dumps({name: found.get(name) for name in names}))
    for name in () if as_json else names:
        whose = f"is {found[name]}" if name in found else "is no alias at this table"
        typer.echo(printable(f"{name} {whose}"))
    if not found.keys() >= set(names):
        raise typer.Exit(1)
