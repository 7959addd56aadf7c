"""Who is connected to which table. A dead node's rows count for nothing, so its players are not."""

from collections.abc import Collection, Sequence

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.ports import Watcher
from greekholdem.v1.oversight_pb2 import LINK_ABSENT, LINK_CONNECTED, LINK_DISCONNECTED, Sighting

MAX_SIGHTINGS = 1000  # of one player in one hand

_REPORT = f"""
WITH came AS (
    INSERT INTO presence SELECT *, $1 FROM unnest($2::text[], $3::text[]) AS new
    ON CONFLICT DO NOTHING RETURNING table_id, player_id
), went AS (
    DELETE FROM presence WHERE node = $1
        AND (table_id, player_id) IN (SELECT * FROM unnest($4::text[], $5::text[]))
    RETURNING table_id, player_id
)
INSERT INTO sightings
SELECT *, $6::bigint, {LINK_CONNECTED}, $1 FROM came
UNION ALL SELECT *, $6, {LINK_DISCONNECTED}, $1 FROM went WHERE NOT EXISTS (
    -- A watch that has moved to another node is no disconnection.
    SELECT FROM presence JOIN nodes ON address = node
    WHERE (table_id, player_id) = (went.table_id, went.player_id) AND node <> $1
        AND expires_at > now()
)
"""
_LOOK_FOR = f"""
INSERT INTO sightings SELECT $1, $2, $3, {LINK_ABSENT}, $4 WHERE NOT EXISTS (
    SELECT FROM presence JOIN nodes ON address = node
    WHERE table_id = $1 AND player_id = $2 AND expires_at > now()
) RETURNING link
"""
_MISSING = """
SELECT * FROM unnest($1::text[], $2::text[]) AS expected (at_table, player) WHERE NOT EXISTS (
    SELECT FROM presence JOIN nodes ON address = node
    WHERE table_id = at_table AND player_id = player AND expires_at > now()
)
"""
_OF_PLAYER = "SELECT * FROM sightings WHERE table_id = $1 AND player_id = wanted"
_SIGHTINGS = f"""
SELECT at_ms AS time_ms, player_id, link, node FROM unnest($2::text[]) AS wanted, LATERAL (
    ({_OF_PLAYER} AND at_ms < $3 ORDER BY at_ms DESC, position DESC LIMIT 1) UNION ALL
    ({_OF_PLAYER} AND at_ms BETWEEN $3 AND $4 ORDER BY at_ms, position LIMIT {MAX_SIGHTINGS})
) AS found ORDER BY at_ms, position
"""


class PostgresPresence:
    def __init__(self, db: Database, node: str) -> None:
        self._db = db
        self._node = node
        self._stored: set[Watcher] | None = None  # None while that is not known

    async def report(self, watching: set[Watcher], now_ms: int) -> None:
        """Writes only what has changed."""
        stored, self._stored = self._stored, None
        if stored is None:
            await self._db.fetch(
                "DELETE FROM presence WHERE node = $1 OR node NOT IN (SELECT address FROM nodes)",
                self._node,
            )
        came, went = watching - (stored or set()), (stored or set()) - watching
        if came or went:
            await self._db.fetch(
                _REPORT,
                self._node,
                *columns_of(came, 2),
                *columns_of(went, 2),
                now_ms,
            )
        self._stored = watching

    async def missing(self, expected: Collection[Watcher]) -> list[Watcher]:
        rows = await self._db.fetch(_MISSING, *zip(*expected, strict=True))
        return [(table_id, player_id) for table_id, player_id in rows]

    async def connected(self, table_id: str, player_id: str, now_ms: int) -> bool:
        return not await self._db.fetch(_LOOK_FOR, table_id, player_id, now_ms, self._node)


async def sightings(
    db: Database, table_id: str, player_ids: Sequence[str], since_ms: int, through_ms: int
) -> list[Sighting]:
    """With each player's last one before the period."""
    rows = await db.fetch(_SIGHTINGS, table_id, player_ids, since_ms, through_ms)
    return [Sighting(**dict(row)) for row in rows]
