"""Turns many small requests into few large ones.

One batch is in flight at a time. Whatever arrives meanwhile forms the next, so an idle system
adds no delay and a busy one pays its per-message costs once for many requests.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from greekholdem.runtime.errors import overload

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """`send` returns a result for each item, in order. If it raises, each item's caller does.

    The limits count items, or their `weight`. An item over `max_batch` is sent alone. A batch that
    is not full begins at least `interval_s` after the one before.
    """

    def __init__(
        self,
        send: Callable[[list[Item]], Awaitable[Sequence[Result]]],
        max_batch: int,
        max_queued: int,
        weight: Callable[[Item], int] = lambda _: 1,
        interval_s: Callable[[], float] = lambda: 0,
    ) -> None:
        self._send = send
        self._max_batch = max_batch
        self._max_queued = max_queued
        self._weight = weight
        self._interval_s = interval_s
        self._due_s = 0.0
        self._queue: deque[tuple[Item, asyncio.Future[Result], int]] = deque()
        self._queued = 0
        self._sender: asyncio.Task[None] | None = None

    def submit(self, item: Item) -> asyncio.Future[Result]:
        """Cancelling the future gives up the answer, but not the item or its batch."""
        if self._queued >= self._max_queued:
            raise overload()
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        weight = self._weight(item)
        self._queue.append((item, future, weight))
        self._queued += weight
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._drain())
        return future

    def _take_batch(self) -> list[tuple[Item, asyncio.Future[Result]]]:
        batch: list[tuple[Item, asyncio.Future[Result]]] = []
        room = self._max_batch
        while self._queue and (not batch or self._queue[0][2] <= room):
            item, future, weight = self._queue.popleft()
            batch.append((item, future))
            room -= weight
            self._queued -= weight
        return batch

    async def _drain(self) -> None:
        now_s = asyncio.get_running_loop().time
        while self._queue:
            if self._queued < self._max_batch and (early_s := self._due_s - now_s()) > 0:
                await asyncio.sleep(early_s)
            batch, self._due_s = self._take_batch(), now_s() + self._interval_s()
            try:
                results = await self._send([item for item, _ in batch])
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        future.set_result(result)
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
