"""One bot: it buys in, plays its turns, and buys again whenever it is broke."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from random import Random
from typing import TypeVar

from greekholdem.client import Player, Reason, Refusal, Seat, TableConfig, Turn, Wallet
from greekholdem.client.bots.funds import first_funds, give_play_money
from greekholdem.client.bots.style import Style
from greekholdem.runtime.concurrency.tasks import together

BANKROLL_BUY_INS = 10
STOPPED_POLL_S = 1
WORTH_WAITING = (Reason.SITE_STOPPED, Reason.OPERATOR_UNAVAILABLE)

_T = TypeVar("_T")


class TurnTaker:
    def __init__(
        self, player: Player, style: Style, think_s: tuple[float, float] | None = None
    ) -> None:
        self._style = style
        self._think_s = think_s
        self._rng = Random()
        self.player = player
        self.actions = 0

    async def _take_turns(
        self, turns: AsyncIterator[Turn], ready: Callable[[], Awaitable[None]] | None
    ) -> None:
        async for turn in turns:
            if ready:
                await ready()
            if self._think_s:
                await asyncio.sleep(self._rng.uniform(*self._think_s))
            try:
                await self._style.play(turn, self._rng)
            except Refusal as refusal:
                # The clock ran out, or the hand was voided, while the move was on its way.
                if refusal.reason not in (Reason.STALE_TURN, Reason.NOT_YOUR_TURN, *_GOING):
                    raise
            else:
                self.actions += 1


class Bot(TurnTaker):
    def __init__(
        self,
        player: Player,
        cashier: Wallet,
        config: TableConfig,
        style: Style,
        think_s: tuple[float, float] | None = None,
    ) -> None:
        super().__init__(player, style, think_s)
        self._cashier = cashier
        self._config = config
        self._payee = player.player_id, config.currency
        # Enough for several of its largest buy-ins, whatever the table's minimum.
        largest = style.buy_in_blinds[1] * 2 * config.small_blind
        self._bankroll = BANKROLL_BUY_INS * max(largest, config.min_buy_in)
        self.deposited = 0
        self.rebuys = 0

    async def deposit(self) -> None:
        self.deposited += await first_funds(self._cashier, *self._payee, self._bankroll)

    async def sit(self, table_id: str) -> Seat:
        return await self._buy(lambda amount: self.player.sit(table_id, amount))

    async def play(self, seat: Seat, ready: Callable[[], Awaitable[None]] | None = None) -> None:
        """Until the table cashes it out. `ready` is awaited before each move."""
        events = seat.events("hand_ended", "sitting_out_changed", "reality_check_due")
        await together(self._take_turns(seat.turns(), ready), self._stay_in(seat, events))

    async def _stay_in(self, seat: Seat, events: AsyncIterator[object]) -> None:
        state = seat.state
        while True:
            with unless_going():
                if not state.dealt_in and state.stack + state.pending_chips <= self._config.ante:
                    await self._buy(seat.top_up)
                    self.rebuys += 1
                if state.sitting_out:
                    await seat.come_back()
                if state.reality_check:
                    await seat.acknowledge(state.reality_check)
            if await anext(events, None) is None:
                return

    async def _buy(self, pay: Callable[[int], Awaitable[_T]]) -> _T:
        amount = self._style.buy_in(self._rng, 2 * self._config.small_blind)
        amount = max(amount, self._config.min_buy_in)
        deposited = False
        while True:
            try:
                return await pay(amount)
            except Refusal as refusal:
                if refusal.reason in WORTH_WAITING:
                    await asyncio.sleep(STOPPED_POLL_S)
                    continue
                if refusal.reason is not Reason.INSUFFICIENT_FUNDS or deposited:
                    raise
                deposited = await give_play_money(self._cashier, *self._payee, self._bankroll)
                if not deposited:
                    raise
                self.deposited += self._bankroll


_GOING = (Reason.TABLE_CLOSED, Reason.NOT_SEATED, Reason.PLAYER_BARRED)


@contextlib.contextmanager
def unless_going() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.reason not in _GOING:
            raise
