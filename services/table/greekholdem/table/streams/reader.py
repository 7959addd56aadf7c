"""Reads one table's log for all its watches on this node."""

from collections.abc import Collection
from functools import partial

from greekholdem.runtime.concurrency.single_flight import SingleFlight
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.log import reading
from greekholdem.table.log.batched_reads import BatchedReads
from greekholdem.table.requests import no_such_table
from greekholdem.table.streams.batch import EventBatch

ALIASES_REMEMBERED = 200


class Reader:
    def __init__(self, log: BatchedReads, table_id: str) -> None:
        self._log = log
        self._table_id = table_id
        self._players: dict[str, str] = {}  # by alias
        # After a failover all seats ask at once, and share one load.
        self.table = SingleFlight(partial(reading.load, log, table_id))

    async def end(self) -> tuple[int, bool]:
        """The number of the table's last event, and whether it has closed."""
        if end := await self._log.end(self._table_id):
            return end.seq, end.closed
        raise no_such_table(self._table_id)

    async def batch(self, from_seq: int) -> EventBatch | None:
        events = await reading.read(self._log, self._table_id, from_seq)
        return EventBatch.of(events) if events else None

    def known_players(self, aliases: Collection[str]) -> dict[str, str] | None:
        """Each one's alias, by their own id. None if that must be read."""
        if all(alias in self._players for alias in aliases):
            return {self._players[alias]: alias for alias in aliases}
        return None

    async def players(self, aliases: Collection[str]) -> dict[str, str]:
        if (known := self.known_players(aliases)) is not None:
            return known
        found = await self._log.identities(self._table_id, sorted(aliases))
        if len(self._players) > ALIASES_REMEMBERED:
            self._players.clear()
        self._players |= {alias: each.player_id for alias, each in found.items()}
        return {each.player_id: alias for alias, each in found.items()}

    async def own_until(self, player_id: str | None, from_seq: int, end_seq: int) -> int | None:
        """The start of the first finished hand that the player was not at the table for, if any.

        It refuses them unless one of their own comes before it.
        """
        table, has_played = None, False
        async for event in reading.money_events(self._log, self._table_id, end_seq, from_seq - 1):
            if not event.HasField("hand_ended"):
                continue
            table = table or await self.table()
            seat = table.find_seat(table.name_of(player_id or ""))
            if seat and event.time_ms > seat.sat_ms:
                break
            names = [result.player_id for result in event.hand_ended.results]
            if player_id in (await self.players(names) if table.config.anonymous else names):
                has_played = True
            elif has_played:
                return event.hand_ended.first_seq
            else:
                raise hidden()
        return None


def hidden() -> Refusal:
    return Refusal(Reason.FORBIDDEN, "this room shows a player only the live hand and their own")
