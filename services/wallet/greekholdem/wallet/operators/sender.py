"""Sends the calls that are due, and records their answers. Any number of wallets run one each.

A call is claimed for a little longer than a try can take, so one whose wallet died is soon due
again. Sending one twice does no harm: the operator acts once on its id, and so does the ledger.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeAlias

import structlog

from greekholdem.runtime.concurrency.periodic import attempt, repeat
from greekholdem.runtime.concurrency.tasks import loop_time, stop, together
from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.postgres.database import OUTAGES
from greekholdem.wallet.ledger import calls
from greekholdem.wallet.ledger.calls import Call, CallOutcome, CallType, State
from greekholdem.wallet.operators import metrics
from greekholdem.wallet.operators.answers import ANSWER_TIMEOUT_S, Answer, refusal_for
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.ports import CallStore, Claimed, Lane

POLL_S = 0.5
LEASE_MS = 1000 * ANSWER_TIMEOUT_S + 1000
DEBITS_PER_ROUND = 500
POSTED_BY = "wallet"

# The first wait after a failed try, which then doubles, and the longest.
_WAITS_MS = {
    CallType.DEBIT: (200, 400),
    CallType.CREDIT: (500, 30_000),
    CallType.ROLLBACK: (500, 30_000),
    CallType.WEBHOOK: (2000, 3_600_000),
}

Send: TypeAlias = Callable[[Call], Awaitable[Answer]]
# For each operator that can be called, the most calls at once in each lane.
Limits: TypeAlias = Callable[[], Mapping[tuple[str, Lane], int]]

_log = structlog.get_logger()


def wait_ms(call_type: CallType, tries: int) -> int:
    first_ms, longest_ms = _WAITS_MS[call_type]
    return min(first_ms << min(tries - 1, 20), longest_ms)


class Sender:
    def __init__(
        self, store: CallStore, committer: GroupCommitter, send: Send, limits: Limits
    ) -> None:
        self._store = store
        self._committer = committer
        self._send = send
        self._limits = limits
        self._busy: Counter[tuple[str, Lane]] = Counter()
        self._tries: dict[asyncio.Task[None], None] = {}
        self._due = asyncio.Event()

    def wake(self) -> None:
        self._due.set()

    async def run(self) -> None:
        try:
            await together(
                repeat("calling operators", self._claim, POLL_S, outages=OUTAGES, wake=self._due),
                repeat("rolling back debits", self._roll_back_overdue, POLL_S, outages=OUTAGES),
            )
        finally:
            await stop(*self._tries)

    async def _claim(self) -> None:
        room = {lane: most - self._busy[lane] for lane, most in self._limits().items()}
        if room := {lane: free for lane, free in room.items() if free > 0}:
            for claimed in await self._store.claim(room, LEASE_MS):
                self._busy[claimed.call.operator, claimed.lane] += 1
                task = asyncio.create_task(self._try(claimed))
                self._tries[task] = None
                task.add_done_callback(self._tries.pop)

    async def _try(self, claimed: Claimed) -> None:
        lane = claimed.call.operator, claimed.lane
        try:
            await attempt("a call to an operator", self._send_and_record(claimed), OUTAGES)
        finally:
            if self._busy[lane] >= self._limits().get(lane, 0):
                self.wake()
            self._busy[lane] -= 1

    async def _send_and_record(self, claimed: Claimed) -> None:
        call, began = claimed.call, loop_time()
        answer = await self._send(call)
        done = (
            answer.status // 100 == 2
            if call.type is CallType.WEBHOOK
            else answer.balance is not None
        )
        error = answer.error if call.type is CallType.DEBIT else None
        outcome = "done" if done else "refused" if error else "unknown"
        metrics.count_try(call.operator, call.type, outcome, loop_time() - began)
        if error:
            await self._post(
                calls.debit_undone(call, State.REFUSED, str(answer), refusal_for(error))
            )
        elif not done:
            await self._postpone(call, claimed.tries, answer)
        elif call.type is CallType.DEBIT:
            await self._post(calls.debit_taken(call, str(answer)))
        elif call.type is CallType.CREDIT:
            await self._post(calls.credit_delivered(call, str(answer)))
        else:
            await self._store.finish(call.transaction_id, str(answer))

    async def _postpone(self, call: Call, tries: int, answer: Answer) -> None:
        if tries == 1:
            named = {"operator": call.operator, "transaction_id": call.transaction_id}
            _log.warning(f"a {call.type} must be sent again", **named, answer=str(answer))
        delay_ms = wait_ms(call.type, tries)
        await self._store.postpone(call.transaction_id, str(answer), delay_ms)
        if delay_ms < 1000 * POLL_S:
            asyncio.get_running_loop().call_later(delay_ms / 1000 + 0.005, self.wake)

    async def _roll_back_overdue(self) -> None:
        refusal = refusal_for("rolled_back")
        overdue = await self._store.overdue_debits(DEBITS_PER_ROUND)
        outcomes = [calls.debit_undone(call, State.ROLLED_BACK, "", refusal) for call in overdue]
        await asyncio.gather(*(attempt("a rollback", self._post(o), OUTAGES) for o in outcomes))

    async def _post(self, outcome: CallOutcome) -> None:
        """A refusal leaves the call pending, unless another wallet has just ended it."""
        [posted] = await self._committer.post([outcome], POSTED_BY)
        if isinstance(posted, Refusal):
            raise posted
