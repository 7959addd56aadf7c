"""`greekholdem players`: export or erase what the room holds on one player."""

import json
from collections import Counter
from pathlib import Path

import typer

from greekholdem.cli.options.table_calls import Why
from greekholdem.cli.options.target import (
    BearerToken,
    Data,
    TableAddresses,
    Target,
    TlsCa,
    WalletAddresses,
)
from greekholdem.cli.options.wallet_calls import Player
from greekholdem.cli.stopping import run_or_stop
from greekholdem.history import printable
from greekholdem.runtime.auth.roles import Role

app = typer.Typer(help="Export or erase a player's data.", no_args_is_help=True)


@app.command()
def export(
    player: Player,
    data: Data = None,
    table_address: TableAddresses = None,
    wallet_address: WalletAddresses = None,
    token: BearerToken = None,
    tls_ca: TlsCa = None,
) -> None:
    """Print all that the room holds on a player, as a line of JSON for each record.

    The last line counts the records, so an export that was cut short shows.
    """
    target = _both(data, table_address, wallet_address, token, tls_ca)

    async def work() -> None:
        counts: Counter[str] = Counter()
        async with target.client(Role.SUPPORT) as client:
            async for kind, fields in client.player_data.export(player):
                counts[kind] += 1
                typer.echo(json.dumps({"record": kind, **fields}))
        typer.echo(json.dumps({"record": "end", "player_id": player, "counts": counts}))

    run_or_stop(work())


@app.command()
def erase(
    player: Player,
    reason: Why,
    data: Data = None,
    table_address: TableAddresses = None,
    wallet_address: WalletAddresses = None,
    token: BearerToken = None,
    tls_ca: TlsCa = None,
) -> None:
    """Delete what the books and receipts do not need, for a player who has no money here."""
    target = _both(data, table_address, wallet_address, token, tls_ca)

    async def work() -> None:
        async with target.client(Role.ADMIN) as client:
            await client.player_data.erase(player, reason)

    run_or_stop(work())
    typer.echo(
        f"{printable(player)} is erased, and signed out. The ledger, their hands, their bars and"
        " limits, flags and the staff log remain under that id."
    )


def _both(
    data: Path | None,
    tables: list[str] | None,
    wallets: list[str] | None,
    token: str | None,
    tls_ca: Path | None,
) -> Target:
    if tables and not wallets:
        raise typer.BadParameter("give --wallet-address too")
    return Target.of(data, tables, wallets, tls_ca=tls_ca, token=token)
