"""One bot in a tournament: it plays its entry, at whichever table, until that is out."""

from collections.abc import AsyncIterator

from greekholdem.client import Seat, TournamentSession
from greekholdem.client.bots.bot import TurnTaker, unless_going
from greekholdem.client.bots.receipt_checker import ReceiptChecker
from greekholdem.runtime.concurrency.tasks import together


class Entrant(TurnTaker):
    async def play(self, entry: TournamentSession, checker: ReceiptChecker | None = None) -> None:
        ready = checker.throttle if checker else None
        await together(self._take_turns(entry.turns(), ready), self._attend(entry, checker))

    async def _attend(self, entry: TournamentSession, checker: ReceiptChecker | None) -> None:
        async for seat in entry.seats():
            jobs = [_stay_present(seat, seat.events("sitting_out_changed", "reality_check_due"))]
            if checker:
                jobs.append(checker.collect(self.player, seat, seat.events("hand_ended")))
            await together(*jobs)


async def _stay_present(seat: Seat, events: AsyncIterator[object]) -> None:
    while True:
        with unless_going():
            if seat.state.reality_check:
                await seat.acknowledge(seat.state.reality_check)
            if seat.state.sitting_out:
                await seat.come_back()
        if await anext(events, None) is None:
            return
