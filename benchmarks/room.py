"""A stack to measure, and what it has used."""

import asyncio
import secrets
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import asyncpg
import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.contest import Unsound
from greekholdem.client.bots.card_room import CardRoom
from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.local import throwaway_stack
from greekholdem.stack.running import Process
from greekholdem.stack.supervisor import Supervised
from greekholdem.table.log.encoding import decode
from tests.support.production import DATABASES, prepared_site
from tests.support.servers import postgres_server, redis_server

PATIENCE_S = 120
POLL_S = 0.02
AS_IN_PRODUCTION = {"table": {"GREEKHOLDEM_MAX_LAG_MS": "100"}}


@dataclass(frozen=True)
class Room:
    venue: CardRoom
    database_urls: Mapping[str, str]
    processes: Mapping[str, Supervised]
    external: Sequence[Process] = ()  # those that another program supervises
    web_url: str = ""

    def cpu_s(self) -> Counter[str]:
        """The CPU time of each kind of process so far, with this one as the players."""
        used: Counter[str] = Counter()
        for kind, process in [("players", psutil.Process()), *self._families()]:
            with suppress(psutil.NoSuchProcess):
                times = process.cpu_times()
                gone = times.children_user + times.children_system if kind == "postgres" else 0
                used[kind] += times.user + times.system + gone  # type: ignore[assignment]
        return used

    def server_cpu_s(self) -> float:
        used = self.cpu_s()
        return used.total() - used["players"]

    def memory_bytes(self) -> Counter[str]:
        """Proportional set sizes, so that PostgreSQL's shared buffers count once."""
        used: Counter[str] = Counter()
        for kind, process in self._families():
            with suppress(psutil.NoSuchProcess):
                used[kind] += process.memory_full_info().pss
        return used

    async def stored_bytes(self) -> dict[str, int]:
        """Tables and indexes, by the service that owns them."""
        query = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables"
        return {owner: await self.value(owner, query) for owner in self.database_urls}

    async def relayed(self) -> float:
        """How many requests the table nodes have passed to each other."""
        nodes = [each.program for each in self.processes.values() if each.program.kind == "table"]
        async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE_S) as http:
            pages = [(await http.get(node.metrics_url or "")).text for node in nodes]
        return sum(
            family.samples[0].value
            for page in pages
            for family in text_string_to_metric_families(page)
            if family.name == "greekholdem_relayed_requests"
        )

    async def settled(self) -> None:
        async with self._database("table") as connection, asyncio.timeout(PATIENCE_S):
            while await connection.fetchval("SELECT EXISTS (SELECT FROM tables.outbox)"):  # noqa: ASYNC110
                await asyncio.sleep(POLL_S)

    async def check_books(self) -> None:
        await self.settled()
        async with self.venue.client(Role.FINANCE, 5 * PATIENCE_S) as finance:
            books = await finance.reconcile()
        if books.difference or books.problems:
            raise Unsound(f"the books do not balance: {books}")

    async def logged_actions(self) -> int:
        async with self._database("table") as connection:
            rows = await connection.fetch("SELECT events FROM tables.log")
        return sum(event.HasField("player_acted") for (row,) in rows for event in decode(row))

    async def vacuum(self) -> None:
        for owner in self.database_urls:
            await self.value(owner, "VACUUM (ANALYZE)")

    async def value(self, owner: str, query: str) -> Any:
        async with self._database(owner) as connection:
            return await connection.fetchval(query)

    @asynccontextmanager
    async def _database(self, owner: str) -> AsyncIterator["asyncpg.Connection[asyncpg.Record]"]:
        connection = await asyncpg.connect(self.database_urls[owner])
        try:
            yield connection
        finally:
            await connection.close()

    def _families(self) -> list[tuple[str, psutil.Process]]:
        heads = [(n.partition("-")[0], psutil.Process(p.pid)) for n, p in self.processes.items()]
        heads += [(each.kind, psutil.Process(each.pid)) for each in self.external]
        return [(kind, each) for kind, head in heads for each in (head, *head.children(True))]


@asynccontextmanager
async def local_room(
    table_nodes: int = 1, settlement: Mapping[str, str] | None = None, *, web: bool = False
) -> AsyncIterator[Room]:
    as_in_production = {**AS_IN_PRODUCTION, "settlement": settlement or {}}
    async with throwaway_stack(table_nodes, as_in_production, web) as stack:
        running = stack.running
        venue = CardRoom(running.table_addresses, running.wallet_addresses, running.issuer)
        yield Room(venue, running.database_urls, stack.processes, web_url=running.web_url or "")


@asynccontextmanager
async def room_with_tls(settings: Mapping[str, object] | None = None) -> AsyncIterator[Room]:
    """As in production: TLS for players, mutual TLS between services, and tokens by JWKS."""
    with tempfile.TemporaryDirectory(prefix="greekholdem-") as root:
        folder = Path(root)
        async with (
            postgres_server(folder) as postgres,
            redis_server(folder) as redis_url,
            prepared_site(folder, redis_url) as site,
        ):
            del site.hosts["table-2"]
            site.settings = settings or {}
            urls = {
                name: await postgres.ensure_database(f"bench_{name}", secrets.token_hex())
                for name in DATABASES
            }
            async with site.running(urls) as processes:
                yield Room(site.venue, urls, processes)
