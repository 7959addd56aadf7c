"""Audits that remember how far they came, so that the next need read only what is new.

A table's place moves only over attempts that are over and sound. A table with a problem is read
by every audit until that is gone. The seal at its place is pinned: the next must name it.
A tournament is kept as a table is, from when its first table opens until it is over and sound.
"""

import time
from collections.abc import Callable, Sequence

from greekholdem.auditor.audit import Audit
from greekholdem.auditor.report import Report
from greekholdem.auditor.sources import Scope, Sources
from greekholdem.auditor.state import AuditState, Known, Place
from greekholdem.fairness import PublicKeys
from greekholdem.tournament import ids
from greekholdem.v1.history_pb2 import HandSpan

TABLES_PER_SAVE = 100


class IncrementalAudit:
    def __init__(
        self,
        sources: Sources,
        state: AuditState,
        keys: PublicKeys | None = None,
        *,
        table_id: str = "",
        accept_distrusted: bool = False,
    ) -> None:
        self._sources = sources
        self._state = state
        self._keys = keys
        self._table_id = table_id
        self._accept_distrusted = accept_distrusted
        self._known: dict[str, Known] = {}
        self._spans: dict[str, HandSpan] = {}
        self._began_ms = _now_ms()
        self._from_nothing = False

    @property
    def met_any_table(self) -> bool:
        return self._state.has(self._table_id)

    async def recheck(self, seconds: float, reason: str) -> int:
        """Goes on with the full pass for this long, or to its end. Gives the hands that it read.

        Call it before `survey`, since it leaves each table with a problem for `run` to report.
        """
        stop_at_s, state, hands = time.monotonic() + seconds, self._state, 0
        await self._enrol_new_tables()
        if not state.progress().pass_began_ms:
            # Only the dealer's own list has a table that the table service has lost.
            state.enrol(head.table_id for head in (await self._sources.checkpoint()).heads)
            state.move(pass_after="", pass_began_ms=self._began_ms)
        progress = state.progress()
        table_id = state.table_after(progress.pass_after)
        while table_id is not None:
            audit = self._audit_of(table_id, await self._sources.spans_of([table_id]), Place())
            report = await audit.run(reason)
            hands += report.hands + report.voided
            state.record_faulty(report.faulty_tables, from_start=True)
            state.move(pass_after=table_id)
            table_id = state.table_after(table_id)
            if table_id is not None and time.monotonic() >= stop_at_s:
                return hands
        since_ms = max(progress.pass_began_ms, state.progress().covered_since_ms)
        state.move(pass_began_ms=0, covered_since_ms=since_ms)
        return hands

    async def survey(self) -> int:
        """Call this before `run`. It gives about how many hands there are to audit."""
        await self._enrol_new_tables()
        known = self._state.tables(unfinished_only=True)
        wanted = [each for each in known if self._table_id in ("", each)]
        self._spans = await self._sources.spans_of(wanted)
        self._known = {t: known[t] for t in wanted if not _is_quiet(known[t], self._spans.get(t))}
        return sum(
            max(0, self._spans[table_id].last_hand + 1 - each.place.hand)
            for table_id, each in self._known.items()
            if table_id in self._spans
        )

    async def run(self, reason: str, progress: Callable[[int], object] = lambda _: None) -> Report:
        total, sound = Report(), []
        for problem in self._state.checkpoint_problems():
            total.add_problem(problem)
        for table_id, known in sorted(self._known.items()):
            audit = self._audit_of(table_id, self._spans, known.place)
            report = await audit.run(reason, lambda done: progress(total.dealt + done))
            total.add(report)
            if report.problems_found:
                self._state.record_faulty([table_id], from_start=False)
            else:
                sound.append((table_id, _after(audit, table_id, known)))
            if len(sound) >= TABLES_PER_SAVE:
                self._state.record_sound(sound)
                sound.clear()
        self._state.record_sound(sound)
        if self._from_nothing and not self._table_id:
            self._state.move(covered_since_ms=self._began_ms)
        total.covered_since_ms = self._state.progress().covered_since_ms or None
        return total

    async def before(self, scope: Scope) -> None:
        """With `after`, this lets the state learn from an audit that is not incremental."""
        if scope == Scope():
            await self._enrol_new_tables()
            self._known = self._state.tables(unfinished_only=False)

    def after(self, scope: Scope, audit: Audit, report: Report, had_checkpoint: bool) -> None:
        whole, state = scope == Scope(), self._state
        state.record_faulty(report.faulty_tables, from_start=True)
        if had_checkpoint:
            state.record_checkpoint_problems(report.checkpoint_problems, replace=whole)
        if whole:
            state.record_sound(
                (table_id, _after(audit, table_id, known._replace(place=Place())))
                for table_id, known in self._known.items()
            )
            state.move(covered_since_ms=self._began_ms)

    async def _enrol_new_tables(self) -> None:
        """Starts again if other keys are trusted now, or the tables' database was restored."""
        state, keys = self._state, self._keys or await self._sources.keys()
        marks = sorted(keys.distrusted_since_ms.items())
        trust = repr((self._keys is not None, self._accept_distrusted and bool(marks), marks))
        progress = state.progress()
        spans = await self._sources.opened_after(max(0, progress.position - 1))
        if trust != progress.trust or not _begins_with(spans, progress.newest_table):
            state.start_again(trust)
            self._from_nothing = True
            spans = await self._sources.opened_after(0) if progress.position else spans
        state.enrol(span.table_id for span in spans)
        state.enrol({ids.tournament_of(span.table_id) for span in spans} - {""})
        if spans and spans[-1].position:  # A node of the first release gives none.
            state.move(position=spans[-1].position, newest_table=spans[-1].table_id)

    def _audit_of(self, table_id: str, spans: dict[str, HandSpan], place: Place) -> Audit:
        accept = self._accept_distrusted
        audit = Audit(self._sources, Scope(table_id), self._keys, accept_distrusted=accept)
        audit.go_on_from(place, spans.get(table_id))
        return audit


def _begins_with(spans: Sequence[HandSpan], table_id: str) -> bool:
    """A node of the first release lists every table, whatever it is asked."""
    if spans and not spans[0].position:
        return not table_id or any(span.table_id == table_id for span in spans)
    return not table_id or (bool(spans) and spans[0].table_id == table_id)


def _is_quiet(known: Known, span: HandSpan | None) -> bool:
    if span is None or span.closed or known.faulty:
        return False
    return span.last_hand == known.place.hand - 1


def _after(audit: Audit, table_id: str, known: Known) -> Known:
    place = audit.reached.get(table_id, known.place)
    return known._replace(place=place, finished=audit.has_finished(table_id))


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
