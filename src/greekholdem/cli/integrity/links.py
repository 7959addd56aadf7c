"""`greekholdem links`: players who may not sit at one table."""

from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.table_calls import MAX_NUMBER, Why, as_admin, at_tables, list_as_admin
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson, iso_time, show_list, show_one

if TYPE_CHECKING:
    from greekholdem.v1.integrity_pb2 import LinkGroup

OnlyPlayer = Annotated[str, typer.Option("--player", metavar="ID", help="Only this player's.")]

app = typer.Typer(help="Keep players from sitting with one another.", no_args_is_help=True)


@app.command()
@at_tables
def add(
    target: Target,
    players: Annotated[list[str], typer.Argument(metavar="PLAYER PLAYER...", help="Their ids.")],
    reason: Why,
    as_json: AsJson = False,
) -> None:
    """Link players. No two of them then share a cash table or a sit-and-go."""
    if len(set(players)) < 2:
        raise typer.BadParameter("give at least two different players")
    show_group(as_admin(target, lambda client: client.integrity.link(players, reason)), as_json)


@app.command("list")
@at_tables
def list_links(target: Target, player: OnlyPlayer = "", as_json: AsJson = False) -> None:
    """Print the link groups, newest first."""
    found = list_as_admin(target, lambda client: client.integrity.links(player))
    rows = (
        (g.group_id, ", ".join(g.player_ids), g.reason, g.added_by, iso_time(g.time_ms))
        for g in found
    )
    show_list(found, ("Group", "Players", "Reason", "By", "Since"), rows, as_json)


@app.command()
@at_tables
def remove(
    target: Target,
    group: Annotated[
        int, typer.Argument(metavar="GROUP", min=1, max=MAX_NUMBER, help="Its number in the list.")
    ],
    reason: Why,
    players: Annotated[
        list[str] | None, typer.Argument(metavar="[PLAYER...]", help="Only these leave it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """End a link group, or take players out of it."""
    left = as_admin(target, lambda client: client.integrity.unlink(group, reason, players or ()))
    show_group(left, as_json)


@app.command()
@at_tables
def suggest(target: Target, player: OnlyPlayer = "", as_json: AsJson = False) -> None:
    """Print players whose tokens had the same device or address, and who are not linked."""
    found = list_as_admin(target, lambda client: client.integrity.suggested_links(player))
    rows = ((", ".join(each.player_ids), each.kind, each.hash) for each in found)
    show_list(found, ("Players", "Same", "Hash"), rows, as_json)


def show_group(group: "LinkGroup", as_json: bool) -> None:
    state = f"keeps apart {', '.join(group.player_ids)}" if group.player_ids else "has ended"
    show_one(group, as_json, f"Link group {group.group_id} {state}.")
