"""The hands of chosen tables, for an audit that must not read a row for every table there was."""

from collections.abc import Sequence

from greekholdem.runtime.postgres.horizon import horizon
from greekholdem.table.adapters.postgres.database import Database, is_listed
from greekholdem.v1.history_pb2 import HandSpan

# OFFSET 0 keeps each join a look-up by key, whatever the tables' sizes were when it was planned.
_SPANS = """
SELECT position, table_id,
    (SELECT closed FROM leases WHERE table_id = t.table_id),
    (SELECT hand FROM hands WHERE table_id = t.table_id ORDER BY hand LIMIT 1) AS first_hand,
    (SELECT hand FROM hands WHERE table_id = t.table_id ORDER BY hand DESC LIMIT 1) AS last_hand,
    (SELECT min(number) FROM outbox WHERE table_id = t.table_id) AS first_unsettled
FROM ({}) AS t ORDER BY position
"""
_NAMED = _SPANS.format(
    """
    SELECT found.* FROM unnest($1::text[]) AS asked (id),
        LATERAL (SELECT position, table_id FROM tables WHERE table_id = id AND {} OFFSET 0) found
    """
)
_OPENED = _SPANS.format(
    """
    SELECT position, table_id FROM tables WHERE position > $1 AND position <= $2 AND {}
    ORDER BY position LIMIT $3
    """
)


async def named(
    db: Database, table_ids: Sequence[str], include_tournaments: bool
) -> list[HandSpan]:
    query = _NAMED.format(is_listed(include_tournaments))
    return [HandSpan(**dict(row)) for row in await db.fetch(query, sorted(set(table_ids)))]


async def tables_complete_through(db: Database) -> int:
    """The position up to which no table is still being opened."""
    async with db.connection() as connection:
        return await horizon(connection, "SELECT max(position) FROM tables", "tables_position_seq")


async def opened_after(
    db: Database, position: int, count: int, include_tournaments: bool
) -> list[HandSpan]:
    query = _OPENED.format(is_listed(include_tournaments))
    rows = await db.fetch(query, position, await tables_complete_through(db), count)
    return [HandSpan(**dict(row)) for row in rows]
