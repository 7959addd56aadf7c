"""One pass over the dealer's attempts, a page at a time.

Play goes on meanwhile, so the order of reading is what tells a loss from a hand in flight:

- The tables' spans come first. The dealer must have cut every hand in them, and must have closed
  every one whose settlement had left the outbox.
- Each page of the dealer's comes before its hands and settlements. A hand is logged, then posted,
  then closed, so the log and the ledger must have whatever the page shows as closed.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from greekholdem.auditor.payouts import check_jackpot_payout, check_payouts
from greekholdem.auditor.report import Report
from greekholdem.auditor.sources import Scope, Sources
from greekholdem.auditor.state import Place
from greekholdem.auditor.tournaments import TournamentAudit
from greekholdem.fairness import PublicKeys, seal_hash
from greekholdem.fairness.checkpoint import Checkpoint
from greekholdem.fairness.proof import Attempt
from greekholdem.receipts.audit import Chains, Problem, check_attempt
from greekholdem.receipts.checkpoint_file import check_checkpoint
from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.receipts.distrust import KeyDistrusted, check_trust
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from greekholdem.v1.audit_pb2 import UnreadableHands
from greekholdem.v1.history_pb2 import FinishedHand, HandSpan
from greekholdem.v1.wallet_pb2 import Transaction
from greekholdem.wire.hands import hand_record, jackpot_key, ledger_key
from greekholdem.wire.tournament_checks import check_seed

_WAS_AUDITED = "that was audited; after a restore, audit without --incremental"


class Audit:
    """Without `keys` it trusts the dealer's own.

    What a key signed after it was distrusted is counted, and a problem unless `accept_distrusted`.
    """

    def __init__(
        self,
        sources: Sources,
        scope: Scope,
        keys: PublicKeys | None = None,
        checkpoints: Sequence[Checkpoint] = (),
        *,
        accept_distrusted: bool = False,
    ) -> None:
        self._sources = sources
        self._scope = scope
        self._keys = keys
        self._checkpoints = checkpoints
        self._accept_distrusted = accept_distrusted
        self._chains = Chains(whole=not scope.timed)
        self._pins: list[Chains] = []
        self._spans: dict[str, HandSpan] = {}
        self._cut: dict[str, tuple[int, int]] = {}  # Each table's first and last hand listed.
        self._report = Report()
        self._start = Place()
        self._unreadable: set[tuple[str, int]] = set()  # hands whose archive file is the problem
        self._unfinished: set[str] = set()  # tables with an attempt that must be looked at again
        self.reached: dict[str, Place] = {}  # where each table's next audit may begin

    def go_on_from(self, place: Place, span: HandSpan | None) -> None:
        """In place of `survey`, for one table or tournament that is sound up to there."""
        table_id, self._start = self._scope.table_id, place
        self._chains = Chains(whole=not place.previous_hash)
        if span:
            self._spans = {table_id: span}
        if not ids.is_tournament(table_id) and (span.last_hand if span else 0) < place.hand - 1:
            self._rewritten(place.hand - 1, "the table's log has lost a hand")

    def has_finished(self, table_id: str) -> bool:
        """After `run`: nothing is left to audit there, now or later."""
        span = self._spans.get(table_id, HandSpan(closed=True))
        return span.closed and not span.first_unsettled and table_id not in self._unfinished

    async def survey(self) -> int:
        """Call this first. It gives about how many hands there are to audit."""
        self._spans = await self._sources.spans(self._scope)
        return sum(s.last_hand - s.first_hand + 1 for s in self._spans.values() if s.last_hand)

    @property
    def met_any_table(self) -> bool:
        return bool(self._spans or self._report.tournaments)

    async def run(self, reason: str, progress: Callable[[int], object] = lambda _: None) -> Report:
        report = self._report
        await self._pin_history()
        start = self._start
        from_hand = start.hand if start.previous_hash else 0
        damaged = self._note_unreadable
        async for listed in self._sources.attempts(self._scope, reason, from_hand, damaged):
            page = [a for a in listed if not from_hand or _number(a) >= start[:2]]
            if not page:
                continue
            keys = self._keys or await self._sources.keys()  # They may rotate as we go.
            cut = [(a.seal.table_id, a.seal.hand) for a in page if a.nonces is not None]
            hands = await self._sources.hands(cut, damaged)
            settled = list(filter(None, map(ledger_key, hands.values())))
            ledger = await self._sources.settlements(settled)
            if hits := [key for hand in hands.values() if (key := jackpot_key(hand))]:
                ledger |= await self._sources.settlements(hits)
            for attempt in page:
                seal = attempt.seal
                self._follow(attempt)
                hand = hands.get((seal.table_id, seal.hand))
                self._move_place(attempt, hand, ledger)
                if (seal.table_id, seal.hand) in self._unreadable:
                    continue
                try:
                    self._check(attempt, keys, hand, ledger)
                    self._check_trust(attempt.key_ids, keys, attempt.changed_at_ms)
                except CheckFailed as failure:
                    report.add_problem(Problem(seal.table_id, seal.hand, failure))
            progress(report.dealt)
        for problem in (problem for pins in self._pins for problem in pins.finish()):
            report.add_problem(problem)
        for span in self._spans.values():
            await self._find_unsealed(span)
        for tournament_id in self._tournaments():
            try:
                await self._audit_tournament(tournament_id)
            except CheckFailed as failure:
                report.add_tournament_problem(tournament_id, failure)
            except Refusal as refusal:  # It is lost, or its log is damaged.
                if refusal.reason not in (Reason.NOT_FOUND, Reason.TABLE_CLOSED):
                    raise
                report.add_tournament_problem(tournament_id, refusal.message)
        return report

    def _tournaments(self) -> list[str]:
        """One that never had a table has had no chips, places or draws."""
        scope = self._scope
        if scope.table_id:
            return [scope.table_id] if ids.is_tournament(scope.table_id) else []
        met = (name for name, span in self._spans.items() if span.last_hand or not scope.timed)
        return sorted(set(map(ids.tournament_of, met)) - {""})

    async def _audit_tournament(self, tournament_id: str) -> None:
        self._unfinished.add(tournament_id)
        tournament, start = await self._sources.tournament(tournament_id), self._start
        seed, progress = tournament.seat_seed, tournament.progress
        self._report.tournaments += 1
        if progress.seq < start.hand - 1 or start.previous_hash not in (b"", seed.commitment):
            raise CheckFailed(Check.CHAIN, f"it has lost the log or the seed {_WAS_AUDITED}")
        keys = self._keys or await self._sources.keys()
        check_seed(tournament_id, seed, keys, revealed=bool(progress.ended_at_ms))
        audit = TournamentAudit(self._sources, tournament, self._note_unreadable)
        await audit.run(from_seq=start.hand)
        self._check_trust([seed.key_id], keys, audit.log.opened_ms)
        self.reached[tournament_id] = Place(audit.log.seq + 1, 1, seed.commitment)
        if audit.log.ended:
            self._report.draws += audit.log.seats.draws
            self._unfinished.remove(tournament_id)

    def _note_unreadable(self, runs: Sequence[UnreadableHands]) -> None:
        for run in runs:
            self._report.add_damaged_file(run.table_id, run.problem)
            hands = range(run.first_hand, run.last_hand + 1)
            self._unreadable.update((run.table_id, hand) for hand in hands)

    async def _pin_history(self) -> None:
        scope = self._scope
        for checkpoint in self._checkpoints:
            keys = self._keys or await self._sources.keys()
            try:
                check_checkpoint(checkpoint, keys)
                heads = tuple(h for h in checkpoint.heads if scope.table_id in ("", h.table_id))
                self._pins.append(Chains(replace(checkpoint, heads=heads), whole=not scope.timed))
                # A thief could sign any time, but this file has been in the auditor's own keeping.
                self._check_trust([checkpoint.key_id], keys, checkpoint.time_ms)
            except KeyDistrusted as failure:
                self._report.add_problem(CheckFailed(Check.CHECKPOINT, failure.message))
            except CheckFailed as failure:
                self._report.add_problem(failure)

    def _check_trust(
        self, key_ids: Sequence[str], keys: PublicKeys, existed_ms: int | None
    ) -> None:
        try:
            check_trust(key_ids, keys, existed_ms)
        except KeyDistrusted:
            self._report.distrusted += 1
            if not self._accept_distrusted:
                raise

    def _follow(self, attempt: Attempt) -> None:
        seal, report = attempt.seal, self._report
        pinned = (problem for pins in self._pins for problem in pins.add(attempt))
        rewritten = [problem for problem in pinned if problem.failure.check is Check.CHECKPOINT]
        for problem in (*self._chains.add(attempt), *rewritten):
            report.add_problem(problem)
        if attempt.burn:
            report.add_burn(seal, attempt.burn)
        elif attempt.nonces is not None:
            first, _ = self._cut.get(seal.table_id, (seal.hand, 0))
            self._cut[seal.table_id] = first, seal.hand
            if attempt.closing is None:
                report.pending += 1
            elif attempt.closing.voided:
                report.add_void(seal)
            else:
                report.hands += 1

    def _move_place(
        self, attempt: Attempt, hand: FinishedHand | None, ledger: Mapping[str, Transaction]
    ) -> None:
        seal, start = attempt.seal, self._start
        if seal.table_id in self._unfinished:
            return
        is_first = start.previous_hash and seal.table_id not in self.reached
        if is_first and (*_number(attempt), seal.previous_hash) != start:
            self._rewritten(seal.hand, "its seal does not follow the last one")
        if attempt.burn:
            self.reached[seal.table_id] = Place(seal.hand, seal.attempt + 1, seal_hash(seal))
        elif attempt.closing and hand and (not (hit := jackpot_key(hand)) or hit in ledger):
            self.reached[seal.table_id] = Place(seal.hand + 1, 1, seal_hash(seal))
        else:
            self._unfinished.add(seal.table_id)

    def _rewritten(self, hand: int, what: str) -> None:
        message = f"{what} {_WAS_AUDITED}"
        self._report.add_problem(
            Problem(self._scope.table_id, hand, CheckFailed(Check.CHAIN, message))
        )

    def _check(
        self,
        attempt: Attempt,
        keys: PublicKeys,
        hand: FinishedHand | None,
        ledger: Mapping[str, Transaction],
    ) -> None:
        if attempt.closing is None or hand is None:
            check_attempt(attempt, keys)
            if attempt.nonces is not None:
                self._check_in_flight(attempt, hand)
            elif not attempt.burn and self._spans.get(attempt.seal.table_id, HandSpan()).closed:
                raise CheckFailed(Check.CUT, "its table closed with a seal neither cut nor burned")
            return
        try:
            record = hand_record(hand, seal_hash(attempt.seal))
            check_attempt(attempt, keys, record)
        except (ValueError, KeyError, OverflowError):
            raise CheckFailed(Check.RECORD, "the log holds a value that no hand can have") from None
        ended = hand.events[-1].hand_ended
        if ended.record_hash != attempt.closing.record_hash:
            raise CheckFailed(Check.RECORD, "the log names another record than the dealer signed")
        check_payouts(record, ended, ledger.get(ledger_key(hand)))
        if key := jackpot_key(hand):
            span = self._spans.get(hand.table_id, HandSpan())
            queued = 0 < span.first_unsettled <= ended.jackpot_settlement
            if key in ledger:
                check_jackpot_payout(ended, ledger[key], hand.config.anonymous)
            elif not queued and (span.closed or hand.hand <= span.last_hand):
                raise CheckFailed(Check.PAYOUT, f"the ledger has no jackpot under {key!r}")

    def _check_in_flight(self, attempt: Attempt, hand: FinishedHand | None) -> None:
        span = self._spans.get(attempt.seal.table_id, HandSpan())
        was_over = span.closed or attempt.seal.hand <= span.last_hand
        if hand is None:
            if attempt.closing or was_over:
                raise CheckFailed(Check.RECORD, "the dealer dealt it, but the table's log lacks it")
        elif was_over and not 0 < span.first_unsettled <= hand.events[-1].hand_ended.settlement:
            raise CheckFailed(Check.RECORD, "the table settled it, but the dealer has no closing")

    async def _find_unsealed(self, span: HandSpan) -> None:
        """Logged hands before or after the dealer's listing. A gap within it breaks the chain."""
        if not span.last_hand:
            return
        end = span.last_hand + 1
        first, last = self._cut.get(span.table_id, (end, end))
        begin = max(span.first_hand, self._start.hand)
        earlier = range(begin, min(first, end))
        for unlisted in (earlier, range(max(last + 1, begin), end)):
            for hand in unlisted:
                if (span.table_id, hand) in self._unreadable:
                    continue
                # A hand that ended in the audited time may have been sealed outside it.
                if not (self._scope.timed and await self._sources.was_sealed(span.table_id, hand)):
                    which = "it" if hand == unlisted[-1] else f"hands up to {unlisted[-1]}"
                    message = f"the table logged {which}, but the dealer has no such deal"
                    failure = CheckFailed(Check.CHAIN, message)
                    self._report.add_problem(Problem(span.table_id, hand, failure))
                    break


def _number(attempt: Attempt) -> tuple[int, int]:
    return attempt.seal.hand, attempt.seal.attempt
