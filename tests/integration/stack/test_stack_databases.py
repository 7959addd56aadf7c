from urllib.parse import urlsplit

import asyncpg
import pytest
from redis.asyncio import Redis


async def fetch(url, query, **overrides):
    connection = await asyncpg.connect(url, **overrides)
    try:
        return await connection.fetchval(query)
    finally:
        await connection.close()


async def test_a_role_owns_its_database_and_has_no_other_power(new_database):
    url = await new_database()
    await fetch(url, "CREATE TABLE chips (amount bigint)")
    powers = "SELECT rolsuper OR rolcreatedb OR rolcreaterole FROM pg_roles WHERE rolname = user"
    assert await fetch(url, powers) is False


async def test_a_role_cannot_connect_to_another_roles_database(new_database):
    mine, theirs = await new_database(), await new_database()
    with pytest.raises(asyncpg.InsufficientPrivilegeError):
        await fetch(mine, "SELECT 1", database=urlsplit(theirs).username)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("fsync", "on"),
        ("synchronous_commit", "on"),
        ("statement_timeout", "30s"),
        ("lock_timeout", "10s"),
        ("idle_in_transaction_session_timeout", "10s"),
    ],
)
async def test_sessions_are_durable_and_cannot_hang(new_database, setting, value):
    assert await fetch(await new_database(), f"SHOW {setting}") == value


async def test_redis_answers(redis_url):
    async with Redis.from_url(redis_url) as client:
        assert await client.ping()
