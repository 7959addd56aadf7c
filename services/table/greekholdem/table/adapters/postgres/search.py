"""Staff's searches for names, tables and a player's tournaments."""

from collections.abc import Collection

from asyncpg import Record
from google.protobuf.message import DecodeError

from greekholdem.frontend.v1 import search_pb2 as pb
from greekholdem.runtime.postgres.database import LAST_CHARACTER
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.tournaments import read_tournament
from greekholdem.tournament import ids
from greekholdem.v1.lobby_pb2 import TableSummary
from greekholdem.v1.tournament_pb2 import Tournament, TournamentEntry

NAMES_PER_COPY = 2000

_KEY = 'folded(name) COLLATE "C"'
_OPENED_MS = "(extract(epoch FROM opened_at) * 1000)::bigint"
_NAMES = f"""
SELECT player_id, name FROM names
WHERE {{key}} < folded($1) || {LAST_CHARACTER} AND ({{key}}, player_id) >= (
    greatest(folded($1) COLLATE "C", (SELECT {{key}} FROM names WHERE player_id = $2)), $2
)
ORDER BY {{key}}, player_id LIMIT $3
"""
_DESCRIPTIONS = """
SELECT table_id, coalesce(
    (SELECT terms FROM tournaments WHERE tournament_id = table_id),
    (SELECT summary FROM leases WHERE table_id = tables.table_id)
) FROM tables
"""
_COPY_NAMES = """
UPDATE tables SET name = ($2::text[])[array_position($1::text[], table_id)] WHERE table_id = ANY($1)
"""
_FOUND = f"""
SELECT position, table_id, name, {_OPENED_MS} AS opened_ms, closed, ended_ms AS hand_ended_ms
FROM tables, LATERAL (SELECT closed FROM leases WHERE table_id = tables.table_id OFFSET 0) AS lease
LEFT JOIN LATERAL (
    SELECT ended_ms FROM hands WHERE table_id = tables.table_id AND hand = $4 OFFSET 0
) AS played ON true
WHERE CASE WHEN $4::bigint > 0 THEN ended_ms >= $2 AND ended_ms < $3 ELSE {_OPENED_MS} < $3 AND (
    NOT closed OR {_OPENED_MS} >= $2
    OR EXISTS (SELECT FROM hands WHERE table_id = tables.table_id AND ended_ms >= $2 OFFSET 0)
) END
"""
_BY_NAME = f"""{_FOUND} AND {_KEY} >= folded($1) AND ({_KEY}, position) < (
    coalesce((SELECT folded(name) FROM tables WHERE position = $5), folded($1) || {LAST_CHARACTER}),
    $5
)
ORDER BY {_KEY} DESC, position DESC LIMIT $6
"""
_ENTRIES = f"""
SELECT position, tournament_id, terms, summary,
    closed AND NOT EXISTS (SELECT FROM outbox WHERE table_id = tournament_id), entries
FROM (
    SELECT tournament_id, array_agg(entry ORDER BY number) AS entries FROM entries
    WHERE player_id = $1 GROUP BY tournament_id
) AS entered, LATERAL (
    SELECT tournaments.position, terms, summary, closed, opened_at
    FROM tournaments JOIN tables ON table_id = tournament_id JOIN leases USING (table_id)
    WHERE tournament_id = entered.tournament_id OFFSET 0
) AS played
WHERE {_OPENED_MS} >= $2 AND {_OPENED_MS} < $3 AND position < $4 ORDER BY position DESC LIMIT $5
"""


async def names(
    db: Database, text: str, by_last_word: bool, first_id: str, count: int
) -> list[pb.NamedPlayer]:
    query = _NAMES.format(key='last_word(name) COLLATE "C"' if by_last_word else _KEY)
    return [pb.NamedPlayer(**dict(row)) for row in await db.fetch(query, text, first_id, count)]


async def tables(
    db: Database, text: str, period_ms: tuple[int, int], hand: int, after: int, count: int
) -> list[tuple[int, pb.FoundTable]]:
    await _copy_new_names(db)
    rows = await db.fetch(f"{_FOUND} AND table_id = $1", text, *period_ms, hand)
    rows = rows or await db.fetch(_BY_NAME, text, *period_ms, hand, after, count)
    return [(row.pop("position"), pb.FoundTable(**row)) for row in map(dict, rows)]


async def table_names(db: Database, table_ids: Collection[str]) -> dict[str, str]:
    rows = await db.fetch(f"{_DESCRIPTIONS} WHERE table_id = ANY($1)", list(table_ids))
    return {row[0]: name for row in rows if (name := _name(row))}


async def entries(
    db: Database, player_id: str, period_ms: tuple[int, int], before: int, count: int
) -> list[tuple[int, pb.PlayerTournament]]:
    rows = await db.fetch(_ENTRIES, player_id, *period_ms, before, count)
    return [
        (
            position,
            pb.PlayerTournament(
                tournament=read_tournament(*tournament),
                entries=map(TournamentEntry.FromString, stored),
            ),
        )
        for position, *tournament, stored in rows
    ]


async def _copy_new_names(db: Database) -> None:
    """Here, and not as a table is opened, so that those of the first release are found too."""
    new = f"{_DESCRIPTIONS} WHERE name IS NULL ORDER BY position LIMIT {NAMES_PER_COPY}"
    while rows := await db.fetch(new):
        named = ["" if ids.is_tournament_table(row[0]) else _name(row) for row in rows]
        await db.fetch(_COPY_NAMES, [row[0] for row in rows], named)


def _name(row: Record) -> str:
    kind = Tournament if ids.is_tournament(row[0]) else TableSummary
    try:
        return kind.FromString(row[1] or b"").config.name
    except DecodeError:
        return ""
