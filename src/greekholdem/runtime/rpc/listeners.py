"""Which ports a service opens, what each serves, and how each knows its callers.

| listener | serves                 | transport          | a caller is its |
| public   | v1 and frontend.v1     | TLS                | token           |
| internal | internal.v1            | mutual TLS         | certificate     |
| health   | health alone           | plain, for kubelet |                 |

gRPC cannot make a caller's certificate optional, hence two ports. On loopback the internal one may
be left out, as the local stack does: the public one then serves everything, by token.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import grpc

from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.config.settings import Settings, is_loopback
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.rpc.interceptor import AccessInterceptor, by_certificate, by_token
from greekholdem.runtime.rpc.quotas import Quotas
from greekholdem.runtime.tls.certificates import Certificate

MAX_REQUEST_BYTES = 4 * 1024 * 1024
# A caller looks our name up again only when a connection ends. Calls under way are not cut.
INTERNAL_CONNECTION_AGE_MS = 120_000
PUBLIC_CONNECTION_AGE_MS = 600_000

_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or two servers would share a port in silence
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
    ("grpc.http2.max_ping_strikes", 0),
)


@dataclass(frozen=True)
class Listener:
    server: grpc.aio.Server
    address: str
    services: list[str]


class Listeners:
    """Made before the service is wired, so that a wrong setting stops it before it acts."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        files = settings.public_tls_files()
        self._public = Certificate(*files).server_credentials() if files else None
        self._internal = None
        if settings.internal_listen:
            if not settings.internal_tls_dir:
                raise SetupError("GREEKHOLDEM_INTERNAL_LISTEN needs GREEKHOLDEM_INTERNAL_TLS_DIR")
            self._internal = Certificate.in_folder(settings.internal_tls_dir).server_credentials()

    def bind(
        self, services: Collection[str], authenticator: Authenticator, window_bytes: int
    ) -> list[Listener]:
        """The public listener comes first."""
        settings = self._settings
        internal = [name for name in services if name.startswith("greekholdem.internal.")]
        if internal:
            require_internal_port(settings)
        public = [name for name in services if not (settings.internal_listen and name in internal)]
        quotas = Quotas(settings.staff_calls_per_s, settings.gateway_calls_per_s)
        interceptor = AccessInterceptor(
            partial(by_token, authenticator), quotas, authenticator.revocations
        )
        server = _server(interceptor, PUBLIC_CONNECTION_AGE_MS, window_bytes)
        bound = [Listener(server, _bind(server, "LISTEN", settings.listen, self._public), public)]
        if address := settings.internal_listen:
            server = _server(
                AccessInterceptor(by_certificate), INTERNAL_CONNECTION_AGE_MS, window_bytes
            )
            address = _bind(server, "INTERNAL_LISTEN", address, self._internal)
            bound.append(Listener(server, address, internal))
        if address := settings.health_listen:
            bound.append(health_listener(address))
        return bound


def health_listener(address: str) -> Listener:
    server = grpc.aio.server(options=_OPTIONS)
    return Listener(server, _bind(server, "HEALTH_LISTEN", address, None), [])


def require_internal_port(settings: Settings) -> None:
    """For a service that other services call."""
    local = is_loopback(settings.listen) and not (settings.jwt_roles or settings.internal_tls_dir)
    if not (local or settings.internal_listen):
        raise SetupError(
            "set GREEKHOLDEM_INTERNAL_LISTEN and GREEKHOLDEM_INTERNAL_TLS_DIR: tokens stand in"
            " for the services' certificates only on loopback, with a fixed key and no role map"
        )


def _server(
    interceptor: AccessInterceptor, connection_age_ms: int, window_bytes: int
) -> grpc.aio.Server:
    options = [*_OPTIONS, ("grpc.max_connection_age_ms", connection_age_ms)]
    if window_bytes:
        # A busy server reads one message of a stream every few turns of its loop. Given gRPC's
        # usual megabytes, a client queues small messages faster than that, out of our sight. In a
        # small window its write waits for our read, and what it has to say meanwhile forms a batch.
        options += ("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", window_bytes)
    return grpc.aio.server(interceptors=[interceptor], options=options)


def _bind(
    server: grpc.aio.Server, setting: str, address: str, tls: grpc.ServerCredentials | None
) -> str:
    try:
        port = server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
    except RuntimeError:
        raise SetupError(
            f"cannot listen on {address} (GREEKHOLDEM_{setting}): the port is taken, or the host is"
            " not this one"
        ) from None
    return f"{address.rpartition(':')[0]}:{port}"
