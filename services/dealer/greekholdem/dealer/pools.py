"""The dealer's connections, in separate pools, so that no proof or audit can hold up a deal."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from greekholdem.runtime.concurrency.splitting import BATCH_TIMEOUT_MS
from greekholdem.runtime.postgres.database import Database, PoolLimits, open_database, open_pool

CONTROL_CONNECTIONS = 2  # It takes two to find a pooler that shares sessions.
DEALING_CONNECTIONS = 6
PAST_CONNECTIONS = 2
CONNECTION_WAIT_S = 2
READ_TIMEOUT_S = 8


class Pools(NamedTuple):
    control: Database  # migrations and revocations, which dealing's time-out would cut short
    dealing: Database  # steps, closings and health
    past: Database  # proofs, audits and the archive


@asynccontextmanager
async def open_pools(url: str) -> AsyncIterator[Pools]:
    for_dealing = PoolLimits(DEALING_CONNECTIONS, statement_timeout_ms=BATCH_TIMEOUT_MS)
    for_past = PoolLimits(
        PAST_CONNECTIONS, CONNECTION_WAIT_S, statement_timeout_ms=1000 * READ_TIMEOUT_S
    )
    async with (
        open_database(
            url, "dealer", "greekholdem.dealer", PoolLimits(CONTROL_CONNECTIONS)
        ) as control,
        open_pool(url, "dealer", for_dealing) as dealing,
        open_pool(url, "dealer", for_past) as past,
    ):
        yield Pools(Database(control), dealing, past)
