"""The group commit: whatever all callers have queued is posted in one database transaction.

A posting that fails or is blocked stops only those that must follow it: its table's later
settlements, or the rest of a cashier's call. It waits outside the queue, so the others go on.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import TypeAlias

from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.runtime.concurrency.splitting import BatchSplitter, Failed, Unanswered
from greekholdem.runtime.concurrency.tasks import loop_time
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.wallet import metrics
from greekholdem.wallet.ledger.postings import (
    Posting,
    Scope,
    Settlement,
    Tombstone,
    could_not_post,
    failed_buy_in,
)
from greekholdem.wallet.ledger.rules import Ledger, Outcome, Pending, Result
from greekholdem.wallet.store import locks
from greekholdem.wallet.store.locked_rows import LockedRows, RowsNoted
from greekholdem.wallet.store.ports import LedgerStore, LostRace, RowWaitTimeout

# Every field is bounded, so these bound bytes too. A call with more legs commits alone.
MAX_COMMIT_LEGS = 10_000
MAX_QUEUED_LEGS = 200_000
MAX_COMMIT_ATTEMPTS = 20
ASK_AGAIN_S = 0.1

_Answer: TypeAlias = Outcome | Failed | Unanswered


class AwaitingOperator(Unanswered):
    """A purchase whose debit is pending."""


@dataclass(slots=True, eq=False)
class _Call:
    postings: Sequence[Posting]
    posted_by: str

    def weight(self) -> int:
        return sum([len(posting.legs) or 1 for posting in self.postings])


_Item: TypeAlias = tuple[_Call, Posting]


class GroupCommitter:
    def __init__(self, store: LedgerStore, on_commit: Callable[[Ledger], None]) -> None:
        self._store = store
        self._on_commit = on_commit
        self._locked_rows = LockedRows(store)
        self._batcher = Batcher(self._post_calls, MAX_COMMIT_LEGS, MAX_QUEUED_LEGS, _Call.weight)
        self._splitter = BatchSplitter(
            self._commit,
            store.write_nothing,
            _member_of,
            lambda item: item[1].log_fields(),
            locks.RETRIES,
        )

    async def post(self, items: Sequence[Posting | Refusal], posted_by: str) -> list[Outcome]:
        """An outcome for each item; a refusal is its own. If any gets no answer, this raises."""
        outcomes = await self._post(items, posted_by, patient=True)
        answered = [outcome for outcome in outcomes if not isinstance(outcome, Unanswered)]
        if any(isinstance(outcome, AwaitingOperator) for outcome in outcomes):
            raise Refusal(Reason.UNAVAILABLE, "the operator has yet to answer; ask again")
        if len(answered) < len(outcomes):
            raise locks.busy()
        return answered

    async def post_one(self, posting: Posting, posted_by: str) -> Result:
        """Raises any refusal."""
        [outcome] = await self.post([posting], posted_by)
        if isinstance(outcome, Refusal):
            raise outcome
        if outcome.refusal:
            raise outcome.refusal
        return outcome

    async def post_for_tables(
        self, items: Sequence[Posting | Refusal], posted_by: str
    ) -> list[Outcome | Unanswered]:
        """Many tables wait for this one answer, so a blocked posting is hardly waited for."""
        return await self._post(items, posted_by, patient=False)

    async def _post(
        self, items: Sequence[Posting | Refusal], posted_by: str, patient: bool
    ) -> list[Outcome | Unanswered]:
        unanswered = Unanswered()
        outcomes: list[Outcome | Unanswered] = [
            item if isinstance(item, Refusal) else unanswered for item in items
        ]
        pending = {at: item for at, item in enumerate(items) if isinstance(item, Posting)}
        give_up_at = loop_time() + locks.MAX_LOCK_WAIT_S
        while pending:
            sent, pending, now = pending, {}, loop_time()
            answers = await self._batcher.submit(_Call(list(sent.values()), posted_by))
            for (at, posting), answer in zip(sent.items(), answers, strict=True):
                if isinstance(answer, Unanswered):
                    outcomes[at] = answer
                    if patient or answer.wait_until > now:
                        pending[at] = posting
                elif not isinstance(answer, Failed):
                    outcomes[at] = answer
                elif posting.scope is not Scope.TABLE:
                    outcomes[at] = could_not_post()
                elif not isinstance(posting, Tombstone):
                    # A table takes any refusal for final, so it gets only one that is stored.
                    pending[at] = failed_buy_in(posting.key, posting.fingerprint)
            if pending and all(isinstance(answer, Unanswered) for answer in answers):
                if loop_time() > give_up_at:
                    break
                await asyncio.sleep(ASK_AGAIN_S)
        metrics.count_outcomes([o for o in outcomes if not isinstance(o, AwaitingOperator)])
        return outcomes

    async def _post_calls(self, calls: list[_Call]) -> list[list[_Answer]]:
        items = [(call, posting) for call in calls for posting in call.postings]
        for _ in range(MAX_COMMIT_ATTEMPTS):
            waiting = await self._waiting_for_rows(items) if self._locked_rows else {}
            try:
                ran = await self._splitter.run(
                    [i for at, i in enumerate(items) if at not in waiting]
                )
            except RowsNoted:
                continue
            rest = iter(ran)
            answers = (waiting.get(at) or next(rest) for at in range(len(items)))
            return [list(islice(answers, len(call.postings))) for call in calls]
        raise locks.busy()

    async def _waiting_for_rows(self, items: Sequence[_Item]) -> dict[int, Unanswered]:
        """By their places: the items that need a locked row, and those that must follow them."""
        await self._locked_rows.recheck([posting for _, posting in items])
        stopped: dict[str, Unanswered] = {}
        waiting = {}
        for at, item in enumerate(items):
            member = _member_of(item)
            if member not in stopped and (until := self._locked_rows.wait_until(item[1])):
                stopped[member] = Unanswered(until)
            if member in stopped:
                waiting[at] = stopped[member]
        return waiting

    async def _commit(self, items: Sequence[_Item], timeout_ms: int) -> list[Outcome | Unanswered]:
        postings = [posting for _, posting in items]
        for _ in range(MAX_COMMIT_ATTEMPTS):
            try:
                with metrics.COMMIT_SECONDS.time():
                    async with self._store.locked(postings, timeout_ms) as ledger:
                        outcomes = []
                        for call, own in groupby(items, lambda item: item[0]):
                            outcomes += ledger.post([posting for _, posting in own], call.posted_by)
            except LostRace:
                metrics.LOST_RACES.inc()
            except RowWaitTimeout as timeout:
                if await self._locked_rows.note(timeout.rows, postings):
                    raise RowsNoted from None
                raise timeout.delay from None
            else:
                metrics.count_commit(ledger, len(postings))
                self._on_commit(ledger)
                return [AwaitingOperator() if isinstance(o, Pending) else o for o in outcomes]
        raise locks.busy()


def _member_of(item: _Item) -> str:
    """The same for postings that must be decided in order, and for a retry of them."""
    call, posting = item
    if isinstance(posting, Settlement):
        return f"{posting.scope} {posting.table_id}"
    first = posting if posting.scope is Scope.TABLE else call.postings[0]
    return f"{first.scope} {first.key}"
