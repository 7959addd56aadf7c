"""What is waiting to be written to one socket. Adding to it never waits, so no socket waits for
another: past a limit, a slow reader is cut off and can connect again.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from enum import IntEnum
from typing import NoReturn

from greekholdem.runtime.concurrency.tasks import loop_time, together
from greekholdem.runtime.errors import Reason, Refusal

FRAME_BYTES = 256 * 1024
MAX_UNREAD_BYTES = 2 * 1024 * 1024
SEND_TIMEOUT_S = 20.0


class Part(IntEnum):
    """The lists of a `PlayResponse`."""

    UPDATES, REPLIES, BALANCES, DETACHED = range(4)


class Outbox:
    def __init__(self) -> None:
        self._full: deque[str] = deque()
        self._full_bytes = 0
        self._parts: tuple[list[str], ...] = [], [], [], []  # of the frame that is being filled
        self._filling_bytes = 0
        self._readable: asyncio.Future[None] | None = None  # An `Event` costs more for each frame.
        self._roomy = asyncio.Event()
        self._sending_since_s: float | None = None
        self._refusal: Refusal | None = None

    def add(self, part: Part, item: str) -> None:
        """`item` is JSON."""
        if self._refusal:
            return
        self._parts[part].append(item)
        self._filling_bytes += len(item)
        if self._filling_bytes >= FRAME_BYTES:
            self._full.append(frame := self._cut())
            self._full_bytes += len(frame)
        self._wake()

    def end(self, why: Refusal) -> None:
        """The socket closes, after what has been added so far."""
        self._refusal = self._refusal or why
        self._wake()

    def end_if_far_behind(self) -> None:
        if self._full_bytes > MAX_UNREAD_BYTES:
            self._full.clear()
            self._cut()
            self._full_bytes = 0
            self.end(Refusal(Reason.SLOW_READER, "you fell too far behind; resume the stream"))

    async def room(self) -> None:
        """Paces a stream that has no other socket to serve."""
        while self._full:
            self._roomy.clear()
            await self._roomy.wait()

    async def write_to(self, send: Callable[[str], Awaitable[None]]) -> None:
        """Raises the `Refusal` that ends it, or `TimeoutError`."""
        await together(self._write(send), self._watch_sending())

    async def _write(self, send: Callable[[str], Awaitable[None]]) -> NoReturn:
        loop = asyncio.get_running_loop()
        while True:
            if self._full:
                self._full_bytes -= len(frame := self._full.popleft())
                self._roomy.set()
            elif self._filling_bytes:
                frame = self._cut()
            elif self._refusal:
                raise self._refusal
            else:
                self._readable = loop.create_future()
                await self._readable
                continue
            self._sending_since_s = loop.time()
            await send(frame)
            self._sending_since_s = None

    async def _watch_sending(self) -> NoReturn:
        """One timer for all frames."""
        while True:
            since_s, now_s = self._sending_since_s, loop_time()
            await asyncio.sleep(SEND_TIMEOUT_S - (0 if since_s is None else now_s - since_s))
            if since_s is not None and self._sending_since_s == since_s:
                raise TimeoutError

    def _wake(self) -> None:
        if self._readable and not self._readable.done():
            self._readable.set_result(None)

    def _cut(self) -> str:
        updates, replies, balances, detached = map(",".join, self._parts)
        self._parts, self._filling_bytes = ([], [], [], []), 0
        return (
            f'{{"updates":[{updates}],"replies":[{replies}],'
            f'"balances":[{balances}],"detached_player_ids":[{detached}]}}'
        )
