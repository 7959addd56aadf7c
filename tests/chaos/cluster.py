"""Two of each service on PostgreSQL and Redis, with a proxy on every link.

In a replicated cluster, Patroni runs two PostgreSQL servers, and sentinels watch two of Redis.
"""

import asyncio
import re
import secrets
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg

from greekholdem.client.bots.card_room import CardRoom
from greekholdem.dealer.keys import ensure_keys
from greekholdem.stack.child import Child, Command
from greekholdem.stack.databases import Postgres
from greekholdem.stack.folder import DataFolder
from greekholdem.stack.ports import HOST, Ports
from greekholdem.stack.postgres import prepare_postgres
from greekholdem.stack.redis_server import prepare_redis
from greekholdem.stack.services import Wiring, write_service_tokens
from greekholdem.stack.supervisor import Program, Supervised
from tests.chaos.switchboard import Switchboard, open_switchboard
from tests.support.patroni import patroni_cluster
from tests.support.sentinels import watched_redis

LEASE_S = 2
SERVICES = [f"{kind}-{n}" for kind in ("table", "dealer", "wallet", "settlement") for n in (1, 2)]
NODES = SERVICES[:2]
# Each link is named "callers>server", and leads to that server's port.
LINKS = [
    *(f"{service}>{server}" for service in SERVICES for server in ("postgres", "redis")),
    *(f"clients>{name}" for name in SERVICES if name.startswith(("table", "wallet"))),
    *(f"services>{name}" for name in SERVICES if not name.startswith("settlement")),
]
_SCHEMAS = {"table": "tables", "wallet": "wallet", "dealer": "dealer"}
# A fault may hold a lock for longer than the services' roles may.
_SESSION = {"jit": "off", "idle_in_transaction_session_timeout": "0", "statement_timeout": "0"}


class Cluster:
    def __init__(self, folder: DataFolder, ports: Ports, switchboard: Switchboard) -> None:
        names = [*SERVICES, *(f"{name} metrics" for name in SERVICES), "postgres", "redis", *LINKS]
        self._ports = {name: ports.claim_any() for name in names}
        self._claim_port = ports.claim_any
        self._proxies: dict[str, dict[int, int]] = {}  # Each link's ports, by their servers'.
        self._switchboard = switchboard
        self._database_urls: dict[str, str] = {}
        self._superuser_url = ""
        self.folder = folder
        self.issuer = folder.ensure_issuer()
        self.dealer_public_key = ensure_keys(folder.dealer_keys)
        self.processes: dict[str, Supervised] = {}
        self.redis_url = ""
        self.patroni = self.sentinels = None

    def address(self, name: str) -> str:
        return f"{HOST}:{self._ports[name]}"

    def addresses(self, prefix: str) -> list[str]:
        """Such as "dealer" for the processes themselves, or "clients>table" for their links."""
        return [self.address(f"{prefix}-{n}") for n in (1, 2)]

    @property
    def card_room(self) -> CardRoom:
        return CardRoom(
            self.addresses("clients>table"), self.addresses("clients>wallet"), self.issuer
        )

    async def standbys_ready(self) -> None:
        if self.patroni:
            await self.patroni.ready()
            await self.sentinels.ready()

    async def set_link(self, link: str, order: str) -> None:
        for port in self._proxies[link].values():
            await self._switchboard.order(order, port)

    @asynccontextmanager
    async def database(
        self, owner: str, *, superuser: bool = False
    ) -> AsyncIterator["asyncpg.Connection[asyncpg.Record]"]:
        url = self._database_urls[owner]
        login = self._superuser_url if superuser else url
        if self.patroni:  # One that has just woken would claim to be the primary too.
            login = login.replace(self.patroni.hosts, (await self.patroni.leader()).address)
        connection = await asyncpg.connect(
            login,
            database=urlsplit(url).path.removeprefix("/"),
            server_settings={"search_path": _SCHEMAS[owner], **_SESSION},
        )
        try:
            yield connection
        finally:
            connection.terminate()

    async def start(
        self, sabotage: str | None, services: Sequence[str], overrides: Mapping[str, str]
    ) -> None:
        write_service_tokens(self.folder, self.issuer)
        for link in LINKS:
            await self._open_link(link)
        server = await self._start_servers()
        self._superuser_url = server.url
        for owner in _SCHEMAS:
            self._database_urls[owner] = await server.ensure_database(owner, secrets.token_hex())
        await self._run([self._program(name, sabotage, overrides) for name in services])

    def kill(self) -> None:
        for process in reversed(self.processes.values()):
            process.kill()

    async def _start_servers(self) -> Postgres:
        if self.patroni:
            self.redis_url = self.sentinels.url
            self.processes |= {each.program.name: each for each in self.sentinels.servers.values()}
            return self.patroni.server
        folder, ports, password = self.folder, self._ports, secrets.token_hex()
        postgres, server = await prepare_postgres(folder.postgres, ports["postgres"], password)
        redis, self.redis_url = await prepare_redis(folder.redis_config, ports["redis"], password)
        await self._run([postgres, redis])
        return server

    async def _open_link(self, link: str) -> None:
        server = link.partition(">")[2]
        targets, announcers = [self._ports[server]], []
        if self.patroni and server == "postgres":
            targets = [member.port for member in self.patroni.members]
        elif self.sentinels and server == "redis":
            announcers = list(self.sentinels.sentinels)
            targets = [*self.sentinels.servers, *announcers]
        ports = [self._ports[link], *(self._claim_port() for _ in targets[1:])]
        self._proxies[link] = proxies = dict(zip(targets, ports, strict=True))
        renamed = [f"{target}={port}" for target, port in proxies.items()]
        for target, port in proxies.items():
            await self._switchboard.order("open", port, target, *renamed * (target in announcers))

    async def _run(self, programs: list[Program]) -> None:
        async with asyncio.TaskGroup() as starts:
            for program in programs:
                self.processes[program.name] = process = Supervised(program, self.folder.logs)
                starts.create_task(process.start())

    def _program(self, name: str, sabotage: str | None, overrides: Mapping[str, str]) -> Program:
        def by_link(url: str, server: str) -> str:
            proxies = self._proxies[f"{name}>{server}"]
            return re.sub(f"{HOST}:([0-9]+)", lambda at: f"{HOST}:{proxies[int(at[1])]}", url)

        kind = name.partition("-")[0]
        wiring = Wiring(
            self.folder,
            self.issuer,
            self._ports | {"dealer": 0, "wallet": 0},
            {owner: by_link(url, "postgres") for owner, url in self._database_urls.items()},
            by_link(self.redis_url, "redis"),
        )
        settings = {
            "GREEKHOLDEM_DEALER_ADDRESS": ",".join(self.addresses("services>dealer")),
            "GREEKHOLDEM_WALLET_ADDRESS": ",".join(self.addresses("services>wallet")),
        }
        if kind == "table":
            settings["GREEKHOLDEM_ADVERTISE"] = self.address(f"services>{name}")
            settings["GREEKHOLDEM_ADVERTISE_PUBLIC"] = self.address(f"clients>{name}")
            settings["GREEKHOLDEM_LEASE_S"] = str(LEASE_S)
            settings["GREEKHOLDEM_MAX_LAG_MS"] = "100"  # as in production
        settings |= overrides
        program = wiring.program(name, kind, settings)
        if kind != "table" or not sabotage:
            return program
        argv = [sys.executable, str(Path(__file__).with_name("sabotage.py")), sabotage]
        command = Command(argv, wiring.environment(name, kind) | settings, self.folder.root)
        return replace(program, launch=partial(Child, command))


@asynccontextmanager
async def open_cluster(
    root: Path,
    sabotage: str | None = None,
    services: Sequence[str] = SERVICES,
    overrides: Mapping[str, str] | None = None,
    replicated: bool = False,
) -> AsyncIterator[Cluster]:
    """Never on servers that the environment names: it kills the ones that it uses."""
    folder = DataFolder(root)
    async with AsyncExitStack() as exits:
        exits.enter_context(folder.occupy())
        ports = exits.enter_context(closing(Ports()))
        cluster = Cluster(folder, ports, await exits.enter_async_context(open_switchboard()))
        if replicated:
            starting = patroni_cluster(folder.logs, 2, keep_data_in=root)
            cluster.patroni = await exits.enter_async_context(starting)
            starting = watched_redis(root / "redis", folder.logs)
            cluster.sentinels = await exits.enter_async_context(starting)
        exits.callback(cluster.kill)
        await cluster.start(sabotage, services, overrides or {})
        yield cluster
        for name in services:
            cluster.processes[name].kill()
        if not replicated:
            await cluster.processes["postgres"].stop()  # Killed, it would leak its shared memory.
