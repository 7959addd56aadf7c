"""The tables' side of the books: where their logs and outboxes stand."""

from collections.abc import Sequence
from contextlib import suppress

from google.protobuf.message import DecodeError

from greekholdem.internal.v1.table_storage_pb2 import Tally
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.outbox import read_entry
from greekholdem.table.cluster.quarantine import FAILURES_TO_QUARANTINE
from greekholdem.table.reconciliation.comparison import Mark

_MARKS = f"""
SELECT table_id, seq, coalesce(CASE WHEN failures >= {FAILURES_TO_QUARANTINE} THEN cause END, ''),
    coalesce(paid_out, false), closed
FROM leases LEFT JOIN quarantines USING (table_id)
"""
_QUEUED = "SELECT table_id, number, entry, refusal FROM outbox"
_CHECKPOINTS = "SELECT table_id, seq, tally, finished, faulty, findings FROM reconciled"
# The setting keeps a plan that was cached in a small room from reading every table of a large one.
_BY_KEY = "SET LOCAL enable_seqscan = off"


async def mark_tables(db: Database, only: Sequence[str] | None = None) -> dict[str, Mark]:
    where, arguments = ("", ()) if only is None else ("WHERE table_id = ANY($1)", (only,))
    async with (
        db.connection() as connection,
        connection.transaction(isolation="repeatable_read", readonly=True),
    ):
        if where:
            await connection.execute(_BY_KEY)
        ends = await connection.fetch(f"{_MARKS} {where}", *arguments)
        queued = await connection.fetch(f"{_QUEUED} {where} ORDER BY number", *arguments)
        checkpoints = await connection.fetch(f"{_CHECKPOINTS} {where}", *arguments)
    marks = {r[0]: Mark(r[1], quarantine=r[2], paid_out=r[3], closed=r[4]) for r in ends}
    for table_id, number, entry, refusal in queued:
        mark = marks.setdefault(table_id, Mark())
        mark.outbox[number] = read_entry(table_id, number, entry)
        if refusal and not mark.refusal:
            mark.refusal, mark.refused = refusal, number
    for table_id, seq, tally, *state in checkpoints:
        mark = marks.setdefault(table_id, Mark())
        mark.finished, mark.faulty, mark.findings = state
        with suppress(DecodeError):  # A damaged checkpoint is none: the log is read from its start.
            if (stored := Tally.FromString(tally)).seq == seq:
                mark.tally = stored
    return marks
