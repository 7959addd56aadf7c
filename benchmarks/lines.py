"""The ways in which players reach a table node. They cost far less than the SDK, so that it is the
server that is measured.
"""

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from typing import Any, TypeAlias

import grpc

from benchmarks.sockets import SocketLine
from greekholdem.client.connection.routing import RoutedStream
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.table_pb2_grpc import TableServiceStub

MAX_COMMANDS = 1000

Answered = Callable[[pb.Reply], None]
See = Callable[[pb.TableUpdate], None]
Spawn = Callable[[Coroutine[Any, Any, None]], object]
Call: TypeAlias = "grpc.aio.StreamStreamCall[pb.PlayRequest, pb.PlayResponse] | RoutedStream"


def play(channel: grpc.aio.Channel, token: str) -> Call:
    return TableServiceStub(channel).Play(metadata=bearer(token))


class StreamLine:
    """One `Play` stream, for one player or for many."""

    def __init__(self, call: Call, spawn: Spawn) -> None:
        self._call = call
        self._ids = itertools.count(1)
        self._unanswered: dict[int, Answered] = {}
        self._watches: dict[int, See] = {}
        self._unsent = [pb.PlayRequest()]
        self._queued = asyncio.Event()
        spawn(self._speak())
        spawn(self._listen())

    def attach(self, player_id: str, token: str, answered: Answered) -> None:
        self.send("", "attach", {"token": token}, answered)

    def watch(self, player_id: str, table_id: str, see: See, answered: Answered) -> None:
        request = {"table_id": table_id, "share_updates": True}
        self._watches[self.send(player_id, "watch", request, answered)] = see

    def send(self, player_id: str, kind: str, fields: dict[str, Any], answered: Answered) -> int:
        command_id = next(self._ids)
        self._unanswered[command_id] = answered
        if len(self._unsent[-1].commands) == MAX_COMMANDS:
            self._unsent.append(pb.PlayRequest())
        self._unsent[-1].commands.add(id=command_id, player_id=player_id, **{kind: fields})
        self._queued.set()
        return command_id

    async def _speak(self) -> None:
        while await self._queued.wait():
            self._queued.clear()
            requests, self._unsent = self._unsent, [pb.PlayRequest()]
            for request in requests:
                await self._call.write(request)

    async def _listen(self) -> None:
        try:
            async for response in self._call:
                for reply in response.replies[:]:
                    self._unanswered.pop(reply.id)(reply)
                for watched in response.updates[:]:
                    update = watched.update
                    for watch_id in (watched.watch_id, *watched.also_watch_ids[:]):
                        self._watches[watch_id](update)
        finally:
            self._call.cancel()


class UnaryLine:
    """A call for each command, and a `Subscribe` stream for each player."""

    def __init__(self, channel: grpc.aio.Channel, spawn: Spawn) -> None:
        self._stub = TableServiceStub(channel)
        self._spawn = spawn
        self._metadata: dict[str, tuple[tuple[str, str], ...]] = {}

    def attach(self, player_id: str, token: str, answered: Answered) -> None:
        self._metadata[player_id] = bearer(token)
        answered(pb.Reply())

    def watch(self, player_id: str, table_id: str, see: See, answered: Answered) -> None:
        async def follow() -> None:
            request = pb.SubscribeRequest(table_id=table_id)
            async for response in self._stub.Subscribe(request, metadata=self._metadata[player_id]):
                for update in response.updates:
                    if update.HasField("state"):
                        answered(pb.Reply())
                    see(update)

        self._spawn(follow())

    def send(self, player_id: str, kind: str, fields: dict[str, Any], answered: Answered) -> None:
        async def call() -> None:
            request = getattr(pb, f"{method}Request")(**fields)
            try:
                response = await getattr(self._stub, method)(
                    request, metadata=self._metadata[player_id]
                )
                answered(pb.Reply(seat=getattr(response, "seat", 0)))
            except grpc.aio.AioRpcError as error:
                answered(pb.Reply(error=refusal_from(error).to_error()))

        method = kind.title().replace("_", "")
        self._spawn(call())


Line = StreamLine | UnaryLine | SocketLine
