"""`greekholdem halts`: tables that a refused settlement has stopped, or that are in quarantine."""

import json
from typing import Annotated

import typer

from greekholdem.cli.options.table_calls import (
    MAX_NUMBER,
    TableArgument,
    Why,
    as_admin,
    at_tables,
    list_as_admin,
)
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson, exact_time, show_list
from greekholdem.history import printable
from greekholdem.money import money

app = typer.Typer(help="Find and fix halted and quarantined tables.", no_args_is_help=True)


@app.command("list")
@at_tables
def list_halts(target: Target, as_json: AsJson = False) -> None:
    """Print each halted or quarantined table, with the cause."""
    found = list_as_admin(target, lambda client: client.oversight.halts())
    rows = (
        (
            halt.table_id,
            halt.settlement or "",
            exact_time(halt.queued_at_ms),
            halt.waiting,
            "In quarantine: " * halt.quarantined + halt.refusal,
        )
        for halt in found
    )
    show_list(found, ("Table", "Settlement", "Queued (UTC)", "Waiting", "Refusal"), rows, as_json)


@app.command()
@at_tables
def inspect(target: Target, table_id: TableArgument, as_json: AsJson = False) -> None:
    """Compare a table's log with its outbox and the ledger. Exit 1 if they disagree."""
    from greekholdem.wire.plain import plain

    found = as_admin(target, lambda client: client.oversight.inspect(table_id))
    unread = found.paid_out or found.quarantined
    logged = f"{found.logged_through} in the log, " * bool(found.logged_through or not unread)
    verdict = "It has been paid out." if found.paid_out else "They agree."
    lines = (
        f"Settlements: {logged}{found.settled_through} in the ledger, {found.waiting} waiting.",
        *(map(printable, found.problems) if found.problems else [verdict]),
        f"Entries that a repair would change: {found.entries_to_repair}.",
    )
    typer.echo(json.dumps(plain(found)) if as_json else "\n".join(lines))
    raise typer.Exit(1 if found.problems else 0)


@app.command()
@at_tables
def repair(
    target: Target,
    table_id: TableArgument,
    reason: Why,
    waive_closing: Annotated[
        int,
        typer.Option(
            metavar="SETTLEMENT",
            min=0,
            max=MAX_NUMBER,
            show_default=False,
            help="Give up the proof of this settlement's hand, which the dealer will never close.",
        ),
    ] = 0,
) -> None:
    """Rebuild a table's waiting settlements from its log, and try them at once."""
    repaired = as_admin(
        target,
        lambda client: client.oversight.repair(table_id, reason, waive_closing=waive_closing),
    )
    typer.echo(f"Entries changed: {repaired}. The table deals once its settlements are taken.")


@app.command()
@at_tables
def retry(target: Target, table_id: TableArgument, reason: Why) -> None:
    """Try a table's waiting settlements at once, as they are, and load it if it is quarantined."""
    as_admin(target, lambda client: client.oversight.retry(table_id, reason))
    typer.echo("It is being tried again. `halts list` shows whether it is still held up.")


@app.command("pay-out")
@at_tables
def pay_out(
    target: Target,
    table_id: TableArgument,
    reason: Why,
    void_unsettled: Annotated[
        bool,
        typer.Option(
            "--void-unsettled", help="Give up the finished hands that the wallet refuses."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Close a quarantined or halted table, and pay its players what the ledger holds for them."""
    paid = as_admin(
        target,
        lambda client: client.oversight.pay_out(table_id, reason, void_unsettled=void_unsettled),
    )
    rows = ((each.player_id, money(each.amount, each.currency)) for each in paid)
    show_list(paid, ("Player", "Paid"), rows, as_json)
