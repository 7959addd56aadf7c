"""One statement commits whatever all of a node's tables have decided meanwhile.

- A table has at most one draft on its way, so its commits are in order.
- A batch that the database refuses, or that waits for a lock, is set aside and split until the
  table at fault is alone. Later batches do not wait for that.
- An outage is nobody's fault, and leaves the outcome unknown. Every table in the batch fails.
"""

import asyncio
import math
from collections.abc import Coroutine
from itertools import islice
from typing import Any, Protocol

from greekholdem.table import metrics
from greekholdem.table.linger import Linger
from greekholdem.table.owner.journal import Draft
from greekholdem.table.ports import Blocked, Log

MAX_TABLES_PER_COMMIT = 500
CROWDED_COMMIT = 20  # tables. With fewer, a slow commit is not the load's doing.
PARTS = 8  # More than two, since each round of splitting may cost a time-out.
COMMITS_ASIDE = 3  # at once
BLOCKED_RETRY_S = 0.25
BLOCKED_PATIENCE_S = 10


class Writer(Protocol):
    dropped: bool
    suspect: bool  # It has failed lately, so it shares no statement with another table.

    def take_draft(self) -> Draft: ...

    def committed(self, draft: Draft) -> None: ...

    def fenced(self) -> None:
        """The table has a newer owner, and nothing of the draft was written."""

    def failed(self, error: Exception, at_fault: bool) -> None: ...


_Batch = list[tuple[Writer, Draft]]


class GroupCommitter:
    def __init__(self, log: Log, linger: Linger | None = None) -> None:
        self._log = log
        self._linger = linger or Linger()
        self._now_s = asyncio.get_running_loop().time  # Finding the loop costs a system call.
        self._queued: dict[Writer, float] = {}  # each with the time since when
        self._writer: asyncio.Task[None] | None = None
        self._aside: dict[Writer, bool] = {}  # each with whether it has more to commit
        self._aside_tasks: set[asyncio.Task[None]] = set()
        self._aside_turns = asyncio.Semaphore(COMMITS_ASIDE)
        self._crowded_wait_s = 0.0

    def crowded_wait_s(self) -> float:
        """How long the last commit kept a table past the linger, if it had many and more wait."""
        return self._crowded_wait_s

    def queue(self, writer: Writer) -> None:
        if writer in self._aside:
            self._aside[writer] = True
        elif writer not in self._queued:
            self._queued[writer] = self._now_s()
            if self._writer is None or self._writer.done():
                self._writer = asyncio.create_task(self._write_all())

    async def flush(self, timeout_s: float) -> None:
        if tasks := [task for task in (self._writer, *self._aside_tasks) if task]:
            await asyncio.wait(tasks, timeout=timeout_s)

    async def _write_all(self) -> None:
        while self._queued:
            due_s = self._linger.until_s if len(self._queued) < MAX_TABLES_PER_COMMIT else 0
            if (early_s := due_s - self._now_s()) > 0:
                await asyncio.sleep(early_s)
            writers = list(islice(self._queued, MAX_TABLES_PER_COMMIT))
            since_s = max(due_s, min([self._queued.pop(writer) for writer in writers], default=0))
            self._linger.commit_began(writers, self._now_s())
            if batch := self._take_drafts(writers):
                if error := await self._write(batch):
                    self._set_aside(batch, self._recover(batch, error))
                crowded = len(batch) >= CROWDED_COMMIT and not error
                self._crowded_wait_s = self._now_s() - since_s if crowded else 0
        self._crowded_wait_s = 0

    def _take_drafts(self, writers: list[Writer]) -> _Batch:
        batch: _Batch = []
        for writer in writers:
            if writer.dropped:
                continue
            try:
                member = writer, writer.take_draft()
            except Exception as error:
                writer.failed(error, at_fault=True)
                continue
            if writer.suspect:
                self._set_aside([member], self._write_part([member]))
            else:
                batch.append(member)
        return batch

    async def _write(self, batch: _Batch) -> Exception | None:
        """Gives the error, if the statement failed."""
        try:
            with metrics.COMMIT_SECONDS.time():
                written = await self._log.write([draft.commit for _, draft in batch])
        except Exception as error:
            return error
        metrics.count_commit([d for _, d in batch if d.commit.table_id in written])
        for writer, draft in batch:
            try:
                if draft.commit.table_id in written:
                    writer.committed(draft)
                else:
                    writer.fenced()
            except Exception as error:
                writer.failed(error, at_fault=True)
            self._take_back(writer)
        return None

    def _set_aside(self, batch: _Batch, work: Coroutine[Any, Any, None]) -> None:
        for writer, _ in batch:
            self._aside[writer] = self._queued.pop(writer, None) is not None
        self._aside_tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._aside_tasks.discard)

    def _take_back(self, writer: Writer) -> None:
        if self._aside.pop(writer, False):
            self.queue(writer)

    async def _write_aside(self, batch: _Batch) -> Exception | None:
        async with self._aside_turns:
            return await self._write(batch)

    async def _write_part(self, batch: _Batch) -> None:
        if error := await self._write_aside(batch):
            await self._recover(batch, error)

    async def _recover(self, batch: _Batch, error: Exception | None) -> None:
        give_up_at = self._now_s() + BLOCKED_PATIENCE_S
        while error:
            blocked = isinstance(error, Blocked)
            outage = isinstance(error, OSError) and not blocked
            # An empty commit takes the same locks on whole relations, and touches no row.
            empty_error = error if outage else await self._write_aside([])
            at_fault = not empty_error
            if not blocked and isinstance(empty_error, ConnectionError):
                error = empty_error  # The first may be one table's, and no other must log it.
            if at_fault and len(batch) > 1:
                size = math.ceil(len(batch) / PARTS)
                parts = [batch[at : at + size] for at in range(0, len(batch), size)]
                await asyncio.gather(*map(self._write_part, parts))
                return
            if not blocked or self._now_s() > give_up_at or all(w.dropped for w, _ in batch):
                for writer, _ in batch:
                    writer.failed(error, at_fault)
                    self._take_back(writer)
                return
            await asyncio.sleep(BLOCKED_RETRY_S)
            error = await self._write_aside(batch)
