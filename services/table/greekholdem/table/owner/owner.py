"""The one writer of a table, for one epoch: inbox, decide, commit, then effects.

Nothing that it decides leaves the node before it is committed: no reply, no event, no call to the
dealer or the wallet. A refusal waits too, for only a commit shows that the state it was judged on
is still the table's. If a commit fails, the owner is dropped and the table is loaded again.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog

from greekholdem.internal.v1.ledger_pb2 import BuyIn, BuyInResult
from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.deals import Deals
from greekholdem.table.errors import refusal_for
from greekholdem.table.game import effects, inputs
from greekholdem.table.game.decisions import Game
from greekholdem.table.game.waits import Need, Wait
from greekholdem.table.log.batched_reads import BatchedReads
from greekholdem.table.log.commit import Answer
from greekholdem.table.owner.admissions import Admissions
from greekholdem.table.owner.clock_grace import ClockGrace
from greekholdem.table.owner.group_commit import BLOCKED_PATIENCE_S, GroupCommitter
from greekholdem.table.owner.in_flight import InFlightRequests
from greekholdem.table.owner.journal import Draft, Journal
from greekholdem.table.owner.restrictions import PlayerRestrictions
from greekholdem.table.owner.sender import Sender
from greekholdem.table.ports import Answers, Blocked, Cancellable, Failure, NodePorts
from greekholdem.table.requests import (
    Request,
    Respond,
    refusal_reply,
    reused_id,
    split_digest,
    try_again,
)
from greekholdem.table.streams.feeds import Feeds
from greekholdem.tournament import ids
from greekholdem.v1.table_pb2 import AcknowledgeRealityCheckRequest, SitOutRequest, WaitRequest

INBOX_POLL_S = 0.01
RETRY_DELAY_S = 0.25
FIRST_PENDING_DELAY_S = 0.02  # An operator's wallet usually answers well within RETRY_DELAY_S.
STALLED_AFTER_MS = 10_000  # beyond any time that the players were given
# A timer that fires this late shows that we were stalled, and the player's answer may be unread.
MAX_CLOCK_LATENESS_MS = 1000

_TRANSIENT = (Reason.UNAVAILABLE, Reason.LIMIT_EXCEEDED)

_log = structlog.get_logger()


@dataclass(frozen=True)
class OwnerDependencies:
    """What all of a node's owners share."""

    ports: NodePorts
    reads: BatchedReads
    committer: GroupCommitter
    deals: Deals
    buy_ins: Batcher[BuyIn, BuyInResult]
    restrictions: PlayerRestrictions
    admissions: Admissions
    feeds: Feeds
    sender: Sender
    on_dropped: Callable[["Owner", Failure | None], None]


class Owner:
    def __init__(self, game: Game, epoch: int, shared: OwnerDependencies, suspect: bool) -> None:
        self.game = game
        self.table = game.table
        self.epoch = epoch
        self.suspect = suspect
        self.dropped = False
        self.hands_committed = 0
        self._shared = shared
        self._clock = shared.ports.clock
        self._journal = Journal(game, epoch)
        self._committing = False
        self._in_flight = InFlightRequests(game.table.table_id)
        self._grace = ClockGrace(shared.ports.leases)
        self._inbox: deque[Request] = deque()
        self._late: list[Request] = []  # retries whose answers are packed
        self._waiter: Cancellable | None = None  # the timer or the call that `game.wait` is for
        self._tasks: dict[asyncio.Task[None], None] = {}
        self._stuck_on: Wait | None = None
        self._unsent: dict[str, deque[effects.Send]] = {}  # by the table that they are for

    @property
    def idle(self) -> bool:
        """Open buy-ins do not count: they last while the wallet is down, and any owner can ask."""
        busy = self.table.deal or self.table.emitted or self._committing
        return not busy and len(self._in_flight) <= len(self.table.awaiting_wallet())

    @property
    def stalled(self) -> bool:
        wait = self.game.wait
        if wait is None or wait.need is Need.PLAYERS:
            return False
        due_ms = max(self.game.wait_began_ms + wait.clock_ms, wait.until_ms)
        return self._clock.now_ms() > due_ms + STALLED_AFTER_MS

    def start(self) -> None:
        table = self.table
        for intent in table.awaiting_wallet():
            asked = split_digest(table.digest_of(intent))
            self._in_flight.reopen(table.player_of(intent.player_id), *asked)
        self.decide(inputs.Loaded())

    def drop(self, failure: Failure | None = None) -> None:
        """Ends this owner. Whatever it had not committed never happened."""
        if self.dropped:
            return
        self.dropped = True
        for pending in (self._waiter, *self._tasks):
            if pending:
                pending.cancel()
        self._shared.on_dropped(self, failure)
        self._in_flight.answer_all(try_again(self.table.table_id, "it is changing owners"))

    # 1. The inbox

    def submit(self, request: Request, respond: Respond) -> None:
        if (self._inbox or self._late) and self._is_contested(request):
            # Only the stored answers can tell which of the two is a retry, and which reuses the id.
            respond(try_again(self.table.table_id, "another request with that id is open"))
            return
        if not self._in_flight.admit(request.subject, request.key, request.fingerprint, respond):
            return
        if request.repeatable or (request.hand and not self._inbox):
            try:
                self.decide(request)
                return
            except Refusal:
                pass  # perhaps only because it has been carried out before
        self._inbox.append(request)
        if len(self._inbox) == 1:
            self._spawn(self._work_through_inbox())

    def _is_contested(self, request: Request) -> bool:
        """Only a key that is open can be waiting, which spares a long inbox the search."""
        unjudged = (*self._inbox, *self._late) if request.key in self._in_flight else ()
        return any(_share_an_id(request, other) for other in unjudged)

    async def _work_through_inbox(self) -> None:
        while requests := list(self._inbox):
            earlier = await within(BLOCKED_PATIENCE_S, self._stored_answers(requests))
            new = [request for request in requests if request.key not in earlier.found]
            await within(BLOCKED_PATIENCE_S, self._shared.admissions.prepare(self.table, new))
            applicants = [request.subject for request in requests if _asks_to_play(request)]
            async with self._shared.restrictions.of(applicants):
                for request in requests:
                    self._inbox.popleft()
                    answer = earlier.found.get(request.key)
                    if not answer and (request.hand or request.key) in earlier.packed:
                        self._late.append(request)
                        self._spawn(self._answer_late_retry(request))
                    else:
                        self._answer_or_decide(request, answer)

    async def _stored_answers(self, requests: list[Request]) -> Answers:
        keys = [request.key for request in requests if not request.hand]
        hands = sorted({request.hand for request in requests if request.hand})
        while True:
            with suppress(Blocked):
                return await self._shared.reads.answers(self.table.table_id, keys, hands)
            await asyncio.sleep(RETRY_DELAY_S)

    async def _answer_late_retry(self, request: Request) -> None:
        """Beside the inbox, so that a slow or damaged archive costs the table nothing."""
        table_id, log = self.table.table_id, self._shared.ports.log
        try:
            answer = await log.packed_answer(table_id, request.key, request.hand)
        except Exception as error:
            self._in_flight.answer(request.key, refusal_reply(refusal_for(table_id, error)))
        else:
            async with self._shared.restrictions.of([request.subject] * _asks_to_play(request)):
                self._answer_or_decide(request, answer)
        self._late.remove(request)

    def _answer_or_decide(self, request: Request, earlier: Answer | None) -> None:
        if earlier:
            same = earlier.fingerprint == request.fingerprint
            reply = earlier.reply if same else refusal_reply(reused_id())
            self._in_flight.answer(request.key, reply)
            return
        if request.reserved:
            self._journal.applicants.append(request.subject)
        try:
            self.decide(request)
        except Refusal as refusal:
            self._queue(self.game.refuse(request, refusal))

    # 2. The decision

    def decide(self, cause: inputs.Input) -> None:
        if self.dropped:
            return
        game, waited_for = self.game, self.game.wait
        try:
            decided = game.decide(cause, self._clock.now_ms())
        except Exception as error:
            if isinstance(error, Refusal) and isinstance(cause, Request):
                raise
            # A request is not held against the table, or a player could have it quarantined.
            self.failed(error, at_fault=not isinstance(cause, Request))
            return
        if game.wait is not waited_for and self._waiter:
            self._waiter.cancel()
        if decided or self.table.emitted:
            self._queue(decided)

    # 3. The commit. `GroupCommitter` calls the four methods after `_queue`.

    def _queue(self, decided: list[effects.Effect]) -> None:
        self._journal.effects += decided
        self._shared.committer.queue(self)

    def take_draft(self) -> Draft:
        self._committing = True
        return self._journal.take_draft()

    def committed(self, draft: Draft) -> None:
        self._committing, commit = False, draft.commit
        self.hands_committed += len(commit.hand_ends)
        if draft.facts:
            self._shared.feeds.committed(commit.table_id, commit.seq, draft.facts, commit.events)
        for effect in () if self.dropped else draft.effects:
            self._run(effect)

    def fenced(self) -> None:
        _log.warning("another node has taken a table", table_id=self.table.table_id)
        self.drop()

    def failed(self, error: Exception, at_fault: bool) -> None:
        if isinstance(error, OSError):
            _log.warning("a table must reload", table_id=self.table.table_id, error=repr(error))
        else:
            _log.error("a table failed", table_id=self.table.table_id, exc_info=error)
        self.drop(Failure(repr(error), damaged=False) if at_fault else None)

    # 4. The effects

    def _run(self, effect: effects.Effect) -> None:
        """Timers start only now, so that a slow commit takes none of a player's time."""
        match effect:
            case effects.SendReply():
                self._in_flight.answer(effect.key, effect.reply)
            case effects.StartTimer() if effect.wait is self.game.wait:
                self._waiter = self._start_timer(effect.wait)
            case effects.AskDealer() if effect.wait is self.game.wait:
                self._waiter = self._spawn(self._ask_dealer(effect))
            case effects.AskWallet():
                self._spawn(self._ask_wallet(effect))
            case effects.RecallCards(hand):
                self._spawn(self._recall_cards(hand))
            case effects.Send(request):
                if request.table_id not in self._unsent:
                    self._spawn(self._send_in_order(request.table_id))
                self._unsent.setdefault(request.table_id, deque()).append(effect)
            case effects.Continue():
                self._spawn(self._continue())

    def _start_timer(self, wait: Wait) -> Cancellable:
        now_ms = self._clock.now_ms()
        delay_ms = max(1, wait.until_ms - now_ms) if wait.need is Need.PAUSE else wait.clock_ms

        def fire() -> None:
            if wait.need is Need.PAUSE:
                self.decide(inputs.PauseEnded())
                return
            late = self._clock.now_ms() - now_ms - delay_ms > MAX_CLOCK_LATENESS_MS
            self._waiter = self._spawn(self._run_out(wait, late))

        return self._clock.call_later(delay_ms, fire)

    async def _run_out(self, wait: Wait, late: bool) -> None:
        last_in_time = self._inbox[-1] if self._inbox else None
        while any(request is last_in_time for request in self._inbox):  # noqa: ASYNC110
            await asyncio.sleep(INBOX_POLL_S)  # the player's answer may be among these
        restart = late or await self._grace.applies(wait)
        connected = restart or await self._player_to_act_is_connected()
        self._waiter = None
        self.decide(inputs.ClockRestarted() if restart else inputs.ClockRanOut(connected))
        self._grace.granted = self.game.wait if restart else None

    async def _player_to_act_is_connected(self) -> bool:
        table = self.table
        if not (table.play and table.play.turn):
            return True
        watcher = table.table_id, table.player_of(table.seats[table.play.turn.seat].player_id)
        if self._shared.feeds.is_watching(*watcher):  # perhaps too lately to be stored
            return True
        with suppress(Blocked):
            return await self._shared.ports.presence.connected(*watcher, self._clock.now_ms())
        return False  # In doubt, they get the extra time.

    async def _ask_dealer(self, asked: effects.AskDealer) -> None:
        table_id = self.table.table_id
        if asked.after:
            # The commit has shown that no successor has played on, which would explain a refusal.
            if self._stuck_on is not asked.wait:
                error, self._stuck_on = str(asked.after), asked.wait
                _log.error("a table is stuck on a refused call", table_id=table_id, error=error)
            await asyncio.sleep(RETRY_DELAY_S)
        while (cause := await self._take_step(asked)) is None:  # noqa: ASYNC110
            await asyncio.sleep(RETRY_DELAY_S)
        self._waiter = None
        self.decide(cause)

    async def _take_step(self, asked: effects.AskDealer) -> inputs.Input | None:
        """None if there was no answer."""
        try:
            result = await self._shared.deals.take(asked.step)
        except Refusal as refusal:
            return None if refusal.reason in _TRANSIENT else inputs.DealerRefused(refusal)
        if result.hole_cards:
            self._shared.feeds.dealt(self.table.table_id, result.hole_cards)
        return inputs.DealerAnswered(result)

    async def _ask_wallet(self, asked: effects.AskWallet) -> None:
        """Only a result that the wallet has stored is an answer."""
        pending_s = FIRST_PENDING_DELAY_S
        while True:
            delay_s = RETRY_DELAY_S
            with suppress(Refusal):
                result = await self._shared.buy_ins.submit(asked.buy_in)
                if not result.unanswered:
                    self.decide(inputs.WalletAnswered(asked.intent, result))
                    return
                if result.pending:
                    delay_s, pending_s = pending_s, min(1.5 * pending_s, RETRY_DELAY_S)
            await asyncio.sleep(delay_s)

    async def _recall_cards(self, hand: int) -> None:
        with suppress(Refusal):
            cards = await self._shared.deals.hole_cards(self.table.table_id, hand)
            self.decide(inputs.CardsRecalled(hand, cards))

    async def _send_in_order(self, table_id: str) -> None:
        unsent = self._unsent[table_id]
        while unsent:
            await self._shared.sender.deliver(self.table.table_id, unsent[0])
            self.decide(inputs.Delivered(unsent.popleft().request))
        del self._unsent[table_id]

    async def _continue(self) -> None:
        self.decide(inputs.Continued())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks[task] = None
        task.add_done_callback(self._finished)
        if self.dropped:
            task.cancel()
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        del self._tasks[task]
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self.failed(error, at_fault=not isinstance(error, OSError))


def _share_an_id(one: Request, other: Request) -> bool:
    return one.key == other.key and one.fingerprint != other.fingerprint


def _asks_to_play(request: Request) -> bool:
    """From one whose bar this node may not know: a newcomer, or an entrant who has just moved."""
    match request.message:
        case WaitRequest(give_up=False):
            return True
        case SitOutRequest(come_back=True) | AcknowledgeRealityCheckRequest():
            return not ids.is_cash(request.message.table_id)
    return False
