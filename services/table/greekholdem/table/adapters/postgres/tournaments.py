"""The `Tournaments` port on PostgreSQL."""

from collections.abc import Sequence

import structlog
from google.protobuf.message import DecodeError

from greekholdem.internal.v1.tournament_pb2 import Seating
from greekholdem.table.adapters.postgres import packing
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.staff_log import Change, once
from greekholdem.table.ports import TemplateInUse
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.tournament_pb2 import (
    Tournament,
    TournamentEntry,
    TournamentProgress,
    TournamentTemplate,
)

_READ = """
SELECT position, tournament_id, terms, summary,
    closed AND NOT EXISTS (SELECT FROM outbox WHERE table_id = tournament_id)
FROM tournaments JOIN leases ON table_id = tournament_id
"""
_ENTERED = "array(SELECT tournament_id FROM entries WHERE player_id = $3 AND NOT refunded)"
_ENTRIES = """
SELECT entry FROM unnest($2::text[]) AS asked (id), LATERAL (
    SELECT entry FROM entries WHERE player_id = id AND tournament_id = $1
    ORDER BY refunded, number DESC LIMIT 1
) AS latest
"""
_TEMPLATES = """
SELECT template_id, template, coalesce(tournament_id, ''), coalesce(summary, ''), array(
    SELECT starts_at_ms FROM tournaments
    WHERE template_id = kept.template_id AND starts_at_ms > 0 AND starts_at_ms > $1
)
FROM tournament_templates AS kept LEFT JOIN LATERAL (
    SELECT tournament_id, (SELECT summary FROM leases WHERE table_id = tournament_id)
    FROM tournaments WHERE template_id = kept.template_id ORDER BY position DESC LIMIT 1
) AS latest ON true
ORDER BY template_id
"""
_PUT = """
INSERT INTO tournament_templates SELECT $5, $6 FROM fresh
ON CONFLICT (template_id) DO UPDATE SET template = excluded.template
"""

_log = structlog.get_logger()


class PostgresTournaments:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, tournament_id: str) -> Tournament | None:
        rows = await self._db.fetch(f"{_READ} WHERE tournament_id = $1", tournament_id)
        return read_tournament(*rows[0][1:]) if rows else None

    async def opened_by(self, key: bytes) -> tuple[str, bytes] | None:
        rows = await self._db.fetch(
            "SELECT table_id, fingerprint FROM tables WHERE request = $1", key
        )
        return (rows[0][0], rows[0][1]) if rows else None

    async def page(
        self, before: int | None, count: int, include_ended: bool, entrant: str = ""
    ) -> list[tuple[int, Tournament]]:
        which = "position < $1" if include_ended else "position < $1 AND NOT closed"
        arguments: list[object] = [2**63 - 1 if before is None else before, count]
        if entrant:
            which += f" AND tournament_id = ANY({_ENTERED})"
            arguments.append(entrant)
        query = f"{_READ} WHERE {which} ORDER BY position DESC LIMIT $2"
        rows = await self._db.fetch(query, *arguments)
        return [(position, read_tournament(*row)) for position, *row in rows]

    async def entries(self, tournament_id: str, player_ids: Sequence[str]) -> list[TournamentEntry]:
        rows = await self._db.fetch(_ENTRIES, tournament_id, sorted(set(player_ids)))
        return [TournamentEntry.FromString(entry) for (entry,) in rows]

    async def seatings(self, tournament_id: str) -> list[Seating]:
        query = "SELECT array(SELECT seating FROM seatings WHERE tournament_id = $1)"
        return list(map(Seating.FromString, await self._db.value(query, tournament_id)))

    async def unseated(
        self, tournament_id: str, after: tuple[int, int], count: int
    ) -> list[TournamentEntry]:
        query = """
            SELECT entry FROM entries
            WHERE tournament_id = $1 AND place IS NOT NULL AND (place, number) > ($2, $3)
            ORDER BY place, number LIMIT $4
        """
        rows = await self._db.fetch(query, tournament_id, *after, count)
        return [TournamentEntry.FromString(entry) for (entry,) in rows]

    async def put_template(
        self, template: TournamentTemplate, key: bytes, fingerprint: bytes, action: StaffAction
    ) -> bool:
        stored = template.template_id, template.SerializeToString()
        same = "EXISTS (SELECT FROM tournament_templates WHERE template_id = $5 AND template = $6)"
        return await once(self._db, Change(key, fingerprint, action), _PUT, *stored, same=same)

    async def older_nodes(self) -> list[str]:
        return await packing.older_nodes(self._db)


async def templates_in_use(db: Database, now_ms: int) -> list[TemplateInUse]:
    found = []
    for template_id, stored, latest_id, summary, starts_ms in await db.fetch(_TEMPLATES, now_ms):
        try:
            template = TournamentTemplate.FromString(stored)
            registering = TournamentProgress.FromString(summary).registration_open
        except DecodeError:
            _log.error("a tournament template cannot be decoded", template_id=template_id)
        else:
            found.append(TemplateInUse(template, latest_id, registering, starts_ms))
    return found


def read_tournament(tournament_id: str, terms: bytes, summary: bytes, settled: bool) -> Tournament:
    """A damaged one is given by its id alone, so that the others can still be listed."""
    try:
        tournament = Tournament.FromString(terms)
        tournament.progress.MergeFromString(summary)
    except DecodeError:
        _log.error("a tournament cannot be decoded", table_id=tournament_id)
        return Tournament(tournament_id=tournament_id)
    tournament.settled = settled
    return tournament
