"""Wires a table node: chooses each port's adapter, and each servicer's connections."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from greekholdem.frontend.v1 import preview_pb2_grpc, search_pb2_grpc, sign_outs_pb2_grpc
from greekholdem.internal.v1 import relay_pb2_grpc
from greekholdem.runtime import server
from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.auth.revocation_store import following_revocations
from greekholdem.runtime.bus import Bus
from greekholdem.runtime.bus_channels import SITE_CHANNEL
from greekholdem.runtime.concurrency.periodic import repeat
from greekholdem.runtime.tracing.switch import open_tracer
from greekholdem.table.adapters.clock import SystemClock
from greekholdem.table.adapters.peers import open_peers
from greekholdem.table.adapters.postgres.catalog import PostgresCatalog
from greekholdem.table.adapters.postgres.database import open_node_pools
from greekholdem.table.adapters.postgres.leases import PostgresLeases
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.presence import PostgresPresence
from greekholdem.table.adapters.postgres.tournaments import PostgresTournaments
from greekholdem.table.adapters.relay import GrpcRelay
from greekholdem.table.adapters.traced_log import trace_log
from greekholdem.table.api.archive import Archive
from greekholdem.table.api.books import Books
from greekholdem.table.api.chat import Chat
from greekholdem.table.api.hand_feed import FinishedHands
from greekholdem.table.api.history import History
from greekholdem.table.api.integrity import Integrity
from greekholdem.table.api.lobby import Lobby
from greekholdem.table.api.names import KEYING_EVERY_S, Names
from greekholdem.table.api.notes import Notes
from greekholdem.table.api.oversight import Oversight
from greekholdem.table.api.preview import Preview
from greekholdem.table.api.private_tables import PrivateTables
from greekholdem.table.api.rate_limiter import RateLimiter
from greekholdem.table.api.relayed import Relayed
from greekholdem.table.api.room import Room
from greekholdem.table.api.search import Search
from greekholdem.table.api.session import SessionContext
from greekholdem.table.api.sign_outs import SignOuts
from greekholdem.table.api.tables import Tables
from greekholdem.table.api.tournaments import TournamentApi
from greekholdem.table.cluster.gauges import count_when_scraped
from greekholdem.table.cluster.node import Node, NodeLimits
from greekholdem.table.deals import Deals
from greekholdem.table.game.config import RoomLimits
from greekholdem.table.integrity.token_hashes import STORE_EVERY_S, TokenHashes
from greekholdem.table.linger import Linger
from greekholdem.table.lobby.table_spawner import TableSpawner
from greekholdem.table.names.reserved import ReservedNames
from greekholdem.table.ports import Clock, NodePorts
from greekholdem.table.settings import TableSettings
from greekholdem.table.streams.balances import Balances
from greekholdem.table.streams.feeds import Feeds
from greekholdem.table.streams.private_access import PrivateAccess
from greekholdem.v1 import (
    archive_pb2_grpc,
    books_pb2_grpc,
    chat_pb2_grpc,
    history_pb2_grpc,
    integrity_pb2_grpc,
    lobby_pb2_grpc,
    names_pb2_grpc,
    notes_pb2_grpc,
    oversight_pb2_grpc,
    private_tables_pb2_grpc,
    room_pb2_grpc,
    table_pb2_grpc,
    tournament_pb2_grpc,
)


def serve() -> None:
    server.run("table", TableSettings.from_environment(), wire)


@asynccontextmanager
async def wire(
    settings: TableSettings, authenticator: Authenticator, clock: Clock | None = None
) -> AsyncIterator[server.Wiring]:
    async with (
        open_tracer("table") as tracer,
        open_node_pools(settings.database_url, settings.replica_url) as db,
        following_revocations(db.play.pool, authenticator.revocations) as revoked,
        Bus(settings.redis_url) as bus,
        open_peers(settings, tracer) as peers,
    ):
        clock, random = clock or SystemClock(), secrets.SystemRandom()
        address, public_address = settings.node_address, settings.advertise_public or ""
        ports = NodePorts(
            trace_log(tracer, PostgresLog(db.play, db.commits)),
            PostgresLeases(db.play, db.heartbeat, address, settings.lease_s, public_address),
            PostgresPresence(db.play, address),
            PostgresCatalog(db.play),
            peers.wallet,
            GrpcRelay(peers.identity),
            clock,
            random,
        )
        linger = Linger(settings.max_linger_ms / 1000)
        deals, client_log = Deals(peers.dealer, linger.dealer_interval_s), PostgresLog(db.clients)
        feeds = Feeds(client_log, bus, deals, public_address)
        node_limits = NodeLimits(settings.lease_s, settings.max_unsettled, settings.max_lag_ms)
        node = Node(ports, deals, feeds, node_limits, linger)
        count_when_scraped(node.ownership.owners)
        bus.listen(SITE_CHANNEL, lambda _: node.site_changed.set())

        balances = Balances(bus, node.restrictions_changed.set)
        rates = RateLimiter(settings.gateway_calls_per_s)
        access = PrivateAccess(PostgresCatalog(db.clients))
        shared = SessionContext(authenticator, node, feeds, balances, access, clock, rates)
        limits = RoomLimits(settings.currencies, settings.max_rake_bps)
        spawner = TableSpawner(PostgresCatalog(db.clients), clock, random)
        tables, relayed = Tables(client_log, spawner, shared, limits), Relayed(node)
        lobby, finished = Lobby(db.clients, shared, limits, random), FinishedHands(db.history, bus)
        history = History(db.past_hands, db.names, peers.dealer, deals, shared)
        books = Books(db.history, db.reports, peers.wallet, peers.dealer)
        oversight = Oversight(db.history, peers.wallet, peers.dealer, finished, clock)
        room = Room(db.clients, db.history, bus, clock, peers, revoked)
        reserved = ReservedNames(settings.reserved_names.split(","))
        names = Names(db.names, clock, lambda: node.ownership.site, reserved)
        integrity, hashes = Integrity(db.history, deals, clock), TokenHashes(db.history)
        authenticator.on_new_token = hashes.note
        archive = Archive(db.history, peers, clock, settings)
        stored, catalog = PostgresTournaments(db.clients), PostgresCatalog(db.clients)
        tournaments = TournamentApi(stored, catalog, PostgresLog(db.history), shared, limits)
        private = PrivateTables(db.clients, spawner, shared, limits, random)
        chat = Chat(db.chat, db.history, bus, shared)
        node.heartbeat.on_cut_off = tables.disconnect_clients
        public = {
            "TableService": partial(table_pb2_grpc.add_TableServiceServicer_to_server, tables),
            "LobbyService": partial(lobby_pb2_grpc.add_LobbyServiceServicer_to_server, lobby),
            "BooksService": partial(books_pb2_grpc.add_BooksServiceServicer_to_server, books),
            "HistoryService": partial(
                history_pb2_grpc.add_HistoryServiceServicer_to_server, history
            ),
            "ArchiveService": partial(
                archive_pb2_grpc.add_ArchiveServiceServicer_to_server, archive
            ),
            "TournamentService": partial(
                tournament_pb2_grpc.add_TournamentServiceServicer_to_server, tournaments
            ),
            "PrivateTableService": partial(
                private_tables_pb2_grpc.add_PrivateTableServiceServicer_to_server, private
            ),
            "ChatService": partial(chat_pb2_grpc.add_ChatServiceServicer_to_server, chat),
            "RoomService": partial(room_pb2_grpc.add_RoomServiceServicer_to_server, room),
            "NameService": partial(names_pb2_grpc.add_NameServiceServicer_to_server, names),
            "IntegrityService": partial(
                integrity_pb2_grpc.add_IntegrityServiceServicer_to_server, integrity
            ),
            "OversightService": partial(
                oversight_pb2_grpc.add_OversightServiceServicer_to_server, oversight
            ),
            "NoteService": partial(
                notes_pb2_grpc.add_NoteServiceServicer_to_server, Notes(db.history, clock)
            ),
        }
        frontend = {
            "SignOutService": partial(
                sign_outs_pb2_grpc.add_SignOutServiceServicer_to_server, SignOuts(db.clients)
            ),
            "SearchService": partial(
                search_pb2_grpc.add_SearchServiceServicer_to_server, Search(db.history)
            ),
            "PreviewService": partial(
                preview_pb2_grpc.add_PreviewServiceServicer_to_server,
                Preview(db.clients, shared, limits),
            ),
        }
        servicers = {f"greekholdem.v1.{name}": add for name, add in public.items()}
        servicers |= {f"greekholdem.frontend.v1.{name}": add for name, add in frontend.items()}
        servicers["greekholdem.internal.v1.RelayService"] = partial(
            relay_pb2_grpc.add_RelayServiceServicer_to_server, relayed
        )

        async def drain() -> None:
            await node.drain()
            for streaming in (tables, lobby, relayed, finished, tournaments, chat):
                streaming.end_streams()

        await node.start()
        jobs = (
            feeds.poll(),
            chat.watchers.run(),
            repeat("noting tokens' hashes", hashes.store, STORE_EVERY_S),
            repeat("indexing stored names", names.key_stored_names, KEYING_EVERY_S),
        )
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            yield server.Wiring(
                servicers=servicers,
                probes={"postgres": db.heartbeat.ping, "redis": bus.ping, **peers.probes},
                wind_down=partial(node.wind_down, settings.drain_s),
                drain=drain,
                window_bytes=settings.stream_window_bytes,
            )
        finally:
            for task in tasks:
                task.cancel()
            await node.drain()
