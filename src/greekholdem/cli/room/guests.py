"""`greekholdem guests`: who is invited to a private table."""

from typing import Annotated

import typer

from greekholdem.cli.options.table_calls import (
    TableArgument,
    Why,
    as_admin,
    at_tables,
    list_as_admin,
)
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson, iso_time, show_list
from greekholdem.cli.room.site import PlayerId

app = typer.Typer(help="Invite players to private tables.", no_args_is_help=True)


@app.command()
@at_tables
def invite(
    target: Target,
    table_id: TableArgument,
    players: Annotated[list[str], typer.Argument(metavar="PLAYER...", help="Their ids.")],
    reason: Why,
) -> None:
    """Let players find, watch and sit at a table that was opened with `private = true`."""
    as_admin(target, lambda client: client.private_tables.invite(table_id, players, reason))
    typer.echo("They are invited.")


@app.command()
@at_tables
def remove(target: Target, table_id: TableArgument, player: PlayerId, reason: Why) -> None:
    """Withdraw an invitation. A player who has a seat keeps it until they leave."""
    as_admin(target, lambda client: client.private_tables.remove(table_id, player, reason))
    typer.echo("The player is not a guest.")


@app.command("list")
@at_tables
def list_guests(target: Target, table_id: TableArgument, as_json: AsJson = False) -> None:
    """Print a table's guests, newest first."""
    found = list_as_admin(target, lambda client: client.private_tables.guests(table_id))
    rows = ((each.guest_id, each.invited_by, iso_time(each.time_ms)) for each in found)
    show_list(found, ("Player", "Invited by", "Since"), rows, as_json)


@app.command()
@at_tables
def tables(target: Target, player: PlayerId, as_json: AsJson = False) -> None:
    """Print the open tables of which a player is a guest."""
    invitations = list_as_admin(target, lambda client: client.private_tables.invitations(player))
    found = [each.table for each in invitations]
    rows = ((t.table_id, t.config.name, t.config.host_id, t.players) for t in found)
    show_list(found, ("Table", "Name", "Host", "Players"), rows, as_json)
