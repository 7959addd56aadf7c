"""What staff have changed. Each line is written in the commit that makes its change."""

from collections.abc import Sequence

from greekholdem.runtime.postgres.database import Connection, Database
from greekholdem.wallet.ledger.postings import AuditEntry

_RECORD = """
    INSERT INTO staff_actions (at_ms, staff_id, action, target, reason, details)
    VALUES ($1, $2, $3, $4, $5, $6)
"""
# Planned afresh for its filters, so that it can use the index that suits them.
_BEGIN = "BEGIN READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan"
_PAGE = """
    SELECT id, at_ms, staff_id, action, target, reason, details FROM staff_actions
    WHERE at_ms >= $1 AND at_ms < $2 AND ($3 = '' OR staff_id = $3) AND ($4 = '' OR target = $4)
      AND ($5::bigint IS NULL
           OR (at_ms, id) <= ((SELECT at_ms FROM staff_actions WHERE id = $5), $5))
    ORDER BY at_ms DESC, id DESC LIMIT $6
"""


async def record(connection: Connection, at_ms: int, audit_entries: Sequence[AuditEntry]) -> None:
    await connection.executemany(_RECORD, [(at_ms, *audit_entry) for audit_entry in audit_entries])


class StaffLog:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def page(
        self, since_ms: int, until_ms: int, staff_id: str, target: str, start: int | None, size: int
    ) -> list[tuple[int, int, AuditEntry]]:
        """Newest first, each with its id and time. An empty or zero filter lets all through."""

        async def read(connection: Connection) -> list[tuple[int, int, AuditEntry]]:
            await connection.execute(_BEGIN)
            rows = await connection.fetch(_PAGE, since_ms, until_ms, staff_id, target, start, size)
            await connection.execute("COMMIT")
            return [(id_, at_ms, AuditEntry(*entry)) for id_, at_ms, *entry in rows]

        return await self._db.read(read)
