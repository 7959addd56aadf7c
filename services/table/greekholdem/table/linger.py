"""How long a node lets decisions gather between two commits, and steps for the dealer.

A batch costs far more than one of its members, here and in every call and message that follows it.
Waiting pays only if other tables are about to act, so it grows with their number. A node takes its
own count times the nodes for the room's, or adding nodes would make each batch smaller.
"""

from collections.abc import Iterable

COUNT_EVERY_S = 1
BUSY_TABLES = 500  # that commit in each second. From here on a node lingers for as long as it may.
SHORTEST_S = 0.001  # what a timer can keep
# Few decisions need the dealer, so its calls would be nearly empty at the commits' pace.
COMMITS_PER_DEALER_CALL = 3


class Linger:
    def __init__(self, most_s: float = 0, busy_tables: int = BUSY_TABLES) -> None:
        self.until_s = 0.0  # when the next commit may begin
        self.nodes = 1  # that share the room evenly
        self._most_s = most_s
        self._busy_tables = busy_tables
        self._interval_s = 0.0
        self._active: set[object] = set()
        self._counting_since_s = 0.0

    def dealer_interval_s(self) -> float:
        return COMMITS_PER_DEALER_CALL * self._interval_s

    def commit_began(self, tables: Iterable[object], now_s: float) -> None:
        if (counted_s := now_s - self._counting_since_s) >= COUNT_EVERY_S:
            others_per_s = (len(self._active) - 1) * self.nodes / counted_s
            interval_s = self._most_s * min(1, others_per_s / self._busy_tables)
            self._interval_s = interval_s if interval_s >= SHORTEST_S else 0
            self._active, self._counting_since_s = set(), now_s
        self._active.update(tables)
        self.until_s = now_s + self._interval_s
