"""Outgoing gRPC channels that notice a dead peer, and come back, within seconds."""

import ipaddress
import json
from collections.abc import Sequence

import grpc

from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.settings import split_address

MAX_RECONNECT_DELAY_MS = 1000
KEEPALIVE_MS = 3000

_OPTIONS = (
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", MAX_RECONNECT_DELAY_MS),
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.keepalive_timeout_ms", KEEPALIVE_MS),
    ("grpc.http2.ping_timeout_ms", KEEPALIVE_MS),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
)


def open_channel(
    addresses: Sequence[str], credentials: grpc.ChannelCredentials | None = None
) -> grpc.aio.Channel:
    """Spreads calls over whichever answer: of several IPv4 addresses, or of one name's."""
    target = _target(addresses)
    if credentials is None:
        return grpc.aio.insecure_channel(target, _OPTIONS)
    return grpc.aio.secure_channel(target, credentials, _OPTIONS)


def bearer(token: str) -> tuple[tuple[str, str]]:
    return (("authorization", f"Bearer {token}"),)


def _target(addresses: Sequence[str]) -> str:
    for address in addresses:
        try:
            host, _ = split_address(address)
            if len(addresses) > 1:
                ipaddress.IPv4Address(host)
        except ValueError:
            raise SetupError(
                f"cannot use the address {address!r}: give one host:port, or several IPv4:port"
            ) from None
    if not addresses:
        raise SetupError("no address was given")
    return addresses[0] if len(addresses) == 1 else "ipv4:" + ",".join(addresses)
