"""One tournament: its own log by the rules, and its tables' hands against that log.

A table logs a hand before it reports it, so every hand that the log names must be there. The
hands' own receipts are checked with all others, in `audit.py`.
"""

from collections.abc import Sequence

from greekholdem.auditor.sources import OnUnreadable, Sources
from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.tournament import ids
from greekholdem.v1.audit_pb2 import UnreadableHands
from greekholdem.v1.history_pb2 import FinishedHand
from greekholdem.v1.tournament_pb2 import Tournament
from greekholdem.wire.tournament_checks import LogCheck, ReportedHand


class TournamentAudit:
    """Its seed must have passed `check_seed`. It is read as far as `tournament` had come."""

    def __init__(self, sources: Sources, tournament: Tournament, damaged: OnUnreadable) -> None:
        self.log = LogCheck(tournament.config, tournament.seat_seed.seed)
        self._sources = sources
        self._tournament = tournament
        self._id = tournament.tournament_id
        self._damaged = damaged

    async def run(self, from_seq: int) -> None:
        """Raises `CheckFailed`. Hands that were reported before `from_seq` are not read again."""
        progress = self._tournament.progress
        reported: list[ReportedHand] = []
        async for event in self._sources.tournament_log(self._id):
            if event.seq > progress.seq:
                break
            if (hand := self.log.add(event)) and event.seq >= from_seq:
                reported.append(hand)
            if len(reported) == MAX_PAGE_SIZE:
                await self._check_hands(reported)
                reported.clear()
        if self.log.seq < progress.seq or self.log.ended != bool(progress.ended_at_ms):
            problem = f"its log stops at event {self.log.seq}, which is not where it stands"
            raise CheckFailed(Check.CHAIN, problem)
        await self._check_hands(reported)
        if self.log.ended:
            await self._check_no_other_hands()
            await self._check_standings()

    async def _check_hands(self, reported: Sequence[ReportedHand]) -> None:
        wanted = {(ids.table_id(self._id, each.table), each.hand): each for each in reported}
        unreadable: list[UnreadableHands] = []
        found = await self._sources.hands(list(wanted), unreadable.extend)
        self._damaged(unreadable)
        for run in unreadable:  # Their file is the problem.
            del wanted[run.table_id, run.first_hand]
        for key, each in wanted.items():
            check_hand(each, found.get(key))

    async def _check_no_other_hands(self) -> None:
        last_hands = self.log.tables.last_hands()
        spans = await self._sources.spans_of([ids.table_id(self._id, n) for n in last_hands])
        for table, last in last_hands.items():
            if (span := spans.get(ids.table_id(self._id, table))) and span.last_hand > last:
                raise CheckFailed(Check.CHIPS, f"table {table} never reported hand {last + 1}")

    async def _check_standings(self) -> None:
        shown = [(e.entry, e.place, e.prize) async for e in self._sources.standings(self._id)]
        if sorted(shown) != sorted(self.log.places.given.values()):
            raise CheckFailed(Check.PLACES, "its standings are not the places in its log")


def check_hand(reported: ReportedHand, hand: FinishedHand | None) -> None:
    which = f"hand {reported.hand} of table {reported.table}"
    if hand is None:
        raise CheckFailed(Check.RECORD, f"{which} was reported, but the table's log lacks it")
    config, told = hand.config, reported.allowed_by
    blinds = config.tournament.level, config.small_blind, config.ante
    if blinds != (told.level, told.small_blind, told.ante):
        raise CheckFailed(Check.PLAY, f"{which} was not played at level {told.level}")
    idle = dict(reported.seats)
    for result in hand.events[-1].hand_ended.results:
        seat = idle.pop(result.seat, None)
        if not seat or (result.player_id, result.sitting) != (seat.player_id, seat.entry):
            raise CheckFailed(Check.SEATING, f"{which} has another player in seat {result.seat}")
        if (result.stack - result.net, result.stack) != (seat.before, seat.after):
            raise CheckFailed(Check.CHIPS, f"{which} has other chips in seat {result.seat}")
    if any(seat.before != seat.after for seat in idle.values()):
        raise CheckFailed(Check.CHIPS, f"{which} moved the chips of someone not dealt in")
