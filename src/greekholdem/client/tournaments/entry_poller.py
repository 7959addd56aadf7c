"""Waits for changes to entries, for all of a client's players at once.

Those who wait in one tournament are looked up together, less often the longer they have waited.
One watch of the tournament has them all looked up again when it starts, fixes its prizes or ends.
"""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass

from greekholdem.client.tournaments.calls import Tournaments
from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.v1.tournament_pb2 import TournamentEntry
from greekholdem.v1.tournament_terms_pb2 import TOURNAMENT_STATUS_REGISTERING

TICK_S = 0.1
MAX_TICKS_APART = 256  # Each interval is a power of two, so that look-ups fall on the same ticks.

Wanted = Callable[[TournamentEntry], bool]


@dataclass(eq=False, slots=True)
class _Waiter:
    player_id: str
    wanted: Wanted
    found: asyncio.Future[TournamentEntry]
    ticks_apart: int = 1


class EntryPoller:
    def __init__(self, tournaments: Tournaments) -> None:
        self._tournaments = tournaments
        self._polls: dict[str, _Poll] = {}
        self._closed: Exception | None = None

    async def until(self, tournament_id: str, player_id: str, wanted: Wanted) -> TournamentEntry:
        """The player's latest entry, as read after this call, once it is `wanted`."""
        if self._closed:
            raise self._closed
        if not (poll := self._polls.get(tournament_id)):
            poll = self._polls[tournament_id] = _Poll(self._tournaments, tournament_id, self._polls)
        waiter = _Waiter(player_id, wanted, asyncio.get_running_loop().create_future())
        poll.waiters[waiter] = None
        try:
            return await waiter.found
        finally:
            del poll.waiters[waiter]

    async def close(self, error: Exception) -> None:
        self._closed = error
        for poll in self._polls.values():
            poll.fail(error)
        await stop(*(poll.task for poll in self._polls.values()))


class _Poll:
    """Of one tournament. It lists itself in `polls` for as long as anyone waits."""

    def __init__(
        self, tournaments: Tournaments, tournament_id: str, polls: dict[str, "_Poll"]
    ) -> None:
        self._tournaments = tournaments
        self._id = tournament_id
        self._registering = False
        self.waiters: dict[_Waiter, None] = {}
        self.task = asyncio.create_task(self._run(polls))

    def fail(self, error: Exception) -> None:
        for waiter in self.waiters:
            if not waiter.found.done():
                waiter.found.set_exception(error)

    async def _run(self, polls: dict[str, "_Poll"]) -> None:
        watching: list[asyncio.Task[None]] = []
        try:
            for tick in itertools.count():
                await self._look_up([w for w in self.waiters if not tick % w.ticks_apart])
                await asyncio.sleep(TICK_S)
                if not self.waiters:
                    return
                if not watching:  # Most waits are over by now.
                    watching.append(asyncio.create_task(self._watch()))
                elif watching[0].done():
                    watching[0].result()
        except Exception as error:
            self.fail(error)
        finally:
            del polls[self._id]
            await stop(*watching)

    async def _look_up(self, due: list[_Waiter]) -> None:
        entries = await self._tournaments.entries(self._id, {waiter.player_id for waiter in due})
        for waiter in due:
            entry = entries.get(waiter.player_id) or TournamentEntry(player_id=waiter.player_id)
            if waiter.wanted(entry) and not waiter.found.done():
                waiter.found.set_result(entry)
            longer = min(2 * waiter.ticks_apart, MAX_TICKS_APART)
            waiter.ticks_apart = MAX_TICKS_APART if self._registering else longer

    async def _watch(self) -> None:
        stage = None
        async with aclosing(self._tournaments.watch(self._id)) as changes:
            async for tournament in changes:
                progress = tournament.progress
                self._registering = progress.status == TOURNAMENT_STATUS_REGISTERING
                if stage != (stage := (progress.status, progress.prizes_fixed)):
                    for waiter in self.waiters:
                        waiter.ticks_apart = 1
