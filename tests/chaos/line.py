"""A bare `Play` client. It sends each command until it is answered, on whichever node is up."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import grpc

from greekholdem.v1 import errors_pb2 as errors
from greekholdem.v1 import table_pb2 as pb
from tests.chaos.testimony import Sighting

RETRY_S = 0.1
MAX_COMMANDS = 1000

_PASSING = (errors.ERROR_REASON_UNAVAILABLE, errors.ERROR_REASON_LIMIT_EXCEEDED)


class Line:
    def __init__(self, channel: grpc.aio.Channel, gateway_token: str) -> None:
        self._play: grpc.aio.StreamStreamMultiCallable[bytes, pb.PlayResponse] = (
            channel.stream_stream(
                "/greekholdem.v1.TableService/Play", None, pb.PlayResponse.FromString
            )
        )
        self._metadata = (("authorization", f"Bearer {gateway_token}"),)
        self._ids = itertools.count(1)
        self._unanswered: dict[int, tuple[bytes, Callable[[pb.Reply], None]]] = {}
        self._unsent: list[bytes] = []
        self._queued = asyncio.Event()
        self._watches: dict[int, Sighting] = {}
        self.player_tokens: list[str] = []
        self.sightings: list[Sighting] = []

    @property
    def idle(self) -> bool:
        return not self._unanswered

    def send(self, player_id: str, answered: Callable[[pb.Reply], None], **kind: Any) -> None:
        command_id, encoded = self._write(player_id, **kind)
        self._unanswered[command_id] = encoded, answered

    async def run(self) -> None:
        while True:
            self._unsent, self._queued, self._watches = [], asyncio.Event(), {}
            for token in self.player_tokens:
                self._write("", attach=pb.Attach(token=token))
            for sighting in self.sightings:
                self._watch(sighting)
            self._unsent += [encoded for encoded, _ in self._unanswered.values()]
            call = self._play(metadata=self._metadata)
            writer = asyncio.create_task(self._speak(call))
            try:
                with suppress(grpc.aio.AioRpcError):
                    async for response in call:
                        self._hear(response)
            finally:
                writer.cancel()
                call.cancel()
            await asyncio.sleep(RETRY_S)

    async def _speak(self, call: "grpc.aio.StreamStreamCall[bytes, pb.PlayResponse]") -> None:
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            while await self._queued.wait():
                batch, self._unsent = self._unsent[:MAX_COMMANDS], self._unsent[MAX_COMMANDS:]
                if not self._unsent:
                    self._queued.clear()
                await call.write(b"".join(batch))

    def _write(self, player_id: str, **kind: Any) -> tuple[int, bytes]:
        command_id, request = next(self._ids), pb.PlayRequest()
        request.commands.add(id=command_id, player_id=player_id, **kind)
        self._unsent.append(encoded := request.SerializeToString())
        self._queued.set()
        return command_id, encoded

    def _watch(self, sighting: Sighting) -> None:
        if not sighting.closed:
            request = pb.SubscribeRequest(table_id=sighting.table_id, from_seq=sighting.rewind())
            self._watches[self._write(sighting.player_id, watch=request)[0]] = sighting

    def _hear(self, response: pb.PlayResponse) -> None:
        for news in response.updates:
            if news.HasField("ended"):
                self._later(news.watch_id)
            else:
                self._watches[news.watch_id].see(news.update)
        for reply in response.replies:
            reason = reply.error.reason
            if reason in _PASSING or (reason and reply.id in self._watches):
                self._later(reply.id)
            elif waiting := self._unanswered.pop(reply.id, None):
                waiting[1](reply)

    def _later(self, command_id: int) -> None:
        asyncio.get_running_loop().call_later(RETRY_S, self._again, command_id)

    def _again(self, command_id: int) -> None:
        if sighting := self._watches.pop(command_id, None):
            self._watch(sighting)
        elif waiting := self._unanswered.get(command_id):
            self._unsent.append(waiting[0])
            self._queued.set()
