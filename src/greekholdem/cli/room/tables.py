"""`greekholdem tables`, `templates` and `rake`: running the room."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.amounts import stake
from greekholdem.cli.options.period import Since, Until, period_ms
from greekholdem.cli.options.table_calls import (
    TableArgument,
    Why,
    as_admin,
    at_tables,
    list_as_admin,
)
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson, Sum, show_list, word
from greekholdem.engine import Structure
from greekholdem.money import figure, money

if TYPE_CHECKING:
    from greekholdem.client import TableConfig

_FILE_HELP = "A TOML file with the fields of TableConfig."

ConfigFile = Annotated[Path, typer.Argument(metavar="FILE", help=_FILE_HELP)]
Blind = Annotated[int, typer.Option(metavar="N", parser=stake, help="In minor units.")]
TemplateId = Annotated[str, typer.Argument(metavar="ID", help="The template.")]

tables = typer.Typer(help="List, open, pause and close tables.", no_args_is_help=True)
templates = typer.Typer(help="Keep tables open from versioned templates.", no_args_is_help=True)


class Order(StrEnum):
    OPENED = "opened"
    NAME = "name"
    STAKES = "stakes"
    PLAYERS = "players"
    FREE_SEATS = "free-seats"
    WAITING = "waiting"
    AVERAGE_POT = "average-pot"
    HANDS_PER_HOUR = "hands-per-hour"


@tables.command("list")
@at_tables
def list_tables(
    target: Target,
    structure: Annotated[Structure | None, typer.Option(case_sensitive=False)] = None,
    currency: Annotated[str, typer.Option(metavar="CODE")] = "",
    min_small_blind: Blind = 0,
    max_small_blind: Blind = 0,
    min_free_seats: Annotated[int, typer.Option(metavar="N", min=0, max=10)] = 0,
    name: Annotated[
        str, typer.Option(metavar="WORDS", help="In the name, whatever the case and accents.")
    ] = "",
    sort: Annotated[Order, typer.Option(case_sensitive=False, help="Least first.")] = Order.OPENED,
    descending: Annotated[bool, typer.Option("--descending", help="Greatest first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the lobby."""
    from greekholdem.client import TableFilter
    from greekholdem.v1 import game_pb2

    wanted = TableFilter(
        structure=game_pb2.Structure.Value(
            f"STRUCTURE_{structure.name if structure else 'UNSPECIFIED'}"
        ),
        currency=currency.strip().upper(),
        min_small_blind=min_small_blind,
        max_small_blind=max_small_blind,
        min_free_seats=min_free_seats,
        name=name,
    )

    found = list_as_admin(
        target, lambda client: client.tables(wanted, sort=sort, descending=descending)
    )
    rows = (
        (
            *(t.table_id, t.config.name, _game(t.config)),
            word(t, "status"),
            *(f"{t.players}/{t.config.seats}", t.waiting),
            *(Sum(t.average_pot, t.config.currency), t.hands_per_hour),
        )
        for t in found
    )
    headings = ("Table", "Name", "Game", "Status", "Seats", "Waiting", "Mean pot", "Hands/h")
    show_list(found, headings, rows, as_json)


@tables.command("open")
@at_tables
def open_table(target: Target, file: ConfigFile) -> None:
    """Open one table, and print its id."""
    config = _read(file)
    typer.echo(as_admin(target, lambda client: client.open_table(config)))


@tables.command("close")
@at_tables
def close_table(target: Target, table_id: TableArgument, reason: Why = "") -> None:
    """Let the hand in play finish, then cash every player out."""
    as_admin(target, lambda client: client.close_table(table_id, reason))
    typer.echo("The table closes when the hand in play has ended.")


@tables.command("pause")
@at_tables
def pause_table(target: Target, table_id: TableArgument, reason: Why) -> None:
    """Let the hand in play finish, then deal no more. Players keep their seats."""
    as_admin(target, lambda client: client.pause_table(table_id, reason))
    typer.echo("The table starts no new hand.")


@tables.command("resume")
@at_tables
def resume_table(target: Target, table_id: TableArgument, reason: Why) -> None:
    """End a pause."""
    as_admin(target, lambda client: client.resume_table(table_id, reason))
    typer.echo("The pause is over.")


@templates.command("put")
@at_tables
def put_template(
    target: Target,
    template_id: TemplateId,
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help=_FILE_HELP)] = None,
    retired: Annotated[bool, typer.Option("--retired", help="Open no more tables.")] = False,
    new_tables_only: Annotated[
        bool,
        typer.Option(
            "--new-tables-only", help="Open tables keep their terms, and close as they empty."
        ),
    ] = False,
) -> None:
    """Create a template, or its next version. Its tables follow from their next hand."""
    logging.basicConfig(format="Warning: %(message)s")  # The SDK logs what changes under players.
    if file:
        config, how = _read(file), {"retired": retired, "new_tables_only": new_tables_only}
        put = as_admin(target, lambda client: client.lobby.put_template(template_id, config, **how))
    elif retired:
        put = as_admin(target, lambda client: client.lobby.retire_template(template_id))
    else:
        raise typer.BadParameter("it is needed, unless you give --retired", param_hint="FILE")
    typer.echo(f"Stored as version {put.version}.")


@templates.command("list")
@at_tables
def list_templates(
    target: Target,
    template_id: Annotated[str, typer.Argument(metavar="[ID]", help="List its versions.")] = "",
    as_json: AsJson = False,
) -> None:
    """Print every template's newest version, or every version of one."""
    found = list_as_admin(target, lambda client: client.lobby.templates(template_id))
    rows = (
        (t.template_id, t.version, _game(t.config), "retired" if t.retired else "in use", t.put_by)
        for t in found
    )
    show_list(found, ("Template", "Version", "Game", "Status", "Put by"), rows, as_json)


@at_tables
def rake(
    target: Target,
    currency: Annotated[str, typer.Argument(metavar="CURRENCY", help="Such as EUR.")],
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Print the rake that each player has paid."""
    period, code = period_ms(since, until), currency.strip().upper()
    found = list_as_admin(target, lambda client: client.rake(code, *period))
    rows = [(player.player_id, player.hands, Sum(player.rake, code)) for player in found]
    total = ("All", "", Sum(sum(player.rake for player in found), code))
    show_list(found, ("Player", "Hands", "Rake"), [*rows, total], as_json)


def _read(file: Path) -> "TableConfig":
    from greekholdem.cli.options.table_file import read_config

    return read_config(file)


def _game(config: "TableConfig") -> str:
    small, big = (
        figure(config.small_blind, config.currency),
        money(config.big_blind, config.currency),
    )
    return f"{word(config, 'structure').replace('_', '-')} {small}/{big}"
