"""Outgoing gRPC channels that notice a dead peer, and come back, within seconds."""

import ipaddress
import json
from collections.abc import Sequence

import grpc

from greekholdem.runtime import room_ids
from greekholdem.runtime.config.settings import split_address
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.rpc.switching import RoundRobin

MAX_RECONNECT_DELAY_MS = 1000
KEEPALIVE_MS = 3000
# To one address. Proxies allow about 100 streams on each, and gRPC queues the rest in silence.
MAX_CONNECTIONS = 200

# Without the health check, a server that has lost its database would still get its share.
_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "healthCheckConfig": {"serviceName": ""},
    "connectionScaling": {"maxConnectionsPerSubchannel": MAX_CONNECTIONS},
}
_OPTIONS = (
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", MAX_RECONNECT_DELAY_MS),
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.keepalive_timeout_ms", KEEPALIVE_MS),
    ("grpc.http2.ping_timeout_ms", KEEPALIVE_MS),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.dns_min_time_between_resolutions_ms", MAX_RECONNECT_DELAY_MS),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.max_connections_per_subchannel_cap", MAX_CONNECTIONS),
    ("grpc.enable_http_proxy", 0),
    ("grpc.service_config", json.dumps(_SERVICE_CONFIG)),
)


def open_channel(
    addresses: Sequence[str],
    credentials: grpc.ChannelCredentials | None = None,
    server_name: str | None = None,
) -> grpc.aio.Channel:
    """Spreads calls over whichever are healthy, of all that the addresses resolve to.

    A server's certificate must be for `server_name`, or else for the host in its address.
    """
    options = (*_OPTIONS, ("grpc.default_authority", server_name)) if server_name else _OPTIONS

    def connect(target: str) -> grpc.aio.Channel:
        if credentials is None:
            return grpc.aio.insecure_channel(target, options)
        return grpc.aio.secure_channel(target, credentials, options)

    hosts = [_host(address) for address in addresses]
    if not hosts:
        raise SetupError("no address was given")
    if len(hosts) == 1:
        return connect(f"dns:///{addresses[0]}")
    # gRPC balances such a list by itself, but expects one name of all its servers.
    if all(map(_is_ipv4, hosts)) and (credentials is None or server_name):
        return connect("ipv4:" + ",".join(addresses))
    return RoundRobin([connect(f"dns:///{address}") for address in addresses]).as_channel()


def open_probe(address: str) -> grpc.aio.Channel:
    """To a plain port, healthy or not, so that it can be asked which."""
    _host(address)
    options = (*_OPTIONS, ("grpc.inhibit_health_checking", 1))
    return grpc.aio.insecure_channel(f"dns:///{address}", options)


def bearer(token: str) -> tuple[tuple[str, str], ...]:
    return ("authorization", f"Bearer {token}"), (room_ids.HEADER, "1")


def _host(address: str) -> str:
    try:
        return split_address(address)[0]
    except ValueError:
        raise SetupError(f"cannot use the address {address!r}: expected host:port") from None


def _is_ipv4(host: str) -> bool:
    try:
        ipaddress.IPv4Address(host)
    except ValueError:
        return False
    return True
