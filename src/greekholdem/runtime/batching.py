"""Turns many small requests into few large ones, with no timer.

One batch is in flight at a time. Whatever arrives meanwhile forms the next, so an idle system
adds no delay and a busy one pays its per-message costs once for many requests.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from greekholdem.runtime.errors import Reason, Refusal

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """`send` returns a result for each item, in order. If it raises, each item's caller does."""

    def __init__(
        self,
        send: Callable[[list[Item]], Awaitable[Sequence[Result]]],
        max_batch: int,
        max_queued: int,
    ) -> None:
        self._send = send
        self._max_batch = max_batch
        self._max_queued = max_queued
        self._queue: deque[tuple[Item, asyncio.Future[Result]]] = deque()
        self._sender: asyncio.Task[None] | None = None

    def submit(self, item: Item) -> asyncio.Future[Result]:
        """Cancelling the future gives up the answer, but not the item or its batch."""
        if len(self._queue) >= self._max_queued:
            raise Refusal(Reason.LIMIT_EXCEEDED, "the server is overloaded; try again shortly")
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._queue.append((item, future))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._queue:
            batch = [self._queue.popleft() for _ in range(min(len(self._queue), self._max_batch))]
            try:
                results = await self._send([item for item, _ in batch])
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        future.set_result(result)
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
