"""The cash tables at which one player sits or waits."""

from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.lobby.read_model import read_summary
from greekholdem.v1.lobby_pb2 import OwnTable

_OF_PLAYER = """
WITH theirs AS MATERIALIZED (
    SELECT table_id, player_ids @> ARRAY[$1] AS seated FROM rosters
    WHERE player_ids @> ARRAY[$1] OR waiter_ids @> ARRAY[$1]
)
SELECT position, table_id, summary, seated
FROM theirs JOIN tables USING (table_id) JOIN leases USING (table_id)
WHERE NOT closed AND position < $2 ORDER BY position DESC LIMIT $3
"""


async def of_player(
    db: Database, player_id: str, before: int, count: int
) -> list[tuple[int, OwnTable]]:
    rows = await db.fetch(_OF_PLAYER, player_id, before, count)
    return [
        (position, OwnTable(table=read_summary(table_id, summary), waiting=not seated))
        for position, table_id, summary, seated in rows
    ]
