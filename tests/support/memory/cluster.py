"""Production table nodes and the settler, on the ports in memory and in virtual time."""

import asyncio
import functools
import inspect
import random
from dataclasses import dataclass

import async_solipsism

from greekholdem.runtime.concurrency.periodic import repeat
from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.table.api.session import SessionContext
from greekholdem.table.api.tables import Tables
from greekholdem.table.api.tournaments import TournamentApi
from greekholdem.table.cluster.node import Node, NodeLimits
from greekholdem.table.deals import Deals
from greekholdem.table.game.config import RoomLimits
from greekholdem.table.lobby.table_spawner import TableSpawner
from greekholdem.table.ports import NodePorts
from greekholdem.table.settlement.settler import Path, Settler
from greekholdem.table.streams.balances import Balances
from greekholdem.table.streams.feeds import Feeds
from greekholdem.table.streams.private_access import PrivateAccess
from tests.support.memory import database, services, stubs
from tests.support.memory.tournaments import MemoryTournaments

LIMITS = NodeLimits(lease_s=4, max_unsettled=1000, max_lag_ms=100)
SETTLE_EVERY_S = 0.1
TEST_PATIENCE_S = 3600  # of virtual time


def in_virtual_time(test):
    """Runs an async test on an event loop that has no socket, and skips every wait."""

    async def limited(*arguments, **named):
        async with asyncio.timeout(TEST_PATIENCE_S):
            await test(*arguments, **named)

    @functools.wraps(test)
    def run(*arguments, **named):
        with asyncio.Runner(loop_factory=async_solipsism.EventLoop) as runner:
            runner.run(limited(*arguments, **named))

    run.__signature__ = inspect.signature(test)
    del run.__wrapped__
    return run


def public_address(node):
    return f"{node}.example:7000"


@dataclass
class Process:
    node: Node
    ports: NodePorts
    feeds: Feeds
    bus: services.MemoryBus
    poller: asyncio.Task
    tables: Tables
    tournaments: TournamentApi


class Cluster:
    def __init__(self, nodes=("a",), seed=0, limits=LIMITS, clock=None):
        self.random = random.Random(seed)
        self.db = database.MemoryDatabase()
        self.log = database.MemoryLog(self.db)
        self.catalog = database.MemoryCatalog(self.db)
        self.dealer, self.wallet = services.MemoryDealer(self.random), services.MemoryWallet()
        self.clock = clock or services.LoopClock()
        self.spawner = TableSpawner(self.catalog, self.clock, self.random)
        self.settler = Settler(database.MemoryOutbox(self.db), self.wallet, self.dealer)
        self.processes = {}
        self._names, self._limits = nodes, limits
        self._nodes = {}
        self._channels = services.MemoryBus().channels

    async def __aenter__(self):
        for name in self._names:
            await self.start(name)
        self._settling = asyncio.create_task(repeat("settlement", self._settle, SETTLE_EVERY_S))
        return self

    async def __aexit__(self, *_):
        await stop(self._settling)
        for name in list(self.processes):
            await self.stop(name)

    async def start(self, name):
        ports = NodePorts(
            self.log,
            database.MemoryLeases(self.db, name, self._limits.lease_s, public_address(name)),
            database.MemoryPresence(self.db, name),
            *(self.catalog, self.wallet, services.MemoryRelay(self._nodes)),
            *(self.clock, self.random),
        )
        deals, bus = Deals(self.dealer), services.MemoryBus(self._channels)
        feeds = Feeds(self.log, bus, deals, public_address(name))
        node = self._nodes[name] = Node(ports, deals, feeds, self._limits)
        balances = Balances(bus, node.restrictions_changed.set)
        tokens, access = stubs.PlainAuthenticator(), PrivateAccess(self.catalog)
        shared = SessionContext(tokens, node, feeds, balances, access, self.clock)
        tables = Tables(self.log, self.spawner, shared, RoomLimits())
        stored = MemoryTournaments(self.db)
        tournaments = TournamentApi(stored, self.catalog, self.log, shared, RoomLimits())
        node.heartbeat.on_cut_off = tables.disconnect_clients
        await node.start()
        poller = asyncio.create_task(feeds.poll())
        self.processes[name] = Process(node, ports, feeds, bus, poller, tables, tournaments)

    async def stop(self, name, drain_s=0):
        await self.processes[name].node.wind_down(drain_s)
        process = self.processes.pop(name)
        await process.node.drain()
        process.tables.end_streams()
        process.tournaments.end_streams()
        await stop(process.poller)
        del self._nodes[name]

    async def _settle(self):
        waiting = [table_id for table_id, table in self.db.tables.items() if table.outbox]
        await self.settler.settle(waiting, Path.DIRECT)
