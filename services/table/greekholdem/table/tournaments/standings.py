"""Ranks those who remain in a tournament, once for all who ask this node."""

from dataclasses import dataclass
from functools import lru_cache, partial

from greekholdem.runtime.concurrency.single_flight import SingleFlight
from greekholdem.runtime.concurrency.tasks import loop_time
from greekholdem.table.ports import Tournaments
from greekholdem.tournament import ids
from greekholdem.v1.tournament_pb2 import ENTRY_STATUS_PLAYING, TournamentEntry

TOURNAMENTS_REMEMBERED = 64
KEPT_S_PER_ENTRY = 0.0001  # So ranking takes a few percent of a node, whatever the field.
FRESH_BELOW = 1000  # entries


@dataclass(frozen=True, slots=True)
class Ranking:
    entries: list[TournamentEntry]  # most chips first
    by_number: dict[int, TournamentEntry]


class Rankings:
    def __init__(self, tournaments: Tournaments) -> None:
        self._of = lru_cache(TOURNAMENTS_REMEMBERED)(partial(_Ranker, tournaments))

    async def of(self, tournament_id: str) -> Ranking:
        return await self._of(tournament_id).get()


class _Ranker:
    def __init__(self, tournaments: Tournaments, tournament_id: str) -> None:
        self._tournaments = tournaments
        self._tournament_id = tournament_id
        self._shared_read = SingleFlight(self._read)
        self._latest = Ranking([], {})
        self._kept_until_s = 0.0

    async def get(self) -> Ranking:
        return self._latest if loop_time() < self._kept_until_s else await self._shared_read()

    async def _read(self) -> Ranking:
        if loop_time() < self._kept_until_s:
            return self._latest
        entries = []
        for seating in await self._tournaments.seatings(self._tournament_id):
            table_id = ids.table_id(self._tournament_id, seating.table)
            for entry in seating.entries:
                entry.table_id, entry.status = table_id, ENTRY_STATUS_PLAYING
                entries.append(entry)
        entries.sort(key=lambda entry: (-entry.chips, entry.entry))
        rank, chips = 0, None
        for at, entry in enumerate(entries, 1):
            if entry.chips != chips:
                rank, chips = at, entry.chips
            entry.rank = rank
        self._latest = Ranking(entries, {entry.entry: entry for entry in entries})
        if len(entries) >= FRESH_BELOW:
            self._kept_until_s = loop_time() + KEPT_S_PER_ENTRY * len(entries)
        return self._latest
