"""What the commands that go to a wallet share: how they connect, and how they print."""

import json
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from greekholdem.cli.amounts import minor_units
from greekholdem.cli.stopping import run_or_stop
from greekholdem.cli.target import (
    PATIENCE_S,
    SUBJECT,
    BearerToken,
    Data,
    Target,
    TlsCa,
    WalletAddresses,
    present_as,
)
from greekholdem.runtime.auth import Role

if TYPE_CHECKING:
    from google.protobuf.message import Message


Player = Annotated[str, typer.Argument(metavar="PLAYER", help="The player's id.")]
OnlyPlayer = Annotated[str, typer.Argument(metavar="[PLAYER]", help="Only this player's.")]
Currency = Annotated[
    str,
    typer.Argument(metavar="CURRENCY", help="Such as EUR.", parser=lambda c: c.strip().upper()),
]
Amount = Annotated[
    int, typer.Argument(metavar="AMOUNT", help="In minor units, such as cents.", parser=minor_units)
]
Why = Annotated[str, typer.Option("--reason", metavar="TEXT", help="For the staff log.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV, and nothing else.")]

_Subject = Annotated[
    str | None,
    typer.Option(
        "--as", metavar="ID", help="Who you are, on a local stack.", rich_help_panel="Which stack"
    ),
]
_CONNECTION = {
    "data": Data,
    "subject": _Subject,
    "wallet_address": WalletAddresses,
    "token": BearerToken,
    "tls_ca": TlsCa,
}

_Work = Callable[..., Awaitable[None]]


def at_wallet(role: Role) -> Callable[[_Work], Callable[..., None]]:
    """Makes a command of a coroutine whose first argument is the SDK's `Wallet`.

    The command gains the options that pick a stack. On a local one it acts in `role`.
    """

    def decorate(work: _Work) -> Callable[..., None]:
        def command(**options: Any) -> None:
            data, subject, wallets, token, tls_ca = map(options.pop, _CONNECTION)
            if options.get("as_json") and options.get("as_csv"):
                raise typer.BadParameter("give --json or --csv, not both")
            if subject and data is None:
                raise typer.BadParameter("--as needs --data: elsewhere your token says who you are")
            target = Target.of_wallet(data, wallets, tls_ca, token)
            try:
                "".join(each for each in (subject, *options.values()) if type(each) is str).encode()
            except UnicodeEncodeError:
                raise typer.BadParameter("an argument is not UTF-8 text") from None
            run_or_stop(connected(target, subject or SUBJECT, options))

        async def connected(target: Target, subject: str, options: dict[str, Any]) -> None:
            from greekholdem.client import Wallet
            from greekholdem.client.credentials import Credential
            from greekholdem.client.retries import Caller
            from greekholdem.runtime.channels import open_channel

            call = Caller(Credential(target.token_for(role, subject)), PATIENCE_S)
            async with open_channel(target.wallets, target.tls) as channel:
                await work(Wallet(channel, call), **options)

        present_as(command, work, **_CONNECTION)
        return command

    return decorate


def show_one(message: "Message", as_json: bool, words: str) -> None:
    from greekholdem.cli.plain import plain
    from greekholdem.history import printable

    typer.echo(json.dumps(plain(message)) if as_json else printable(words))


def show_list(
    found: Sequence["Message"],
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    as_json: bool,
    as_csv: bool,
) -> None:
    from greekholdem.cli.plain import plain
    from greekholdem.cli.screen import show_rows
    from greekholdem.client.spreadsheet import csv_line

    if as_json:
        typer.echo(json.dumps([plain(message) for message in found]))
    elif as_csv:
        show_csv("".join(map(csv_line, (headings, *rows))))
    else:
        show_rows(headings, rows)


def show_csv(text: str) -> None:
    typer.echo(text.encode(), nl=False)  # as bytes, so that no locale or platform changes it


def moment(unix_ms: int) -> str:
    return f"{datetime.fromtimestamp(unix_ms // 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"


def word(name: str) -> str:
    """An enum value's name without its two-word prefix: LIMIT_KIND_LOSS gives "loss"."""
    return name.split("_", 2)[2].lower()
