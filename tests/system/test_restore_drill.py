"""Point-in-time recovery of a room in play, by the very commands that docs/operations.md gives."""

import asyncio
import os
import pwd
import re
import secrets
import shutil
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from greekholdem.client import Client
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import Reason
from greekholdem.stack.databases import Postgres
from tests.support.manual import ROOT
from tests.support.operator_server import running_operator
from tests.support.operator_wallet import decided, wallet_with
from tests.support.production import (
    DATABASES,
    PROGRAM,
    hand_in_play,
    play_and_reconcile,
    postgres_programs,
    prepared_site,
    settled_books,
)
from tests.support.servers import free_port
from tests.support.services import refused
from tests.support.stack import eventually
from tests.support.wallet_driver import buy_in, cash_out

BUY_IN = 2000
DAY_MS = 86_400_000
PATIENCE_S = 120
ONLY_ADMINS = {"realm.groups": {"poker-admin": "admin"}}


def documented_steps():
    page = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    section = page.partition("\n## Backup and restore\n")[2].partition("\n## ")[0]
    return re.findall(r"^```sh\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


class Shell:
    def __init__(self, folder, env, account=None):
        self.folder, self.env = folder, env
        self._user = {"user": account.pw_uid, "group": account.pw_gid} if account else {}

    @asynccontextmanager
    async def started(self, script, **variables):
        with tempfile.TemporaryFile() as output:  # A server that it starts would hold a pipe open.
            process = await asyncio.create_subprocess_exec(
                *("sh", "-euc", script),
                cwd=self.folder,
                env=self.env | variables,
                stdout=output,
                stderr=output,
                **self._user,
            )
            try:
                yield process, output
            finally:
                if process.returncode is None:
                    process.terminate()
                    await process.wait()

    async def __call__(self, script, **variables):
        async with self.started(script, **variables) as (process, output):
            code = await within(PATIENCE_S, process.wait())
            output.seek(0)
            printed = output.read().decode()
        assert code == 0, printed
        return printed.strip()


@pytest.fixture
async def dba(postgres):
    """A shell as the user of a new PostgreSQL server, which will not run as root."""
    account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, free_port() as port:
        if account:
            os.chown(folder, account.pw_uid, account.pw_gid)
        env = {
            "PATH": f"{await postgres_programs(postgres)}:{os.defpath}",
            "BACKUP": f"{folder}/backup",
            "BASE": f"{folder}/backup/base",
            "TIMELINE": "1",
            "PGDATA": f"{folder}/data",
            "PGHOST": "127.0.0.1",
            "PGPORT": str(port),
            "PGUSER": "postgres",
            "PGPASSWORD": secrets.token_hex(),
        }
        shell = Shell(Path(folder), env, account)
        try:
            await shell(
                """
                echo "$PGPASSWORD" > password
                initdb -U postgres --pwfile password --auth scram-sha-256 -E UTF8 --locale C -N
                cat >> "$PGDATA/postgresql.conf" <<END
                listen_addresses = '127.0.0.1'
                unix_socket_directories = ''
                dynamic_shared_memory_type = mmap
                max_connections = 200\nEND
                pg_ctl start --log "$PGDATA.log"
                """
            )
            yield shell
        finally:
            await shell("pg_ctl stop --mode immediate || true")


def server_of(dba):
    address = "{PGUSER}:{PGPASSWORD}@{PGHOST}:{PGPORT}".format(**dba.env)
    return Postgres(f"postgresql://{address}/postgres?sslmode=disable")


async def sql(dba, query):
    return await dba('psql -Atc "$QUERY"', QUERY=query)


async def lose_the_server(dba):
    """Once the archive has all that it wrote."""
    last = await sql(dba, "SELECT pg_walfile_name(pg_switch_wal())")

    async def archived():
        return await sql(dba, "SELECT last_archived_wal FROM pg_stat_archiver") >= last

    await eventually(archived)
    await dba("pg_ctl stop --mode immediate")
    shutil.rmtree(dba.env["PGDATA"])


async def exclude(site, name):
    venue, token = site.venue, site.provider.token(name, Role.PLAYER)
    async with Client(
        tables=venue.tables, wallets=venue.wallets, token=token, tls=venue.tls
    ) as player:
        return await player.wallet.protection.self_exclude(180 * DAY_MS)


async def test_a_self_exclusion_made_after_the_restore_point_is_in_force_again(
    dba, tmp_path, redis_url
):
    archive, base_backup, keep_feed, recover, retire, replay = documented_steps()
    await dba(archive)
    server = server_of(dba)
    urls = {
        name: await server.ensure_database(f"{name}s", secrets.token_hex()) for name in DATABASES
    }

    async with prepared_site(tmp_path, redis_url) as site:
        operator = Shell(
            tmp_path,
            os.environ
            | {
                "PATH": f"{PROGRAM.parent}:{os.defpath}",
                "TABLES": site.venue.tables[0],
                "WALLET": site.venue.wallets[0],
                "CA": str(site.ca_file),
                "GREEKHOLDEM_TOKEN": site.provider.token("boss", Role.ADMIN),
            },
        )
        kept = tmp_path / "protection.jsonl"

        async def both_are_kept():
            return kept.exists() and kept.read_text().count("\n") == 2

        async with site.running(urls), operator.started(f"exec {keep_feed}"):
            await asyncio.gather(dba(base_backup), play_and_reconcile(site.venue))
            # From here on, only the archive has it.
            async with hand_in_play(site, ["ann", "bob"], BUY_IN):
                await exclude(site, "cy")
            target = await sql(dba, "SELECT clock_timestamp()")
            async with site.venue.client(Role.CASHIER, 30) as cashier:
                await cashier.wallet.deposit("dee", "EUR", 700, key="card-1")
            excluded = await exclude(site, "dee")
            await eventually(both_are_kept)

            await lose_the_server(dba)

        await dba(recover, TARGET=target)
        async with site.running(urls, ONLY_ADMINS):
            with refused(Reason.FORBIDDEN):
                await exclude(site, "dee")
            assert "Tables retired: 1." in await operator(retire)

        async def the_reader_has_gone_on():
            return [line.count('"boss"') for line in kept.read_text().splitlines()] == [0, 0, 1]

        async with site.running(urls), site.venue.client(Role.CASHIER, 30) as cashier:
            wallet = cashier.wallet
            await settled_books(site.venue)
            balances = [await wallet.balance("EUR", name) for name in ("ann", "bob", "dee")]
            assert [each.available for each in balances] == [BUY_IN, BUY_IN, 0]
            assert [(await wallet.protection.get(n)).barred for n in ("cy", "dee")] == [True, False]
            await wallet.deposit("dee", "EUR", 700, key="card-1")

            assert "Already there: 1. Replayed: 1." in await operator(replay)
            assert await wallet.protection.get("dee") == excluded
            with refused(Reason.PLAYER_BARRED, "self-excluded"):
                await wallet.deposit("dee", "EUR", 1, key="card-2")

            async with operator.started(f"exec {keep_feed}"):
                await play_and_reconcile(site.venue)
                await eventually(the_reader_has_gone_on)
            assert "Already there: 3." in await operator(replay)


async def test_a_second_restore_to_a_later_time_does_not_follow_the_first(dba):
    archive, base_backup, _, recover, *_ = documented_steps()
    for step in archive, base_backup, 'psql -c "CREATE TABLE rows (n integer)"':
        await dba(step)
    times = []
    for number in 1, 2, 3:
        await sql(dba, f"INSERT INTO rows VALUES ({number})")
        times.append(await sql(dba, "SELECT clock_timestamp()"))
    for count, target in enumerate(times[:2], 1):
        await lose_the_server(dba)
        await dba(recover, TARGET=target)
        assert await sql(dba, "SELECT count(*) FROM rows") == str(count)
        await sql(dba, "CREATE TABLE written_since ()")


async def test_a_cash_out_that_the_operator_has_had_is_held_after_a_restore(
    dba, tmp_path, redis_url
):
    archive, base_backup, _, recover, *_ = documented_steps()
    await dba(archive)
    server = server_of(dba)
    url, leaving = await server.ensure_database("wallets", "a"), cash_out("t", 1, 1, "ann", 100)
    async with running_operator() as operator:
        async with wallet_with(tmp_path, url, redis_url, operator.section()) as wallet:
            await decided(wallet, buy_in("t", 1, 1, "ann", 100))
            await dba(base_backup)
            target = await sql(dba, "SELECT clock_timestamp()")
            await wallet.settle(leaving)
            await eventually(lambda: operator.books.balances["ann"] == 1000)
        await lose_the_server(dba)
        await dba(recover, TARGET=target)
        async with wallet_with(tmp_path, url, redis_url, operator.section()) as wallet:
            await wallet.settle(leaving)
            [house] = await wallet.sdk(Role.FINANCE).operators.list()
            assert (house.credits_held, await wallet.balance("ann")) == (True, (100, 0))
        assert len(operator.books.calls("ann")) == 2
