"""Whether a service traces, by the standard `OTEL_*` variables."""

import os
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit

import structlog

from greekholdem.runtime.config.environment import OTEL_PREFIX, otel_variables
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.tracing.spans import Tracer

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
_PROTOCOLS = ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")

_log = structlog.get_logger()


@asynccontextmanager
async def open_tracer(service: str) -> AsyncIterator[Tracer | None]:
    """None if tracing is off. OpenTelemetry is then never imported."""
    given, tracer = otel_variables(), None
    try:
        if exporter := chosen_exporter(given):
            # The SDK reads the environment itself, and takes an empty value for a setting.
            for name in [name for name in os.environ if name.startswith(OTEL_PREFIX)]:
                del os.environ[name]
            os.environ.update(given)
            try:
                from greekholdem.runtime.tracing.otel import OtelTracer

                tracer = OtelTracer(service, exporter)
            except ImportError as error:
                raise SetupError(
                    f"tracing is switched on, but {error.name} is missing:"
                    " install the extra, greekholdem[tracing], or set OTEL_TRACES_EXPORTER=none"
                ) from None
            _log.info("tracing", exporter=exporter)
    except SetupError as error:
        if "OTEL_TRACES_EXPORTER" in given:
            raise
        # Some platforms give every process an endpoint, and that must not stop a room.
        _log.error("nothing will be traced", error=str(error))
    try:
        yield tracer
    finally:
        if tracer:
            await tracer.close()


@contextmanager
def opentelemetry_hidden() -> Iterator[None]:
    """For a service's imports. redis-py loads the SDK if it finds it, for metrics of its own."""
    if "opentelemetry" in sys.modules:
        yield
        return
    sys.modules["opentelemetry"] = None  # type: ignore[assignment]  # which makes an import fail
    try:
        yield
    finally:
        del sys.modules["opentelemetry"]


def chosen_exporter(given: dict[str, str]) -> str | None:
    """One of console, grpc and http/protobuf."""
    endpoint = next((name for name in _ENDPOINTS if name in given), None)
    exporter = given.get("OTEL_TRACES_EXPORTER", "otlp" if endpoint else "none").lower()
    if exporter == "none" or given.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return None
    if exporter == "console":
        return exporter
    if exporter != "otlp":
        raise SetupError("OTEL_TRACES_EXPORTER must be otlp, console or none")
    named = next((name for name in _PROTOCOLS if name in given), "")
    protocol = given.get(named, "http/protobuf").lower()
    if protocol not in ("http/protobuf", "grpc"):
        raise SetupError(f"{named} must be http/protobuf or grpc")
    if endpoint and protocol != "grpc" and not _is_url(given[endpoint]):
        raise SetupError(f"{endpoint} must be a URL that begins with http:// or https://")
    return protocol


def _is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
