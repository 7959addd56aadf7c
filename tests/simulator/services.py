"""Wires each service as its `main.py` does, on the simulated network. No rule is decided here."""

import asyncio
from contextlib import suppress

from grpc_health.v1 import health_pb2, health_pb2_grpc

from greekholdem.dealer.dealer import Dealer
from greekholdem.dealer.service import DealerService
from greekholdem.internal.v1.dealer_pb2_grpc import add_DealerServiceServicer_to_server
from greekholdem.internal.v1.ledger_pb2_grpc import add_LedgerServiceServicer_to_server
from greekholdem.internal.v1.relay_pb2_grpc import add_RelayServiceServicer_to_server
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.bus_channels import WALLET_CHANNEL
from greekholdem.runtime.concurrency.periodic import attempt
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.rpc.health import PROBE_TIMEOUT_S
from greekholdem.table.adapters.peers import GrpcDealer, GrpcWallet
from greekholdem.table.adapters.relay import GrpcRelay
from greekholdem.table.api.rate_limiter import RateLimiter
from greekholdem.table.api.relayed import Relayed
from greekholdem.table.api.session import SessionContext
from greekholdem.table.api.tables import Tables
from greekholdem.table.api.tournaments import TournamentApi
from greekholdem.table.cluster.node import Node
from greekholdem.table.deals import Deals
from greekholdem.table.game.config import RoomLimits
from greekholdem.table.linger import Linger
from greekholdem.table.lobby.table_spawner import TableSpawner
from greekholdem.table.ports import NodePorts
from greekholdem.table.settlement.poller import poll
from greekholdem.table.settlement.settler import Path, Settler
from greekholdem.table.streams.balances import Balances
from greekholdem.table.streams.feeds import Feeds
from greekholdem.table.streams.private_access import PrivateAccess
from greekholdem.v1.table_pb2_grpc import add_TableServiceServicer_to_server
from greekholdem.v1.tournament_pb2_grpc import add_TournamentServiceServicer_to_server
from greekholdem.wallet.api.ledger_service import LedgerService
from greekholdem.wallet.api.messages import write_events
from greekholdem.wallet.operators.sender import Sender
from greekholdem.wallet.store.group_commit import GroupCommitter
from tests.simulator.network import spawn
from tests.simulator.routing import HintingLog
from tests.simulator.rpc import Server
from tests.support.memory import database
from tests.support.memory.ledger import MemoryLedger
from tests.support.memory.services import LoopClock
from tests.support.memory.stubs import PlainAuthenticator
from tests.support.memory.tournaments import MemoryTournaments

RESTART_S = 0.5


class SkewedClock(LoopClock):
    def __init__(self, host):
        self._host = host

    def now_ms(self):
        return self._host.now_ms()


class Health(health_pb2_grpc.HealthServicer):
    def __init__(self, postgres):
        self._postgres = postgres

    async def Check(self, request, context):
        with suppress(OSError):
            await within(PROBE_TIMEOUT_S, self._postgres.ping())
            return health_pb2.HealthCheckResponse(status="SERVING")
        return health_pb2.HealthCheckResponse(status="NOT_SERVING")


async def table_node(world, host):
    db, rows, clock = world.postgres, world.postgres.tables, SkewedClock(host)
    identity = world.identity(host.name, Role.TABLE)
    dealer, wallet = _peers(world, identity)
    address, drain_s = world.routing.public_address(host), world.routing.drain_s
    ports = NodePorts(
        db.connect(HintingLog(rows, world.routing)),
        db.connect(database.MemoryLeases(rows, host.name, world.room.limits.lease_s, address)),
        db.connect(database.MemoryPresence(rows, host.name)),
        db.connect(database.MemoryCatalog(rows)),
        *(wallet, GrpcRelay(identity), clock, world.random),
    )
    linger = Linger(world.room.linger_s, busy_tables=1)
    bus, deals = world.redis.connect(), Deals(dealer, linger.dealer_interval_s)
    feeds = Feeds(ports.log, bus, deals, address)
    node = Node(ports, deals, feeds, world.room.limits, linger)
    balances = Balances(bus, node.restrictions_changed.set)
    rates = RateLimiter(now_s=host.process.time)
    access = PrivateAccess(ports.catalog)
    shared = SessionContext(PlainAuthenticator(), node, feeds, balances, access, clock, rates)
    spawner = TableSpawner(ports.catalog, clock, world.random)
    tables, relayed = Tables(ports.log, spawner, shared, RoomLimits()), Relayed(node)
    stored = db.connect(MemoryTournaments(rows))
    tournaments = TournamentApi(stored, ports.catalog, ports.log, shared, RoomLimits())
    node.heartbeat.on_cut_off = tables.disconnect_clients

    async def drain():
        await node.wind_down(drain_s)
        await node.drain()
        tables.end_streams()
        tournaments.end_streams()
        relayed.end_streams()

    while not await attempt("starting", node.start()):  # noqa: ASYNC110
        await asyncio.sleep(RESTART_S)
    host.drain, server = drain, _server(world, host)
    add_TableServiceServicer_to_server(tables, server)
    add_TournamentServiceServicer_to_server(tournaments, server)
    add_RelayServiceServicer_to_server(relayed, server)
    await feeds.poll()


async def dealer(world, host):
    store = world.postgres.connect(world.postgres.deals)
    service = DealerService(
        Dealer(store, world.keyring, world.redis.connect()), past=None, archive=None
    )
    add_DealerServiceServicer_to_server(service, _server(world, host))


async def wallet(world, host):
    def publish(committed):
        if getattr(committed, "calls", ()):
            sender.wake()
        for events in write_events(committed):
            bus.publish(WALLET_CHANNEL, events.SerializeToString())

    books, bus = world.postgres.connect(world.postgres.books), world.redis.connect()
    committer = GroupCommitter(MemoryLedger(books), publish)
    service = LedgerService(
        committer, auditor=None, stretches=None, protections=books, announcer=None, payments=None
    )
    add_LedgerServiceServicer_to_server(service, _server(world, host))
    if operator := world.operator:
        calls = world.postgres.connect(world.postgres.books.calls)
        await (sender := Sender(calls, committer, operator.send, lambda: operator.limits)).run()


async def settlement(world, host):
    outbox = world.postgres.connect(database.MemoryOutbox(world.postgres.tables))
    dealer, wallet = _peers(world, world.identity(host.name, Role.SETTLEMENT))
    settler = Settler(outbox, wallet, dealer)
    spawn(poll(outbox, world.redis, settler))
    while True:
        await attempt("settlement", settler.settle(await world.redis.next_task(), Path.CELERY))


def _peers(world, identity):
    dealers, wallets = (identity.connect(*world.names(kind)) for kind in ("dealer", "wallet"))
    return GrpcDealer(identity, dealers), GrpcWallet(identity, wallets)


def _server(world, host):
    health_pb2_grpc.add_HealthServicer_to_server(Health(world.postgres), server := Server(host))
    return server
