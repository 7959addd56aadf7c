"""Packs each table's old hands into segments.

A hand is packed only once it is settled, reconciled and counted in the rake's totals. The rows
that follow a table's snapshot also stay in the log, so loading a table never needs a segment.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from google.protobuf.message import DecodeError

from greekholdem.internal.v1.segments_pb2 import LogRow, StoredAnswer
from greekholdem.internal.v1.table_storage_pb2 import Snapshot
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table import metrics
from greekholdem.table.adapters.postgres import packing
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.packing import Backlog, Hand
from greekholdem.table.adapters.postgres.segments import Segments
from greekholdem.table.archive.ports import PastDeals
from greekholdem.table.log import segment
from greekholdem.table.log.encoding import decode
from greekholdem.table.log.reading import DamagedLog
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.table_pb2 import Reply

HANDS_PER_SEGMENT = 50  # More would compress little better, and one hand is read with all of them.
TABLES_PER_READ = 100
IDLE_MS = 600_000


async def pack_hands(
    db: Database, deals: PastDeals, before_ms: int, whole_segments: bool
) -> list[str]:
    """With `whole_segments`, a table that plays on waits until it can fill one. Gives problems."""
    if older := await packing.older_nodes(db):
        problem = f"the table node at {older[0]} cannot read packed hands; upgrade it first"
        raise Refusal(Reason.SWITCHED_OFF, problem)
    packer = _Packer(db, deals, await Segments(db).secret(), before_ms, whole_segments)
    problems, after = [], ""
    while backlogs := await packing.backlogs(db, after, TABLES_PER_READ, HANDS_PER_SEGMENT):
        for backlog in backlogs:
            try:
                await packer.pack_table(backlog)
            except DamagedLog as damage:
                problems.append(damage.message)
            except (OSError, Refusal):
                raise
            except Exception as error:
                problems.append(f"table {backlog.table_id} cannot be packed: {error!r}")
        after = backlogs[-1].table_id
    return problems


@dataclass(frozen=True)
class _Packer:
    db: Database
    deals: PastDeals
    secret: bytes
    before_ms: int
    whole_segments: bool

    async def pack_table(self, backlog: Backlog | None) -> None:
        while backlog and (due := self._due(backlog)):
            try:
                await self._pack_segment(due)
            except DamagedLog:
                latest = await packing.backlog(self.db, due.table_id, HANDS_PER_SEGMENT)
                if latest and latest.after_seq == due.after_seq:  # Or another process took them.
                    raise
            backlog = await packing.backlog(self.db, due.table_id, HANDS_PER_SEGMENT)

    def _due(self, backlog: Backlog) -> Backlog | None:
        """With only the hands that go into its next segment."""

        def is_ready(hand: Hand) -> bool:
            return hand.ended_ms < self.before_ms and hand.last_seq <= backlog.reconciled_seq

        if not (hands := list(takewhile(is_ready, backlog.hands))):
            return None
        is_over = hands[-1].hand == backlog.final_hand
        is_idle = hands == backlog.hands and hands[-1].ended_ms < self.before_ms - IDLE_MS
        waits = self.whole_segments and len(hands) < HANDS_PER_SEGMENT and not (is_over or is_idle)
        return None if waits else backlog._replace(hands=hands)

    async def _pack_segment(self, due: Backlog) -> None:
        db, table_id, last = self.db, due.table_id, due.hands[-1]
        # No later segment would take a closed table's last cash-outs, or their answers.
        is_final = last.hand == due.final_hand
        through_seq = due.reconciled_seq if is_final else last.last_seq
        rows = await packing.rows_through(db, due, through_seq)
        _require_whole(due, rows)
        if not is_final and any(event.HasField("hand_started") for event in _after(last, rows[-1])):
            raise RuntimeError("a hand would be split between two segments")
        last_seq = rows[-1].seq
        answers = [each for each in await packing.answers(db, table_id) if _seq(each) <= last_seq]
        body = await asyncio.to_thread(segment.pack, rows, answers, self.secret)
        removed_seq = max(due.removed_seq, min(last_seq, await _snapshot_seq(db, table_id)))
        await self.deals.pack({table_id: last.hand})  # first, or a crash could leave them for good
        keys = [each.request for each in answers]
        await packing.store(db, due, last_seq, removed_seq, keys, body)
        metrics.HANDS_PACKED.inc(len(due.hands))


def _require_whole(due: Backlog, rows: list[LogRow]) -> None:
    """A damaged row stays where it can be restored."""
    seq = due.after_seq
    with suppress(DecodeError):
        for row in rows:
            if [event.seq for event in decode(row.events)] != list(range(seq + 1, row.seq + 1)):
                break
            seq = row.seq
    if not rows or seq != rows[-1].seq:
        raise DamagedLog(due.table_id, f"a row after event {seq} is lost or cannot be decoded")


def _after(hand: Hand, row: LogRow) -> list[Event]:
    return [event for event in decode(row.events) if event.seq > hand.last_seq]


def _seq(answer: StoredAnswer) -> int:
    """0 for a refusal, which has no place in the log."""
    try:
        return Reply.FromString(answer.reply).seq
    except DecodeError:
        return 0


async def _snapshot_seq(db: Database, table_id: str) -> int:
    stored = await PostgresLog(db).stored(table_id)
    try:
        return Snapshot.FromString(stored.snapshot).seq if stored else 0
    except DecodeError:
        return 0
