"""The wallet's own work: calling operators, crediting out, and paying rakeback.

It begins once the room has an operator to call or a rakeback plan. Celery only says when to look:
all that is due is in the database, which is polled too.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import structlog

from greekholdem.runtime.concurrency.periodic import attempt, repeat
from greekholdem.runtime.concurrency.tasks import together, within
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.postgres.database import OUTAGES
from greekholdem.runtime.room_ids import HOUSE
from greekholdem.wallet.ledger.calls import Call, CallType
from greekholdem.wallet.ledger.rules import Ledger
from greekholdem.wallet.ledger.seamless import SeamlessLedger
from greekholdem.wallet.operators import metrics
from greekholdem.wallet.operators.answers import Answer
from greekholdem.wallet.operators.config import OperatorsFile
from greekholdem.wallet.operators.http import Http
from greekholdem.wallet.operators.sender import Sender
from greekholdem.wallet.operators.sweeper import Sweeper
from greekholdem.wallet.store.calls import PostgresCalls
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.operators import Backlog, OperatorStore
from greekholdem.wallet.store.pools import Pools
from greekholdem.wallet.store.ports import Lane
from greekholdem.wallet.store.rakeback import Rakeback

if TYPE_CHECKING:
    from greekholdem.runtime.task_queue import TaskQueue

SEND_TASK = "greekholdem.send_to_operators"
RAKEBACK_TASK = "greekholdem.pay_rakeback"
BEAT_S = 1
LOOK_S = 5
SWEEP_EVERY_S = 600
PRUNE_EVERY_S = 3600
RAKEBACK_PATIENCE_MS = 60_000  # for Celery, before a wallet pays it unasked

_log = structlog.get_logger()
_repeat = partial(repeat, outages=OUTAGES)


class Background:
    def __init__(
        self,
        file: OperatorsFile,
        http: Http,
        pools: Pools,
        committer: GroupCommitter,
        rakeback: Rakeback,
    ) -> None:
        self._file = file
        self._http = http
        self._rakeback = rakeback
        self._store, self._calls = OperatorStore(pools.calls), PostgresCalls(pools.calls)
        self._backlogs = OperatorStore(pools.reports)
        self._sender = Sender(self._calls, committer, self._send, self._limits)
        self._sweeper = Sweeper(self._backlogs, committer, lambda: file.operators)
        self._held: set[str] = set()
        self._measured = {HOUSE}
        self._registered, self._file_is_wrong = file.operators, False
        self._to_look, self._to_send = asyncio.Event(), asyncio.Event()
        self._to_sweep, self._to_pay = asyncio.Event(), asyncio.Event()

    def committed(self, ledger: Ledger) -> None:
        """A player waits for a debit, so it goes from here. Any wallet may send the rest."""
        for call in ledger.calls if isinstance(ledger, SeamlessLedger) else ():
            if call.type is CallType.DEBIT:
                self._sender.wake()
            else:
                self._to_send.set()

    def look(self) -> None:
        self._to_look.set()
        self._sender.wake()

    async def run(self, redis_url: str, needed: bool) -> None:
        metrics.start_series([HOUSE])
        metrics.show_backlogs({HOUSE: Backlog()})
        reloading = repeat("reading the operators' file", self._reload, BEAT_S, outages=OUTAGES)
        await together(reloading, self._work(redis_url, needed))

    async def _work(self, redis_url: str, needed: bool) -> None:
        while not (needed or self._file.endpoints):
            with suppress(TimeoutError):
                await within(LOOK_S, self._to_look.wait())
            self._to_look.clear()
            with suppress(Exception):  # The health check tells of an outage.
                needed = await self._rakeback.late_ms() is not None
        await together(
            self._sender.run(),
            self._run_queue(redis_url),
            _repeat("looking for a restore", self._beat, BEAT_S),
            _repeat("crediting out", self._sweeper.sweep_changed, BEAT_S),
            _repeat(
                "crediting out",
                self._sweeper.sweep_all,
                SWEEP_EVERY_S,
                retry_s=LOOK_S,
                wake=self._to_sweep,
            ),
            _repeat("measuring operators' backlogs", self._measure, LOOK_S),
            _repeat("pruning webhooks", self._calls.prune_webhooks, PRUNE_EVERY_S),
            self._pay_when_asked(),
        )

    async def _run_queue(self, redis_url: str) -> None:
        async def send() -> None:
            self._sender.wake()

        async def pay() -> None:
            self._to_pay.set()

        # Celery takes a while to import, and most rooms' wallets never need it.
        module = await asyncio.to_thread(import_module, "greekholdem.runtime.task_queue")
        module.quiet_celery()
        queue: TaskQueue = module.TaskQueue(
            redis_url, "wallet", {SEND_TASK: send, RAKEBACK_TASK: pay}
        )
        queue.start()
        try:
            schedule = partial(self._schedule_rakeback, queue)
            await together(
                self._ask_to_send(queue),
                _repeat("scheduling rakeback", schedule, LOOK_S, wake=self._to_look),
            )
        finally:
            await queue.stop()

    async def _ask_to_send(self, queue: "TaskQueue") -> None:
        while await self._to_send.wait():
            self._to_send.clear()
            if not await attempt("queueing credits", queue.publish(SEND_TASK, expires_s=LOOK_S)):
                await asyncio.sleep(LOOK_S)

    async def _schedule_rakeback(self, queue: "TaskQueue") -> None:
        late_ms = await self._rakeback.late_ms()
        metrics.RAKEBACK_LATE.set(max(late_ms or 0, 0) / 1000)
        if late_ms is not None and late_ms >= RAKEBACK_PATIENCE_MS:
            self._to_pay.set()
        elif late_ms is not None and late_ms >= 0:
            await queue.publish(RAKEBACK_TASK, expires_s=LOOK_S)

    async def _pay_when_asked(self) -> None:
        """Outside the worker, which has one thread and must go on taking tasks."""
        while await self._to_pay.wait():
            self._to_pay.clear()
            await attempt("paying rakeback", self._rakeback.pay(), OUTAGES)

    async def _reload(self) -> None:
        try:
            if await asyncio.to_thread(self._file.reload):
                _log.info("the operators' file has changed")
        except SetupError as error:
            if not self._file_is_wrong:
                _log.error("the operators' file stays as it was", problem=str(error))
            self._file_is_wrong = True
        else:
            self._file_is_wrong = False
        metrics.FILE_WRONG.set(self._file_is_wrong)
        if (operators := self._file.operators) != self._registered:
            await self._store.register(operators)
            self._registered = operators
            self._to_sweep.set()
            self._to_look.set()

    async def _beat(self) -> None:
        held = await self._store.beat()
        for operator in held - self._held:
            _log.warning("credits are held until finance releases them", operator=operator)
        if self._held - held:
            self._to_sweep.set()
        self._held = held

    async def _measure(self) -> None:
        metrics.start_series(self._file.endpoints)
        names = {*self._file.endpoints, *self._measured}
        backlogs = await self._backlogs.backlogs(names)
        metrics.show_backlogs(backlogs)
        self._measured = set(backlogs)

    def _limits(self) -> Mapping[tuple[str, Lane], int]:
        return {
            (name, lane): endpoint.max_calls
            for name, endpoint in self._file.endpoints.items()
            for lane in Lane
            if (endpoint.webhook_url if lane is Lane.WEBHOOK else endpoint.wallet_url)
        }

    async def _send(self, call: Call) -> Answer:
        endpoint = self._file.endpoints[call.operator]
        return await self._http.send(endpoint, call.type, call.transaction_id, call.body)
