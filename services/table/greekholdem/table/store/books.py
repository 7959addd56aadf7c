"""What reconciliation needs to know of the tables from before it looks at the ledger."""

from dataclasses import dataclass, field

from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.runtime.database import borrow
from greekholdem.table.store.database import Database


@dataclass(slots=True)
class Mark:
    """The end of a table's log, and what its outbox held at that same moment."""

    seq: int = 0
    outbox: dict[int, OutboxEntry] = field(default_factory=dict)
    refusal: str | None = None


async def mark_tables(db: Database) -> dict[str, Mark]:
    async with (
        borrow(db.pool) as connection,
        connection.transaction(isolation="repeatable_read", readonly=True),
    ):
        ends = await connection.fetch("SELECT table_id, seq FROM leases")
        queued = await connection.fetch("SELECT table_id, number, entry, refusal FROM outbox")
    marks = {table_id: Mark(seq) for table_id, seq in ends}
    for table_id, number, entry, refusal in queued:
        mark = marks.setdefault(table_id, Mark())
        mark.outbox[number] = OutboxEntry.FromString(entry)
        mark.refusal = mark.refusal or refusal
    return marks
