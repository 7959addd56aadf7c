"""An OTLP receiver on loopback, by HTTP and by gRPC, which keeps all that it is sent."""

import threading
from contextlib import asynccontextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as pb
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc


class Span(NamedTuple):
    service: str
    name: str
    trace: str
    id: str
    parent: str
    attributes: dict
    links: set  # of traces and ids


class Receiver(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.spans, self.raw = [], b""
        self.environments = {}  # for a service that is to export here, by protocol
        self.answering = threading.Event()  # Clear it, and HTTP exports hang.
        self.answering.set()
        self.held = 0
        self._lock = threading.Lock()

    async def Export(self, request, context):
        self.keep(request)
        return pb.ExportTraceServiceResponse()

    def keep(self, request):
        with self._lock:
            self.raw += request.SerializeToString()
            for sent in request.resource_spans:
                service = _attributes(sent.resource)["service.name"].removeprefix("greekholdem-")
                for span in (span for scope in sent.scope_spans for span in scope.spans):
                    ids = (
                        each.hex() for each in (span.trace_id, span.span_id, span.parent_span_id)
                    )
                    links = {(link.trace_id.hex(), link.span_id.hex()) for link in span.links}
                    self.spans.append(Span(service, span.name, *ids, _attributes(span), links))


def _attributes(holder):
    return {each.key: _value(each.value) for each in holder.attributes}


def _value(value):
    held = getattr(value, value.WhichOneof("value"))
    return list(map(_value, held.values)) if value.HasField("array_value") else held


@asynccontextmanager
async def receiving():
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            receiver.held += not receiver.answering.is_set()
            receiver.answering.wait()
            if self.path == "/v1/traces":
                receiver.keep(pb.ExportTraceServiceRequest.FromString(body))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    by_http, by_grpc = ThreadingHTTPServer(("127.0.0.1", 0), Handler), grpc.aio.server()
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(receiver, by_grpc)
    ports = {"http/protobuf": by_http.server_port, "grpc": by_grpc.add_insecure_port("127.0.0.1:0")}
    for protocol, port in ports.items():
        receiver.environments[protocol] = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}",
            "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
            "OTEL_BSP_SCHEDULE_DELAY": "100",
            "no_proxy": "127.0.0.1",
        }
    threading.Thread(target=by_http.serve_forever, daemon=True).start()
    await by_grpc.start()
    try:
        yield receiver
    finally:
        receiver.answering.set()
        by_http.shutdown()
        by_http.server_close()
        await by_grpc.stop(None)
