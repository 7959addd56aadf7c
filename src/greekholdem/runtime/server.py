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

from greekholdem.runtime.auth.authenticator import Authenticator, open_authenticator
from greekholdem.runtime.config.settings import ServiceSettings, Settings, split_address
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.logs import configure_logs
from greekholdem.runtime.rpc.health import Health, Probe
from greekholdem.runtime.rpc.interceptor import start_series
from greekholdem.runtime.rpc.listeners import Listeners

SHUTDOWN_GRACE_S = 3
OBJECTS_BETWEEN_COLLECTIONS = 50_000

_log = structlog.get_logger()


@dataclass(frozen=True)
class Wiring:
    """A service, ready to be served."""

    servicers: Mapping[str, Callable[[grpc.aio.Server], None]]  # registrars, by full service name
    probes: Mapping[str, Probe]  # must have "postgres"
    drain: Callable[[], Awaitable[None]] | None = None  # runs before the listener stops
    window_bytes: int = 0  # how far a caller may write ahead of our reading; 0 leaves it to gRPC
    # Runs before `drain`, while health is still SERVING: callers connect to no other server.
    wind_down: Callable[[], Awaitable[None]] | None = None


S = TypeVar("S", bound=Settings)
Wire = Callable[[S, Authenticator], AbstractAsyncContextManager[Wiring]]


def run(name: str, settings: S, wire: Wire[S]) -> None:
    """Serves gRPC until SIGTERM or SIGINT."""
    run_process(name, settings, serving(settings, wire))


def run_process(
    name: str, settings: ServiceSettings, service: AbstractAsyncContextManager[str]
) -> None:
    """Keeps `service`, which yields its address, open until SIGTERM or SIGINT."""

    async def serve_until_signalled() -> None:
        task = asyncio.current_task()
        assert task is not None
        for signum in (signal.SIGTERM, signal.SIGINT):
            # Cancelling the task stops it in start-up too. A second signal changes nothing.
            task.get_loop().add_signal_handler(signum, lambda: task.cancelling() or task.cancel())
        try:
            async with service as address:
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
    """Serves for the length of the block. It yields the public address."""
    ports = Listeners(settings)
    async with open_authenticator(settings) as tokens, wire(settings, tokens) as wiring:
        health = Health(list(wiring.servicers), wiring.probes)
        listeners = ports.bind(wiring.servicers, tokens, wiring.window_bytes)
        for listener in listeners:
            for service in listener.services:
                wiring.servicers[service](listener.server)
                start_series(service)
            health_pb2_grpc.add_HealthServicer_to_server(health.servicer, listener.server)
            names = [*listener.services, "grpc.health.v1.Health", reflection.SERVICE_NAME]
            reflection.enable_server_reflection(names, listener.server)
        # The health port starts last, so that it never vouches for one that is not yet open.
        for listener in listeners:
            await listener.server.start()
        watcher = asyncio.create_task(health.watch())
        try:
            yield listeners[0].address
        finally:
            if wiring.wind_down:
                await wiring.wind_down()
            watcher.cancel()
            await health.servicer.enter_graceful_shutdown()
            if wiring.drain:
                await wiring.drain()
            await asyncio.gather(*(each.server.stop(SHUTDOWN_GRACE_S) for each in listeners))
