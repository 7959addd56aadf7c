"""The card room's public gRPC API, called with the visitor's own token."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

import grpc

from greekholdem.client.connection.owner_channels import OwnerChannels
from greekholdem.runtime.config.settings import is_loopback
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.web.settings import WebSettings, listed

CALL_TIMEOUT_S = 10.0
PURCHASE_TIMEOUT_S = 25.0  # An operator's wallet has 15 s to answer.

_Request = TypeVar("_Request")
_Response = TypeVar("_Response")


@dataclass(frozen=True)
class Api:
    tables: grpc.aio.Channel
    wallets: grpc.aio.Channel
    dealers: grpc.aio.Channel | None
    owners: OwnerChannels  # to the table nodes' own addresses
    chat: grpc.aio.Channel  # to the table nodes, by connections that carry no play


@asynccontextmanager
async def open_api(settings: WebSettings) -> AsyncIterator[Api]:
    async with AsyncExitStack() as exits:

        def connect(text: str) -> grpc.aio.Channel:
            addresses = listed(text)
            channel = open_channel(addresses, _tls(settings, addresses), settings.api_server_name)
            exits.push_async_exit(channel)
            return channel

        dealers = connect(settings.dealer_address) if settings.dealer_address else None
        tables, given = connect(settings.table_address), listed(settings.table_address)
        tls, name = _tls(settings, given), settings.api_server_name
        owners = OwnerChannels(given, tls, name, settings.tls_by_mesh)
        exits.push_async_callback(owners.close)
        wallets, chat = connect(settings.wallet_address), connect(settings.table_address)
        yield Api(tables, wallets, dealers, owners, chat)


async def call(
    method: "grpc.aio.UnaryUnaryMultiCallable[_Request, _Response]",
    request: _Request,
    token: str,
    timeout_s: float = CALL_TIMEOUT_S,
) -> _Response:
    """One unary call. Whatever goes wrong is raised as a `Refusal`."""
    try:
        return await method(request, metadata=bearer(token), timeout=timeout_s)
    except grpc.aio.AioRpcError as error:
        raise refusal_from(error) from None


def _tls(settings: WebSettings, addresses: list[str]) -> grpc.ChannelCredentials | None:
    if settings.api_ca_file:
        return grpc.ssl_channel_credentials(settings.api_ca_file.read_bytes())
    try:
        plain = settings.tls_by_mesh or all(map(is_loopback, addresses))
    except ValueError:
        plain = False  # `open_channel` names the bad address.
    return None if plain else grpc.ssl_channel_credentials()
