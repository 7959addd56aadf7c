"""Reads on a standby that give the answer which the primary would have given.

Before each read the primary says where its WAL ends, and the standby must have replayed that far,
on the same timeline of the same cluster. So a read sees all that was committed before it began.
If the standby is behind, is down or fails the read, the read is made on the primary instead.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import asyncpg
import structlog
from asyncpg.connect_utils import SessionAttribute
from prometheus_client import Counter

from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.postgres.database import (
    OUTAGES,
    QUERY_TIMEOUT_S,
    Connection,
    Database,
    Pool,
    PoolLimits,
    borrow,
    set_up_session,
)
from greekholdem.runtime.postgres.libpq import read_postgres_url

SETTING = "GREEKHOLDEM_REPLICA_URL"
MAX_CATCH_UP_S = 0.1
FIRST_PAUSE_S = 0.001
ANSWER_TIMEOUT_S = 1  # to connect, or to say how far it is
REST_S = 2  # after a failure, for which the primary takes every read

FAILURES = (asyncpg.PostgresError, ValueError, *OUTAGES)  # ValueError is how TLS fails.

_ON_PRIMARY = """
    SELECT system_identifier, current_database(),
        ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint,
        pg_current_wal_flush_lsn()
    FROM pg_control_system()
"""
# Each of the two timelines can be late, but neither is ever ahead of what has been replayed.
_ON_STANDBY = """
    SELECT system_identifier, current_database(),
        greatest(timeline_id, min_recovery_end_timeline),
        CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() END
    FROM pg_control_system(), pg_control_checkpoint(), pg_control_recovery()
"""

_T = TypeVar("_T")
_Database = TypeVar("_Database", bound=Database)

_log = structlog.get_logger()
_READS = Counter("greekholdem_replica_reads", "Reads that a replica may take.", ["path"])
_TAKEN, _LEFT = _READS.labels("replica"), _READS.labels("primary")


class Position(NamedTuple):
    cluster: int
    database: str
    timeline: int
    lsn: int


class Behind(Exception):
    """The standby lacks some of the primary's commits."""


class WrongServer(ConnectionError):
    """It is no standby of this database, so its connection is dropped."""


async def primary_position(connection: Any) -> Position:
    return Position(*await connection.fetchrow(_ON_PRIMARY))


async def catch_up(standby: Any, primary: Position, patience_s: float) -> None:
    give_up_at_s, pause_s = time.monotonic() + patience_s, FIRST_PAUSE_S
    while True:
        at = Position(*await standby.fetchrow(_ON_STANDBY, timeout=ANSWER_TIMEOUT_S))
        if at.lsn is None:
            raise WrongServer("it is not a standby")
        if at[:2] != primary[:2]:
            raise WrongServer("it is a standby of another cluster, or holds another database")
        if at.timeline != primary.timeline:
            raise Behind(f"it is on timeline {at.timeline}, and the primary on {primary.timeline}")
        if at.lsn >= primary.lsn:
            return
        if (left_s := give_up_at_s - time.monotonic()) <= 0:
            raise Behind(f"it has {primary.lsn - at.lsn:,} bytes of WAL still to replay")
        await asyncio.sleep(min(pause_s, left_s))
        pause_s *= 2


def connect_options(url: str) -> dict[str, Any]:
    """Of several hosts, the first standby is taken."""
    return {
        "dsn": read_postgres_url(url, SETTING).dsn,
        "target_session_attrs": SessionAttribute.prefer_standby,
        "timeout": ANSWER_TIMEOUT_S,
    }


class Replica:
    def __init__(self, pool: Pool, options: dict[str, Any]) -> None:
        self._pool = pool
        self._options = options
        self._rests_until_s = 0.0
        self._trouble = ""  # its kind, as last logged

    async def read(self, primary: Database, work: Callable[[Connection], Awaitable[_T]]) -> _T:
        if time.monotonic() >= self._rests_until_s:
            try:
                async with primary.connection() as connection:
                    position = await primary_position(connection)
            except asyncpg.PostgresError as error:  # as where a provider withholds a function
                self._rest(error)
            else:
                try:
                    result = await self._watched(self._read(position, work))
                except Refusal:  # Its pool is full, or `work` has refused.
                    pass
                except (Behind, *FAILURES) as error:
                    self._rest(error)
                else:
                    self._trouble = ""
                    _TAKEN.inc()
                    return result
        _LEFT.inc()
        async with primary.connection() as connection:
            return await work(connection)

    async def _read(self, position: Position, work: Callable[[Connection], Awaitable[_T]]) -> _T:
        async with borrow(self._pool, ANSWER_TIMEOUT_S) as connection:
            await catch_up(connection, position, MAX_CATCH_UP_S)
            return await work(connection)

    async def _watched(self, read: Awaitable[_T]) -> _T:
        """A long read and a frozen server look alike, until a new connection is tried."""
        task = asyncio.ensure_future(read)
        try:
            while not (await asyncio.wait([task], timeout=ANSWER_TIMEOUT_S))[0]:
                with suppress(asyncpg.PostgresError):  # Even a refusal shows that it runs.
                    probe = await asyncpg.connect(**self._options)
                    await within(ANSWER_TIMEOUT_S, probe.close())
            return task.result()
        finally:
            task.cancel()
            task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())

    def _rest(self, error: Exception) -> None:
        self._rests_until_s = time.monotonic() + REST_S
        if (kind := type(error).__name__) != self._trouble:
            self._trouble = kind
            _log.warning("the read replica is passed over", error=describe(error))


def describe(error: Exception) -> str:
    """A library's complaint about a URL can quote its password."""
    if isinstance(error, ValueError) and not isinstance(error, OSError):
        return f"a parameter of {SETTING} cannot be used"
    return str(error).partition("\n")[0] or "it did not answer in time"


@asynccontextmanager
async def with_replica(
    primary: _Database, url: str | None, schema: str, limits: PoolLimits
) -> AsyncIterator[_Database]:
    """`primary`, with its `fetch`, `value` and `read` on the replica. It connects when needed."""
    if not url:
        yield primary
        return
    options = connect_options(url)
    pool = await asyncpg.create_pool(
        min_size=0,
        max_size=limits.size,
        command_timeout=QUERY_TIMEOUT_S,
        init=partial(set_up_session, schema, limits._replace(waits_for_standby=False)),
        reset=_keep_session,
        **options,
    )
    try:
        yield primary.reading_from(Replica(pool, options).read)
    finally:
        pool.terminate()


async def _keep_session(_: Any) -> None:
    """asyncpg's own reset would undo `set_up_session`."""
