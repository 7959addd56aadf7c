"""One `Play` call to one node. Commands that queue up while it writes go as one message."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeAlias

import grpc

from greekholdem.runtime.rpc.channels import bearer
from greekholdem.v1 import table_pb2 as pb

MAX_BATCH_COMMANDS = 1000
MAX_BATCH_BYTES = 1024 * 1024
MAX_UNSENT_BYTES = 256 * 1024  # beyond which `room` waits

# After the last response comes the call's error, or None if it had none.
Received: TypeAlias = pb.PlayResponse | Exception | None


class NodeStream:
    def __init__(
        self,
        channel: grpc.aio.Channel,
        token: str,
        receive: Callable[[Received], Awaitable[None]],
    ) -> None:
        play: grpc.aio.StreamStreamMultiCallable[bytes, pb.PlayResponse] = channel.stream_stream(
            "/greekholdem.v1.TableService/Play", bytes, pb.PlayResponse.FromString
        )
        self._call = play(metadata=bearer(token))
        self._unsent: deque[bytes] = deque()
        self._unsent_bytes = 0
        self._queued = asyncio.Event()
        self._written = asyncio.Event()
        self._reader = asyncio.create_task(self._read(receive))
        self._writer = asyncio.create_task(self._write())
        self._writer.add_done_callback(lambda _: self._written.set())

    def send(self, command: pb.Command) -> None:
        # Encoded requests, joined end to end, are one request with all their commands.
        self._unsent.append(encoded := pb.PlayRequest(commands=[command]).SerializeToString())
        self._unsent_bytes += len(encoded)
        self._queued.set()

    async def room(self) -> None:
        while self._unsent_bytes > MAX_UNSENT_BYTES and not self._writer.done():
            self._written.clear()
            await self._written.wait()

    def cancel(self) -> None:
        self._reader.cancel()
        self._writer.cancel()
        self._call.cancel()

    async def _read(self, receive: Callable[[Received], Awaitable[None]]) -> None:
        try:
            async for response in self._call:
                await receive(response)
        except Exception as error:
            await receive(error)
        else:
            await receive(None)

    async def _write(self) -> None:
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):  # The reader has the cause.
            while await self._queued.wait():
                await self._call.write(self._next_batch())
                self._written.set()

    def _next_batch(self) -> bytes:
        parts: list[bytes] = []
        size = 0
        while self._unsent and len(parts) < MAX_BATCH_COMMANDS and size < MAX_BATCH_BYTES:
            parts.append(self._unsent.popleft())
            size += len(parts[-1])
        self._unsent_bytes -= size
        if not self._unsent:
            self._queued.clear()
        return b"".join(parts)
