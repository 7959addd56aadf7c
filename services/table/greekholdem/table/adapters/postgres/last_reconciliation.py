"""What the last reconciliation found, for the metrics and the console."""

from datetime import datetime

from greekholdem.table.adapters.postgres.database import Database
from greekholdem.v1.books_pb2 import GetLastReconciliationResponse, ReconcileResponse

MAX_PROBLEMS_KEPT = 20

_STORE = """
INSERT INTO last_reconciliation AS old (ended_at, sound, found) VALUES (now(), $2, $3)
ON CONFLICT (the_only_row) DO UPDATE
SET ended_at = excluded.ended_at, sound = excluded.sound, found = excluded.found
WHERE old.sound OR NOT excluded.sound OR old.ended_at <= $1
"""
_READ = "SELECT (extract(epoch FROM ended_at) * 1000)::bigint, found FROM last_reconciliation"


async def store(db: Database, began_at: datetime, books: ReconcileResponse) -> None:
    """A check that began before a problem was found may have missed it, so cannot clear it."""
    found = GetLastReconciliationResponse(
        problem_count=len(books.problems),
        differences=books.differences,
        problems=books.problems[:MAX_PROBLEMS_KEPT],
    )
    await db.fetch(_STORE, began_at, not books.problems, found.SerializeToString())


async def read(db: Database) -> GetLastReconciliationResponse:
    last = GetLastReconciliationResponse()
    for ended_at_ms, found in await db.fetch(_READ):
        last.ParseFromString(found)
        last.ended_at_ms = ended_at_ms
    return last
