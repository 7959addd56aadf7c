"""Services as production runs them: TLS, mutual TLS and a provider, each on its own address.

Every address is one of 127.0.0.0/8, so that all can use the same ports, as containers do.
"""

import asyncio
import contextlib
import json
import os
import secrets
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import asyncpg
import grpc

from greekholdem.client.bots import CardRoom, Plan, play
from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.child import Child, Command
from greekholdem.stack.services import is_serving
from greekholdem.stack.supervisor import Program, Supervised
from greekholdem.v1.game_pb2 import TableConfig
from tests.support import provider as idp
from tests.support.commands import GREEKHOLDEM, run
from tests.support.stack import eventually

PROGRAM = Path(sys.executable).with_name("greekholdem")
DATABASES = ("dealer", "table", "wallet")


@dataclass
class Container:
    name: str
    arguments: list[str]
    env: dict[str, str]
    program: Path | str = PROGRAM


def loopback_hosts(names):
    network = f"127.{1 + secrets.randbelow(250)}.{secrets.randbelow(256)}"
    return {name: f"{network}.{number}" for number, name in enumerate(names, 1)}


async def command(*arguments, env=None):
    ended = await run(*GREEKHOLDEM, *arguments, env=env)
    assert ended.code == 0, ended.err
    return ended.out


async def make_secrets(folder, hosts):
    names = (f"--public={host}" for host in hosts)
    await asyncio.gather(
        command("certificates", folder / "tls", *names),
        command("keys", "init", "--keys-dir", folder / "keys"),
    )


@contextlib.asynccontextmanager
async def running(containers, logs):
    """Gives each container's process by name, once all of them are ready."""
    processes = {}
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GREEKHOLDEM_")}
    for container in containers:
        launch = partial(
            Child, Command([container.program, *container.arguments], inherited | container.env)
        )
        health = container.env["GREEKHOLDEM_HEALTH_LISTEN"]
        program = Program("service", container.name, health, launch, partial(is_serving, health))
        processes[container.name] = Supervised(program, logs)
    try:
        async with asyncio.TaskGroup() as tasks:
            for process in processes.values():
                tasks.create_task(process.start())
        yield processes
    finally:
        for process in processes.values():
            process.kill()


def venue_at(hosts, issuer, ca_file):
    def addresses(kind):
        return [f"{host}:7000" for name, host in hosts.items() if name.startswith(kind)]

    tls = grpc.ssl_channel_credentials(ca_file.read_bytes())
    return CardRoom(addresses("table"), addresses("wallet"), issuer, tls)


async def settled_books(venue):
    async with venue.client(Role.FINANCE, 60) as finance:

        async def settled():
            books = await finance.reconcile()
            return None if books.unsettled else [books]

        (books,) = await eventually(settled)
    return books


@contextlib.asynccontextmanager
async def hand_in_play(site, players, buy_in):
    """Gives an admin's client, once the blinds are in at a new table."""
    async with (
        site.venue.client(Role.ADMIN, 30) as admin,
        site.venue.client(Role.CASHIER, 30) as cashier,
        site.venue.client(Role.GATEWAY, 30) as gateway,
    ):
        config = TableConfig(currency="EUR", small_blind=50, action_timeout_ms=300_000)
        table_id = await admin.open_table(config)
        for name in players:
            await cashier.wallet.deposit(name, "EUR", buy_in, key=name)
            player = await gateway.attach(site.provider.token(name, Role.PLAYER))
            await player.sit(table_id, buy_in)

        async def blinds_are_in():
            return (await admin.table(table_id)).turn is not None

        await eventually(blinds_are_in)
        yield admin


async def play_and_reconcile(venue):
    """A client's one stream goes to one node, so with two nodes it begins by relay."""
    hands = 8
    tally = await play(venue, Plan(tables=4, players=2, hands=hands))
    assert tally.hands >= hands
    assert (tally.voided, tally.unaccounted, tally.receipts_failed) == (0, 0, 0)
    books = await settled_books(venue)
    assert (books.difference, list(books.problems)) == (0, [])
    assert books.settlements >= hands


class Site:
    """Two table nodes and one of everything else, configured by hand."""

    def __init__(self, folder, provider, redis_url):
        self.folder = folder
        self.provider = provider
        self.redis_url = redis_url
        self.hosts = loopback_hosts(["table-1", "table-2", "wallet", "dealer", "settlement"])
        self.ca_file = folder / "tls/public/ca.crt"
        self.settings = {}  # more, for every service

    @property
    def venue(self):
        return venue_at(self.hosts, self.provider, self.ca_file)

    def running(self, database_urls, roles=idp.ROLES):
        containers = [self._container(name, database_urls, roles) for name in self.hosts]
        return running(containers, self.folder)

    def _container(self, name, database_urls, roles):
        kind, host = name.partition("-")[0], self.hosts[name]
        settings = {
            "LISTEN": f"{host}:7000",
            "ADVERTISE_PUBLIC": f"{host}:7000",
            "INTERNAL_LISTEN": f"{host}:7001",
            "HEALTH_LISTEN": f"{host}:7002",
            "DATABASE_URL": database_urls["table" if kind == "settlement" else kind],
            "REDIS_URL": self.redis_url,
            "JWT_ISSUER": idp.ISSUER,
            "JWT_AUDIENCE": idp.AUDIENCE,
            "JWKS_URL": self.provider.url,
            "JWT_ROLES": json.dumps(roles),
            "TLS_CERT_FILE": self.folder / "tls/public/tls.crt",
            "TLS_KEY_FILE": self.folder / "tls/public/tls.key",
            "INTERNAL_TLS_DIR": self.folder / "tls" / kind,
            "KEYS_DIR": self.folder / "keys",
            "DEALER_ADDRESS": f"{self.hosts['dealer']}:7001",
            "WALLET_ADDRESS": f"{self.hosts['wallet']}:7001",
            **self.settings,
        }
        env = {f"GREEKHOLDEM_{key}": str(value) for key, value in settings.items()}
        return Container(name, ["serve", kind], env)


@contextlib.asynccontextmanager
async def prepared_site(folder, redis_url):
    with idp.identity_provider() as provider:
        site = Site(folder, provider, redis_url)
        await make_secrets(folder, site.hosts.values())
        yield site


async def program(*argv, stdin=b"", env=None, succeeds=True):
    """Runs any program. Gives what it printed, or if it must fail, its complaint."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *map(str, argv), stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | (env or {})
    )
    out, err = await process.communicate(stdin)
    assert (process.returncode == 0) == succeeds, err.decode() + out.decode()
    return (out if succeeds else err).decode()


async def postgres_programs(server):
    """The folder of the tools that match this server's version."""
    connection = await asyncpg.connect(server.url)
    try:
        return Path(
            await connection.fetchval("SELECT setting FROM pg_config WHERE name = 'BINDIR'")
        )
    finally:
        await connection.close()
