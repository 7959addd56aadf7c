"""The `Tracer` on OpenTelemetry's SDK, which queues spans and exports them from a thread."""

import asyncio
import threading
from collections.abc import Mapping
from functools import lru_cache
from importlib.metadata import version

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON, Decision
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.tracing.spans import Ids, Span, Subject

LAST_EXPORT_S = 2  # A collector that is down must not hold up a stopping process.
DECISIONS_REMEMBERED = 16_384

_W3C = TraceContextTextMapPropagator()


class _GivenIds(IdGenerator):
    """The SDK takes no ids as arguments. Only the event loop's thread makes spans."""

    next = Ids(0, 0)

    def generate_trace_id(self) -> int:
        return self.next.trace_id

    def generate_span_id(self) -> int:
        return self.next.span_id


class OtelTracer:
    def __init__(self, service: str, exporter: str) -> None:
        ours = {"service.name": f"greekholdem-{service}", "service.version": version("greekholdem")}
        self._ids = _GivenIds()
        try:
            self._provider = provider = TracerProvider(
                resource=Resource.create(ours).merge(OTELResourceDetector().detect()),
                shutdown_on_exit=False,
                id_generator=self._ids,
            )
            provider.add_span_processor(BatchSpanProcessor(_exporter(exporter)))
        except (ValueError, OSError) as error:
            raise SetupError(f"cannot use the OTEL_* variables: {error}") from None
        # The operator's sampler judges whole traces. A batch's span is kept if any member's is.
        self._sampler, provider.sampler = provider.sampler, ALWAYS_ON
        self._tracer = provider.get_tracer("greekholdem")
        self._sample = lru_cache(DECISIONS_REMEMBERED)(self._ask_sampler)

    def is_sampled(self, subject: Subject) -> bool:
        return self._sample(subject)

    def record(self, span: Span) -> None:
        self._ids.next = span.ids
        started = self._tracer.start_span(
            span.name,
            _context(span.parent),
            trace.SpanKind[span.kind],
            span.attributes,
            [trace.Link(_span_context(ids)) for ids in span.links],
            span.start_ns,
        )
        if span.error:
            started.set_attribute("error.type", span.error)
            started.set_status(trace.StatusCode.ERROR)
        started.end(max(span.start_ns, span.end_ns))  # The start may be by another host's clock.

    def headers(self, ids: Ids) -> dict[str, str]:
        headers: dict[str, str] = {}
        _W3C.inject(headers, _context(ids))
        return headers

    def ids_in(self, headers: Mapping[str, object]) -> Ids | None:
        found = trace.get_current_span(_W3C.extract(headers)).get_span_context()
        return Ids(found.trace_id, found.span_id) if found.is_valid else None

    async def close(self) -> None:
        await asyncio.sleep(0)  # for the spans that are about to be recorded
        flushing = threading.Thread(target=self._provider.shutdown, daemon=True)
        flushing.start()
        await asyncio.to_thread(flushing.join, LAST_EXPORT_S)

    def _ask_sampler(self, subject: Subject) -> bool:
        result = self._sampler.should_sample(Context(), subject.root.trace_id, subject.kind)
        return result.decision is Decision.RECORD_AND_SAMPLE


def _exporter(name: str) -> SpanExporter:
    if name == "console":
        return ConsoleSpanExporter()
    if name == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as by_grpc

        return by_grpc.OTLPSpanExporter()
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as by_http

    return by_http.OTLPSpanExporter()


def _span_context(ids: Ids) -> trace.SpanContext:
    return trace.SpanContext(*ids, False, trace.TraceFlags(trace.TraceFlags.SAMPLED))


def _context(parent: Ids | None) -> Context:
    if parent is None:
        return Context()
    return trace.set_span_in_context(trace.NonRecordingSpan(_span_context(parent)), Context())
