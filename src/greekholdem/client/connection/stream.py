"""The `Play` stream: sends commands until they are answered, over as many connections as it takes.

- Every command ends in exactly one call of its `answer`, unless it is forgotten first.
- A command is encoded once, so what is sent again is the same, request id and all.
- On a new connection, what the listener sends in `opened` goes ahead of all that is unanswered.
"""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import grpc

from greekholdem.client.connection.credentials import Credential
from greekholdem.client.connection.node_stream import MAX_BATCH_BYTES, MAX_BATCH_COMMANDS
from greekholdem.client.connection.retries import PASSING, Retries, delay_s
from greekholdem.client.connection.routing import RoutedStream
from greekholdem.client.play.feed import Signal
from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import table_pb2 as pb

MAX_UNANSWERED = 10_000
SWEEP_INTERVAL_S = 0.25

Answer: TypeAlias = Callable[[pb.Reply | Exception], None]
Connect: TypeAlias = Callable[[str], RoutedStream]  # with a token


class Listener(Protocol):
    def opened(self) -> None: ...
    def received(self, response: pb.PlayResponse) -> None: ...
    def failed(self, error: Exception) -> None: ...


@dataclass(slots=True)
class _Pending:
    encoded: bytes
    player_id: str
    answer: Answer
    give_up_at_s: float
    waits: bool  # For its player to be attached again.
    refusal: Refusal | None = None
    failures: int = 0
    retry: asyncio.TimerHandle | None = None


class PlayStream:
    """Connects at the first command, and again at the first after it has failed."""

    def __init__(
        self,
        connect: Connect,
        credential: Credential,
        patience_s: float,
        listener: Listener,
    ) -> None:
        self._play = connect
        self._credential = credential
        self.patience_s = patience_s
        self._listener = listener
        self._ids = itertools.count(1)
        self._pending: dict[int, _Pending] = {}
        self._queue: deque[int] = deque()
        self._in_flight = 0
        self._writable = Signal()
        self._running: asyncio.Task[None] | None = None
        self._closed: Exception | None = None

    def start(self) -> None:
        if self._closed:
            raise self._closed
        if self._running is None:
            self._running = asyncio.create_task(self._run())

    def send(self, player_id: str, answer: Answer, **kind: Any) -> int:
        self.start()
        command_id = next(self._ids)
        # Encoded requests, joined end to end, are one request with all their commands.
        request = pb.PlayRequest()
        request.commands.add(id=command_id, player_id=player_id, **kind)
        encoded = request.SerializeToString()
        if len(encoded) > MAX_BATCH_BYTES:
            raise Refusal(Reason.INVALID_FIELD, f"the command is over {MAX_BATCH_BYTES} bytes")
        give_up_at_s = time.monotonic() + self.patience_s
        waits = bool(player_id) and "unwatch" not in kind and "detach" not in kind
        self._pending[command_id] = _Pending(encoded, player_id, answer, give_up_at_s, waits)
        self._enqueue(command_id)
        return command_id

    async def ask(self, player_id: str, **kind: Any) -> pb.Reply:
        future: asyncio.Future[pb.Reply] = asyncio.get_running_loop().create_future()

        def answer(result: pb.Reply | Exception) -> None:
            if future.done():
                return
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)

        command_id = self.send(player_id, answer, **kind)
        try:
            return await future
        except asyncio.CancelledError:
            self.forget(command_id)
            raise

    def forget(self, command_id: int) -> None:
        self._pending.pop(command_id, None)

    def fail_player(self, player_id: str, error: Exception) -> None:
        self._fail([key for key, p in self._pending.items() if p.player_id == player_id], error)

    async def close(self, error: Exception) -> None:
        self._closed = error
        running = self._running
        self._abandon(error)
        if running:
            await stop(running)

    def _enqueue(self, command_id: int) -> None:
        self._queue.append(command_id)
        self._writable.wake()

    def _fail(self, command_ids: list[int], error: Exception) -> None:
        for command_id in command_ids:
            if pending := self._pending.pop(command_id, None):
                pending.answer(error)

    def _abandon(self, error: Exception) -> None:
        self._running = None
        self._listener.failed(error)
        self._fail(list(self._pending), error)

    async def _run(self) -> None:
        retries = Retries(self._credential, self.patience_s)
        sweeper = asyncio.create_task(self._sweep())
        try:
            while True:
                await retries.pause(await self._connect(retries))
        except Exception as error:
            self._abandon(error)
        finally:
            sweeper.cancel()

    async def _connect(self, retries: Retries) -> Refusal:
        """Serves one connection, and returns why it ended."""
        call = self._play(await self._credential.current())
        unanswered = list(self._pending)
        self._queue.clear()
        self._in_flight = 0
        self._listener.opened()
        for command_id in unanswered:
            if (pending := self._pending.get(command_id)) and pending.retry:
                pending.retry.cancel()
            self._queue.append(command_id)
        jobs = (self._read(call, retries), self._write(call), self._renew())
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        except grpc.aio.AioRpcError as error:
            return refusal_from(error)
        except Refusal as refusal:
            return refusal
        finally:
            call.cancel()
            await stop(*tasks)
        return Refusal(Reason.UNAVAILABLE, "the server ended the stream")

    async def _read(self, call: RoutedStream, retries: Retries) -> None:
        async for response in call:
            retries.worked()
            self._listener.received(response)
            if replies := response.replies:
                self._in_flight -= len(replies)
                for reply in replies:
                    self._settle(reply)
                if self._queue:
                    self._writable.wake()

    def _settle(self, reply: pb.Reply) -> None:
        pending = self._pending.get(reply.id)
        if pending is None:
            return
        if not reply.HasField("error"):
            self._pending.pop(reply.id).answer(reply)
            return
        refusal = Refusal.from_error(reply.error)
        # A player whose token lapsed is being attached again; if that fails, so does this.
        if refusal.reason in PASSING or (refusal.reason is Reason.NOT_ATTACHED and pending.waits):
            loop = asyncio.get_running_loop()
            pending.retry = loop.call_later(delay_s(pending.failures), self._enqueue, reply.id)
            pending.refusal = refusal
            pending.failures += 1
        else:
            self._fail([reply.id], refusal)

    async def _write(self, call: RoutedStream) -> None:
        while True:
            if batch := self._next_batch():
                await call.write(pb.PlayRequest.FromString(batch))
            else:
                await self._writable.wait()

    def _next_batch(self) -> bytes:
        parts: list[bytes] = []
        size, room = 0, min(MAX_BATCH_COMMANDS, MAX_UNANSWERED - self._in_flight)
        while self._queue and len(parts) < room and size < MAX_BATCH_BYTES:
            if pending := self._pending.get(self._queue.popleft()):
                parts.append(pending.encoded)
                size += len(pending.encoded)
        self._in_flight += len(parts)
        return b"".join(parts)

    async def _renew(self) -> None:
        """The first renewal changes nothing, but its reply shows that the connection works."""
        presented = ""
        while True:
            if (token := await self._credential.current()) != presented:
                await self.ask("", renew=pb.Renew(token=token))
                presented = token
            await asyncio.sleep(SWEEP_INTERVAL_S)

    async def _sweep(self) -> None:
        """One timer for all commands. They are kept oldest first."""
        while True:
            await asyncio.sleep(SWEEP_INTERVAL_S)
            now = time.monotonic()
            for command_id, pending in list(self._pending.items()):
                if pending.give_up_at_s > now:
                    break
                # Whatever refused one try, another may have been carried out, or yet be.
                message = f"the table service did not answer within {self.patience_s:g} s"
                if pending.refusal:
                    message += f", except with: {pending.refusal}"
                self._fail([command_id], Refusal(Reason.UNAVAILABLE, message))
