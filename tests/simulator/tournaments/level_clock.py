"""Holds each stretch of time that the level clock has counted against what happened in it."""

import math
from dataclasses import dataclass, field

from greekholdem.v1.tournament_terms_pb2 import LevelClock

NOTICE_MS = 3100  # The clock may run for so long before a director knows of an outage.


@dataclass(eq=False)
class Outage:
    """PostgreSQL, or the only dealer, is down. Its times are by each node's own clock."""

    began_ms: dict
    ended_ms: dict = field(default_factory=dict)


class LevelClockRecord:
    def __init__(self, levels, outages, problems):
        self.clock = LevelClock()
        self._levels, self._outages, self._problems = levels, outages, problems
        self._owner = None  # the node and epoch that set it
        self._alive_ms = 0  # the latest event of that owner's
        self._counted_ms = {}  # by outage

    def note_event(self, owner, time_ms):
        if owner == self._owner:
            self._alive_ms = max(self._alive_ms, time_ms)

    def set(self, owner, clock):
        last = self.clock
        counted_ms = self._played_ms(clock) - self._played_ms(last)
        if not 0 <= counted_ms <= (self._alive_ms - last.at_ms if last.running else 0):
            self._problems.append(f"clock: it counts {counted_ms} ms in which it did not run")
        for outage in self._outages if counted_ms else ():
            node, _ = self._owner
            ended_ms = min(last.at_ms + counted_ms, outage.ended_ms.get(node, math.inf))
            within_ms = max(0, ended_ms - max(last.at_ms, outage.began_ms[node]))
            self._counted_ms[outage] = total_ms = self._counted_ms.get(outage, 0) + within_ms
            if total_ms > NOTICE_MS:
                self._problems.append(
                    f"fairness: the level clock ran for {total_ms} ms of an outage"
                )
        self.clock, self._owner, self._alive_ms = clock, owner, clock.at_ms

    def _played_ms(self, clock):
        """With breaks. Levels beyond the last are as long as that, and have none."""
        if not clock.level:
            return 0
        listed = self._levels[: clock.level]
        through_ms = sum(level.duration_ms + level.break_ms for level in listed)
        through_ms += (clock.level - len(listed)) * listed[-1].duration_ms
        if clock.level == len(listed) and not clock.on_break:
            through_ms -= listed[-1].break_ms
        return through_ms - clock.left_ms
