"""A service's database, as its own role sees it."""

import ipaddress
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

import asyncpg

from greekholdem.doctor.findings import Finding, Status, Subject, check_clock
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.postgres.database import (
    OUTAGES,
    Connection,
    Pool,
    PoolLimits,
    borrow,
    connect_pool,
)
from greekholdem.runtime.postgres.libpq import PostgresUrl, read_postgres_url
from greekholdem.runtime.postgres.migrations import migration_scripts
from greekholdem.runtime.postgres.primary import read_timeline
from greekholdem.stack.postgres import OLDEST_MAJOR
from greekholdem.table.adapters.postgres.database import SCHEMA as TABLE_SCHEMA

_TRANSPORT = "SELECT ssl, host(inet_server_addr()) FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


def schema_of(owner: str) -> str:
    return TABLE_SCHEMA if owner == "table" else owner


async def check_database(
    owner: str,
    url: str,
    *,
    deployed: bool,
    contents: Callable[[Pool], Awaitable[Finding]] | None = None,
) -> list[Finding]:
    """`contents` is one more check, for a database that has all its migrations."""
    database = Subject(f"{owner} database")
    try:
        limits = PoolLimits(waits_for_standby=False)
        pool = await connect_pool(url, schema_of(owner), patient=False, limits=limits)
    except SetupError as error:
        return [database.failed("connection", error)]
    findings: list[Finding] = []
    try:
        async with borrow(pool) as connection:
            async for finding in _check_server(
                database, connection, read_postgres_url(url), deployed
            ):
                findings.append(finding)
            findings.append(await _check_migrations(database, connection, owner))
        if contents and findings[-1].status is Status.OK:
            findings.append(await contents(pool))
    except (asyncpg.PostgresError, *OUTAGES) as error:
        findings.append(database.failed("queries", repr(error)))
    finally:
        pool.terminate()
    return findings


async def _check_server(
    database: Subject, connection: Connection, url: PostgresUrl, deployed: bool
) -> AsyncIterator[Finding]:
    # A session's own values, so that one set on the role or the database counts too.
    rows = await connection.fetch("SELECT name, setting FROM pg_settings")
    settings = {row["name"]: row["setting"] for row in rows}
    major, encoding = connection.get_server_version().major, settings["server_encoding"]
    if major < OLDEST_MAJOR:
        yield database.failed("connection", f"PostgreSQL {major}; {OLDEST_MAJOR} is the oldest")
    elif encoding != "UTF8":
        yield database.failed("connection", f"its encoding is {encoding}; names need UTF8")
    else:
        yield database.ok("connection", f"PostgreSQL {major}")

    yield _check_durability(database, settings)
    if deployed:
        yield _check_replication(database, settings)
        if not await read_timeline(connection):
            yield database.warning(
                "failover",
                "this role cannot read the server's timeline, so a frozen primary is left only"
                " as its connections time out",
            )
        encrypted, host = (await connection.fetch(_TRANSPORT))[0]
        advice = "add sslmode=verify-full and sslrootcert to the URL"
        if not encrypted and host and not ipaddress.ip_address(host).is_loopback:
            yield database.warning("transport", f"not encrypted; {advice}")
        elif encrypted and not url.verifies_server:
            yield database.warning("transport", f"the server is not verified; {advice}")
    if url.ignored:
        yield database.warning("parameters", f"these have no effect: {', '.join(url.ignored)}")
    if settings["idle_in_transaction_session_timeout"] == "0":
        yield database.warning(
            "time-outs",
            "set idle_in_transaction_session_timeout on the role, or a frozen process keeps its"
            " locks",
        )
    now = "SELECT extract(epoch FROM clock_timestamp())::float8"
    yield await check_clock(database, partial(connection.fetchval, now))


def _check_durability(database: Subject, settings: dict[str, str]) -> Finding:
    needed = ("fsync", "synchronous_commit", "full_page_writes")
    if off := [name for name in needed if settings[name] == "off"]:
        risk = "a crash can lose what was acknowledged"
        return database.failed("durability", f"turn on {' and '.join(off)}, or {risk}")
    return database.ok("durability", f"{', '.join(needed)} are on")


def _check_replication(database: Subject, settings: dict[str, str]) -> Finding:
    risk = "a failover can lose what was acknowledged"
    if not settings["synchronous_standby_names"]:
        advice = "unless the storage itself is replicated"
        return database.warning("replication", f"no synchronous standby: {advice}, {risk}")
    if (mode := settings["synchronous_commit"]) not in ("on", "remote_apply"):
        return database.failed("replication", f"synchronous_commit is {mode}, so {risk}")
    return database.ok("replication", "commits wait for a standby")


async def _check_migrations(database: Subject, connection: Connection, owner: str) -> Finding:
    applied: set[int] = set()
    if await connection.fetchval("SELECT to_regclass('migrations')"):
        applied = {row[0] for row in await connection.fetch("SELECT version FROM migrations")}
    ours = migration_scripts(f"greekholdem.{owner}")
    if missing := sorted(ours.keys() - applied):
        names = ", ".join(ours[version].name for version in missing)
        return database.failed("migrations", f"{names} not applied: greekholdem migrate {owner}")
    if max(applied) > max(ours):
        return database.warning("migrations", f"at {max(applied)}, from a newer version than this")
    return database.ok("migrations", f"at version {max(applied)}")
