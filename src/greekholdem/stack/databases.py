"""Databases on a PostgreSQL server, each owned by a role that can connect to no other's."""

import base64
import contextlib
import hashlib
import hmac
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, urlencode

import asyncpg

from greekholdem.runtime.config.urls import split_url
from greekholdem.runtime.postgres.libpq import explain_tls_failure
from greekholdem.stack.errors import StackError

CONNECT_TIMEOUT_S = 10.0
# On the role, because a connection pool resets whatever a session sets.
ROLE_TIMEOUTS = {
    "statement_timeout": "30s",
    "lock_timeout": "10s",
    "idle_in_transaction_session_timeout": "10s",
}

# asyncpg raises ValueError, or even IndexError, for a malformed URL.
_FAILURES = (OSError, ValueError, IndexError, asyncpg.PostgresError, asyncpg.InterfaceError)


@dataclass(frozen=True)
class Postgres:
    """A running server, by the URL of a role that may make roles and databases."""

    url: str = field(repr=False)

    async def answers(self) -> bool:
        try:
            async with self._connect():
                return True
        except StackError:
            return False

    async def major_version(self) -> int:
        async with self._connect() as connection:
            return connection.get_server_version().major

    async def has_database(self, name: str) -> bool:
        async with self._connect() as connection:
            return bool(await connection.fetch("SELECT FROM pg_database WHERE datname = $1", name))

    async def ensure_database(self, name: str, password: str) -> str:
        """Make a role and a database of this name where missing, and return the role's URL."""
        role = _identifier(name)
        async with self._connect() as connection:
            if not await connection.fetch("SELECT FROM pg_roles WHERE rolname = $1", name):
                await connection.execute(f"CREATE ROLE {role}")
                if connection.get_settings().is_superuser != "on":
                    # Only a member of a role can give it a database, or drop that.
                    await connection.execute(f"GRANT {role} TO CURRENT_USER")
            if not await connection.fetch("SELECT FROM pg_database WHERE datname = $1", name):
                await connection.execute(
                    f"CREATE DATABASE {role} OWNER {role} TEMPLATE template0 ENCODING 'UTF8'"
                )
            statements = [
                f"REVOKE ALL ON DATABASE {role} FROM PUBLIC",
                f"ALTER ROLE {role} LOGIN PASSWORD '{_verifier(password)}'",
                *(f"ALTER ROLE {role} SET {key} = '{time}'" for key, time in ROLE_TIMEOUTS.items()),
            ]
            await connection.execute(";".join(statements))
        return self._url_of(name, password)

    async def drop_database(self, name: str) -> None:
        """Remove a database and its role, whoever is connected."""
        async with self._connect() as connection:
            await connection.execute(f"DROP DATABASE IF EXISTS {_identifier(name)} WITH (FORCE)")
            await connection.execute(f"DROP ROLE IF EXISTS {_identifier(name)}")

    def _url_of(self, name: str, password: str) -> str:
        parts = split_url(self.url)
        host = parts.netloc.rpartition("@")[2]
        identity = ("user", "password", "dbname", "database")
        query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] not in identity])
        name, password = quote(name, safe=""), quote(password, safe="")
        return f"postgresql://{name}:{password}@{host}/{name}" + (f"?{query}" if query else "")

    @contextlib.asynccontextmanager
    async def _connect(self) -> AsyncIterator["asyncpg.Connection[asyncpg.Record]"]:
        try:
            connection = await asyncpg.connect(self.url, timeout=CONNECT_TIMEOUT_S)
            try:
                yield connection
                await connection.close()
            finally:
                connection.terminate()
        except _FAILURES as error:
            cause = explain_tls_failure(error) or str(error).partition("\n")[0]
            raise StackError(
                f"cannot use PostgreSQL: {cause or 'it did not answer in time'}"
            ) from error


def _verifier(password: str) -> str:
    """An ASCII password as PostgreSQL stores it (RFC 7677), since it may log our statement."""
    salt, rounds = secrets.token_bytes(16), 4096
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, rounds)
    stored = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    parts = salt, stored, hmac.digest(salted, b"Server Key", "sha256")
    return "SCRAM-SHA-256${}:{}${}:{}".format(
        rounds, *(base64.b64encode(p).decode() for p in parts)
    )


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
