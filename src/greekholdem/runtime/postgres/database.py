"""A service's PostgreSQL: pools that are confined to its schema."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from copy import copy
from functools import partial
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

import asyncpg
import structlog

from greekholdem.runtime.config.urls import bad_database_url
from greekholdem.runtime.errors import SetupError, overload
from greekholdem.runtime.postgres.libpq import explain_tls_failure, read_postgres_url
from greekholdem.runtime.postgres.migrations import migrate
from greekholdem.runtime.postgres.primary import primary_of, wait_for_standby

Pool: TypeAlias = "asyncpg.Pool[asyncpg.Record]"
Connection: TypeAlias = "asyncpg.pool.PoolConnectionProxy[asyncpg.Record]"

LAST_CHARACTER = "chr(1114111)"  # SQL: a text with this added sorts after all that begin with it
POOL_SIZE = 10
CONNECT_TIMEOUT_S = 3
QUERY_TIMEOUT_S = 10
STARTUP_PATIENCE_S = 30

# Failures that say nothing about the request. A write that met one may or may not have committed.
OUTAGES = (
    OSError,  # time-outs too
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.LockNotAvailableError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.InvalidCachedStatementError,  # a newer version has migrated under a transaction
)
# Of those, the ones that the server reports of a statement which it has rolled back. A single
# locked row, or a single slow one, is enough to cause them.
DELAYS = (asyncpg.LockNotAvailableError, asyncpg.QueryCanceledError, asyncpg.DeadlockDetectedError)

_T = TypeVar("_T")

_log = structlog.get_logger()


class PoolLimits(NamedTuple):
    """What one kind of work may take of the database. A time-out of 0 leaves the server's own."""

    size: int = POOL_SIZE
    wait_s: float | None = None  # for a connection, before the work is refused as overload
    lock_timeout_ms: int = 0
    statement_timeout_ms: int = 0
    waits_for_standby: bool = True  # before it reads. Only a check of the server has no need to.


class Database:
    """One pool. No query waits without limit, even on a frozen server."""

    def __init__(self, pool: Pool, wait_s: float | None = None) -> None:
        self.pool = pool
        self._wait_s = wait_s
        self._read_elsewhere: Callable[..., Awaitable[Any]] | None = None

    def reading_from(self, read: Callable[..., Awaitable[Any]]) -> Self:
        """A copy for `replica.py`. Its `connection` and `pool` are still the primary's."""
        twin = copy(self)
        twin._read_elsewhere = partial(read, self)
        return twin

    def connection(self) -> AbstractAsyncContextManager[Connection]:
        return borrow(self.pool, self._wait_s)

    async def read(self, work: Callable[[Connection], Awaitable[_T]]) -> _T:
        """For several statements that only read. With a replica, `work` may be run twice."""
        if self._read_elsewhere:
            result: _T = await self._read_elsewhere(work)
            return result
        async with self.connection() as connection:
            return await work(connection)

    async def fetch(self, query: str, *arguments: object) -> list[asyncpg.Record]:
        if self._read_elsewhere:
            return await self.read(lambda connection: connection.fetch(query, *arguments))
        async with self.connection() as connection:
            return await connection.fetch(query, *arguments)

    async def value(self, query: str, *arguments: object) -> Any:
        """The first column of the first row, or None."""
        rows = await self.fetch(query, *arguments)
        return rows[0][0] if rows else None

    async def ping(self) -> None:
        await ping(self.pool)


def is_outage(error: BaseException) -> bool:
    """If so, the error says nothing of any one member of a batch, and splitting it is no use."""
    return isinstance(error, OUTAGES) and not isinstance(error, DELAYS)


@asynccontextmanager
async def open_database(
    url: str, schema: str, package: str, limits: PoolLimits | None = None
) -> AsyncIterator[Pool]:
    """Connects, and applies those of `package`'s `migrations/NNNN_name.sql` that are new."""
    pool = await connect_pool(url, schema, limits=limits)
    try:
        try:
            async with borrow(pool) as connection:
                await migrate(connection, schema, package)
        except (asyncpg.PostgresError, *OUTAGES) as error:
            raise SetupError(f"cannot migrate the schema {schema}: {error!r}") from None
        yield pool
    finally:
        pool.terminate()


@asynccontextmanager
async def open_pool(url: str, schema: str, limits: PoolLimits) -> AsyncIterator[Database]:
    """Connections for one kind of work, after `open_database`. They are made when first needed."""
    pool = await _create_pool(url, schema, limits, min_size=0)
    try:
        yield Database(pool, limits.wait_s)
    finally:
        pool.terminate()


@asynccontextmanager
async def borrow(pool: Pool, wait_s: float | None = None) -> AsyncIterator[Connection]:
    """Like `pool.acquire()`, but it never waits without limit, and a failure rolls back.

    After a time-out or a cancellation, asyncpg waits until the server has confirmed it, which a
    frozen server never does. So such a connection is dropped instead.
    """
    try:
        connection = await pool.acquire(timeout=wait_s or QUERY_TIMEOUT_S)
    except TimeoutError:
        if wait_s and pool.get_size() == pool.get_max_size():
            raise overload() from None
        raise
    try:
        yield connection
    except BaseException as error:
        with suppress(*OUTAGES):  # the connection may be gone already
            if is_outage(error) or not isinstance(error, Exception):
                connection.terminate()
            elif connection.is_in_transaction():
                await connection.execute("ROLLBACK")
        raise
    finally:
        await pool.release(connection)


def columns_of(rows: Iterable[tuple[Any, ...]], width: int) -> list[tuple[Any, ...]]:
    """Rows as the arrays that `unnest` turns back into rows."""
    return list(zip(*rows, strict=True)) or [()] * width


async def ping(pool: Pool) -> None:
    async with borrow(pool) as connection:
        if await connection.fetchval("SHOW transaction_read_only") == "on":
            raise asyncpg.ReadOnlySQLTransactionError("the server no longer takes writes")


async def connect_pool(
    url: str, schema: str, *, patient: bool = True, limits: PoolLimits | None = None
) -> Pool:
    """If `patient`, it waits a while for a server that does not answer."""
    give_up_at = asyncio.get_running_loop().time() + (STARTUP_PATIENCE_S if patient else 0)
    while True:
        try:
            pool = await _create_pool(url, schema, limits or PoolLimits(), min_size=1)
            await _require_own_sessions(pool)
            return pool
        except (asyncpg.DuplicatePreparedStatementError, asyncpg.InvalidSQLStatementNameError):
            raise _shared_sessions() from None
        except (ValueError, IndexError, OverflowError) as error:
            if advice := explain_tls_failure(error):
                raise SetupError(f"cannot use GREEKHOLDEM_DATABASE_URL: {advice}") from None
            raise bad_database_url() from None
        except (asyncpg.PostgresError, *OUTAGES) as error:
            if not isinstance(error, OUTAGES) or asyncio.get_running_loop().time() > give_up_at:
                raise SetupError(f"cannot use GREEKHOLDEM_DATABASE_URL: {_cause(error)}") from None
            _log.warning("waiting for PostgreSQL", error=_cause(error))
            await asyncio.sleep(0.5)


async def _create_pool(url: str, schema: str, limits: PoolLimits, min_size: int) -> Pool:
    target = read_postgres_url(url)
    primary = primary_of(target.hosts, target.connect_timeout_s or CONNECT_TIMEOUT_S)
    return await asyncpg.create_pool(
        connect=primary.connect,
        min_size=min_size,
        max_size=limits.size,
        command_timeout=QUERY_TIMEOUT_S,
        init=partial(set_up_session, schema, limits),
        setup=_note_lent,
        reset=_note_returned,
    )


def _cause(error: Exception) -> str:
    text = explain_tls_failure(error) or str(error).partition("\n")[0]
    return text or "the server did not answer in time"


async def set_up_session(
    schema: str, limits: PoolLimits, connection: "asyncpg.Connection[asyncpg.Record]"
) -> None:
    """Not as start-up parameters: PgBouncer refuses those, or is told to drop them in silence."""
    settings = {
        "search_path": schema,
        "jit": "off",  # Compiling a plan costs more than any of our statements takes to run.
        "max_parallel_workers_per_gather": "0",  # Or one report could take every core.
        "lock_timeout": limits.lock_timeout_ms,
        "statement_timeout": limits.statement_timeout_ms,
    }
    try:
        if limits.waits_for_standby:
            await wait_for_standby(connection)
        await connection.execute(";".join(f"SET {k} = {v}" for k, v in settings.items() if v))
    except BaseException:
        connection.terminate()  # for the reason given in `borrow`
        raise


async def _require_own_sessions(pool: Pool) -> None:
    """A pooler that shares sessions would lose our search path and our prepared statements."""
    session = "SELECT pg_backend_pid()"
    try:
        async with borrow(pool) as one:
            if (pid := await one.fetchval(session)) == one.get_server_pid():
                return  # there is no pooler
            async with borrow(pool) as another:
                if await another.fetchval(session) != pid:
                    return
    except BaseException:
        pool.terminate()
        raise
    pool.terminate()
    raise _shared_sessions()


def _shared_sessions() -> SetupError:
    return SetupError(
        "GREEKHOLDEM_DATABASE_URL leads to a pooler that shares sessions: set pool_mode = session,"
        " or connect directly"
    )


async def _note_lent(connection: Any) -> None:
    connection.note_lent()


async def _note_returned(connection: Any) -> None:
    """asyncpg's own reset would undo `set_up_session`, and add a round trip to every query."""
    connection.lent_at_s = None
