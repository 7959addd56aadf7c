"""Fills a room with tables of players, and lets them play for a while at a time."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

import grpc

from benchmarks.contest import Unsound
from benchmarks.lines import Line, StreamLine, UnaryLine, play
from benchmarks.players import RETRY_S, SEATS, Floor, Player, Table
from benchmarks.room import PATIENCE_S, POLL_S, Room
from benchmarks.sockets import SocketLine
from greekholdem.client import Client, TableConfig
from greekholdem.client.connection.owner_channels import OwnerChannels
from greekholdem.client.connection.retries import new_request_id
from greekholdem.client.connection.routing import RoutedStream
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.rpc.channels import open_channel
from greekholdem.v1 import errors_pb2 as errors
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.table_pb2 import Reply

STACK = 10**9  # Nobody goes broke.
TABLES_PER_STREAM = 100
TABLES_PER_ROUTING_GATEWAY = 1000
TABLES_SEATED_AT_ONCE = 25
HOUR_MS = 3_600_000
MAX_HEAD_START = 42  # actions: about three hands, which is also the time between snapshots

CONFIG = TableConfig(
    currency="EUR",
    structure=game.STRUCTURE_LIMIT,
    seats=SEATS,
    small_blind=50,
    max_buy_in=STACK,
    rake_bps=500,
    rake_cap=300,
    hand_pause_ms=0,
    action_timeout_ms=HOUR_MS,  # Turns stay open while a baseline is measured.
    reveal_timeout_ms=HOUR_MS,
)

_PASSING = (errors.ERROR_REASON_UNAVAILABLE, errors.ERROR_REASON_LIMIT_EXCEEDED)


class Path(StrEnum):
    SHARED_STREAMS = "shared Play streams"
    ROUTED = "a gateway that follows the hints"
    UNARY = "unary calls"
    SOCKETS = "a WebSocket for each player"  # in a room with the web service
    # Measure this last. After it, the process stays busy although its channels are closed.
    OWN_CONNECTIONS = "a connection for each player"


@dataclass(frozen=True)
class Run:
    """A stretch of play, which lasts until its last hand is settled."""

    seconds: float
    actions: int
    hands: int
    cpu_s: Counter[str]
    latencies_s: list[float]
    turn_waits_s: Sequence[float] = ()

    @staticmethod
    def total(runs: "Sequence[Run]") -> "Run":
        return Run(
            sum(run.seconds for run in runs),
            sum(run.actions for run in runs),
            sum(run.hands for run in runs),
            sum((run.cpu_s for run in runs), Counter()),
            [latency_s for run in runs for latency_s in run.latencies_s],
            [wait_s for run in runs for wait_s in run.turn_waits_s],
        )

    @property
    def rate(self) -> float:
        return self.actions / self.seconds

    @property
    def server_cpu_s(self) -> float:
        return self.cpu_s.total() - self.cpu_s["players"]


class Crowd:
    """Its players' tasks run in `group`, so that any failure of theirs ends the benchmark."""

    def __init__(
        self,
        room: Room,
        staff: tuple[Client, Client],
        group: asyncio.TaskGroup,
        path: Path,
        think_s: Callable[[], float] | None,
    ) -> None:
        self.room = room
        self.tables: list[Table] = []
        self.seated = 0
        self.regulars = False  # Its players then have the same ids as another crowd's.
        self.refusals_s: list[float] = []  # how long each refusal for overload took
        self._admin, self._cashier = staff
        self._group = group
        self._path = path
        self.floor = Floor(lambda error: self._spawn(_raise(error)), think_s)
        self._tasks: set[asyncio.Task[None]] = set()
        self._channels: list[grpc.aio.Channel] = []
        self._shared: dict[int, Line] = {}
        self._owners = OwnerChannels(room.venue.tables, room.venue.tls)

    @property
    def hands(self) -> int:
        return sum(table.hand for table in self.tables)

    async def add_tables(self, count: int, seated: bool = True) -> None:
        """Each with six players who have money and watch it."""
        room = asyncio.Semaphore(TABLES_SEATED_AT_ONCE)

        async def add() -> None:
            async with room:
                table = Table(await self._admin.open_table(CONFIG), self.floor, len(self.tables))
                self.tables.append(table)
                await asyncio.gather(*(self._bring(table, seat + 1) for seat in range(SEATS)))
                if seated:
                    await self.seat(table)

        await asyncio.gather(*(add() for _ in range(count)))

    async def add_tables_out_of_step(self, count: int) -> None:
        """Each with all six dealt in, and at a random point of its first few hands.

        Players who think would take minutes to get there. The other tables stay stopped, and all
        are seated before any plays, since a busy node refuses `Sit`.
        """
        first, room = len(self.tables), asyncio.Semaphore(TABLES_SEATED_AT_ONCE)

        async def seat(table: Table) -> None:
            async with room:
                await self._admin.pause_table(table.table_id, "so that all start together")
                await self.seat(table)

        async def start(table: Table) -> None:
            async with room:
                table.head_start = random.randrange(MAX_HEAD_START)
                await self._admin.resume_table(table.table_id, "all are seated")

        await self.add_tables(count, seated=False)
        for step in (seat, start):
            await asyncio.gather(*map(step, self.tables[first:]))
        await self._until_held(lambda: len(self.tables))

    async def seat(self, table: Table) -> None:
        async def sit(player: Player) -> None:
            await self._insist(partial(player.sit, STACK))
            self.seated += 1

        await asyncio.gather(*map(sit, table.players))

    def socket(self) -> SocketLine:
        return SocketLine(self.room.web_url, self._spawn)

    async def hang_up(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*(channel.close() for channel in self._channels))
        self._channels, self._shared = [], {}

    async def reconnect(self) -> None:
        await asyncio.gather(*(self._connect_player(t, p) for t in self.tables for p in t.players))

    async def play(self, during: float | Callable[[], Awaitable[object]]) -> Run:
        """Plays for so many seconds, or while `during` runs."""
        floor = self.floor
        floor.latencies_s, floor.turn_waits_s, actions, hands = [], [], floor.actions, self.hands
        cpu_s, started = self.room.cpu_s(), time.perf_counter()
        floor.start()
        await (during() if callable(during) else asyncio.sleep(during))
        floor.stop()
        await self._until_held(self._dealt_tables)
        seconds, cpu_s = time.perf_counter() - started, self.room.cpu_s() - cpu_s
        timed = floor.latencies_s.copy(), floor.turn_waits_s.copy()
        return Run(seconds, floor.actions - actions, self.hands - hands, cpu_s, *timed)

    async def until_timed(self, seconds: float) -> None:
        """For `play`: so many seconds, or as much longer as it takes to have percentiles."""
        floor = self.floor
        await asyncio.sleep(seconds)
        async with asyncio.timeout(PATIENCE_S):
            while len(floor.latencies_s) < 2 or (floor.think_s and len(floor.turn_waits_s) < 2):  # noqa: ASYNC110
                await asyncio.sleep(POLL_S)

    async def check_nothing_lost(self) -> None:
        """For the only crowd that its room has had."""
        if (logged := await self.room.logged_actions()) != self.floor.actions:
            raise Unsound(f"{self.floor.actions} actions were acknowledged, and {logged} logged")
        await self.room.check_books()

    async def _until_held(self, tables: Callable[[], int]) -> None:
        """Until that many tables wait at a turn, and all is settled."""
        async with asyncio.timeout(PATIENCE_S):
            while len(self.floor.held or ()) < tables() or self.floor.unanswered:  # noqa: ASYNC110
                await asyncio.sleep(POLL_S)
        await self.room.settled()

    def _dealt_tables(self) -> int:
        return sum(table.hand > 0 for table in self.tables)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := self._group.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _bring(self, table: Table, seat: int) -> None:
        prefix = f"regular-{table.number}" if self.regulars else table.table_id[:8]
        table.players.append(player := Player(f"{prefix}-{seat}", seat, table))
        key = new_request_id()
        await self._cashier.wallet.deposit(player.player_id, CONFIG.currency, STACK, key=key)
        await self._connect_player(table, player)

    async def _connect_player(self, table: Table, player: Player) -> None:
        token = self.room.venue.issuer.token(player.player_id, Role.PLAYER)
        await self._insist(partial(player.watch, self._line(table.number, token), token))

    async def _insist(self, ask: Callable[[], Awaitable[Reply]]) -> None:
        while True:
            started = time.perf_counter()
            error = (await ask()).error
            if not error.reason:
                return
            if error.reason not in _PASSING:
                raise Unsound(f"a player was turned away: {error.message}")
            if error.reason == errors.ERROR_REASON_LIMIT_EXCEEDED:
                self.refusals_s.append(time.perf_counter() - started)
            await asyncio.sleep(20 * RETRY_S)

    def _line(self, table: int, token: str) -> Line:
        """Players reach whichever node. Unless they follow its hints, it relays most commands."""
        venue = self.room.venue
        if self._path is Path.SOCKETS:
            return self.socket()
        if self._path is Path.OWN_CONNECTIONS:
            return StreamLine(play(self._connect(table), token), self._spawn)
        nodes = len(venue.tables)
        number = table // (TABLES_PER_STREAM * nodes) * nodes + table % nodes
        if self._path is Path.ROUTED:
            number = table // TABLES_PER_ROUTING_GATEWAY
        if number not in self._shared:
            channel, gateway = self._connect(number), venue.issuer.token("gateway", Role.GATEWAY)
            self._shared[number] = self._shared_line(channel, gateway)
        return self._shared[number]

    def _shared_line(self, channel: grpc.aio.Channel, token: str) -> Line:
        if self._path is Path.UNARY:
            return UnaryLine(channel, self._spawn)
        if self._path is Path.ROUTED:
            return StreamLine(RoutedStream(channel, self._owners, token), self._spawn)
        return StreamLine(play(channel, token), self._spawn)

    def _connect(self, number: int) -> grpc.aio.Channel:
        venue = self.room.venue
        self._channels.append(open_channel([venue.tables[number % len(venue.tables)]], venue.tls))
        return self._channels[-1]


@asynccontextmanager
async def gathered(
    room: Room,
    tables: int,
    path: Path = Path.SHARED_STREAMS,
    think_s: Callable[[], float] | None = None,
    *,
    regulars: bool = False,
) -> AsyncIterator[Crowd]:
    """A seated crowd, waiting to `play`."""
    async with (
        room.venue.client(Role.ADMIN, PATIENCE_S) as admin,
        room.venue.client(Role.CASHIER, PATIENCE_S) as cashier,
        asyncio.TaskGroup() as group,
    ):
        crowd = Crowd(room, (admin, cashier), group, path, think_s)
        crowd.regulars = regulars
        try:
            await crowd.add_tables(tables)
            yield crowd
        finally:
            await crowd.hang_up()


async def _raise(error: Exception) -> None:
    raise error
