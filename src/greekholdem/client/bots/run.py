"""A run of bots: new tables and players, play with no pauses, and a cash-out for every bot."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from greekholdem.client import Client, Jackpot, Reason, Refusal, Seat, TableConfig
from greekholdem.client.bots.bot import Bot
from greekholdem.client.bots.card_room import CURRENCY, CardRoom
from greekholdem.client.bots.funds import PATIENCE_S, final_balance
from greekholdem.client.bots.receipt_checker import ReceiptChecker
from greekholdem.client.bots.style import MIN_BUY_IN_BLINDS, STYLES
from greekholdem.client.bots.tally import Scorer, Tally
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import stop, together
from greekholdem.v1.game_pb2 import Structure

SMALL_BLIND = 50
CASH_OUT_GRACE_S = 10.0
POLL_INTERVAL_S = 0.2
MAX_PARALLEL_CALLS = 32
# Generous, so that a loaded machine times no bot out.
ACTION_TIMEOUT_MS = 60_000
REVEAL_TIMEOUT_MS = 30_000

NAMES = ("ada", "basil", "chloe", "dion", "eleni", "fotis", "gaia", "hector", "iris", "jason")


@dataclass(frozen=True)
class Plan:
    tables: int
    players: int  # At each table.
    hands: int  # At least this many, over all tables.
    structure: str = "classic"
    rake_bps: int = 0
    receipts: Path | None = None  # The folder for every bot's receipts.
    jackpot: Jackpot | None = None

    def config(self, name: str) -> TableConfig:
        return TableConfig(
            name=name,
            currency=CURRENCY,
            structure=Structure.Value("STRUCTURE_" + self.structure.upper().replace("-", "_")),
            small_blind=SMALL_BLIND,
            seats=self.players,
            min_buy_in=MIN_BUY_IN_BLINDS * 2 * SMALL_BLIND,
            rake_bps=self.rake_bps,
            action_timeout_ms=ACTION_TIMEOUT_MS,
            reveal_timeout_ms=REVEAL_TIMEOUT_MS,
            hand_pause_ms=0,
            jackpot=self.jackpot,
        )


async def play(
    card_room: CardRoom, plan: Plan, progress: Callable[[int], object] = lambda _: None
) -> Tally:
    """`progress` is told the number of hands so far. If cancelled, the bots try to cash out."""
    async with (
        card_room.client(Role.ADMIN, PATIENCE_S) as admin,
        card_room.client(Role.CASHIER, PATIENCE_S) as cashier,
        card_room.client(Role.GATEWAY, PATIENCE_S) as gateway,
    ):
        return await _Run(card_room, plan, admin, cashier, gateway, progress).complete()


class _Run:
    def __init__(
        self,
        card_room: CardRoom,
        plan: Plan,
        admin: Client,
        cashier: Client,
        gateway: Client,
        progress: Callable[[int], object],
    ) -> None:
        self._card_room, self._plan, self._progress = card_room, plan, progress
        self._admin, self._cashier, self._gateway = admin, cashier, gateway
        self._name = secrets.token_hex(5)
        self._tally = Tally()
        self._checker = ReceiptChecker(self._tally, plan.receipts)
        self._bots: list[Bot] = []
        self._scorers: dict[str, Scorer] = {}
        self._table_ids: list[str] = []
        self._calls = asyncio.Semaphore(MAX_PARALLEL_CALLS)
        self._enough = asyncio.Event()
        self._stopping = False

    async def complete(self) -> Tally:
        tables = asyncio.ensure_future(
            together(*(self._run_table(number) for number in range(1, self._plan.tables + 1)))
        )
        background = asyncio.ensure_future(together(self._fail_if_stalled(), self._checker.work()))
        checked = asyncio.create_task(self._checked(tables))
        try:
            done, _ = await asyncio.wait([checked, background], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        except BaseException:
            await self._cash_out(tables)
            raise
        finally:
            await stop(tables, checked, background)
        tally = self._tally
        if tally.hands < self._plan.hands:
            raise Refusal(Reason.TABLE_CLOSED, f"the tables were closed after {tally.hands} hands")
        tally.jackpot -= sum(await together(*map(self._jackpot_paid, tally.jackpot_keys)))
        tally.final_balances = sum(await together(*map(self._settled, self._bots)))
        tally.deposited = sum(bot.deposited for bot in self._bots)
        tally.actions = sum(bot.actions for bot in self._bots)
        tally.rebuys = sum(bot.rebuys for bot in self._bots)
        return tally

    async def _checked(self, tables: asyncio.Future[list[None]]) -> None:
        await asyncio.shield(tables)
        await self._checker.finished()

    async def _run_table(self, number: int) -> None:
        """One table, from its opening until everyone has left it."""
        config = self._plan.config(f"Bots {self._name}-{number}")
        async with self._calls:
            if self._stopping:
                return
            table_id = await self._admin.open_table(config)
            self._table_ids.append(table_id)
        scorer = self._scorers[table_id] = Scorer(self._tally, await self._gateway.watch(table_id))
        bots = await together(
            *(self._new_bot(number, k, config) for k in range(self._plan.players))
        )
        if self._stopping:
            await self._close(table_id)
            return
        sittings = [asyncio.create_task(bot.sit(table_id)) for bot in bots]
        closer = self._close_when_done(table_id, sittings)
        await together(self._score(scorer), closer, *map(self._play, bots, sittings))

    async def _new_bot(self, table: int, place: int, config: TableConfig) -> Bot:
        token = self._card_room.token(f"{NAMES[place]}-{self._name}-{table}", Role.PLAYER)
        player = await self._gateway.attach(token)
        bot = Bot(player, self._cashier.wallet, config, STYLES[place % len(STYLES)])
        self._bots.append(bot)
        async with self._calls:
            if not self._stopping:
                await bot.deposit()
        return bot

    async def _play(self, bot: Bot, sitting: asyncio.Task[Seat]) -> None:
        seat = await sitting
        receipts = self._checker.collect(bot.player, seat, seat.events("hand_ended"))
        await together(bot.play(seat, self._checker.throttle), receipts)

    async def _score(self, scorer: Scorer) -> None:
        async for _ in scorer.hands():
            self._progress(self._tally.hands)
            if self._tally.hands >= self._plan.hands:
                self._enough.set()

    async def _close_when_done(self, table_id: str, sittings: list[asyncio.Task[Seat]]) -> None:
        await asyncio.wait(sittings)
        await self._enough.wait()
        await self._close(table_id)

    async def _close(self, table_id: str) -> None:
        async with self._calls:
            try:
                await self._admin.close_table(table_id, "the bots have finished")
            except Refusal as refusal:
                if refusal.reason is not Reason.TABLE_CLOSED:
                    raise

    async def _fail_if_stalled(self) -> None:
        """A table that answers but never deals would otherwise hold the run for ever."""
        while True:
            await asyncio.sleep(1)
            for table_id, scorer in self._scorers.items():
                if scorer.stalled_s > PATIENCE_S:
                    message = f"table {table_id} has made no progress for {PATIENCE_S:g} s"
                    raise Refusal(Reason.UNAVAILABLE, message)
            if len(self._scorers) == self._plan.tables and all(
                scorer.finished for scorer in self._scorers.values()
            ):
                self._enough.set()  # Someone else has closed them all.

    async def _cash_out(self, tables: asyncio.Future[list[None]]) -> None:
        """What went wrong first is what is reported, so a failure here is not."""
        self._stopping = True
        self._enough.set()
        with contextlib.suppress(TimeoutError, Refusal):
            async with asyncio.timeout(CASH_OUT_GRACE_S):
                await asyncio.wait([tables])
                if tables.exception():
                    await together(*map(self._close, self._table_ids))
                else:
                    await together(*map(self._settled, self._bots))

    async def _jackpot_paid(self, key: str) -> int:
        """Only the ledger knows what the jackpot held when it was hit."""
        give_up_at_s = time.monotonic() + PATIENCE_S
        while True:
            try:
                posted = await self._admin.wallet.transaction(key, "settlement")
                return sum(leg.amount for leg in posted.transaction.legs if leg.amount > 0)
            except Refusal as refusal:
                if refusal.reason is not Reason.NOT_FOUND or time.monotonic() > give_up_at_s:
                    raise
            await asyncio.sleep(POLL_INTERVAL_S)

    async def _settled(self, bot: Bot) -> int:
        async with self._calls:
            return await final_balance(self._admin.wallet, bot.player.player_id, CURRENCY)
