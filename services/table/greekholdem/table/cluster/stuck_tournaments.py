"""Finds this node's tournaments that wait for us, and not for a player, a clock or an admin."""

from collections.abc import Mapping

import structlog

from greekholdem.table import metrics
from greekholdem.table.cluster.directors import OutageChecks
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.table.owner.owner import Owner
from greekholdem.table.ports import Clock

_Overdue = tuple[str, str, tuple[int, ...]]  # a tournament, its step, and how far it has come

_log = structlog.get_logger()


class StuckTournaments:
    def __init__(self, clock: Clock, owners: Mapping[str, Owner], outages: OutageChecks) -> None:
        self._stuck: set[str] = set()
        self._clock = clock
        self._owners = owners
        self._outages = outages
        self._since_ms: dict[_Overdue, int] = {}

    async def run_once(self) -> None:
        now_ms, since_ms, stuck = self._clock.now_ms(), {}, set()
        for name, owner in self._owners.items():
            if key := self._overdue(owner.table, now_ms):
                since_ms[key] = self._since_ms.get(key, now_ms)
                if now_ms - since_ms[key] > 1000 * metrics.STUCK_AFTER_S:
                    stuck.add(name)
                    if name not in self._stuck:
                        _log.warning("a tournament is stuck", table_id=name, cannot=key[1])
        self._since_ms, self._stuck = since_ms, stuck
        metrics.STUCK_TOURNAMENTS.set(len(stuck))

    def _overdue(self, table: Table, now_ms: int) -> _Overdue | None:
        if not (tournament := table.tournament) or tournament.ended_at_ms:
            return None
        if table.table_id in self._outages.held_up:
            return table.table_id, "play at one of its tables", ()
        progress = tournament.moves, tournament.placed, len(tournament.entries)
        step = _overdue_step(table, tournament, now_ms)
        return (table.table_id, step, progress) if step else None


def _overdue_step(table: Table, tournament: Tournament, now_ms: int) -> str:
    if tournament.cancel.payment or (tournament.started_at_ms and tournament.remaining < 2):
        return "end"
    if tournament.paused or tournament.clock.on_break or table.site.stopped:
        return ""
    if tournament.started_at_ms:
        return "deal" if len(tournament.idle) == len(tournament.sizes) else ""
    return "start" if 0 < tournament.config.starts_at_ms < now_ms else ""
