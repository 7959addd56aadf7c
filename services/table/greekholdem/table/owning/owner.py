"""The one writer of a table, for one epoch.

Everything that can change the table (a request, a timer, an answer from the dealer or the wallet)
goes through `_decide`, which runs to its end without waiting. Refusals wait for a commit like any
other answer: only a commit shows that the state they were judged on is still the table's.
"""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import structlog

from greekholdem.internal.v1 import dealer_pb2
from greekholdem.runtime.database import OUTAGES
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game import dealing, flow, hands, seats
from greekholdem.table.game.flow import Need, Wait
from greekholdem.table.game.money import buy_in_of
from greekholdem.table.game.state import Deal, Table
from greekholdem.table.owning.callers import Callers
from greekholdem.table.owning.journal import Committer, Journal
from greekholdem.table.owning.outages import Excuses
from greekholdem.table.peers import Peers, until_answered
from greekholdem.table.requests import (
    KEY_BYTES,
    Request,
    Respond,
    refusal_reply,
    reused_id,
    try_again,
)
from greekholdem.table.store.answers import Answer, find_answers
from greekholdem.table.store.database import Database
from greekholdem.table.store.leases import Leases
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.dealing_pb2 import HoleCards

# A clock that rings this late shows that we were stalled, and the player's answer may be unread.
MAX_CLOCK_LATENESS_S = 1.0
INBOX_POLL_S = 0.01

_log = structlog.get_logger()


@dataclass(frozen=True)
class Surroundings:
    """What all of a node's owners share."""

    db: Database
    committer: Committer
    peers: Peers
    on_dealt: Callable[[str, Sequence[HoleCards]], None]
    on_dropped: Callable[["Owner"], None]
    leases: Leases


class Owner:
    def __init__(self, table: Table, epoch: int, around: Surroundings) -> None:
        self.table = table
        self.epoch = epoch
        self.dealing = True  # false while the node is giving the table up
        self._around = around
        self._journal = Journal(table, epoch, around.committer, self.drop)
        self._callers = Callers()
        self._excuses = Excuses(around.leases)
        self._inbox: deque[Request] = deque()
        self._revealed: list[Request] = []
        self._wait: Wait | None = None
        self._waiter: asyncio.TimerHandle | asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._dropped = False

    @property
    def idle(self) -> bool:
        """Open buy-ins do not count: they last while the wallet is down, and any owner can ask."""
        buy_ins = sum(len(seat.open_buy_ins) for seat in self.table.seats.values())
        return not (self.table.deal or self.table.emitted or len(self._callers) > buy_ins)

    def start(self) -> None:
        for seat in self.table.seats.values():
            for intent in seat.open_buy_ins.values():
                self._callers.reopen(seat.player_id, *_split(intent.request_digest))
                self._spawn(self._buy_chips(intent))
        self._decide(partial(flow.restart_clock, self.table))

    def submit(self, request: Request, respond: Respond) -> None:
        if not self._callers.admit(request.subject, request.key, request.fingerprint, respond):
            return
        if request.hand and not self._inbox:
            try:
                self._decide(partial(self._carry_out, request))
                return
            except Refusal:
                pass  # perhaps only because it has been carried out before
        self._inbox.append(request)
        if len(self._inbox) == 1:
            self._spawn(self._work_through_inbox())

    def set_status(self, status: game_pb2.TableStatus.ValueType) -> None:
        if self.table.status != status and not self.table.closing:
            self._decide(partial(self.table.emit, ev.StatusChanged(status=status)))

    def drop(self) -> None:
        """Ends this owner. Whatever it had not committed never happened."""
        if self._dropped:
            return
        self._dropped = True
        self._around.committer.forget(self._journal)
        for pending in (self._waiter, *self._tasks):
            if pending:
                pending.cancel()
        self._around.on_dropped(self)
        self._callers.answer_all(try_again("the table is moving to another owner"))

    def _decide(self, decision: Callable[[], None]) -> None:
        if self._dropped:
            return
        table = self.table
        table.now_ms = time.time_ns() // 1_000_000
        try:
            decision()
            wait = flow.advance(table)
            if wait is None:
                self._journal.checkpoint()
                wait = flow.deal_next(table, secrets.choice) if self.dealing else None
        except Refusal:
            raise
        except Exception:
            _log.exception("a decision failed; reloading the table", table_id=table.table_id)
            self.drop()
            return
        if self._revealed and table.deal and table.deal.closed:
            for request in self._revealed:
                self._answer(request.key, request.fingerprint, request.hand)
            self._revealed.clear()
        if wait != self._wait:
            if self._waiter:
                self._waiter.cancel()
            self._wait = wait
            self._journal.commit(then=partial(self._begin, wait))
        elif table.emitted:
            self._journal.commit()

    async def _work_through_inbox(self) -> None:
        while requests := list(self._inbox):
            earlier = await find_answers(
                self._around.db,
                self.table.table_id,
                [request.hand for request in requests],
                [request.key for request in requests],
            )
            for request in requests:
                self._inbox.popleft()
                if answer := earlier.get(request.key):
                    same = answer.fingerprint == request.fingerprint
                    reply = answer.reply if same else refusal_reply(reused_id())
                    self._callers.answer(request.key, reply)
                    continue
                try:
                    self._decide(partial(self._carry_out, request))
                except Refusal as refusal:
                    reply = refusal_reply(refusal)
                    self._journal.commit(then=partial(self._callers.answer, request.key, reply))

    def _carry_out(self, request: Request) -> None:
        table, player, intent = self.table, request.subject, None
        match message := request.message:
            case pb.ActRequest():
                hands.act(table, player, message)
            case pb.RevealNonceRequest():
                dealing.reveal(table, player, message)
                self._revealed.append(request)
                return
            case pb.CommitNonceRequest():
                dealing.commit(table, player, message.commitment)
            case pb.SitRequest():
                intent = seats.sit(table, player, message, request.key + request.fingerprint)
            case pb.TopUpRequest():
                intent = seats.top_up(table, player, message, request.key + request.fingerprint)
            case pb.SitOutRequest():
                seats.sit_out(table, player, not message.come_back)
            case pb.LeaveRequest():
                seats.leave(table, player)
            case pb.CloseTableRequest():
                seats.close(table, message.retire)
            case pb.VoidHandRequest():
                hands.void(table, message.hand)
        if intent:
            self._journal.commit(then=lambda: self._spawn(self._buy_chips(intent)))
        else:
            self._answer(request.key, request.fingerprint, request.hand)

    def _answer(self, key: bytes, fingerprint: bytes, hand: int = 0, **fields: Any) -> None:
        reply = pb.Reply(seq=self.table.seq, **fields)
        self._journal.keep(Answer(hand, key, fingerprint, reply))
        self._journal.commit(then=partial(self._callers.answer, key, reply))

    async def _buy_chips(self, intent: ev.BuyInRequested) -> None:
        table = self.table
        ask = partial(
            self._around.peers.fund, buy_in_of(table.table_id, table.config.currency, intent)
        )
        result = await until_answered(ask, table_id=table.table_id)
        error = result.error if result.HasField("error") else None

        def resolve() -> None:
            seats.resolve_buy_in(table, intent, paid=error is None)
            self._answer(*_split(intent.request_digest), seat=intent.seat, error=error)

        self._decide(resolve)

    def _begin(self, wait: Wait | None) -> None:
        """Clocks start only now, so that a slow commit takes none of a player's time."""
        if wait is None or wait is not self._wait or self._dropped:
            return
        table, config = self.table, self.table.config
        match wait.need:
            case Need.ACTION:
                self._set_clock(config.action_timeout_ms / 1000)
            case Need.REVEALS:
                self._set_clock(config.reveal_timeout_ms / 1000)
            case Need.PAUSE:
                self._set_clock(max(0.001, wait.until_ms / 1000 - time.time()))
            case Need.DEALER if table.deal:
                self._waiter = self._spawn(self._ask_dealer(table.deal))

    def _set_clock(self, delay_s: float) -> None:
        loop = asyncio.get_running_loop()
        self._waiter = loop.call_later(delay_s, self._ring, loop.time() + delay_s, delay_s)

    def _ring(self, due_at_s: float, clock_s: float) -> None:
        self._waiter = self._spawn(self._run_out(due_at_s, clock_s))

    async def _run_out(self, due_at_s: float, clock_s: float) -> None:
        pause = self._wait and self._wait.need is Need.PAUSE
        stalled = asyncio.get_running_loop().time() - due_at_s > MAX_CLOCK_LATENESS_S
        last_in_time = self._inbox[-1] if self._inbox else None
        while any(request is last_in_time for request in self._inbox):  # noqa: ASYNC110
            await asyncio.sleep(INBOX_POLL_S)  # the player's answer may be among these
        excused = not pause and (stalled or await self._excuses.cover(self._wait, clock_s))
        self._wait = self._waiter = None
        self._decide(partial(flow.restart_clock if excused else flow.run_out_of_time, self.table))
        self._excuses.granted = self._wait if excused else None

    async def _ask_dealer(self, deal: Deal) -> None:
        table = self.table
        ask = partial(self._take_step, flow.dealer_step(table, deal))
        result = await until_answered(ask, table_id=table.table_id)
        if result.hole_cards:
            self._around.on_dealt(table.table_id, result.hole_cards)
        self._wait = self._waiter = None
        self._decide(partial(flow.dealer_answered, table, deal, result))

    async def _take_step(self, step: dealer_pb2.Step) -> dealer_pb2.StepResult:
        try:
            return await self._around.peers.deal(step)
        except Refusal as refusal:
            if refusal.reason is Reason.DEAL_CONFLICT:
                # No cause for alarm if a successor has played on, and a commit will tell.
                still_owner = asyncio.Event()
                self._journal.commit(then=still_owner.set)
                await still_owner.wait()
            raise

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        if self._dropped:
            task.cancel()
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            if not isinstance(error, OUTAGES):
                _log.error("a table's task failed", table_id=self.table.table_id, exc_info=error)
            self.drop()


def _split(digest: bytes) -> tuple[bytes, bytes]:
    return digest[:KEY_BYTES], digest[KEY_BYTES:]
