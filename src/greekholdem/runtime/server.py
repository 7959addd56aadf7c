"""Runs one service: gRPC with health and reflection, metrics, logs, and a graceful end."""

import asyncio
import gc
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

import grpc
import prometheus_client
import structlog
import uvloop
from grpc_health.v1 import health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from greekholdem.runtime.auth import Authenticator
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.guard import Guard, start_series
from greekholdem.runtime.health import Health, Probe
from greekholdem.runtime.logs import configure_logs
from greekholdem.runtime.settings import Settings, is_loopback, split_address

MAX_REQUEST_BYTES = 4 * 1024 * 1024
SHUTDOWN_GRACE_S = 3
OBJECTS_BETWEEN_COLLECTIONS = 50_000

_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or two servers would share a port in silence
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
    ("grpc.http2.max_ping_strikes", 0),
)

_log = structlog.get_logger()


@dataclass(frozen=True)
class Wiring:
    """A service, ready to be served."""

    servicers: Mapping[str, Callable[[grpc.aio.Server], None]]  # registrars, by full service name
    probes: Mapping[str, Probe]  # must have "postgres"
    drain: Callable[[], Awaitable[None]] | None = None  # runs before the listener stops


S = TypeVar("S", bound=Settings)
Wire = Callable[[S, Authenticator], AbstractAsyncContextManager[Wiring]]


def run(name: str, settings: S, wire: Wire[S]) -> None:
    """Serves until SIGTERM or SIGINT."""

    async def serve_until_signalled() -> None:
        task = asyncio.current_task()
        assert task is not None
        for signum in (signal.SIGTERM, signal.SIGINT):
            # Cancelling the task stops it in start-up too. A second signal changes nothing.
            task.get_loop().add_signal_handler(signum, lambda: task.cancelling() or task.cancel())
        try:
            async with serving(settings, wire) as address:
                _log.info("serving", address=address)
                await asyncio.Event().wait()
        except asyncio.CancelledError:
            _log.info("stopped")

    configure_logs(name, settings.log_level)
    if settings.metrics_listen:
        host, port = split_address(settings.metrics_listen)
        try:
            prometheus_client.start_http_server(port, host)
        except OSError as error:
            raise SetupError(f"cannot use GREEKHOLDEM_METRICS_LISTEN: {error}") from None
    # A batch makes thousands of short-lived objects, which the default would scan again and again.
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    uvloop.run(serve_until_signalled())


@asynccontextmanager
async def serving(settings: S, wire: Wire[S]) -> AsyncIterator[str]:
    """Serves for the length of the block, at the address that it yields."""
    authenticator = Authenticator(
        settings.jwt_public_key_file.read_bytes(), settings.jwt_issuer, settings.jwt_audience
    )
    credentials = _credentials(settings)
    async with wire(settings, authenticator) as wiring:
        server = grpc.aio.server(interceptors=[Guard(authenticator)], options=_OPTIONS)
        for service, register in wiring.servicers.items():
            register(server)
            start_series(service)
        health = Health(list(wiring.servicers), wiring.probes)
        health_pb2_grpc.add_HealthServicer_to_server(health.servicer, server)
        names = [*wiring.servicers, "grpc.health.v1.Health", reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)
        port = _bind(server, settings.listen, credentials)
        await server.start()
        watcher = asyncio.create_task(health.watch())
        try:
            yield f"{settings.listen.rpartition(':')[0]}:{port}"
        finally:
            watcher.cancel()
            await health.servicer.enter_graceful_shutdown()
            if wiring.drain:
                await wiring.drain()
            await server.stop(SHUTDOWN_GRACE_S)


def _credentials(settings: Settings) -> grpc.ServerCredentials | None:
    cert, key = settings.tls_cert_file, settings.tls_key_file
    if cert and key:
        return grpc.ssl_server_credentials([(key.read_bytes(), cert.read_bytes())])
    if cert or key:
        raise SetupError("set both GREEKHOLDEM_TLS_CERT_FILE and GREEKHOLDEM_TLS_KEY_FILE")
    if not (is_loopback(settings.listen) or settings.tls_by_mesh):
        raise SetupError(
            f"refusing to listen on {settings.listen} without TLS: set GREEKHOLDEM_TLS_CERT_FILE"
            " and GREEKHOLDEM_TLS_KEY_FILE, or GREEKHOLDEM_TLS_BY_MESH=true if a mesh encrypts"
        )
    return None


def _bind(server: grpc.aio.Server, address: str, credentials: grpc.ServerCredentials | None) -> int:
    try:
        if credentials is None:
            return server.add_insecure_port(address)
        return server.add_secure_port(address, credentials)
    except RuntimeError:
        raise SetupError(
            f"cannot listen on {address} (GREEKHOLDEM_LISTEN): the port is taken, the host is not"
            " this one, or the TLS key and certificate do not match"
        ) from None
