"""What operators are to be told, until the wallet has made its webhooks."""

from typing import NamedTuple

from greekholdem.table.adapters.postgres.database import Database
from greekholdem.v1.tournament_pb2 import TournamentEntry


class Notice(NamedTuple):
    id: str
    type: str
    subject: str
    at_ms: int


async def oldest(db: Database, count: int) -> list[Notice]:
    query = "SELECT id, type, subject, at_ms FROM notices ORDER BY at_ms LIMIT $1"
    return [Notice(*row) for row in await db.fetch(query, count)]


async def remove(db: Database, notice: Notice) -> None:
    await db.fetch("DELETE FROM notices WHERE id = $1", notice.id)


async def entries(
    db: Database, tournament_id: str, after: int, count: int
) -> list[TournamentEntry]:
    query = """
        SELECT entry FROM entries WHERE tournament_id = $1 AND number > $2 ORDER BY number LIMIT $3
    """
    rows = await db.fetch(query, tournament_id, after, count)
    return [TournamentEntry.FromString(entry) for (entry,) in rows]
