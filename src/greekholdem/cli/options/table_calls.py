"""What the commands for the table service's staff share: their options, and how they connect."""

from collections.abc import AsyncIterable, Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from greekholdem.cli.options.target import (
    BearerToken,
    Data,
    TableAddresses,
    Target,
    TlsCa,
    WalletAddresses,
    present_as,
)
from greekholdem.cli.stopping import run_or_stop
from greekholdem.runtime.auth.roles import Role

if TYPE_CHECKING:
    from greekholdem.client import Client

T = TypeVar("T")

MAX_NUMBER = 2**63 - 1

TableArgument = Annotated[str, typer.Argument(metavar="ID", help="The table.")]
Why = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why, for the staff log.")]


def at_tables(work: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options that pick a stack, which it gets as its first argument."""

    def command(
        data: Data, table_address: TableAddresses, token: BearerToken, tls_ca: TlsCa, **own: object
    ) -> None:
        work(Target.of(data, table_address, tls_ca=tls_ca, token=token), **own)

    present_as(
        command, work, data=Data, table_address=TableAddresses, token=BearerToken, tls_ca=TlsCa
    )
    return command


def at_both(work: Callable[..., None]) -> Callable[..., None]:
    """Like `at_tables`, for a command that calls the wallet too."""

    def command(
        data: Data,
        table_address: TableAddresses,
        wallet_address: WalletAddresses,
        token: BearerToken,
        tls_ca: TlsCa,
        **own: object,
    ) -> None:
        if table_address and not wallet_address:
            raise typer.BadParameter("give --wallet-address too")
        work(Target.of(data, table_address, wallet_address, tls_ca=tls_ca, token=token), **own)

    options = {"data": Data, "table_address": TableAddresses, "wallet_address": WalletAddresses}
    present_as(command, work, **options, token=BearerToken, tls_ca=TlsCa)
    return command


def as_admin(target: Target, work: Callable[["Client"], Awaitable[T]]) -> T:
    return as_role(Role.ADMIN, target, work)


def as_role(role: Role, target: Target, work: Callable[["Client"], Awaitable[T]]) -> T:
    """On a remote stack the caller has only the roles of their own token."""

    async def connected() -> T:
        async with target.client(role) as client:
            return await work(client)

    return run_or_stop(connected())


def list_as_admin(target: Target, items: Callable[["Client"], AsyncIterable[T]]) -> list[T]:
    async def listed(client: "Client") -> list[T]:
        return [item async for item in items(client)]

    return as_admin(target, listed)
