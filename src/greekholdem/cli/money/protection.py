"""`greekholdem protection`: breaks, suspensions, freezes, reality checks and limits."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from greekholdem.cli.money import protection_feed
from greekholdem.cli.options.amounts import minor_units
from greekholdem.cli.options.wallet_calls import Currency, Player, Why, at_wallet
from greekholdem.cli.printing.output import AsCsv, AsJson, Sum, iso_time, show_list, until, word
from greekholdem.history import printable
from greekholdem.money import money
from greekholdem.runtime.auth.roles import Role

if TYPE_CHECKING:
    from greekholdem.client import Wallet
    from greekholdem.v1.protection_pb2 import PlayerLimit, Protection

_MINUTE_MS = 60_000
_HOUR_MS = 60 * _MINUTE_MS
_DAY_MS = 24 * _HOUR_MS

app = typer.Typer(
    help="Set a player's limits and breaks, or suspend or freeze them.", no_args_is_help=True
)


@app.command()
@at_wallet(Role.SUPPORT)
async def show(wallet: "Wallet", player: Player, as_json: AsJson = False) -> None:
    """Print a player's bars and limits, and how much of each limit is used."""
    _show(await wallet.protection.get(player), as_json)


@app.command()
@at_wallet(Role.SUPPORT)
async def limit(
    wallet: "Wallet",
    player: Player,
    kind: Annotated[Literal["deposit", "loss"], typer.Argument(case_sensitive=False)],
    period: Annotated[Literal["day", "week", "month"], typer.Argument(case_sensitive=False)],
    currency: Currency,
    amount: Annotated[
        int | None, typer.Argument(metavar="AMOUNT", help="In minor units.", parser=minor_units)
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="In place of an amount.")] = False,
    reason: Why = "",
    as_json: AsJson = False,
) -> None:
    """Set or lower a limit at once. Raising or removing one takes 24 hours."""
    if remove == (amount is not None):
        raise typer.BadParameter("give either AMOUNT or --remove")
    _show(
        await wallet.protection.set_limit(kind, period, currency, amount, player, reason), as_json
    )


@app.command()
@at_wallet(Role.SUPPORT)
async def time_out(
    wallet: "Wallet",
    player: Player,
    hours: Annotated[int, typer.Option(metavar="N", min=1, max=42 * 24, help="From now.")],
    reason: Why = "",
    as_json: AsJson = False,
) -> None:
    """Start or lengthen a time-out. Nothing can shorten it."""
    _show(await wallet.protection.time_out(hours * _HOUR_MS, player, reason), as_json)


@app.command()
@at_wallet(Role.SUPPORT)
async def exclude(
    wallet: "Wallet",
    player: Player,
    days: Annotated[
        int | None, typer.Option(metavar="N", min=30, max=3660, help="From now.")
    ] = None,
    permanent: Annotated[bool, typer.Option("--permanent", help="In place of --days.")] = False,
    reason: Why = "",
    as_json: AsJson = False,
) -> None:
    """Start or lengthen a self-exclusion. Nothing can shorten it."""
    if permanent == (days is not None):
        raise typer.BadParameter("give either --days or --permanent")
    span_ms = (days or 0) * _DAY_MS
    _show(
        await wallet.protection.self_exclude(span_ms, player, reason, permanent=permanent), as_json
    )


@app.command()
@at_wallet(Role.SUPPORT)
async def suspend(wallet: "Wallet", player: Player, reason: Why, as_json: AsJson = False) -> None:
    """Keep a player from depositing and playing. They can still withdraw: see `freeze`."""
    _show(await wallet.protection.suspend(player, reason), as_json)


@app.command()
@at_wallet(Role.SUPPORT)
async def lift(wallet: "Wallet", player: Player, reason: Why, as_json: AsJson = False) -> None:
    """Lift a suspension. Any time-out or self-exclusion stands."""
    _show(await wallet.protection.lift_suspension(player, reason), as_json)


@app.command()
@at_wallet(Role.SUPPORT)
async def freeze(wallet: "Wallet", player: Player, reason: Why, as_json: AsJson = False) -> None:
    """Stop withdrawals, holds, transfers and buy-ins from a player's account."""
    _show(await wallet.protection.freeze(player, reason), as_json)
    async for hold in wallet.cashier.holds(player):
        held = f"{money(hold.amount, hold.currency)} is already held under {printable(hold.key)}"
        typer.echo(f"Warning: {held}. Cancel it, unless the provider has paid.", err=True)


@app.command()
@at_wallet(Role.SUPPORT)
async def unfreeze(wallet: "Wallet", player: Player, reason: Why, as_json: AsJson = False) -> None:
    """End a freeze. Any suspension, time-out or self-exclusion stands."""
    _show(await wallet.protection.unfreeze(player, reason), as_json)


@app.command()
@at_wallet(Role.SUPPORT)
async def reality_check(
    wallet: "Wallet",
    player: Player,
    minutes: Annotated[int, typer.Option(metavar="N", min=0, max=24 * 60, help="0 for none.")],
    reason: Why = "",
    as_json: AsJson = False,
) -> None:
    """Set how often a player is shown a reality check."""
    _show(await wallet.protection.set_reality_check(minutes * _MINUTE_MS, player, reason), as_json)


@app.command()
@at_wallet(Role.SUPPORT)
async def history(
    wallet: "Wallet", player: Player, as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    """Print every limit, bar and freeze that a player has had, with who set it and when."""
    found = [each async for each in wallet.protection.history(player)]
    rows = (
        (iso_time(change.time_ms), protection_feed.in_words(change), change.changed_by, reason)
        for change, reason in ((each.change, each.reason) for each in found)
    )
    show_list(found, ("time", "change", "changed_by", "reason"), rows, as_json, as_csv)


app.command()(protection_feed.changes)
app.command()(protection_feed.replay)


def _show(protection: "Protection", as_json: bool) -> None:
    from greekholdem.cli.printing.screen import show_rows
    from greekholdem.wire.plain import plain

    if as_json:
        typer.echo(json.dumps(plain(protection)))
        return
    if protection.barred:
        typer.echo("The player may not deposit or play.")
    elif not protection.frozen:
        typer.echo("The player may deposit and play.")
    if protection.frozen:
        typer.echo("Frozen by staff: no withdrawal, hold, transfer or buy-in.")
    if protection.suspended:
        typer.echo("Suspended by staff.")
    breaks = {"Time-out": protection.time_out_until_ms, "Excluded": protection.excluded_until_ms}
    for name, until_ms in breaks.items():
        if until_ms:
            typer.echo(f"{name} {until(until_ms)}.")
    if protection.reality_check_ms:
        typer.echo(f"A reality check every {protection.reality_check_ms / _MINUTE_MS:g} min.")
    if protection.limits:
        headings = ("Limit", "Period", "Currency", "Amount", "Used", "Becomes")
        show_rows(headings, map(_row, protection.limits))


def _row(limit: "PlayerLimit") -> tuple[object, ...]:
    becomes = Sum(limit.next_amount, limit.currency) if limit.HasField("next_amount") else "none"
    return (
        *(word(limit, "kind"), word(limit, "period")),
        *(limit.currency, Sum(limit.amount, limit.currency), Sum(limit.used, limit.currency)),
        f"{becomes} at {iso_time(limit.changes_at_ms)}" if limit.changes_at_ms else "",
    )
