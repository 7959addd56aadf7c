"""Stores who is connected here, and cashes out a player who waits alone with no stream.

No clock would ever time that player out.
"""

from collections.abc import Callable, Mapping

from greekholdem.table.game import inputs
from greekholdem.table.game.cash import seats
from greekholdem.table.owner.owner import Owner
from greekholdem.table.ports import Clock, Presence, Watcher


class Absentees:
    def __init__(self, presence: Presence, clock: Clock, owners: Mapping[str, Owner]) -> None:
        self._presence = presence
        self._clock = clock
        self._owners = owners
        self._unseen_since_ms: dict[Watcher, int] = {}

    async def run_once(self, watching: Callable[[], set[Watcher]]) -> None:
        await self._presence.report(watching(), self._clock.now_ms())
        lone = [
            (table_id, owner.table.player_of(seat.player_id))
            for table_id, owner in self._owners.items()
            if (seat := seats.waiting_alone(owner.table))
        ]
        unseen = await self._presence.missing(lone) if lone else ()
        now_ms = self._clock.now_ms()
        self._unseen_since_ms = {who: self._unseen_since_ms.get(who, now_ms) for who in unseen}
        for (table_id, player_id), since_ms in self._unseen_since_ms.items():
            owner = self._owners.get(table_id)
            if owner and now_ms - since_ms >= owner.table.config.max_absence_ms:
                owner.decide(inputs.PlayerAbsent(player_id))
