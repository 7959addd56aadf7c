"""The table service's connections. Each kind of work has a pool that no other kind can exhaust."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from asyncpg import Record

from greekholdem.runtime.postgres import database
from greekholdem.runtime.postgres.database import DELAYS, OUTAGES, PoolLimits, open_database
from greekholdem.runtime.postgres.replica import with_replica
from greekholdem.table.ports import Blocked
from greekholdem.tournament import ids

SCHEMA = "tables"
IS_CASH = f"table_id NOT LIKE '{ids.PREFIX}%'"
_IS_TABLE = f"({IS_CASH} OR table_id LIKE '%-%')"

# Just under the client's own limit, so that the server stops work that nobody waits for.
LONGEST_READ_MS = 9500
MAX_REPORT_WAIT_S = 2
MAX_HISTORY_WAIT_S = 5
MAX_NAME_WAIT_S = 1
MAX_CHAT_WAIT_S = 1

COMMITS = PoolLimits(4, lock_timeout_ms=100, statement_timeout_ms=2000)
HEARTBEAT = PoolLimits(2)
PLAY = PoolLimits(5, lock_timeout_ms=500)
CLIENTS = PoolLimits(3, lock_timeout_ms=1000, statement_timeout_ms=LONGEST_READ_MS)
HISTORY = PoolLimits(3, MAX_HISTORY_WAIT_S, 1000, LONGEST_READ_MS)
REPORTS = PoolLimits(1, MAX_REPORT_WAIT_S, 1000, LONGEST_READ_MS)
NAMES = PoolLimits(2, MAX_NAME_WAIT_S, 1000, LONGEST_READ_MS)
CHAT = PoolLimits(2, MAX_CHAT_WAIT_S, 1000, LONGEST_READ_MS)


def is_listed(include_tournaments: bool) -> str:
    """SQL that picks tables by `table_id`. A tournament's director is never one."""
    return _IS_TABLE if include_tournaments else IS_CASH


class Database(database.Database):
    """Its queries fail as `ports.py` says."""

    async def fetch(self, query: str, *arguments: object) -> list[Record]:
        try:
            return await super().fetch(query, *arguments)
        except DELAYS as error:
            raise Blocked(str(error)) from error
        except OUTAGES as error:
            raise ConnectionError(repr(error)) from error


class NodePools(NamedTuple):
    heartbeat: Database  # renewing the lease, and the health check
    commits: Database
    play: Database  # claiming and loading tables, stored answers, the node's rounds, the lobby
    clients: Database  # streams, templates, quick seats, tournaments, and the site's switches
    history: Database  # the feed of hands, reconciling, and the rest of the back office
    reports: Database  # rake, on the replica if there is one
    names: Database
    past_hands: Database  # the replica if there is one, and otherwise `history`
    chat: Database


@asynccontextmanager
async def open_store(url: str, limits: PoolLimits | None = None) -> AsyncIterator[Database]:
    """A process's first pool. Opening it migrates the schema."""
    async with open_database(url, SCHEMA, "greekholdem.table", limits) as pool:
        yield Database(pool)


@asynccontextmanager
async def open_pool(url: str, limits: PoolLimits) -> AsyncIterator[Database]:
    async with database.open_pool(url, SCHEMA, limits) as opened:
        yield Database(opened.pool, limits.wait_s)


@asynccontextmanager
async def open_node_pools(url: str, replica_url: str | None = None) -> AsyncIterator[NodePools]:
    async with open_store(url, HEARTBEAT) as heartbeat, AsyncExitStack() as exits:
        commits, play, clients, history, reports, names, chat = [
            await exits.enter_async_context(open_pool(url, limits))
            for limits in (COMMITS, PLAY, CLIENTS, HISTORY, REPORTS, NAMES, CHAT)
        ]
        past_hands, reports = [
            await exits.enter_async_context(with_replica(primary, replica_url, SCHEMA, limits))
            for primary, limits in ((history, HISTORY), (reports, REPORTS))
        ]
        yield NodePools(
            heartbeat, commits, play, clients, history, reports, names, past_hands, chat
        )
