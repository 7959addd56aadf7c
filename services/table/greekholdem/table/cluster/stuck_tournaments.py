"""Finds this node's tournaments that wait for us, and not for a player, a clock or an admin."""

from collections.abc import Mapping

import structlog

from greekholdem.table import metrics
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.table.owner.owner import Owner
from greekholdem.table.ports import Clock

_log = structlog.get_logger()


class StuckTournaments:
    def __init__(self, clock: Clock, owners: Mapping[str, Owner]) -> None:
        self._stuck: set[str] = set()
        self._clock = clock
        self._owners = owners
        self._since_ms: dict[tuple[str, str, int, int, int], int] = {}  # by how far each has come

    async def run_once(self) -> None:
        now_ms, since_ms, stuck = self._clock.now_ms(), {}, set()
        for name, owner in self._owners.items():
            tournament = owner.table.tournament
            if tournament and (step := _overdue_step(owner.table, tournament, now_ms)):
                key = name, step, tournament.moves, tournament.placed, len(tournament.entries)
                since_ms[key] = self._since_ms.get(key, now_ms)
                if now_ms - since_ms[key] > 1000 * metrics.STUCK_AFTER_S:
                    stuck.add(name)
                    if name not in self._stuck:
                        _log.warning("a tournament is stuck", table_id=name, cannot=step)
        self._since_ms, self._stuck = since_ms, stuck
        metrics.STUCK_TOURNAMENTS.set(len(stuck))


def _overdue_step(table: Table, tournament: Tournament, now_ms: int) -> str:
    if tournament.ended_ms:
        return ""
    if tournament.cancel.payment or (tournament.started_ms and tournament.remaining < 2):
        return "end"
    if tournament.paused or tournament.clock.on_break or table.site.stopped:
        return ""
    if tournament.started_ms:
        return "deal" if len(tournament.idle) == len(tournament.sizes) else ""
    return "start" if 0 < tournament.config.starts_at_ms < now_ms else ""
