"""A PostgreSQL or a Redis that one test has to itself, configured as a provider's might be."""

import asyncio
import contextlib
import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import asyncpg

from greekholdem.runtime.tls.authority import issue, new_authority
from greekholdem.stack import conda
from greekholdem.stack.postgres import find_programs, prepare_postgres, server_account
from greekholdem.stack.redis_server import prepare_redis
from greekholdem.stack.supervisor import Supervised
from tests.support.servers import free_port

PASSWORD = "of-the-superuser"


@dataclass
class OwnPostgres:
    port: int
    ca_file: Path
    log: Path
    process: Supervised

    def url(self, role="postgres", password=PASSWORD, database="postgres"):
        return f"postgresql://{role}:{password}@127.0.0.1:{self.port}/{database}"


@contextlib.asynccontextmanager
async def own_postgres(folder, *settings, major=None, access=None):
    """It offers TLS as 127.0.0.1. `access` is the line of its pg_hba.conf."""
    path = os.environ["PATH"]
    if major:
        path = f"{await conda.installed('postgresql', str(major))}:{path}"
    data, (pem, ca_file) = folder / "postgres", certificate(folder)
    with free_port() as port:
        with mock.patch.dict(os.environ, PATH=path):
            program, _ = await prepare_postgres(data, port, PASSWORD)
        shutil.copy(pem, data)
        os.chown(data / pem.name, data.stat().st_uid, data.stat().st_gid)
        tls = ["ssl = on", f"ssl_cert_file = '{pem.name}'", f"ssl_key_file = '{pem.name}'"]
        (data / "postgresql.auto.conf").write_text("\n".join([*tls, *settings, ""]))
        if access:
            (data / "pg_hba.conf").write_text(access)
        async with Supervised(program, folder) as server:
            yield OwnPostgres(port, ca_file, server.log, server)
    shutil.rmtree(data)


@contextlib.asynccontextmanager
async def own_standby(folder, primary, *settings):
    """It streams from `primary`, which is an `OwnPostgres`."""
    folder.mkdir()
    data = folder / "postgres"
    backup = await find_programs(None, server_account()) / "pg_basebackup"
    flags = ("--write-recovery-conf", "--checkpoint=fast", "--no-sync")
    copying = await asyncio.create_subprocess_exec(backup, "-d", primary.url(), "-D", data, *flags)
    assert await copying.wait() == 0
    with (data / "postgresql.auto.conf").open("a") as config:
        config.write("\n".join(settings))
    with free_port() as port:
        program, _ = await prepare_postgres(data, port, PASSWORD)
        standby = OwnPostgres(port, primary.ca_file, None, None)

        async def answers():
            with contextlib.suppress(OSError, asyncpg.PostgresError):
                return await value(standby.url(), "SELECT true")
            return False

        async with Supervised(replace(program, answers=answers), folder) as server:
            yield replace(standby, log=server.log, process=server)
    shutil.rmtree(data)


@contextlib.asynccontextmanager
async def own_redis(folder, *settings):
    """Gives its plain URL, and one with TLS."""
    folder.mkdir(exist_ok=True)
    pem, ca_file = certificate(folder)
    with free_port() as port, free_port() as tls_port:
        program, url = await prepare_redis(folder / "redis.conf", port, PASSWORD)
        tls = [f"tls-port {tls_port}", f"tls-cert-file {pem}", f"tls-key-file {pem}"]
        with (folder / "redis.conf").open("a") as config:
            config.write("\n".join([*tls, "tls-auth-clients no", *settings]))
        async with Supervised(program, folder):
            yield url, f"rediss://:{PASSWORD}@127.0.0.1:{tls_port}/0?ssl_ca_certs={ca_file}"


async def value(url, query):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval(query)
    finally:
        await connection.close()


def certificate(folder):
    pair = issue(authority := new_authority(), ["127.0.0.1"], days=1, may_call=False)
    (folder / "server.pem").write_bytes(pair.certificate_pem + pair.key_pem)
    (folder / "server.pem").chmod(0o600)
    (folder / "ca.crt").write_bytes(authority.certificate_pem)
    return folder / "server.pem", folder / "ca.crt"
