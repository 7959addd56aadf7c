"""Makes a table node's spans from what it commits, so that no owner or rule knows of tracing.

A trace's root span is recorded with the commit that ends it. After a failover the new owner records
it, from the first event that it has seen.
"""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar, cast

from greekholdem.runtime.tracing.calls import error_type
from greekholdem.runtime.tracing.spans import Batch, Member, Span, Subject, Tracer
from greekholdem.table.log.commit import Commit
from greekholdem.table.log.encoding import decode
from greekholdem.table.ports import Log
from greekholdem.v1.events_pb2 import Event

MAX_REMEMBERED = 100_000  # A table that moves to another node leaves its entries behind.

K = TypeVar("K")
V = TypeVar("V")

_END_A_HAND = {"hand_ended", "deal_abandoned"}
_NAME_THEIR_HAND = {"seal_requested", "hand_started", "turn_started", *_END_A_HAND}
_CASH_OUTS = {"player_left", "chips_returned"}
_BEGINNINGS = {"seal_requested", "buy_in_requested", *_CASH_OUTS}
_ENDINGS = {"hand": _END_A_HAND, "buy-in": {"buy_in_resolved"}, "cash-out": _CASH_OUTS}


class _Part(NamedTuple):
    """The events of one commit that belong to one trace."""

    subject: Subject
    events: list[Event]
    kinds: list[str]


def trace_log(tracer: Tracer | None, log: Log) -> Log:
    return cast(Log, _TracedLog(tracer, log)) if tracer else log


class _TracedLog:
    def __init__(self, tracer: Tracer, log: Log) -> None:
        self._tracer = tracer
        self._log = log
        self._hands: dict[tuple[str, int], int] = {}  # the one in play, by table and epoch
        self._beginnings: dict[Subject, tuple[int, str]] = {}  # the first event's time and kind

    def __getattr__(self, name: str) -> Any:
        return getattr(self._log, name)

    async def write(self, commits: Sequence[Commit]) -> set[str]:
        split = [_split(c, self._hands.get((c.table_id, c.epoch), 0)) for c in commits]
        parts = [part for its_parts, _ in split for part in its_parts]
        members = [
            Member(subject, "commit", {"greekholdem.events": kinds}, events[0].time_ms * 10**6)
            for subject, events, kinds in parts
        ]
        batch = Batch(self._tracer, "INTERNAL", members)
        try:
            written = await self._log.write(commits)
        except Exception as error:
            batch.end("group commit", {}, error=error_type(error))
            raise
        fenced = ["" if part.subject.table_id in written else "FENCED" for part in parts]
        end_ns = batch.end("group commit", {}, errors=fenced)
        for at in batch.sampled:
            if not fenced[at]:
                asyncio.get_running_loop().call_soon(self._committed, parts[at], end_ns)
        # Only now, since a commit that was blocked comes again.
        for commit, (_, hand) in zip(commits, split, strict=True):
            key = commit.table_id, commit.epoch
            if hand and commit.table_id in written:
                _remember(self._hands, key, hand)
            else:
                self._hands.pop(key, None)
        return written

    def _committed(self, part: _Part, end_ns: int) -> None:
        subject, events, kinds = part
        start_ms, first = self._beginnings.pop(subject, (events[0].time_ms, kinds[0]))
        if kinds[-1] not in _ENDINGS[subject.kind]:
            _remember(self._beginnings, subject, (start_ms, first))
            return
        attributes = {**subject.attributes, "greekholdem.outcome": _outcome(events[-1], kinds[-1])}
        if first not in _BEGINNINGS:
            attributes["greekholdem.taken_over"] = True
        # A sitting is named by the number of its first buy-in.
        sitting = events[-1].player_left.sitting or events[-1].chips_returned.sitting
        root = Span(
            *(subject.kind, "INTERNAL", subject.root, None, start_ms * 10**6, end_ns, attributes),
            links=[Subject("buy-in", subject.table_id, sitting).root] if sitting else (),
        )
        self._tracer.record(root)


def _split(commit: Commit, hand: int) -> tuple[list[_Part], int]:
    """Takes the hand that was in play before it, or 0, and gives the one in play after it."""
    parts: dict[Subject, _Part] = {}
    for event in decode(commit.events) if commit.events else ():
        kind = event.WhichOneof("fact") or ""
        if kind in _NAME_THEIR_HAND:
            hand = getattr(event, kind).hand
        elif kind == "decks_sealed":
            hand = event.decks_sealed.seal.hand
        money = _money_subject(commit.table_id, kind, event)
        if money or hand:
            subject = money or Subject("hand", commit.table_id, hand)
            part = parts.get(subject) or parts.setdefault(subject, _Part(subject, [], []))
            part.events.append(event)
            part.kinds.append(kind)
        if kind in _END_A_HAND:
            hand = 0
    return list(parts.values()), hand


def _money_subject(table_id: str, kind: str, event: Event) -> Subject | None:
    # A negative amount gives chips back, long after their buy-in has ended.
    if kind in ("buy_in_requested", "buy_in_resolved") and getattr(event, kind).amount >= 0:
        return Subject("buy-in", table_id, getattr(event, kind).buy_in)
    if kind in _CASH_OUTS:
        return Subject("cash-out", table_id, getattr(event, kind).settlement)
    return None


def _outcome(last: Event, kind: str) -> str:
    if kind == "buy_in_resolved":
        return "paid" if last.buy_in_resolved.amount else "refused"
    if kind == "hand_ended":
        return "voided" if last.hand_ended.voided else "played"
    return {"deal_abandoned": "abandoned", "player_left": "left"}.get(kind, "returned")


def _remember(entries: dict[K, V], key: K, value: V) -> None:
    if len(entries) >= MAX_REMEMBERED:
        entries.clear()
    entries[key] = value
