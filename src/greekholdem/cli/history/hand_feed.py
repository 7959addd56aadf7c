"""`greekholdem hand-feed`: finished hands, for the operator's own systems."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.table_calls import MAX_NUMBER, as_admin, at_tables
from greekholdem.cli.options.target import Target

if TYPE_CHECKING:
    from greekholdem.client import Client


@at_tables
def hand_feed(
    target: Target,
    after: Annotated[
        int, typer.Option(metavar="N", min=0, max=MAX_NUMBER, help="The last position dealt with.")
    ] = 0,
    follow: Annotated[bool, typer.Option("--follow", help="Wait for new hands.")] = False,
    tournaments: Annotated[
        bool, typer.Option("--tournaments", help="Tournaments' hands too, which are in chips.")
    ] = False,
) -> None:
    """Print every finished cash hand once, as a line of JSON with its position."""
    from greekholdem.wire.plain import plain

    async def copy(client: "Client") -> None:
        async for fed in client.oversight.hands(
            after, follow=follow, include_tournaments=tournaments
        ):
            typer.echo(json.dumps(plain(fed)))

    as_admin(target, copy)
