"""The wallet's connections, in four pools, so that no read can take those that postings need."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import overload
from greekholdem.runtime.postgres.database import Database, PoolLimits, open_database, open_pool
from greekholdem.runtime.postgres.replica import with_replica

POSTING_CONNECTIONS = 4
LOOKUP_CONNECTIONS = 2
REPORT_CONNECTIONS = 4
CALL_CONNECTIONS = 2
CONNECTION_WAIT_S = 2
READ_TIMEOUT_S = 8
LONG_READ_WAIT_S = 30


class Pools(NamedTuple):
    postings: Database  # commits and their answers, players' restrictions, health, revocations
    lookups: Database  # reads by key: balances, statements, limits, registrations
    reports: Database  # reads that grow with the ledger: lists, reports, audits, the feed
    # The same two, but `fetch` and `read` go to the replica if there is one.
    past_lookups: Database
    past_reports: Database
    calls: Database  # sending calls and webhooks


@asynccontextmanager
async def open_pools(url: str, replica_url: str | None = None) -> AsyncIterator[Pools]:
    reads = PoolLimits(wait_s=CONNECTION_WAIT_S, statement_timeout_ms=1000 * READ_TIMEOUT_S)
    of_lookups = reads._replace(size=LOOKUP_CONNECTIONS)
    of_reports = reads._replace(size=REPORT_CONNECTIONS)
    async with (
        open_database(url, "wallet", "greekholdem.wallet", PoolLimits(POSTING_CONNECTIONS)) as pool,
        open_pool(url, "wallet", of_lookups) as lookups,
        open_pool(url, "wallet", of_reports) as reports,
        open_pool(url, "wallet", PoolLimits(CALL_CONNECTIONS)) as calls,
        with_replica(lookups, replica_url, "wallet", of_lookups) as past_lookups,
        with_replica(reports, replica_url, "wallet", of_reports) as past_reports,
    ):
        yield Pools(Database(pool), lookups, reports, past_lookups, past_reports, calls)


class ConcurrencyLimit:
    """Keeps one kind of long read from filling its pool. One that waits too long is refused."""

    def __init__(self, at_once: int) -> None:
        self._slots = asyncio.Semaphore(at_once)

    async def __aenter__(self) -> None:
        try:
            await within(LONG_READ_WAIT_S, self._slots.acquire())
        except TimeoutError:
            raise overload() from None

    async def __aexit__(self, *_: object) -> None:
        self._slots.release()
