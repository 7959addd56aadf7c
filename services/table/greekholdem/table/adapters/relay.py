"""Forwards requests to the nodes that own their tables, on one stream for each node."""

import asyncio
import itertools
from collections import deque
from collections.abc import Awaitable, Collection
from contextlib import suppress
from typing import TypeAlias

import grpc
import structlog

from greekholdem.internal.v1 import relay_pb2, relay_pb2_grpc
from greekholdem.runtime.errors import overload
from greekholdem.runtime.rpc.health import ask_health
from greekholdem.table import metrics
from greekholdem.table.adapters.identity import Identity
from greekholdem.table.requests import EncodedRequest, Respond, refusal_reply, try_again
from greekholdem.v1.errors_pb2 import ERROR_REASON_UNAVAILABLE
from greekholdem.v1.table_pb2 import Reply

MAX_COMMANDS_PER_MESSAGE = 500
MAX_UNANSWERED = 50_000

_Call: TypeAlias = "grpc.aio.StreamStreamCall[relay_pb2.RelayRequest, relay_pb2.RelayResponse]"

_log = structlog.get_logger()


class GrpcRelay:
    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        self._links: dict[str, _Link] = {}
        self._routes: dict[str, _Link] = {}

    def route(self, table_id: str, node: str) -> None:
        if node not in self._links:
            self._links[node] = _Link(node, self._identity, self._routes)
        self._routes[table_id] = self._links[node]

    def forward(self, request: EncodedRequest, respond: Respond) -> bool:
        link = self._routes.get(request.table_id)
        if link:
            link.send(request, respond)
        return link is not None

    def probes(self) -> list[Awaitable[object]]:
        return [link.probe() for link in self._links.values()]

    async def keep_only(self, live_nodes: Collection[str]) -> None:
        """A frozen node holds its connection open, so its lapsed lease is what ends the wait."""
        gone = [node for node in self._links if node not in live_nodes]
        for link in [self._links.pop(node) for node in gone]:
            await link.close()


class _Link:
    def __init__(self, node: str, identity: Identity, routes: dict[str, "_Link"]) -> None:
        self._node = node
        self._identity = identity
        self._routes = routes
        self._channel = identity.connect(node)
        self._ids = itertools.count(1)
        self._unsent: deque[relay_pb2.RelayedCommand] = deque()
        self._unanswered: dict[int, tuple[str, Respond]] = {}
        self._queued = asyncio.Event()
        self._stream: asyncio.Task[None] | None = None

    def send(self, request: EncodedRequest, respond: Respond) -> None:
        if len(self._unanswered) >= MAX_UNANSWERED:
            respond(refusal_reply(overload()))
            return
        command = relay_pb2.RelayedCommand(id=next(self._ids), subject=request.subject)
        if request.by_quick_seat:
            command.by_quick_seat = True
        packed = command.request
        packed.type_url, packed.value = f"/{request.kind.DESCRIPTOR.full_name}", request.body
        self._unsent.append(command)
        self._unanswered[command.id] = (request.table_id, respond)
        self._queued.set()
        if self._stream is None:
            self._stream = asyncio.create_task(self._run_stream())

    async def probe(self) -> None:
        await ask_health(self._channel)

    async def close(self) -> None:
        if self._stream:
            self._stream.cancel()
        self._give_up()
        await self._channel.close()

    async def _run_stream(self) -> None:
        stub = relay_pb2_grpc.RelayServiceStub(self._channel)
        # We write to the call ourselves: gRPC leaves the reader of an iterator waiting for ever
        # when a call fails.
        call = stub.Relay(metadata=self._identity.metadata)
        writer = asyncio.create_task(self._write(call))
        try:
            async for response in call:
                for reply in response.replies:
                    self._deliver(reply)
        except (grpc.aio.AioRpcError, OSError) as error:
            _log.warning("lost the relay to a node", node=self._node, error=type(error).__name__)
        finally:
            writer.cancel()
            call.cancel()
            self._stream = None
            self._give_up()

    async def _write(self, call: _Call) -> None:
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):  # the reader sees it too
            while await self._queued.wait():
                count = min(len(self._unsent), MAX_COMMANDS_PER_MESSAGE)
                if count == len(self._unsent):
                    self._queued.clear()
                commands = [self._unsent.popleft() for _ in range(count)]
                metrics.RELAYED.inc(count)
                await call.write(relay_pb2.RelayRequest(commands=commands))

    def _deliver(self, reply: Reply) -> None:
        if waiting := self._unanswered.pop(reply.id, None):
            table_id, respond = waiting
            if reply.error.reason == ERROR_REASON_UNAVAILABLE:
                self._routes.pop(table_id, None)
            reply.ClearField("id")
            respond(reply)

    def _give_up(self) -> None:
        for table_id in [table_id for table_id, link in self._routes.items() if link is self]:
            del self._routes[table_id]
        self._unsent.clear()
        unanswered, self._unanswered = self._unanswered, {}
        for table_id, respond in unanswered.values():
            respond(try_again(table_id, "its owner did not answer"))
