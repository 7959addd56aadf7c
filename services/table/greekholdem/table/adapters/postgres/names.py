"""Display names. Nothing else holds one, so deleting its row erases it."""

from collections.abc import Collection

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.staff_log import Change, once
from greekholdem.table.names import look_alikes

NAMES_KEYED_AT_ONCE = 200

_PUT = """
INSERT INTO names (player_id, name, keyed_name, look_alike_keys) SELECT $5, $6, $6, $7 FROM fresh
ON CONFLICT (player_id) DO UPDATE
SET name = excluded.name, keyed_name = excluded.name, look_alike_keys = excluded.look_alike_keys
"""
_WITHOUT_KEYS = f"""
SELECT player_id, name FROM names WHERE keyed_name IS DISTINCT FROM name
ORDER BY player_id LIMIT {NAMES_KEYED_AT_ONCE}
"""
_ADD_KEYS = """
UPDATE names SET keyed_name = name, look_alike_keys = string_to_array(keys, ' ')::bigint[]
FROM unnest($1::text[], $2::text[], $3::text[]) AS keyed (player, read_name, keys)
WHERE player_id = ANY($1) AND player_id = player AND name = read_name
"""


async def find(db: Database, player_ids: Collection[str]) -> dict[str, str]:
    query = "SELECT player_id, name FROM names WHERE player_id = ANY($1)"
    return {row["player_id"]: row["name"] for row in await db.fetch(query, list(player_ids))}


async def put(db: Database, change: Change, player_id: str, name: str, unique: bool) -> bool:
    """False if the change's key was reused, as with `erase`, or if the name is not `unique`."""
    only_if = "name_is_free($5, $7)" if unique else "true"
    same = "EXISTS (SELECT FROM names WHERE player_id = $5 AND name = $6)"
    stored = player_id, name, look_alikes.keys(name)
    return await once(db, change, _PUT, *stored, only_if=only_if, same=same)


async def erase(db: Database, change: Change, player_id: str) -> bool:
    statement = "DELETE FROM names USING fresh WHERE player_id = $5"
    same = "NOT EXISTS (SELECT FROM names WHERE player_id = $5)"
    return await once(db, change, statement, player_id, same=same)


async def add_missing_keys(db: Database) -> bool:
    """For some of the names that an earlier version stored. True if that was all of them."""
    found = await db.fetch(_WITHOUT_KEYS)
    if keyed := [(*row, " ".join(map(str, look_alikes.keys(row["name"])))) for row in found]:
        await db.fetch(_ADD_KEYS, *columns_of(keyed, 3))
    return len(found) < NAMES_KEYED_AT_ONCE
