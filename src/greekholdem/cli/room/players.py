"""`greekholdem players`: export or erase what the room holds on one player."""

from typing import TYPE_CHECKING

import typer

from greekholdem.cli.options.table_calls import Why, as_admin, as_role, at_both
from greekholdem.cli.options.target import Target
from greekholdem.cli.options.wallet_calls import Player
from greekholdem.history import printable
from greekholdem.runtime.auth.roles import Role

if TYPE_CHECKING:
    from greekholdem.client import Client

app = typer.Typer(help="Export or erase a player's data.", no_args_is_help=True)


@app.command()
@at_both
def export(target: Target, player: Player) -> None:
    """Print all that the room holds on a player, as a line of JSON for each record.

    The last line counts the records, so an export that was cut short shows.
    """

    async def work(client: "Client") -> None:
        async for line in client.player_data.export_lines(player):
            typer.echo(line)

    as_role(Role.SUPPORT, target, work)


@app.command()
@at_both
def erase(target: Target, player: Player, reason: Why) -> None:
    """Delete what the books and receipts do not need, for a player who has no money here."""
    as_admin(target, lambda client: client.player_data.erase(player, reason))
    typer.echo(
        f"{printable(player)} is erased, and signed out. The ledger, their hands, their bars and"
        " limits, links, cases and the staff log remain under that id."
    )
