"""Link groups, and the hashes in players' tokens that suggest them."""

from collections.abc import Collection, Sequence

from asyncpg import Record

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.staff_log import Change, once
from greekholdem.table.ports import LinkChanges
from greekholdem.v1.integrity_pb2 import LinkGroup, LinkSuggestion

MAX_GROUP_PLAYERS = 20
GROUPS_PER_READ = 2000

_COLUMNS = "group_id, player_ids, reason, added_by, time_ms"
_NEXT = ", next AS (UPDATE link_version SET version = version + 1 FROM fresh RETURNING version)"
_ADD = f"""{_NEXT}
INSERT INTO link_groups (player_ids, reason, added_by, time_ms, request, version)
SELECT $5, $6, $7, $3, $1, version FROM next
"""
_REMOVE = f"""{_NEXT}
UPDATE link_groups SET version = next.version, player_ids = (
    SELECT CASE WHEN count(*) > 1 THEN array_agg(player) ELSE '{{}}' END
    FROM unnest(player_ids) AS player WHERE cardinality($6::text[]) > 0 AND player <> ALL($6)
) FROM next WHERE group_id = $5
"""
_CHANGES = f"""
SELECT link_version.version, changed.* FROM link_version LEFT JOIN LATERAL (
    SELECT version, group_id, player_ids FROM link_groups WHERE version > $1
    ORDER BY version LIMIT {GROUPS_PER_READ}
) AS changed ON true ORDER BY 2
"""
# One player more than a group can have shows that the hash is a public one, such as a café's.
_NOTE_HASHES = f"""
INSERT INTO token_hashes AS known (kind, hash, player_ids)
SELECT kind, hash, array_agg(player_id)
FROM unnest($1::text[], $2::text[], $3::text[]) AS new (kind, hash, player_id)
GROUP BY kind, hash ORDER BY kind, hash
ON CONFLICT (kind, hash) DO UPDATE SET position = excluded.position,
    player_ids = ARRAY(SELECT DISTINCT unnest(known.player_ids || excluded.player_ids))
WHERE NOT known.player_ids @> excluded.player_ids
    AND cardinality(known.player_ids) <= {MAX_GROUP_PLAYERS}
"""
_SUGGESTED = f"""
SELECT position, kind, hash, player_ids FROM {{}} AS shared
WHERE cardinality(player_ids) > 1 AND cardinality(player_ids) <= {MAX_GROUP_PLAYERS}
    AND position < $2
    AND NOT EXISTS (SELECT FROM link_groups WHERE player_ids @> shared.player_ids)
ORDER BY position DESC LIMIT $3
"""


async def add(db: Database, change: Change, group: LinkGroup) -> LinkGroup | None:
    """None if the change's key was reused."""
    if not await once(db, change, _ADD, list(group.player_ids), group.reason, group.added_by):
        return None
    (row,) = await db.fetch(f"SELECT {_COLUMNS} FROM link_groups WHERE request = $1", change.key)
    return _group(row)


async def remove(db: Database, change: Change, group_id: int, player_ids: Sequence[str]) -> bool:
    return await once(db, change, _REMOVE, group_id, list(player_ids))


async def find(db: Database, group_id: int) -> LinkGroup | None:
    rows = await db.fetch(f"SELECT {_COLUMNS} FROM link_groups WHERE group_id = $1", group_id)
    return _group(rows[0]) if rows else None


async def page(
    db: Database, player_id: str, before: int | None, count: int
) -> list[tuple[int, LinkGroup]]:
    query = f"""
        SELECT {_COLUMNS} FROM {with_player("link_groups", player_id)} AS groups
        WHERE player_ids <> '{{}}' AND group_id < $2
        ORDER BY group_id DESC LIMIT $3
    """
    rows = await db.fetch(query, player_id, before or 2**63 - 1, count)
    return [(row["group_id"], _group(row)) for row in rows]


async def changes(db: Database, after_version: int) -> LinkChanges:
    rows = await db.fetch(_CHANGES, after_version)
    latest, through = rows[-1][:2]
    groups = [(group_id, players) for _, version, group_id, players in rows if version]
    return LinkChanges(groups, through or latest, latest)


async def note_hashes(db: Database, seen: Collection[tuple[str, str, str]]) -> None:
    """Each is a kind, a hash and a player."""
    await db.fetch(_NOTE_HASHES, *columns_of(seen, 3))


async def suggestions(
    db: Database, player_id: str, before: int | None, count: int
) -> list[tuple[int, LinkSuggestion]]:
    query = _SUGGESTED.format(with_player("token_hashes", player_id))
    return [
        (position, LinkSuggestion(kind=kind, hash=shared, player_ids=sorted(players)))
        for position, kind, shared, players in await db.fetch(
            query, player_id, before or 2**63 - 1, count
        )
    ]


def with_player(table: str, player_id: str, fits: str = "player_ids @> ARRAY[$1::text]") -> str:
    """SQL for a table's rows that name the player $1, if there is one.

    Without OFFSET 0, a page of a player who has none would read the whole table in its order.
    """
    rows = f"{fits} OFFSET 0" if player_id else "$1 = ''"
    return f"(SELECT * FROM {table} WHERE {rows})"


def _group(row: Record) -> LinkGroup:
    return LinkGroup(**dict(row))
