"""Plays on a running stack with nothing but the generated stubs, one call at a time."""

import asyncio
import secrets
import urllib.request
from contextlib import asynccontextmanager

import asyncpg
import grpc
from prometheus_client.parser import text_string_to_metric_families

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import (
    books_pb2,
    books_pb2_grpc,
    history_pb2_grpc,
    lobby_pb2_grpc,
    table_pb2_grpc,
    tournament_pb2_grpc,
    wallet_pb2,
    wallet_pb2_grpc,
)
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from tests.support.stack import eventually

QUIET_TABLE = {
    "currency": "EUR",
    "small_blind": 2,
    "action_timeout_ms": 600_000,
    "reveal_timeout_ms": 600_000,
    "hand_pause_ms": 0,
    "time_bank_ms": 0,
    "disconnect_time_ms": 0,
}


def new_id():
    return secrets.token_hex(6)


async def persistently(method, request, metadata):
    """Sends a request until its outcome is known, as every client must."""

    async def attempt():
        try:
            return [await method(request, metadata=metadata)]
        except grpc.aio.AioRpcError as error:
            if refusal_from(error).reason is not Reason.UNAVAILABLE:
                raise
            return None

    return (await eventually(attempt))[0]


class Room:
    def __init__(self, stack, tables_channel, wallet_channel):
        self.stack = stack
        self.issuer = stack.running.issuer
        self.tables = table_pb2_grpc.TableServiceStub(tables_channel)
        self.lobby = lobby_pb2_grpc.LobbyServiceStub(tables_channel)
        self.tournaments = tournament_pb2_grpc.TournamentServiceStub(tables_channel)
        self.history = history_pb2_grpc.HistoryServiceStub(tables_channel)
        self.books = books_pb2_grpc.BooksServiceStub(tables_channel)
        self.wallet = wallet_pb2_grpc.WalletServiceStub(wallet_channel)

    def token(self, role, subject=None, **options):
        return self.issuer.token(subject or f"test-{role}", role, **options)

    def as_role(self, role):
        return bearer(self.token(role))

    async def open_table(self, **config):
        config = game.TableConfig(**QUIET_TABLE | config)
        request = pb.OpenTableRequest(request_id=new_id(), config=config)
        opened = await persistently(self.tables.OpenTable, request, self.as_role(Role.ADMIN))
        return Table(self, opened.table_id)

    async def player(self, funds=10_000, currency="EUR"):
        player = Player(self, f"player-{new_id()}")
        deposit = wallet_pb2.DepositRequest(
            request_id=new_id(), player_id=player.id, currency=currency, amount=funds
        )
        await persistently(self.wallet.Deposit, deposit, self.as_role(Role.CASHIER))
        return player

    async def game(self, players=2, buy_in=100, **config):
        """A table on which the first hand is being played, by the first two of its players."""
        table = await self.open_table(**config)
        for _ in range(players):
            await table.seat(await self.player(), buy_in)
        await table.turn()
        return table

    async def reconcile(self, incremental=False):
        request = books_pb2.ReconcileRequest(incremental=incremental)
        return await persistently(self.books.Reconcile, request, self.as_role(Role.FINANCE))

    @asynccontextmanager
    async def database(self, service):
        connection = await asyncpg.connect(self.stack.running.database_urls[service])
        try:
            await connection.execute(f"SET search_path = {service.replace('table', 'tables')}")
            yield connection
        finally:
            await connection.close()

    async def metrics_text(self, process):
        url = self.stack.processes[process].program.metrics_url
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return await asyncio.to_thread(lambda: opener.open(url).read().decode())

    async def metric(self, process, name, **labels):
        text = await self.metrics_text(process)
        (value,) = (
            sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == name and sample.labels == labels
        )
        return value


class Player:
    def __init__(self, room, player_id):
        self.room = room
        self.id = player_id
        self.token = room.token(Role.PLAYER, player_id)
        self.metadata = bearer(self.token)

    async def balance(self):
        request = wallet_pb2.GetBalanceRequest(currency="EUR")
        return (await persistently(self.room.wallet.GetBalance, request, self.metadata)).balances[0]

    async def settled(self):
        """The player's money, once none of it is at a table."""

        async def home():
            balance = await self.balance()
            return not balance.at_tables and [balance.available]

        return (await eventually(home))[0]


class Table:
    def __init__(self, room, table_id):
        self.room = room
        self.id = table_id
        self.players = {}
        self.admin = Player(room, "admin")
        self.admin.metadata = room.as_role(Role.ADMIN)

    def through(self, room):
        """The same table, reached by another node."""
        same = Table(room, self.id)
        same.players = self.players
        return same

    async def call(self, method, caller, **fields):
        fields = {"request_id": new_id(), "table_id": self.id} | fields
        request = getattr(pb, f"{method}Request")(**fields)
        return await persistently(getattr(self.room.tables, method), request, caller.metadata)

    async def seat(self, player, buy_in=100, **fields):
        seated = await self.call("Sit", player, buy_in=buy_in, **fields)
        self.players[seated.seat] = player
        return seated

    async def view(self, viewer=None):
        request = pb.GetTableRequest(table_id=self.id)
        metadata = (viewer or self.admin).metadata
        return await persistently(self.room.tables.GetTable, request, metadata)

    async def state(self):
        return (await self.view()).state

    async def until(self, condition):
        async def reached():
            state = await self.state()
            return condition(state) and state

        return await eventually(reached)

    async def turn(self):
        return (await self.until(lambda state: state.HasField("turn"))).turn

    async def act(self, move, turn=None, by=None, **fields):
        turn = turn or await self.turn()
        fields = {"hand": turn.hand, "turn": turn.turn, "move": move} | fields
        return await self.call("Act", by or self.players[turn.seat], **fields)

    async def check_down(self):
        """Plays the present hand to showdown with checks and calls."""
        hand = (await self.turn()).hand
        while True:
            state = await self.until(lambda s: s.HasField("turn") or s.hand > hand or not s.pot)
            if state.turn.hand != hand:
                return
            await self.act(game.MOVE_CALL if state.turn.call else game.MOVE_CHECK, state.turn)

    async def close(self):
        """Closes the table, folding whatever is in play, and waits until it is empty."""
        await self.call("CloseTable", self.admin)
        closed = game.TABLE_STATUS_CLOSED
        while (state := await self.until(lambda s: s.turn.seat or s.status == closed)).turn.seat:
            await self.act(game.MOVE_FOLD, state.turn)

    async def log(self):
        """Every event so far."""
        end = (await self.state()).seq

        async def read(request, metadata):
            stream, events = self.room.tables.Subscribe(request, metadata=metadata), []
            while len(events) < end:
                events += [e for update in (await stream.read()).updates for e in update.events]
            stream.cancel()
            return events

        request = pb.SubscribeRequest(table_id=self.id, from_seq=1)
        return await persistently(read, request, self.admin.metadata)

    async def settled(self):
        """Waits until both the wallet and the dealer have all of its settlements."""
        query = "SELECT NOT EXISTS (SELECT FROM outbox WHERE table_id = $1)"
        async with self.room.database("table") as db:
            await eventually(lambda: db.fetchval(query, self.id))

    async def facts(self, kind):
        return [getattr(event, kind) for event in await self.log() if event.HasField(kind)]


class PlayStream:
    """A `Play` stream that keeps everything that it is sent."""

    def __init__(self, room, token):
        self.call = room.tables.Play(metadata=bearer(token))
        self.heard = pb.PlayResponse()
        self._last_id = 0

    async def send(self, **command):
        self._last_id += 1
        await self.call.write(pb.PlayRequest(commands=[pb.Command(id=self._last_id, **command)]))
        return self._last_id

    async def ask(self, **command):
        sent = await self.send(**command)
        await self.until(lambda: any(reply.id == sent for reply in self.heard.replies))
        return next(reply for reply in self.heard.replies if reply.id == sent)

    async def until(self, condition):
        while not condition():
            self.heard.MergeFrom(await self.call.read())

    def updates(self, watch_id):
        return [
            each.update
            for each in self.heard.updates
            if watch_id in (each.watch_id, *each.also_watch_ids)
        ]

    def events(self, watch_id):
        return [event for update in self.updates(watch_id) for event in update.events]


@asynccontextmanager
async def enter(stack, node=None):
    """The room, through one named table node or through any."""
    running = stack.running
    addresses = [stack.processes[node].program.address] if node else running.table_addresses
    async with open_channel(addresses) as tables, open_channel(running.wallet_addresses) as wallet:
        yield Room(stack, tables, wallet)
