"""What one operator's dead wallet does to another's buy-ins, and to the tables that they share."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.contest import Unsound
from benchmarks.room import PATIENCE_S, Room, room_with_tls
from greekholdem.client import Client, Player, Reason, Refusal, Seat, TableConfig
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import stop, together
from tests.support.operator_books import OperatorBooks
from tests.support.operator_server import running_operator
from tests.support.operator_wallet import ISSUERS, issuers_setting

SHARED_TABLES = 10
BUYERS = {"acme": 50, "bolt": 10}
CONFIG = TableConfig(currency="EUR", small_blind=1, max_buy_in=10_000, hand_pause_ms=0)
THINK_S = 0.2
STAY_S = (0.5, 1.5)
LOOK_S = 10  # Each shared table must finish a hand in that time.


async def measure(seconds: float = 600) -> dict[str, object]:
    """Acme's wallet takes calls and never answers, for so many seconds. Bolt's works throughout."""
    with TemporaryDirectory() as folder:
        async with (
            running_operator(OperatorBooks(opening=10**9)) as acme,
            running_operator(OperatorBooks(opening=10**9)) as bolt,
        ):
            settings = _settings(Path(folder), acme.section("acme") + bolt.section("bolt"))
            async with room_with_tls(settings) as room, _in_play(room) as floor:
                await floor.watch(LOOK_S)
                alive = await floor.watch(seconds / 10)
                acme.behave = acme.hanging
                dead = await floor.watch(seconds)
                backlog, revived_s = await floor.backlog(), time.perf_counter()
                acme.behave = acme.properly
                async with asyncio.timeout(PATIENCE_S):
                    while await floor.backlog(older_than_s=time.perf_counter() - revived_s):  # noqa: ASYNC110
                        await asyncio.sleep(0.5)
                drained_s = time.perf_counter() - revived_s
                alive += await floor.watch(seconds / 10)
                await room.check_books()
    return {
        "ratio": round(median(dead) / median(alive), 2),
        "buy_in_ms": {"alive": _in_ms(alive), "dead": _in_ms(dead)},
        "backlog": backlog,
        "drained_s": round(drained_s, 1),
    }


def _settings(folder: Path, sections: str) -> dict[str, object]:
    (file := folder / "operators.toml").write_text(sections)
    return {"OPERATORS_FILE": file, "JWT_EXTRA_ISSUERS": issuers_setting(folder)}


def _in_ms(times_s: list[float]) -> dict[str, float]:
    p99_s = quantiles(times_s, n=100)[-1]
    return {"p50": round(1000 * median(times_s), 1), "p99": round(1000 * p99_s, 1)}


class _Floor:
    def __init__(self, admin: Client, gateway: Client) -> None:
        self.tasks: list[asyncio.Task[None]] = []
        self._admin, self._gateway = admin, gateway
        self._seats: list[Seat] = []
        self._buy_ins_s: list[float] = []  # Bolt's

    async def fill(self) -> None:
        for number in range(SHARED_TABLES):
            table_id = await self._admin.open_table(CONFIG)
            for operator in BUYERS:
                player = await self._player(operator, f"regular-{number}")
                self._seats.append(seat := await player.sit(table_id, CONFIG.max_buy_in))
                self.tasks.append(asyncio.create_task(_check_down(seat)))
        for operator, count in BUYERS.items():
            for number in range(count):
                player = await self._player(operator, f"buyer-{number}")
                buying = self._come_and_go(player, await self._admin.open_table(CONFIG))
                self.tasks.append(asyncio.create_task(buying))

    async def watch(self, seconds: float) -> list[float]:
        """How long each of Bolt's buy-ins took meanwhile."""
        self._buy_ins_s = []
        for _ in range(max(1, round(seconds / LOOK_S))):
            hands = [seat.table.hand for seat in self._seats]
            await asyncio.sleep(LOOK_S)
            await together(*filter(asyncio.Task.done, self.tasks))
            if any(seat.table.hand == hand for seat, hand in zip(self._seats, hands, strict=True)):
                raise Unsound(f"a shared table finished no hand in {LOOK_S} s")
        return self._buy_ins_s.copy()

    async def backlog(self, older_than_s: float = 0) -> int:
        """Acme's credits and rollbacks, if the oldest has waited so long."""
        acme = next(
            each for each in await self._admin.wallet.operators.list() if each.name == "acme"
        )
        return acme.waiting_calls if acme.oldest_call_age_ms > 1000 * older_than_s else 0

    async def _player(self, operator: str, name: str) -> Player:
        return await self._gateway.attach(ISSUERS[operator].token(name, Role.PLAYER))

    async def _come_and_go(self, player: Player, table_id: str) -> None:
        while True:
            began_s, is_bolts = time.perf_counter(), player.player_id.startswith("bolt:")
            try:
                seat = await player.sit(table_id, CONFIG.max_buy_in)
            except Refusal as refusal:
                if is_bolts or refusal.reason is not Reason.OPERATOR_UNAVAILABLE:
                    raise
                continue
            if is_bolts:
                self._buy_ins_s.append(time.perf_counter() - began_s)
            await asyncio.sleep(random.uniform(*STAY_S))
            await seat.leave()
            await asyncio.sleep(random.uniform(*STAY_S))


async def _check_down(seat: Seat) -> None:
    async for turn in seat.turns():
        await asyncio.sleep(THINK_S)
        await (turn.call() if turn.to_call else turn.check())


@asynccontextmanager
async def _in_play(room: Room) -> AsyncIterator[_Floor]:
    async with (
        room.venue.client(Role.ADMIN, PATIENCE_S) as admin,
        room.venue.client(Role.GATEWAY, PATIENCE_S) as gateway,
    ):
        floor = _Floor(admin, gateway)
        try:
            await floor.fill()
            yield floor
        finally:
            await stop(*floor.tasks)
