"""Who is invited to which private table, and the tables that players host."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.staff_log import Change, once
from greekholdem.table.lobby.read_model import read_summary
from greekholdem.table.ports import Watcher
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.private_tables_pb2 import Guest, Invitation

MAX_GUESTS = 100
MAX_HOSTED_A_DAY = 20
DAY_MS = 86_400_000

_AMONG = """
SELECT * FROM unnest($1::text[], $2::text[]) AS wanted (at_table, player)
WHERE (SELECT NOT removed FROM guests WHERE table_id = at_table AND player_id = player)
    OR ($3 AND (SELECT player = ANY(player_ids) FROM rosters WHERE table_id = at_table))
"""
_HOST = f"""
WITH hosted AS (
    INSERT INTO hosted_tables SELECT $1, $2, $3, $4, $5, $6, $7
    WHERE may_host($2, $8, {MAX_HOSTED_A_DAY}, $7::bigint - {DAY_MS})
    ON CONFLICT (request) DO NOTHING RETURNING table_id, host_id, time_ms
)
INSERT INTO guests SELECT table_id, host_id, host_id, time_ms FROM hosted
"""
_ACCEPT = f"""
INSERT INTO guests SELECT $1, $2, $3, $4 WHERE has_room_for_guests($1, ARRAY[$2], {MAX_GUESTS})
ON CONFLICT DO NOTHING
"""
_INVITE = """
INSERT INTO guests SELECT $5, unnest($6::text[]), $7, $3 FROM fresh
ON CONFLICT (table_id, player_id) DO UPDATE
SET removed = false, invited_by = excluded.invited_by, time_ms = excluded.time_ms
WHERE guests.removed
"""
_REMOVE = "UPDATE guests SET removed = true FROM fresh WHERE table_id = $5 AND player_id = $6"
_DECLINE = "DELETE FROM guests USING fresh WHERE table_id = $5 AND player_id = $6 AND NOT removed"
_INVITATIONS = """
SELECT position, table_id, summary, CASE WHEN host_id = $4 THEN code END
FROM guests JOIN leases USING (table_id) LEFT JOIN hosted_tables USING (table_id)
WHERE player_id = $1 AND NOT removed AND NOT closed AND position < $2
ORDER BY position DESC LIMIT $3
"""
_GUESTS = """
SELECT position, player_id, invited_by, time_ms FROM guests
WHERE table_id = $1 AND NOT removed AND position < $2 ORDER BY position DESC LIMIT $3
"""


class Hosted(NamedTuple):
    table_id: str
    host_id: str
    code: str
    config: TableConfig
    request: bytes
    fingerprint: bytes
    time_ms: int


class PrivateTable(NamedTuple):
    table_id: str
    closed: bool
    host_id: str | None  # None if staff opened it, and then it has no code
    code: str | None


async def among(db: Database, wanted: Collection[Watcher], or_seated: bool) -> set[Watcher]:
    rows = await db.fetch(_AMONG, *columns_of(wanted, 2), or_seated)
    return {(table_id, player_id) for table_id, player_id in rows}


async def host(db: Database, new: Hosted, most_open: int) -> None:
    """It stores nothing if the host is at a limit, or the request has a table."""
    await db.fetch(_HOST, *new[:3], new.config.SerializeToString(), *new[4:], most_open)


async def hosted_by(db: Database, request: bytes) -> Hosted | None:
    query = f"SELECT {', '.join(Hosted._fields)} FROM hosted_tables WHERE request = $1"
    for row in await db.fetch(query, request):
        return Hosted(*row)._replace(config=TableConfig.FromString(row["config"]))
    return None


async def table(db: Database, table_id: str) -> PrivateTable | None:
    return await _table_where(db, "table_id", table_id)


async def table_with_code(db: Database, code: str) -> PrivateTable | None:
    return await _table_where(db, "code", code)


async def _table_where(db: Database, column: str, value: str) -> PrivateTable | None:
    query = f"""
        SELECT table_id, closed, host_id, code
        FROM leases LEFT JOIN hosted_tables USING (table_id) WHERE {column} = $1
    """
    return next((PrivateTable(*row) for row in await db.fetch(query, value)), None)


async def accept(db: Database, hosted: PrivateTable, player_id: str, now_ms: int) -> bool | None:
    """Whether the player is now a guest, and not a removed one. None if there is no room."""
    await db.fetch(_ACCEPT, hosted.table_id, player_id, hosted.host_id, now_ms)
    query = "SELECT NOT removed FROM guests WHERE table_id = $1 AND player_id = $2"
    is_guest: bool | None = await db.value(query, hosted.table_id, player_id)
    return is_guest


async def invite(
    db: Database, change: Change, table_id: str, player_ids: Sequence[str], staff_id: str
) -> bool:
    """False if the change's key was reused, or there is no room for them all."""
    fits = f"has_room_for_guests($5, $6, {MAX_GUESTS})"
    same = "$6 <@ array(SELECT player_id FROM guests WHERE table_id = $5 AND NOT removed)"
    return await once(db, change, _INVITE, table_id, player_ids, staff_id, only_if=fits, same=same)


async def remove(db: Database, change: Change, table_id: str, player_id: str) -> bool:
    """False if the change's key was reused."""
    return await once(db, change, _REMOVE, table_id, player_id)


async def decline(db: Database, change: Change, table_id: str, player_id: str) -> bool:
    """False if the change's key was reused, or the player has a seat there."""
    unseated = "NOT EXISTS (SELECT FROM rosters WHERE table_id = $5 AND $6 = ANY(player_ids))"
    return await once(db, change, _DECLINE, table_id, player_id, only_if=unseated)


async def invitations(
    db: Database, player_id: str, reader_id: str, before: int, count: int
) -> list[tuple[int, Invitation]]:
    rows = await db.fetch(_INVITATIONS, player_id, before, count, reader_id)
    return [
        (position, Invitation(table=read_summary(table_id, summary), code=code))
        for position, table_id, summary, code in rows
    ]


async def page(db: Database, table_id: str, before: int, count: int) -> list[tuple[int, Guest]]:
    rows = await db.fetch(_GUESTS, table_id, before, count)
    return [(at, Guest(guest_id=who, invited_by=by, time_ms=ms)) for at, who, by, ms in rows]
