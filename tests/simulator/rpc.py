"""As much of gRPC as the generated stubs use, so that the production adapters and servicers run.

Tokens are plain text. A unary call's messages travel one by one. A stream keeps its order, and
breaks when it loses one.
"""

import asyncio
import itertools
from contextlib import aclosing, suppress

import grpc

from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.status import refusal_from
from tests.simulator.network import spawn
from tests.support.memory.stubs import admit, as_status, plain_token

TIMEOUT_S = 1.5
RETRY_S = 0.2

_END = object()


class Server:
    """What a generated `add_..._to_server` needs."""

    def __init__(self, host):
        self._host = host

    def add_generic_rpc_handlers(self, handlers):
        pass

    def add_registered_method_handlers(self, service, handlers):
        self._host.handlers |= {f"/{service}/{name}": each for name, each in handlers.items()}


class Identity:
    def __init__(self, network, hosts, subject, role):
        self.metadata = (("authorization", f"Bearer {plain_token(subject, role)}"),)
        self._network = network
        self._hosts = hosts

    def connect(self, *names):
        return Channel(self._network, [self._hosts[name] for name in names])

    async def ask(self, method, request):
        """Until it has an answer. It raises a refusal."""
        while True:
            try:
                return await method(request, metadata=self.metadata, timeout=TIMEOUT_S)
            except grpc.aio.AioRpcError as error:
                if refusal_from(error).reason is not Reason.UNAVAILABLE:
                    raise
            await asyncio.sleep(RETRY_S)


class Channel:
    """It takes in turn those of its hosts that are serving."""

    def __init__(self, network, hosts):
        self._network = network
        self._hosts = hosts
        self._turns = itertools.count(network.random.randrange(len(hosts)))

    def unary_unary(self, path, request_serializer, response_deserializer, **_):
        async def call(request, metadata=None, timeout=None):  # noqa: ASYNC109
            encoded, host = request_serializer(request), self._next_host()

            def serve(call):
                if handler := host.handlers.get(path):
                    call.on_abandoned = spawn(_answer(call, handler, encoded, metadata)).cancel
                else:
                    call.answer(error=ConnectionRefusedError())

            try:
                answer = await self._network.call(host, serve, timeout, may_double=True)
            except OSError as error:
                raise _unavailable(type(error).__name__) from None
            return response_deserializer(answer)

        return call

    def stream_stream(self, path, request_serializer, response_deserializer, **_):
        codec = request_serializer, response_deserializer
        return lambda metadata: Stream(self._network, self._next_host(), path, metadata, *codec)

    def unary_stream(self, *_, **__):
        """A stub asks for each of its methods, but nothing here calls one of these."""

    async def close(self):
        pass

    def _next_host(self):
        serving = [host for host in self._hosts if host.process.alive and host.handlers]
        hosts = serving or self._hosts
        return hosts[next(self._turns) % len(hosts)]


async def _answer(call, handler, encoded, metadata):
    try:
        if metadata:
            admit(handler.unary_unary, metadata)
        response = await handler.unary_unary(handler.request_deserializer(encoded), None)
    except Exception as error:
        call.answer(error=as_status(error))
    else:
        call.answer(response.SerializeToString())


class Stream:
    def __init__(self, network, host, path, metadata, serialize, deserialize):
        self.host = host
        self.on_error = lambda: None
        self._network = network
        self._client, self._server = asyncio.get_running_loop(), host.process
        self._serialize, self._deserialize = serialize, deserialize
        self._requests, self._responses = asyncio.Queue(), asyncio.Queue()
        self._last_arrival = {self._client: 0, self._server: 0}
        self._serving = None
        self.broken = False
        self._client.on_exit[self] = self._server.on_exit[self] = self._break
        if self._server.alive and path in host.handlers:
            self._send(self._client, self._server, self._begin, (host.handlers[path], metadata))
        else:
            self._break(0.001)

    async def write(self, request):
        encoded = self._serialize(request)
        self._send(self._client, self._server, self._requests.put_nowait, encoded)

    async def __aiter__(self):
        while (response := await self._responses.get()) is not _END:
            if isinstance(response, Exception):
                self.on_error()
                raise response
            yield self._deserialize(response)

    def cancel(self):
        self._break(0.001)

    def _begin(self, call):
        self._serving = spawn(self._serve(*call))

    async def _serve(self, handler, metadata):
        async def requests():
            parse = handler.stream_stream.parse or handler.request_deserializer
            while True:
                yield parse(await self._requests.get())

        try:
            admit(handler.stream_stream, metadata)
            async with aclosing(handler.stream_stream(requests(), None)) as responses:
                async for response in responses:
                    self._respond(response.SerializeToString())
            self._respond(_END)
        except Exception as error:
            self._respond(as_status(error))

    def _respond(self, response):
        self._send(self._server, self._client, self._responses.put_nowait, response)

    def _send(self, source, target, function, message):
        if self.broken:
            return
        if times := self._network.arrivals(source, target):
            self._in_order(target, times[0], function, message)
        else:
            self._break(self._network.random.random() * 0.1)

    def _in_order(self, target, at, function, *arguments):
        self._last_arrival[target] = at = max(at, self._last_arrival[target])
        target.deliver(at, function, *arguments)

    def _break(self, after_s):
        """What is on its way still arrives."""
        if self.broken:
            return
        self.broken, at = True, self._network.scheduler.now + after_s
        for process in (self._client, self._server):
            with suppress(KeyError):
                del process.on_exit[self]
        self._in_order(self._client, at, self._responses.put_nowait, _unavailable("it broke"))
        self._in_order(self._server, at, lambda: self._serving and self._serving.cancel())


def _unavailable(details):
    nothing = grpc.aio.Metadata()
    return grpc.aio.AioRpcError(grpc.StatusCode.UNAVAILABLE, nothing, nothing, details)
