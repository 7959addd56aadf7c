"""Posts the front of tables' outboxes. Any number may run at once, on the same tables too: the
wallet takes only a table's next number, and answers a repeat as it did the first time.
"""

from collections.abc import Awaitable, Sequence
from enum import StrEnum
from typing import TypeVar

import structlog
from prometheus_client import Counter

from greekholdem.internal.v1.ledger_pb2 import Settlement
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.table.ports import Blocked, Dealer, Outbox, Wallet
from greekholdem.v1.errors_pb2 import ERROR_REASON_UNAVAILABLE, Error

MAX_BATCH = 2000
MAX_TABLES_PER_BATCH = 200
REFUSAL_RETRY_S = 10

T = TypeVar("T")


class Path(StrEnum):
    CELERY = "celery"
    DIRECT = "direct"


_log = structlog.get_logger()
_SETTLED = Counter("greekholdem_settlements", "Outbox entries settled, by who did it.", ["path"])
_SETTLED_BY = {path: _SETTLED.labels(path) for path in Path}


class Settler:
    def __init__(self, outbox: Outbox, wallet: Wallet, dealer: Dealer) -> None:
        self._outbox = outbox
        self._wallet = wallet
        self._dealer = dealer

    async def settle(self, table_ids: Sequence[str], path: Path) -> None:
        """Goes on until these tables have no more waiting, or are held up by a refusal."""
        waiting = list(table_ids)
        while waiting:
            now, waiting = waiting[:MAX_TABLES_PER_BATCH], waiting[MAX_TABLES_PER_BATCH:]
            each = MAX_BATCH // len(now)
            queues: dict[str, list[OutboxEntry]] = {}
            for entry in await self._outbox.oldest(now, each):
                queues.setdefault(entry.settlement.table_id, []).append(entry)
            if queues:
                stopped = await self._post([e for queue in queues.values() for e in queue], path)
                waiting += [
                    t for t, queue in queues.items() if len(queue) == each and t not in stopped
                ]

    async def _post(self, entries: list[OutboxEntry], path: Path) -> set[str]:
        """Gives the tables that cannot go on for now. Their entries fall overdue."""
        stopped: set[str] = set()
        settled: dict[str, list[Settlement]] = {}
        for entry, error in zip(entries, await self._send(entries), strict=True):
            settlement = entry.settlement
            if settlement.table_id in stopped:
                continue
            if not error.reason:
                settled.setdefault(settlement.table_id, []).append(settlement)
                continue
            stopped.add(settlement.table_id)
            if error.reason != ERROR_REASON_UNAVAILABLE:
                await _for_table(settlement.table_id, self._halt(entry, error))
        removed = await self._remove(settled)
        _SETTLED_BY[path].inc(removed)
        return stopped if removed else {entry.settlement.table_id for entry in entries}

    async def _send(self, entries: list[OutboxEntry]) -> list[Error]:
        """To the wallet, and then each hand that it took to the dealer."""
        errors = [Error() for _ in entries]
        if paying := [at for at, entry in enumerate(entries) if not _moves_only_chips(entry)]:
            results = await self._wallet.settle([entries[at].settlement for at in paying])
            for at, result in zip(paying, results, strict=True):
                errors[at] = result.error
        hands = [at for at, entry in enumerate(entries) if entry.HasField("closing")]
        if hands := [at for at in hands if not errors[at].reason]:
            closed = await self._dealer.close([entries[at].closing for at in hands])
            for at, closing in zip(hands, closed, strict=True):
                errors[at] = error = closing.error
                if error.reason:
                    error.message = f"the dealer will not close the hand: {error.message}"
        return errors

    async def _halt(self, entry: OutboxEntry, error: Error) -> None:
        settlement = entry.settlement
        damaged = not settlement.WhichOneof("kind") and not entry.HasField("closing")
        why = "its entry in the outbox is damaged" if damaged else error.message
        _log.error(
            "a settlement was refused, and its table halts",
            table_id=settlement.table_id,
            number=settlement.number,
            refusal=why,
        )
        await self._outbox.refuse(settlement, why, REFUSAL_RETRY_S)

    async def _remove(self, settled: dict[str, list[Settlement]]) -> int:
        """Together, or table by table if the database refuses that."""
        try:
            return await self._outbox.remove([each for table in settled.values() for each in table])
        except OSError:
            raise
        except Exception:
            counts = [await _for_table(t, self._outbox.remove(its)) for t, its in settled.items()]
            return sum(filter(None, counts))


def _moves_only_chips(entry: OutboxEntry) -> bool:
    return entry.HasField("closing") and not entry.settlement.WhichOneof("kind")


async def _for_table(table_id: str, work: Awaitable[T]) -> T | None:
    """Only an outage stops the work for other tables."""
    try:
        return await work
    except Exception as error:
        if isinstance(error, OSError) and not isinstance(error, Blocked):
            raise
        _log.error("a table's outbox cannot be changed", table_id=table_id, error=repr(error))
        return None
