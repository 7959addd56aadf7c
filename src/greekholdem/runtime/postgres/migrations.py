"""Applies a service's numbered migrations, while its other processes go on working.

Each script is one transaction, which gives up any lock that it cannot get at once and tries again:
while it waited, every statement on that table would queue behind it. A script named
`NNNN_name.concurrent.sql` runs outside a transaction, a statement at a time, as
`CREATE INDEX CONCURRENTLY` must. After a crash it runs again from its start, so write it for that.
If one of its statements gives rows, each is a further statement to run.
"""

import asyncio
from contextlib import suppress
from importlib import resources
from importlib.resources.abc import Traversable
from typing import TypeAlias

import asyncpg
import structlog

TIMEOUT_S = 3600  # for each script, and for waiting on another process that is migrating
LOCK_TIMEOUT_MS = 100
LOCK_RETRY_S = 1
TURN_POLL_S = 0.05

_Connection: TypeAlias = "asyncpg.pool.PoolConnectionProxy[asyncpg.Record]"

_log = structlog.get_logger()


def migration_scripts(package: str) -> dict[int, Traversable]:
    folder = resources.files(package) / "migrations"
    return {int(file.name[:4]): file for file in folder.iterdir() if file.name.endswith(".sql")}


async def migrate(connection: _Connection, schema: str, package: str) -> None:
    """After a failure, close the connection: it holds the lock, and has no time-outs."""
    limits = "statement_timeout", "lock_timeout"
    before = [await connection.fetchval(f"SHOW {name}") for name in limits]
    await connection.execute("SET statement_timeout = 0; SET lock_timeout = 0")
    await _wait_for_turn(connection, schema)
    scripts = migration_scripts(package)
    for version in sorted(scripts.keys() - await _applied(connection, schema)):
        script = scripts[version]
        apply = _apply_concurrently if script.name.endswith(".concurrent.sql") else _apply
        await apply(connection, version, script)
        _log.info("migrated", script=script.name)
    await connection.execute("SELECT pg_advisory_unlock(hashtext($1), 2)", schema)
    for name, value in zip(limits, before, strict=True):
        await connection.execute("SELECT set_config($1, $2, false)", name, value)


async def _wait_for_turn(connection: _Connection, schema: str) -> None:
    """By polling, since a concurrent index build waits for every statement that is under way.

    The first release does not poll, so it must not share this lock: it would deadlock that build.
    """
    async with asyncio.timeout(TIMEOUT_S):
        while not await connection.fetchval("SELECT pg_try_advisory_lock(hashtext($1), 2)", schema):  # noqa: ASYNC110
            await asyncio.sleep(TURN_POLL_S)


async def _applied(connection: _Connection, schema: str) -> set[int]:
    # Asked first, because IF NOT EXISTS needs the right to create even when it creates nothing.
    if await connection.fetchval("SELECT current_schema()") is None:
        await connection.execute(f"CREATE SCHEMA {schema}")
    if await connection.fetchval("SELECT to_regclass('migrations')") is None:
        await connection.execute(
            "CREATE TABLE migrations"
            " (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
        )
    return {row[0] for row in await connection.fetch("SELECT version FROM migrations")}


async def _apply(connection: _Connection, version: int, script: Traversable) -> None:
    async with asyncio.timeout(TIMEOUT_S):
        while True:
            with suppress(asyncpg.LockNotAvailableError, asyncpg.DeadlockDetectedError):
                async with connection.transaction():
                    await connection.execute(f"SET LOCAL lock_timeout = {LOCK_TIMEOUT_MS}")
                    await connection.execute(script.read_text("utf-8"), timeout=TIMEOUT_S)
                    await connection.execute("INSERT INTO migrations VALUES ($1)", version)
                return
            _log.warning("a migration waits for a lock", script=script.name)
            await asyncio.sleep(LOCK_RETRY_S)


async def _apply_concurrently(connection: _Connection, version: int, script: Traversable) -> None:
    statements = script.read_text("utf-8").split(";\n")
    for statement in filter(str.strip, statements):
        # Such a statement cannot be in an IF, so a query may give the ones to run.
        for (chosen,) in await connection.fetch(statement, timeout=TIMEOUT_S):
            await connection.execute(chosen, timeout=TIMEOUT_S)
    await connection.execute("INSERT INTO migrations VALUES ($1)", version)
