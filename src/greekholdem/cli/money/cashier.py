"""`greekholdem cashier`: money in and out."""

from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.wallet_calls import (
    Amount,
    Currency,
    OnlyPlayer,
    Player,
    Why,
    at_wallet,
)
from greekholdem.cli.printing.output import AsCsv, AsJson, Sum, iso_time, show_list, show_one
from greekholdem.money import money
from greekholdem.runtime.auth.roles import Role

if TYPE_CHECKING:
    from greekholdem.client import Wallet

NewKey = Annotated[
    str, typer.Option("--key", metavar="KEY", help="The payment's reference. It acts only once.")
]
Key = Annotated[str, typer.Argument(metavar="KEY", help="The payment's reference.")]

app = typer.Typer(help="Deposit, withdraw, hold and reverse payments.", no_args_is_help=True)


@app.command()
@at_wallet(Role.CASHIER)
async def register(wallet: "Wallet", player: Player) -> None:
    """Make a player known to a wallet that takes registered players only."""
    await wallet.register_player(player)
    typer.echo("The player is registered.")


@app.command()
@at_wallet(Role.CASHIER)
async def deposit(
    wallet: "Wallet",
    player: Player,
    currency: Currency,
    amount: Amount,
    key: NewKey,
    as_json: AsJson = False,
) -> None:
    """Credit a player."""
    done = await wallet.deposit(player, currency, amount, key=key)
    show_one(done, as_json, f"Deposited. {_left(player, done.balance, currency)}")


@app.command()
@at_wallet(Role.CASHIER)
async def withdraw(
    wallet: "Wallet",
    player: Player,
    currency: Currency,
    amount: Amount,
    key: NewKey,
    as_json: AsJson = False,
) -> None:
    """Debit a player at once."""
    done = await wallet.withdraw(player, currency, amount, key=key)
    show_one(done, as_json, f"Withdrawn. {_left(player, done.balance, currency)}")


@app.command()
@at_wallet(Role.CASHIER)
async def hold(
    wallet: "Wallet",
    player: Player,
    currency: Currency,
    amount: Amount,
    key: NewKey,
    as_json: AsJson = False,
) -> None:
    """Set money aside for a withdrawal, until it is confirmed or cancelled."""
    done = await wallet.cashier.hold(player, currency, amount, key=key)
    show_one(done, as_json, f"Held. {_left(player, done.balance, currency)}")


@app.command()
@at_wallet(Role.CASHIER)
async def confirm(wallet: "Wallet", key: Key, as_json: AsJson = False) -> None:
    """Record that a held withdrawal was paid."""
    show_one(await wallet.cashier.confirm(key), as_json, "The withdrawal is confirmed.")


@app.command()
@at_wallet(Role.CASHIER)
async def cancel(wallet: "Wallet", key: Key, as_json: AsJson = False) -> None:
    """Give a held withdrawal back to its player."""
    show_one(await wallet.cashier.cancel(key), as_json, "The withdrawal is cancelled.")


@app.command()
@at_wallet(Role.CASHIER)
async def holds(
    wallet: "Wallet", player: OnlyPlayer = "", as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    """Print the withdrawals that are still held, oldest first."""
    found = [each async for each in wallet.cashier.holds(player)]
    rows = (
        (iso_time(h.time_ms), h.key, h.player_id, h.currency, Sum(h.amount, h.currency))
        for h in found
    )
    show_list(found, ("time", "key", "player_id", "currency", "amount"), rows, as_json, as_csv)


@app.command()
@at_wallet(Role.CASHIER)
async def reverse(wallet: "Wallet", key: Key, reason: Why, as_json: AsJson = False) -> None:
    """Take a deposit back, or block one that has not arrived."""
    done = await wallet.cashier.reverse(key, reason)
    if done.transaction_id:
        recovered, owed = (money(each, done.currency) for each in (done.recovered, done.owed))
        words = f"Reversed: {recovered} was taken back, and {owed} became a debt."
    else:
        words = "No deposit was posted under this key, and now none can be."
    show_one(done, as_json, words)


def _left(player: str, balance: int, currency: str) -> str:
    return f"That left {player} with {money(balance, currency)} available."
