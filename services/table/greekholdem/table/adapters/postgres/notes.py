"""Staff's notes on players."""

from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.staff_log import Change, once
from greekholdem.v1.notes_pb2 import Note

_ADD = "INSERT INTO notes (player_id, time_ms, staff_id, text) SELECT $5, $6, $7, $8 FROM fresh"
_PAGE = """
SELECT position, time_ms, staff_id, text FROM notes WHERE player_id = $1 AND position < $2
ORDER BY position DESC LIMIT $3
"""


async def add(db: Database, change: Change, player_id: str, note: Note) -> bool:
    """False if the change's key was reused."""
    return await once(db, change, _ADD, player_id, note.time_ms, note.staff_id, note.text)


async def page(db: Database, player_id: str, before: int, count: int) -> list[tuple[int, Note]]:
    rows = await db.fetch(_PAGE, player_id, before, count)
    return [(row.pop("position"), Note(**row)) for row in map(dict, rows)]
