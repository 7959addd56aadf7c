"""Practice tables on the local stack: bots that play with a guest until the guest leaves."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import partial

import structlog

from greekholdem.client import Client, Reason, Refusal, Seat, TableConfig, TableView
from greekholdem.client.bots import CardRoom
from greekholdem.client.bots.bot import Bot
from greekholdem.client.bots.card_room import CURRENCY
from greekholdem.client.bots.funds import give_play_money
from greekholdem.client.bots.style import Style
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import stop, together, within
from greekholdem.v1.game_pb2 import TABLE_STATUS_PAUSED
from greekholdem.web.api import CALL_TIMEOUT_S
from greekholdem.web.settings import listed
from greekholdem.web.site import Site

PLAY_MONEY = 100_000
MAX_TABLES = 8
ARRIVAL_TIMEOUT_S = 60.0
LOOK_EVERY_S = 0.25
THINK_S = (0.5, 1.4)

_CONFIG = TableConfig(
    name="Practice table",
    currency=CURRENCY,
    small_blind=50,
    seats=6,
    hand_pause_ms=6000,
    return_window_ms=0,
)
# Loose, so that a newcomer soon sees a showdown.
_BOTS = {
    "Athena": Style(folds=0.10, raises=0.12, shoves=0, buy_in_blinds=(60, 120)),
    "Hermes": Style(folds=0.20, raises=0.20, shoves=0, buy_in_blinds=(40, 100)),
    "Artemis": Style(folds=0.35, raises=0.08, shoves=0, buy_in_blinds=(40, 100)),
}
_BOT_PREFIX = "practice-bot-"

_log = structlog.get_logger()


class Practice:
    def __init__(self, card_room: CardRoom, admin: Client, cashier: Client) -> None:
        self._card_room = card_room
        self._admin = admin
        self._cashier = cashier
        self._opening = asyncio.Lock()
        self._jobs: set[asyncio.Task[None]] = set()

    async def fund(self, player_id: str) -> None:
        """Fills the player's wallet up to `PLAY_MONEY`."""
        wallet = self._cashier.wallet
        held = (await wallet.balance(CURRENCY, player_id)).available
        if held < PLAY_MONEY:
            await give_play_money(wallet, player_id, CURRENCY, PLAY_MONEY - held)

    async def table_for(self, player_id: str) -> str:
        """The practice table at which the player sits, or else a new one."""
        async with self._opening:
            tables = await _practice_tables(self._admin)
            seated = await together(*(self._is_seated(player_id, each) for each in tables))
            if any(seated):
                return tables[seated.index(True)]
            if len(tables) >= MAX_TABLES:
                raise Refusal(Reason.LIMIT_EXCEEDED, f"the limit is {MAX_TABLES} practice tables")
            table_id = await self._admin.open_table(_CONFIG)
            # Or the first two to sit would start, and the guest would wait for the big blind.
            await self._admin.pause_table(table_id, "a practice table waits for its guest")
            self._start(self._run_table(table_id))
            return table_id

    async def _is_seated(self, player_id: str, table_id: str) -> bool:
        try:
            return (await self._admin.table(table_id)).seat_of(player_id) is not None
        except Refusal as refusal:  # One damaged table must not turn every guest away.
            _log.warning("cannot read a practice table", table_id=table_id, error=str(refusal))
            return False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._start(self._resume_old_tables())
        try:
            yield
        finally:
            await stop(*self._jobs)

    async def _resume_old_tables(self) -> None:
        async with self._opening, self._card_room.client(Role.ADMIN, math.inf) as admin:
            for table_id in await _practice_tables(admin):
                self._start(self._run_table(table_id))

    def _start(self, work: Coroutine[None, None, None]) -> None:
        def done(job: asyncio.Task[None]) -> None:
            self._jobs.remove(job)
            if not job.cancelled() and (error := job.exception()):
                _log.error("a practice table's bots have stopped", exc_info=error)

        job = asyncio.create_task(work)
        self._jobs.add(job)
        job.add_done_callback(done)

    async def _run_table(self, table_id: str) -> None:
        async with (
            self._card_room.client(Role.ADMIN, math.inf) as admin,
            self._card_room.client(Role.CASHIER, math.inf) as cashier,
            self._card_room.client(Role.GATEWAY, math.inf) as gateway,
        ):
            table = (await gateway.watch(table_id)).table
            seating = partial(self._seat_bot, gateway, cashier, table)
            seated = await together(*map(seating, _BOTS))
            playing = (bot.play(seat) for bot, seat in filter(None, seated))
            await together(_close_when_guests_leave(admin, table), *playing)

    async def _seat_bot(
        self, gateway: Client, cashier: Client, table: TableView, name: str
    ) -> tuple[Bot, Seat] | None:
        player_id = f"{_BOT_PREFIX}{name.lower()}"
        player = await gateway.attach(self._card_room.token(player_id, Role.PLAYER))
        await player.names.set(f"{name} (bot)")
        bot = Bot(player, cashier.wallet, table.config, _BOTS[name], THINK_S)
        try:
            sit = player.resume if table.seat_of(player_id) else bot.sit
            return bot, await sit(table.table_id)
        except Refusal as refusal:  # The table must still be closed in the end.
            _log.warning("a practice bot got no seat", reason=refusal.reason.name)
            return None


async def _practice_tables(admin: Client) -> list[str]:
    return [table.table_id async for table in admin.tables() if table.config.name == _CONFIG.name]


async def _close_when_guests_leave(admin: Client, table: TableView) -> None:
    def has_guest() -> bool:
        seats = table.seats.values()
        return any(not s.reserved and not s.player_id.startswith(_BOT_PREFIX) for s in seats)

    with contextlib.suppress(TimeoutError):
        await within(ARRIVAL_TIMEOUT_S, _until(has_guest))
        if table.status == TABLE_STATUS_PAUSED and not table.hand:
            await admin.resume_table(table.table_id, "the guest has sat down")
        await _until(lambda: not has_guest())
    try:
        await admin.close_table(table.table_id, "a practice table has no guest")
    except Refusal as refusal:
        if refusal.reason is not Reason.TABLE_CLOSED:
            raise


async def _until(condition: Callable[[], bool]) -> None:
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(LOOK_EVERY_S)


@contextlib.asynccontextmanager
async def open_practice(site: Site) -> AsyncIterator[Practice | None]:
    if not site.dev_login:
        yield None
        return
    addresses = listed(site.settings.table_address), listed(site.settings.wallet_address)
    card_room = CardRoom(*addresses, site.dev_login.issuer)
    async with (
        card_room.client(Role.ADMIN, CALL_TIMEOUT_S) as admin,
        card_room.client(Role.CASHIER, CALL_TIMEOUT_S) as cashier,
    ):
        practice = Practice(card_room, admin, cashier)
        async with practice.running():
            yield practice
