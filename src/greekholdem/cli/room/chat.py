"""`greekholdem chat`: reading and moderating what players say."""

from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.table_calls import MAX_NUMBER, Why, as_admin, at_tables, list_as_admin
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson, iso_time, show_list
from greekholdem.cli.room.site import PlayerId

if TYPE_CHECKING:
    from greekholdem.client import Client
    from greekholdem.v1.chat_pb2 import ChatRecord

HOUR_MS = 3_600_000
MAX_BAR_HOURS = 87_600

OnlyPlayer = Annotated[str, typer.Option("--player", metavar="ID", help="Only this player's.")]

app = typer.Typer(help="Read and moderate table chat.", no_args_is_help=True)


@app.command("list")
@at_tables
def list_messages(
    target: Target,
    table: Annotated[str, typer.Option(metavar="ID", help="Only this table's.")] = "",
    player: OnlyPlayer = "",
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="How many at most.")] = 100,
    reason: Why = "",
    as_json: AsJson = False,
) -> None:
    """Print the latest messages, newest first. The look goes in the staff log."""

    async def newest(client: "Client") -> list["ChatRecord"]:
        records = []
        async for record in client.chat.messages(table_id=table, player_id=player, reason=reason):
            records.append(record)
            if len(records) == limit:
                break
        return records

    found = as_admin(target, newest)
    rows = (
        (m.message_id, iso_time(m.time_ms), m.table_id, each.player_id, m.text, each.removed_by)
        for each in found
        for m in [each.message]
    )
    show_list(found, ("Message", "Time", "Table", "Player", "Text", "Removed by"), rows, as_json)


@app.command()
@at_tables
def remove(
    target: Target,
    message: Annotated[
        int, typer.Argument(metavar="MESSAGE", min=1, max=MAX_NUMBER, help="Its number.")
    ],
    reason: Why,
) -> None:
    """Take a message off every screen. Do not quote it in the reason, which cannot be erased."""
    as_admin(target, lambda client: client.chat.remove(message, reason))
    typer.echo("The message is removed.")


@app.command()
@at_tables
def bar(
    target: Target,
    player: PlayerId,
    reason: Why,
    hours: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=MAX_BAR_HOURS, help="Or else until it is lifted."),
    ] = None,
) -> None:
    """Stop a player from sending messages. They can still play."""
    duration_ms = (hours or 0) * HOUR_MS
    as_admin(target, lambda client: client.chat.bar(player, reason, duration_ms=duration_ms))
    typer.echo("The player is barred from chat.")


@app.command()
@at_tables
def lift(target: Target, player: PlayerId, reason: Why) -> None:
    """End a player's bar from chat."""
    as_admin(target, lambda client: client.chat.lift_bar(player, reason))
    typer.echo("The player is not barred from chat.")


@app.command()
@at_tables
def bars(target: Target, player: OnlyPlayer = "", as_json: AsJson = False) -> None:
    """Print the bars that are in force, newest first."""
    found = list_as_admin(target, lambda client: client.chat.bars(player))
    rows = (
        (b.player_id, iso_time(b.until_ms) if b.until_ms else "no end", b.reason, b.barred_by)
        for b in found
    )
    show_list(found, ("Player", "Until", "Reason", "By"), rows, as_json)
