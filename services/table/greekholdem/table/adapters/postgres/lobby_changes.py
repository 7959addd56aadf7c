"""Finds the open tables whose rows have changed, with no help from the commits that change them.

A column and an index for that would end the HOT updates of `leases`, which every commit makes.
But each row already names the transaction that wrote it, in `xmin`. Whatever one read did not see
was written by a transaction no older than the oldest that was then running. So the next read asks
for those rows. It costs one pass over the open tables' rows, which are in memory, and no join.

A long transaction makes a read give more rows than have changed, and never fewer.
"""

from datetime import datetime
from typing import NamedTuple

from greekholdem.table.adapters.postgres.database import IS_CASH, Database
from greekholdem.table.cluster.quarantine import FAILURES_TO_QUARANTINE
from greekholdem.table.ports import LobbyChanges, LobbyRow

_MAX_AGE = 10**9  # transactions. `age` is of 32 bits, and wraps at twice this.

_CHANGES = f"""
WITH since AS MATERIALIZED (
    -- Null, for every row, on another server: that may lack what we saw, and reuse its numbers.
    SELECT CASE WHEN $1 = pg_postmaster_start_time()
        AND pg_snapshot_xmin(pg_current_snapshot())::text::bigint - $2 BETWEEN 0 AND {_MAX_AGE}
    THEN age(xid($2::bigint::text::xid8)) END AS age
)
SELECT pg_postmaster_start_time(), pg_snapshot_xmin(pg_current_snapshot())::text::bigint, count(*),
    array_agg(
        (table_id, (SELECT position FROM tables WHERE table_id = leases.table_id), summary)
    ) FILTER (WHERE (age(xmin) <= (SELECT age FROM since)) IS NOT FALSE),
    array(
        SELECT table_id FROM quarantines WHERE failures >= {FAILURES_TO_QUARANTINE} AND NOT paid_out
    )
FROM leases WHERE NOT closed AND {IS_CASH}
"""


class Mark(NamedTuple):
    server_started: datetime | None = None
    oldest_running: int = 0


async def changes(db: Database, since: object) -> LobbyChanges:
    (found,) = await db.fetch(_CHANGES, *(since if isinstance(since, Mark) else Mark()))
    started, oldest_running, open_tables, rows, quarantined = found
    changed = [LobbyRow(*row) for row in rows or ()]
    return LobbyChanges(Mark(started, oldest_running), changed, open_tables, quarantined)


async def open_ids(db: Database) -> list[str]:
    query = f"SELECT array(SELECT table_id FROM leases WHERE NOT closed AND {IS_CASH})"
    ids: list[str] = await db.value(query)
    return ids
