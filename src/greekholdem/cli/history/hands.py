"""`greekholdem hands`: export finished hands, as the caller saw them."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.period import Since, TableId, Until, period_ms
from greekholdem.cli.options.target import BearerToken, Data, TableAddresses, Target, TlsCa
from greekholdem.cli.stopping import run_or_stop
from greekholdem.tournament import ids

if TYPE_CHECKING:
    from greekholdem.client import HandFilter


class Format(StrEnum):
    TEXT = "text"
    PHH = "phh"


def hands(
    data: Data = None,
    player: Annotated[
        str, typer.Option(metavar="ID", help="Whose hands. The default is the token's player.")
    ] = "",
    table: TableId = "",
    tournaments: Annotated[
        bool, typer.Option("--tournaments", help="Tournaments' hands too, which are in chips.")
    ] = False,
    tournament: Annotated[
        str, typer.Option(metavar="ID", help="Only this tournament's hands.")
    ] = "",
    since: Since = None,
    until: Until = None,
    newest_first: Annotated[bool, typer.Option("--newest-first", help="Latest first.")] = False,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="For people, or for replay.")
    ] = Format.TEXT,
    table_address: TableAddresses = None,
    token: BearerToken = None,
    tls_ca: TlsCa = None,
) -> None:
    """Print a player's hands with the cards that they saw, or a table's as spectators saw them."""
    from greekholdem.client import HandFilter

    since_ms, until_ms = period_ms(since, until)
    if data and not player and not table:
        raise typer.BadParameter("give --player ID or --table ID")
    target = Target.of(data, table_address, tls_ca=tls_ca, token=token)
    which = HandFilter(
        player_id=player,
        table_id=table,
        since_ms=since_ms,
        until_ms=until_ms,
        newest_first=newest_first,
        include_tournaments=tournaments or not ids.is_cash(table),
        tournament_id=tournament,
    )
    if not run_or_stop(_export(target, which, form)):
        typer.echo("No finished hand matches.", err=True)


async def _export(target: Target, which: "HandFilter", form: Format) -> bool:
    from greekholdem.runtime.auth.roles import Role

    # PHH is UTF-8 wherever it is written. A story must get past whatever the terminal lacks.
    encoding = "utf-8" if form is Format.PHH else sys.stdout.encoding or "utf-8"
    player = which.player_id
    found = False
    async with (
        target.client(Role.PLAYER, player) if player else target.client(Role.SUPPORT) as room
    ):
        async for piece in room.history.export(which, as_text=form is Format.TEXT):
            sys.stdout.buffer.write(piece.encode(encoding, "backslashreplace"))
            sys.stdout.buffer.flush()
            found = True
    return found
