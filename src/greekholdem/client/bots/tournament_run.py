"""A tournament of bots: new players, each funded once, who play it out with no pauses."""

import asyncio
import contextlib
import itertools
import secrets
from collections.abc import Callable
from copy import copy
from pathlib import Path

from greekholdem.client import Client, Reason, Refusal, TournamentConfig, TournamentSession
from greekholdem.client.bots.bot import STOPPED_POLL_S, WORTH_WAITING
from greekholdem.client.bots.card_room import CardRoom
from greekholdem.client.bots.entrant import Entrant
from greekholdem.client.bots.funds import PATIENCE_S, final_balance, first_funds
from greekholdem.client.bots.receipt_checker import ReceiptChecker
from greekholdem.client.bots.run import (
    ACTION_TIMEOUT_MS,
    CASH_OUT_GRACE_S,
    MAX_PARALLEL_CALLS,
    NAMES,
    REVEAL_TIMEOUT_MS,
)
from greekholdem.client.bots.style import STYLES
from greekholdem.client.bots.tally import TournamentTally, count_log
from greekholdem.client.tournaments.winding_up import wind_up
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import loop_time, stop, together
from greekholdem.tournament import ids
from greekholdem.v1.tournament_pb2 import Tournament, TournamentProgress

Progress = Callable[[Tournament], object]

_NO_ENTRY = (Reason.REGISTRATION_CLOSED, Reason.TOURNAMENT_FULL, Reason.PLAYER_BARRED)


async def play_tournament(
    card_room: CardRoom,
    config: TournamentConfig,
    entrants: int,
    receipts: Path | None = None,
    progress: Progress = lambda _: None,
) -> TournamentTally:
    """Until every prize is in the ledger. If this is stopped, it cancels the tournament."""
    async with (
        card_room.client(Role.ADMIN, PATIENCE_S) as admin,
        card_room.client(Role.CASHIER, PATIENCE_S) as cashier,
        card_room.client(Role.GATEWAY, PATIENCE_S) as gateway,
    ):
        created = await admin.tournaments.create(_for_bots(config, entrants))
        try:
            run = _Run(card_room, created, admin, cashier, gateway, receipts)
            return await run.complete(entrants, progress)
        except BaseException:
            with contextlib.suppress(
                TimeoutError, Refusal
            ):  # The first failure is the one to tell.
                async with asyncio.timeout(CASH_OUT_GRACE_S):
                    await wind_up(admin.tournaments, created.tournament_id, "the bots have stopped")
            raise


def _for_bots(asked: TournamentConfig, entrants: int) -> TournamentConfig:
    config = copy(asked)
    config.hand_pause_ms = 0
    config.action_timeout_ms = asked.action_timeout_ms or ACTION_TIMEOUT_MS
    config.reveal_timeout_ms = asked.reveal_timeout_ms or REVEAL_TIMEOUT_MS
    if not asked.starts_at_ms:  # A sit-and-go starts only when it is full.
        config.max_entrants, config.min_entrants = entrants, min(asked.min_entrants, entrants)
    return config


class _Run:
    def __init__(
        self,
        card_room: CardRoom,
        created: Tournament,
        admin: Client,
        cashier: Client,
        gateway: Client,
        receipts: Path | None,
    ) -> None:
        self._card_room, self._tournament = card_room, created
        self._id, self._config = created.tournament_id, created.config
        self._admin, self._cashier, self._gateway = admin, cashier, gateway
        self._name = secrets.token_hex(5)
        self._tally = TournamentTally(tournament_id=self._id, currency=self._config.currency)
        self._checker = ReceiptChecker(self._tally, receipts)
        self._bots: list[Entrant] = []
        self._calls = asyncio.Semaphore(MAX_PARALLEL_CALLS)

    async def complete(self, entrants: int, progress: Progress) -> TournamentTally:
        played = asyncio.create_task(self._play(entrants, progress))
        background = asyncio.ensure_future(together(self._fail_if_stalled(), self._checker.work()))
        try:
            done, _ = await asyncio.wait([played, background], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            await stop(played, background)
        tally, end = self._tally, self._tournament.progress
        tally.prize_pool, tally.shortfall, tally.fees = end.prize_pool, end.shortfall, end.fees
        tally.moves, tally.cancel_reason = end.moves, end.cancel_reason
        tally.places = [entry async for entry in self._admin.tournaments.standings(self._id)]
        tally.final_balances = sum(await together(*map(self._balance, self._bots)))
        tally.actions = sum(bot.actions for bot in self._bots)
        await self._count_hands()
        return tally

    async def _play(self, entrants: int, progress: Progress) -> None:
        await together(self._watch(progress), *map(self._run_bot, range(entrants)))
        await self._checker.finished()

    async def _watch(self, progress: Progress) -> None:
        async for self._tournament in self._admin.tournaments.watch(self._id):  # noqa: B020
            progress(self._tournament)

    async def _run_bot(self, number: int) -> None:
        config, player_id = self._config, f"{NAMES[number % len(NAMES)]}-{self._name}-{number + 1}"
        entries = 1 + config.re_entries
        funds = max(entries * (config.buy_in + config.fee), 1)  # No deposit is of nothing.
        async with self._calls:
            player = await self._gateway.attach(self._card_room.token(player_id, Role.PLAYER))
            funds = await first_funds(self._cashier.wallet, player_id, config.currency, funds)
        self._tally.deposited += funds
        self._bots.append(bot := Entrant(player, STYLES[number % len(STYLES)]))
        for earlier in range(entries):
            if not (entry := await self._register(bot)):
                return
            self._tally.rebuys += bool(earlier)
            await bot.play(entry, self._checker)

    async def _register(self, bot: Entrant) -> TournamentSession | None:
        while True:
            try:
                async with self._calls:
                    return await bot.player.register(self._id)
            except Refusal as refusal:
                if refusal.reason in _NO_ENTRY:
                    return None
                if refusal.reason not in WORTH_WAITING:
                    raise
            await asyncio.sleep(STOPPED_POLL_S)

    async def _fail_if_stalled(self) -> None:
        """A tournament that answers but never deals would otherwise hold the run for ever."""
        seen, since_s = None, 0.0
        while True:
            now = self._tournament.progress
            done = sum(bot.actions for bot in self._bots), now.remaining, now.status
            if done != seen or _is_waiting(now):
                seen, since_s = done, loop_time()
            elif loop_time() - since_s > PATIENCE_S:
                message = f"tournament {self._id} has made no progress for {PATIENCE_S:g} s"
                raise Refusal(Reason.UNAVAILABLE, message)
            await asyncio.sleep(1)

    async def _balance(self, bot: Entrant) -> int:
        async with self._calls:
            return await final_balance(
                self._admin.wallet, bot.player.player_id, self._config.currency
            )

    async def _count_hands(self) -> None:
        """From the logs, since a table can begin to deal before a spectator has found it."""
        for number in itertools.count(1):
            table_id = ids.table_id(self._id, number)
            try:
                table = await self._admin.table(table_id, allow_tournament=True)
            except Refusal as refusal:
                if refusal.reason is not Reason.TABLE_NOT_FOUND:
                    raise
                return
            await count_log(self._tally, table, self._admin.log(table_id, allow_tournament=True))


def _is_waiting(progress: TournamentProgress) -> bool:
    return not progress.started_at_ms or progress.paused or progress.clock.on_break
