"""A service's PostgreSQL: a pool confined to its schema, and numbered migrations."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import resources
from typing import TypeAlias

import asyncpg
import structlog

from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.urls import bad_database_url, database_url

Pool: TypeAlias = "asyncpg.Pool[asyncpg.Record]"
Connection: TypeAlias = "asyncpg.pool.PoolConnectionProxy[asyncpg.Record]"

POOL_SIZE = 10
CONNECT_TIMEOUT_S = 3
QUERY_TIMEOUT_S = 10
MIGRATION_TIMEOUT_S = 3600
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
)

_log = structlog.get_logger()


@asynccontextmanager
async def open_database(url: str, schema: str, package: str) -> AsyncIterator[Pool]:
    """Connects, and applies those of `package`'s `migrations/NNNN_name.sql` that are new."""
    pool = await _connect(url, schema)
    try:
        try:
            await _migrate(pool, schema, package)
        except (asyncpg.PostgresError, *OUTAGES) as error:
            raise SetupError(f"cannot migrate the schema {schema}: {error!r}") from None
        yield pool
    finally:
        pool.terminate()


@asynccontextmanager
async def borrow(pool: Pool) -> AsyncIterator[Connection]:
    """Like `pool.acquire()`, but it never waits without limit, and a failure rolls back.

    After a time-out or a cancellation, asyncpg waits until the server has confirmed it, which a
    frozen server never does. So such a connection is dropped instead.
    """
    async with pool.acquire(timeout=QUERY_TIMEOUT_S) as connection:
        try:
            yield connection
        except BaseException as error:
            with suppress(*OUTAGES):  # the connection may be gone already
                if isinstance(error, OUTAGES) or not isinstance(error, Exception):
                    connection.terminate()
                elif connection.is_in_transaction():
                    await connection.execute("ROLLBACK")
            raise


async def ping(pool: Pool) -> None:
    async with borrow(pool) as connection:
        await connection.execute("SELECT 1")


async def _connect(url: str, schema: str) -> Pool:
    give_up_at = asyncio.get_running_loop().time() + STARTUP_PATIENCE_S
    while True:
        try:
            return await asyncpg.create_pool(
                database_url(url),
                min_size=1,
                max_size=POOL_SIZE,
                timeout=CONNECT_TIMEOUT_S,
                command_timeout=QUERY_TIMEOUT_S,
                reset=_skip_reset,
                # Compiling a plan costs more than any of our statements takes to run.
                server_settings={"search_path": schema, "jit": "off"},
            )
        except (ValueError, IndexError, OverflowError):
            raise bad_database_url() from None
        except (asyncpg.PostgresError, *OUTAGES) as error:
            if not isinstance(error, OUTAGES) or asyncio.get_running_loop().time() > give_up_at:
                raise SetupError(f"cannot use GREEKHOLDEM_DATABASE_URL: {error!r}") from None
            _log.warning("waiting for PostgreSQL", error=repr(error))
            await asyncio.sleep(0.5)


async def _skip_reset(connection: object) -> None:
    """We keep no session state, so asyncpg's reset would only add a round trip to every query."""


async def _migrate(pool: Pool, schema: str, package: str) -> None:
    folder = resources.files(package) / "migrations"
    scripts = {int(file.name[:4]): file for file in folder.iterdir() if file.name.endswith(".sql")}
    async with pool.acquire() as connection, connection.transaction():
        await connection.execute("SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0")
        await connection.execute(
            "SELECT pg_advisory_xact_lock(hashtext($1))", schema, timeout=MIGRATION_TIMEOUT_S
        )
        # Asked first, because IF NOT EXISTS needs the right to create even when it creates nothing.
        if await connection.fetchval("SELECT current_schema()") is None:
            await connection.execute(f"CREATE SCHEMA {schema}")
        if await connection.fetchval("SELECT to_regclass('migrations')") is None:
            await connection.execute(
                "CREATE TABLE migrations"
                " (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
            )
        applied = {row[0] for row in await connection.fetch("SELECT version FROM migrations")}
        for version in sorted(scripts.keys() - applied):
            script = scripts[version]
            await connection.execute(script.read_text("utf-8"), timeout=MIGRATION_TIMEOUT_S)
            await connection.execute("INSERT INTO migrations VALUES ($1)", version)
            _log.info("migrated", script=script.name)
