"""A field of bots registers and plays to a winner, after the same bots have played for cash.

Both games are no-limit, six to a table, with the same bets. Each has two measured stretches: a few
hands at every table with no all-in, and then play with all-ins. In that one a cash player buys
again when broke, and the tournament is played out, with all its moves and prizes.
"""

import asyncio
import math
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

from benchmarks import style
from benchmarks.contest import Unsound
from benchmarks.crowd import HOUR_MS
from benchmarks.room import PATIENCE_S, POLL_S, Room, local_room
from greekholdem.client import BlindLevel, Client, Player, Seat, TableConfig, TournamentConfig, Turn
from greekholdem.client.bots.bot import unless_going
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import together

SEATS = 6
STACK = 10_000
BUY_IN, FEE = 1000, 100
FUNDS = 100 * STACK
ALL_INS = 0.4  # of the raises
CALM_HANDS = 3  # at each table, after a first that is not measured
CASH_HANDS = 5  # at each table, with all-ins
CALLS_AT_ONCE = 100
PLAYERS_PER_STREAM = 5000
GAME: dict[str, Any] = {
    "currency": "EUR",
    "structure": "no-limit",
    "seats": SEATS,
    "hand_pause_ms": 0,
    "action_timeout_ms": HOUR_MS,  # Turns stay open between the stretches.
    "reveal_timeout_ms": HOUR_MS,
}

_T = TypeVar("_T")
_U = TypeVar("_U")


@dataclass(frozen=True)
class Stretch:
    seconds: float
    counts: Counter[str]
    cpu_s: Counter[str]

    @property
    def server_ms_a_hand(self) -> float:
        return 1000 * (self.cpu_s.total() - self.cpu_s["players"]) / self.counts["hands"]

    def figures(self) -> dict[str, object]:
        hands = self.counts["hands"]
        return {
            "seconds": round(self.seconds, 1),
            "hands": hands,
            "players_a_hand": round(self.counts["dealt_in"] / hands, 2),
            "actions_a_hand": round(self.counts["actions"] / hands, 2),
            "server_cpu_ms_a_hand": round(self.server_ms_a_hand, 3),
            "cpu_ms_a_hand": {kind: round(1000 * s / hands, 3) for kind, s in self.cpu_s.items()},
        }


class Game:
    """Takes every player's turns. Each table waits at the first turn after `last_hand`."""

    def __init__(self, room: Room, tables: int) -> None:
        self._room = room
        self._tables = tables
        self._last_hand: float = 1
        self._all_ins = 0.0
        self._hands: dict[str, int] = {}
        self._held: list[asyncio.Future[None]] = []
        self._counts: Counter[str] = Counter()
        self.last_table_started_ms = 0.0

    async def play(self, turns: AsyncIterator[Turn]) -> None:
        async for turn in turns:
            if turn.table.table_id not in self._hands:
                self._hands[turn.table.table_id] = 0
                if len(self._hands) == self._tables:
                    self.last_table_started_ms = 1000 * time.time()
            if turn.hand > self._last_hand:
                self._held.append(released := asyncio.get_running_loop().create_future())
                await released
            self._count(turn)
            await self._move(turn)

    async def all_held(self) -> None:
        while len(self._held) < self._tables:  # noqa: ASYNC110
            await asyncio.sleep(POLL_S)

    async def stretch(
        self, hands: float, all_ins: float, until: Callable[[], Awaitable[object]] | None = None
    ) -> Stretch:
        await self.all_held()
        await self._room.settled()
        cpu_s, started, self._counts = self._room.cpu_s(), time.perf_counter(), Counter()
        self.release(hands, all_ins)
        await (until or self.all_held)()
        await self._room.settled()
        return Stretch(
            time.perf_counter() - started, self._counts.copy(), self._room.cpu_s() - cpu_s
        )

    def release(self, hands: float, all_ins: float = 0) -> None:
        self._last_hand, self._all_ins = self._last_hand + hands, all_ins
        while self._held:
            self._held.pop().set_result(None)

    def _count(self, turn: Turn) -> None:
        table = turn.table
        self._counts["actions"] += 1
        if new := turn.hand - self._hands[table.table_id]:
            self._hands[table.table_id] = turn.hand
            self._counts["hands"] += new
            self._counts["dealt_in"] += new * sum(seat.dealt_in for seat in table.seats.values())

    def _move(self, turn: Turn) -> Awaitable[None]:
        if turn.can_raise and style.raises():
            all_in = random.random() < self._all_ins
            return turn.raise_to(turn.max_raise_to if all_in else turn.min_raise_to)
        return turn.fold() if turn.to_call and style.folds() else turn.call()


async def measure(players: int = 10_000) -> dict[str, object]:
    async with local_room() as room, AsyncExitStack() as exits:

        async def connect(role: Role) -> Client:
            return await exits.enter_async_context(room.venue.client(role, PATIENCE_S))

        admin, cashier = await connect(Role.ADMIN), await connect(Role.CASHIER)
        gateways = [await connect(Role.GATEWAY) for _ in range(0, players, PLAYERS_PER_STREAM)]

        async def bring(number: int) -> Player:
            await cashier.wallet.deposit(name := f"bot-{number}", "EUR", FUNDS, key=name)
            return await gateways[number % len(gateways)].attach(
                room.venue.token(name, Role.PLAYER)
            )

        field = await _each(bring, range(players))
        cash_calm, cash = await _cash(room, admin, field)
        calm, played_out, figures = await _tournament(room, admin, field)
        await room.check_books()
    return figures | {
        "ratio": played_out.server_ms_a_hand / cash.server_ms_a_hand,
        "ratio_without_all_ins": calm.server_ms_a_hand / cash_calm.server_ms_a_hand,
        "tournament": played_out.figures(),
        "cash": cash.figures(),
        "tournament_without_all_ins": calm.figures(),
        "cash_without_all_ins": cash_calm.figures(),
    }


async def _cash(room: Room, admin: Client, field: list[Player]) -> tuple[Stretch, Stretch]:
    tables = math.ceil(len(field) / SEATS)
    game = Game(room, tables)
    config = TableConfig(**GAME, small_blind=50, rake_bps=500, rake_cap=300)
    table_ids = await _each(lambda _: admin.open_table(config), range(tables))
    await _each(lambda name: admin.pause_table(name, "so that all are dealt in"), table_ids)
    seats = await _each(lambda n: field[n].sit(table_ids[n % tables], STACK), range(len(field)))

    async def lead() -> tuple[Stretch, Stretch]:
        await _each(lambda name: admin.resume_table(name, "all are seated"), table_ids)
        measured = await game.stretch(CALM_HANDS, 0), await game.stretch(CASH_HANDS, ALL_INS)
        await _each(admin.close_table, table_ids)
        game.release(math.inf)
        return measured

    leading = asyncio.create_task(lead())
    await together(leading, *(game.play(seat.turns()) for seat in seats), *map(_buy_again, seats))
    await room.settled()
    return leading.result()


async def _buy_again(seat: Seat) -> None:
    async for _ in seat.events("hand_ended"):
        if not (seat.state.stack or seat.state.pending_chips or seat.state.dealt_in):
            with unless_going():
                await seat.top_up(STACK)


async def _tournament(
    room: Room, admin: Client, field: list[Player]
) -> tuple[Stretch, Stretch, dict[str, object]]:
    config = TournamentConfig(
        **GAME,
        buy_in=BUY_IN,
        fee=FEE,
        starting_stack=STACK,
        max_entrants=len(field),
        levels=[BlindLevel(small_blind=blind, duration_ms=20_000) for blind in range(50, 500, 10)],
    )
    name = (await admin.tournaments.create(config)).tournament_id
    game, began = Game(room, tables := math.ceil(len(field) / SEATS)), time.perf_counter()
    entries = await _each(lambda player: player.register(name), field)
    registering_s = time.perf_counter() - began

    async def settled() -> None:
        async for _ in admin.tournaments.watch(name):
            pass

    async def lead() -> tuple[Stretch, Stretch]:
        return await game.stretch(CALM_HANDS, 0), await game.stretch(math.inf, ALL_INS, settled)

    leading = asyncio.create_task(lead())
    await together(leading, *(game.play(entry.turns()) for entry in entries))
    end = (await admin.tournaments.get(name)).tournament.progress
    places = [entry async for entry in admin.tournaments.standings(name)]
    paid = sum(entry.prize for entry in places if entry.place)
    if len(places) != len(field) or paid != BUY_IN * len(field) or end.cancel_payment:
        raise Unsound(f"{len(places)} of {len(field)} entries were placed, and paid {paid}")
    figures: dict[str, object] = {
        "entrants": len(field),
        "tables": tables,
        "registering_s": round(registering_s, 1),
        "all_tables_started_s": round((game.last_table_started_ms - end.started_at_ms) / 1000, 1),
        "start_to_winner_s": round((end.ended_at_ms - end.started_at_ms) / 1000, 1),
        "moves": end.moves,
    }
    return *leading.result(), figures


async def _each(call: Callable[[_T], Awaitable[_U]], items: Iterable[_T]) -> list[_U]:
    calls = asyncio.Semaphore(CALLS_AT_ONCE)

    async def limited(item: _T) -> _U:
        async with calls:
            return await call(item)

    return await together(*map(limited, items))
