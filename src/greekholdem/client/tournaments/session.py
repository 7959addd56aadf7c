"""A player's entry into a tournament, from registering to its place.

A table says where a player goes as they leave it. The tournament is asked only for the first table,
when the player is not found where they were sent, and when they have left for nowhere.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from greekholdem.client.connection.retries import delay_s
from greekholdem.client.play.feed import Signal
from greekholdem.client.play.seat import Seat
from greekholdem.client.play.turn import Turn
from greekholdem.client.play.watch import Follower
from greekholdem.client.tournaments.calls import Tournaments
from greekholdem.client.tournaments.entry_poller import EntryPoller, Wanted
from greekholdem.runtime.concurrency.tasks import stop, within
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.tournament_log_pb2 import EntryUnseated

ARRIVAL_S = 1.0  # at a table, before the tournament is asked whether the player has been and gone

_IN = (pb.ENTRY_STATUS_REGISTERED, pb.ENTRY_STATUS_PLAYING)
_FINAL = (pb.ENTRY_STATUS_PLACED, pb.ENTRY_STATUS_REFUNDED)


class TournamentSession:
    """It follows its player and takes part in every cut, whether or not anyone reads its turns."""

    def __init__(
        self,
        tournament_id: str,
        number: int,
        player_id: str,
        tournaments: Tournaments,
        poller: EntryPoller,
        follow: Callable[[str], Awaitable[Follower]],
        take_seat: Callable[[Follower], Seat],
    ) -> None:
        self._player_id = player_id
        self._tournaments = tournaments
        self._poller = poller
        self._follow = follow
        self._take_seat = take_seat
        self._changed = Signal()
        self._error: Exception | None = None
        self.tournament_id = tournament_id
        self.number = number
        self.seat: Seat | None = None  # None before the start, in a move, and after the end.
        self._playing = asyncio.create_task(self._play())
        self._playing.add_done_callback(lambda _: self._changed.wake())

    async def turns(self) -> AsyncIterator[Turn]:
        """Each decision once, at whichever table. Ends when the entry is out, or has won."""
        async for seat in self.seats():
            async for turn in seat.turns():
                yield turn

    async def seats(self) -> AsyncIterator[Seat]:
        """The seat that the player has now, and then each that they move to."""
        told = None
        while not self._playing.done():
            if self.seat in (None, told):
                await self._changed.wait()
            elif told := self.seat:
                yield told
        if self._error:
            raise self._error

    async def result(self) -> pb.TournamentEntry:
        """Waits for the entry's place and prize, or its refund. The money follows shortly."""
        async for _ in self.seats():
            pass
        latest = await self._until(lambda e: e.status in _FINAL or e.entry < self.number)
        if latest.entry == self.number:
            return latest
        if latest.entry > self.number:  # A re-entry is placed after the entries before it.
            async for entry in self._tournaments.standings(self.tournament_id):
                if entry.entry == self.number:
                    return entry
        refunded = pb.ENTRY_STATUS_REFUNDED
        return pb.TournamentEntry(entry=self.number, player_id=self._player_id, status=refunded)

    async def unregister(self) -> None:
        """Before the start. The buy-in and the fee go back."""
        if self._playing.done():  # Or the call could reach a later entry of this player's.
            raise self._error or Refusal(Reason.NOT_REGISTERED, "the entry is over")
        await self._tournaments.unregister(self.tournament_id)
        await stop(self._playing)

    async def _play(self) -> None:
        try:
            table_id = await self._table_after("")
            while table_id:
                table_id = await self._play_at(table_id) or await self._table_after(table_id)
        except Exception as error:
            self._error = error

    async def _table_after(self, last_id: str) -> str:
        """Empty if there will be none."""
        entry = await self._until(lambda e: not self._is_in(e) or e.table_id not in ("", last_id))
        return entry.table_id if self._is_in(entry) else ""

    async def _play_at(self, table_id: str) -> str:
        """Until the player has left the table. Gives their next one, if it is known."""
        follower, to_table_id = await self._follow_once_open(table_id), ""

        def is_seated() -> bool:
            return follower.table.seat_of(self._player_id) is not None

        def unseated(fact: EntryUnseated) -> None:
            nonlocal to_table_id
            if fact.player_id == self._player_id:
                to_table_id = fact.to_table_id
                follower.stop()

        try:
            while not is_seated():
                with suppress(TimeoutError):
                    await within(ARRIVAL_S, follower.until(is_seated))
                    break
                entry = await self._until(lambda _: True)
                if not self._is_in(entry) or entry.table_id != table_id:
                    return entry.table_id if self._is_in(entry) else ""
            if is_seated():
                self.seat = self._take_seat(follower)
                follower.reactions["entry_unseated"] = unseated
                self._changed.wake()
                await follower.until(lambda: False)
            return to_table_id
        finally:
            self.seat = None
            follower.stop()

    async def _follow_once_open(self, table_id: str) -> Follower:
        """A tournament gives out a table's seats a moment before it opens the table."""
        failures = itertools.count(1)
        while True:
            try:
                return await self._follow(table_id)
            except Refusal as refusal:
                if refusal.reason is not Reason.TABLE_NOT_FOUND:
                    raise
            await asyncio.sleep(delay_s(next(failures)))

    def _is_in(self, latest: pb.TournamentEntry) -> bool:
        return latest.entry == self.number and latest.status in _IN

    def _until(self, wanted: Wanted) -> Awaitable[pb.TournamentEntry]:
        return self._poller.until(self.tournament_id, self._player_id, wanted)
