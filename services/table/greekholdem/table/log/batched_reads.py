"""Gathers the reads of many tables' logs into few queries.

After a node is lost, every one of its tables is loaded, watched again and sent its unanswered
requests in the same moment. A query for each would cost more than the work itself.
"""

import sys
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Generic, TypeVar

from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.table.game.state.identities import Identity
from greekholdem.table.ports import Answers, AnswersWanted, Log, LogEnd, StoredTable

MAX_ENDS_PER_READ = 2000

Ask = TypeVar("Ask")
Found = TypeVar("Found")


class BatchedReads:
    """Each method is `Log`'s. No result is from a query that began before its call."""

    def __init__(self, log: Log, tables_per_read: int) -> None:
        """All that one read gives is decoded before play gets another turn."""
        self._stored = _Read(log.stored_many, tables_per_read)
        self._rows = _Read(log.rows_many, tables_per_read)
        self._answers = _Read(log.answers, tables_per_read)
        self._ends = _Read(self._read_ends, MAX_ENDS_PER_READ)
        self._log = log

    async def stored(self, table_id: str) -> StoredTable | None:
        return await self._stored(table_id)

    async def rows(self, table_id: str, from_seq: int, money_only: bool) -> list[bytes]:
        rows = None if money_only else await self._rows((table_id, from_seq))
        return await self._log.rows(table_id, from_seq, money_only) if rows is None else rows

    async def identities(self, table_id: str, aliases: Collection[str]) -> dict[str, Identity]:
        return await self._log.identities(table_id, aliases)

    async def answers(
        self, table_id: str, keys: Collection[bytes], hands: Collection[int]
    ) -> Answers:
        return await self._answers(AnswersWanted(table_id, keys, hands))

    async def end(self, table_id: str) -> LogEnd | None:
        return await self._ends(table_id)

    async def _read_ends(self, table_ids: Sequence[str]) -> list[LogEnd | None]:
        ends = await self._log.ends(table_ids)
        return [ends.get(table_id) for table_id in table_ids]


class _Read(Generic[Ask, Found]):
    def __init__(
        self, read: Callable[[Sequence[Ask]], Awaitable[Sequence[Found]]], most: int
    ) -> None:
        self._read = read
        self._batcher = Batcher(read, most, sys.maxsize)

    async def __call__(self, ask: Ask) -> Found:
        try:
            return await self._batcher.submit(ask)
        except OSError:  # No read waits for a row's lock, so this is no one table's fault.
            raise
        except Exception:  # such as a torn page. Alone, it fails only the table that it is in.
            (found,) = await self._read([ask])
            return found
