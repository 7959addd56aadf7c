"""Hands new outbox entries to the workers, and settles by itself those that no worker has."""

import asyncio

from prometheus_client import Gauge

from greekholdem.runtime.concurrency.periodic import repeat
from greekholdem.table.ports import Outbox, WorkQueue
from greekholdem.table.settlement.settler import MAX_TABLES_PER_BATCH, Path, Settler

POLL_S = 0.1
SLOW_POLL_S = 1
QUIET_TABLES = 2  # in one poll
REST_PER_TABLE_S = 0.08  # beyond those
MAX_REST_S = 0.9
PATIENCE_S = 5  # how long the workers have, before an entry is overdue

_BACKLOG = Gauge("greekholdem_outbox_entries", "Settlements waiting in the outbox.")
_REFUSED = Gauge("greekholdem_outbox_refused", "Refused settlements. Each halts a table.")
_AGE = Gauge("greekholdem_outbox_age_seconds", "The age of the oldest waiting settlement.")


async def poll(outbox: Outbox, workers: WorkQueue, settler: Settler) -> None:
    async def hand_over_new() -> None:
        table_ids = await outbox.claim_new(PATIENCE_S)
        for at in range(0, len(table_ids), MAX_TABLES_PER_BATCH):
            await workers.hand_over(table_ids[at : at + MAX_TABLES_PER_BATCH], PATIENCE_S)
        # A batch costs far more than an entry, so a busy room settles more at a time.
        rest_s = max(0, len(table_ids) - QUIET_TABLES) * REST_PER_TABLE_S
        await asyncio.sleep(min(rest_s, MAX_REST_S))

    async def settle_overdue() -> None:
        await settler.settle(await outbox.claim_overdue(SLOW_POLL_S), Path.DIRECT)

    async def measure() -> None:
        backlog = await outbox.backlog()
        _BACKLOG.set(backlog.entries)
        _REFUSED.set(backlog.refused)
        _AGE.set(backlog.oldest_s)

    await asyncio.gather(
        repeat("settlement", hand_over_new, POLL_S, retry_s=SLOW_POLL_S),
        repeat("settlement", settle_overdue, SLOW_POLL_S),
        repeat("measuring the outbox", measure, SLOW_POLL_S),
    )
