"""`greekholdem balance`, `statement`, `report` and `movements`: reading the ledger."""

import json
from contextlib import aclosing
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.period import TimeZone
from greekholdem.cli.options.wallet_calls import Currency, Player, at_wallet
from greekholdem.cli.printing.output import AsCsv, AsJson, Sum, iso_time, show_csv, show_list, word
from greekholdem.money import figure
from greekholdem.runtime.auth.roles import Role

if TYPE_CHECKING:
    from greekholdem.client import Wallet
    from greekholdem.v1.wallet_pb2 import Balance


@at_wallet(Role.SUPPORT)
async def balance(
    wallet: "Wallet", player: Player, as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    """Print a player's balances."""
    found = await wallet.balances(player, ask_operator=True)
    amounts = ["available", "at_tables", "held", "owed"]
    if any(each.operator_wallet for each in found):
        amounts += ["incoming", "outgoing", "operator_balance"]
    rows = ((each.currency, *(_cell(each, name) for name in amounts)) for each in found)
    show_list(found, ("currency", *amounts), rows, as_json, as_csv)


def _cell(held: "Balance", name: str) -> Sum | str:
    known = name != "operator_balance" or held.HasField("operator_balance")
    return Sum(getattr(held, name), held.currency) if known else "unknown"


@at_wallet(Role.SUPPORT)
async def statement(
    wallet: "Wallet",
    player: Player,
    currency: Currency,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Print every entry of a player's wallet, newest first."""
    found = [entry async for entry in wallet.statement(currency, player)]
    rows = (
        (
            iso_time(e.time_ms),
            word(e, "kind"),
            e.key,
            Sum(e.amount, currency),
            Sum(e.balance, currency),
        )
        for e in found
    )
    show_list(found, ("time", "kind", "key", "amount", "balance"), rows, as_json, as_csv)


@at_wallet(Role.FINANCE)
async def report(
    wallet: "Wallet",
    date: Annotated[str, typer.Argument(metavar="DATE", help="Such as 2026-03-29.")],
    time_zone: TimeZone = "UTC",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Print a day's opening balances, movements and closing balances, by currency."""
    from greekholdem.cli.printing.screen import show_rows
    from greekholdem.client.money.spreadsheet import day_csv, day_figures
    from greekholdem.wire.plain import plain

    day = await wallet.accounting.day_report(date.strip(), time_zone.strip())
    if as_json:
        typer.echo(json.dumps(plain(day)))
    elif as_csv:
        show_csv(day_csv(day))
    else:
        typer.echo(f"{day.date} in {day.time_zone}, {'final' if day.final else 'so far'}")
        if not (columns := {each.currency: day_figures(each) for each in day.currencies}):
            typer.echo("The ledger was empty.")
            return
        rows = (
            (
                name.replace("_", " ").capitalize(),
                *(f"{figure(each[name], currency):>15}" for currency, each in columns.items()),
            )
            for name in day_figures(day.currencies[0])
        )
        show_rows(("", *(f"{currency:>15}" for currency in columns)), rows)


@at_wallet(Role.FINANCE)
async def movements(
    wallet: "Wallet",
    after: Annotated[
        int,
        typer.Option(metavar="ID", min=0, max=2**63 - 1, help="The last transaction_id you have."),
    ] = 0,
    follow: Annotated[bool, typer.Option("--follow", help="Wait for new ones.")] = False,
) -> None:
    """Print every movement of money once and in order, as a line of JSON."""
    from greekholdem.wire.plain import plain

    async with aclosing(wallet.accounting.movements(after, follow=follow)) as feed:
        async for transaction in feed:
            typer.echo(json.dumps(plain(transaction)))
