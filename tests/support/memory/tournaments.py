"""The `Tournaments` port, on a `MemoryDatabase`."""

from copy import copy

from greekholdem.table.log.commit import Standings
from greekholdem.v1.tournament_pb2 import ENTRY_STATUS_REFUNDED
from tests.support.memory.timing import round_trip


class MemoryTournaments:
    def __init__(self, db):
        self._db = db

    async def get(self, tournament_id):
        await round_trip()
        rows = self._db.tables.get(tournament_id)
        return rows and _tournament(rows)

    async def opened_by(self, key):
        await round_trip()
        return self._db.opened_by.get(key)

    async def page(self, before, count, include_ended, entrant=""):
        await round_trip()
        directors = [rows for rows in self._db.tables.values() if rows.tournament]
        listed = [
            (position, _tournament(rows))
            for position, rows in reversed(list(enumerate(directors, 1)))
            if (before is None or position < before) and (include_ended or not rows.closed)
        ]
        return [
            (position, each)
            for position, each in listed
            if not entrant or await self._has_entered(each.tournament_id, entrant)
        ][:count]

    async def _has_entered(self, tournament_id, player_id):
        latest = await self.entries(tournament_id, [player_id])
        return any(entry.status != ENTRY_STATUS_REFUNDED for entry in latest)

    async def entries(self, tournament_id, player_ids):
        stored = (await self._standings(tournament_id)).entries.values()
        theirs = [entry for entry in stored if entry.player_id in player_ids]
        theirs.sort(key=lambda entry: (entry.status != ENTRY_STATUS_REFUNDED, entry.entry))
        return list({entry.player_id: copy(entry) for entry in theirs}.values())

    async def seatings(self, tournament_id):
        return list(map(copy, (await self._standings(tournament_id)).seatings.values()))

    async def unseated(self, tournament_id, after, count):
        stored = (await self._standings(tournament_id)).entries.values()
        listed = {
            (entry.place, entry.entry): entry
            for entry in stored
            if not entry.table_id and entry.status != ENTRY_STATUS_REFUNDED
        }
        return [copy(listed[at]) for at in sorted(listed) if at > after][:count]

    async def put_template(self, template, key, fingerprint, action):
        await round_trip()
        if key not in self._db.changes:
            self._db.changes[key] = fingerprint
            self._db.tournament_templates[template.template_id] = template
            self._db.staff_log.append(action)
        return self._db.changes[key] == fingerprint

    async def older_nodes(self):
        await round_trip()
        return []

    async def _standings(self, tournament_id):
        await round_trip()
        rows = self._db.tables.get(tournament_id)
        return rows.standings if rows else Standings()


def _tournament(rows):
    tournament = copy(rows.tournament)
    tournament.progress.MergeFromString(rows.summary)
    tournament.settled = rows.closed and not rows.outbox
    return tournament
