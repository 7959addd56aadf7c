"""Who sat at which table, and with what chips.

Every entry begins with the starting stack, no report changes a table's total, and every move
carries the chips last reported. So the chips in play are the entries times the starting stack.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.wire.tournament_checks.seats import Chair


@dataclass(slots=True)
class Entry:
    number: int
    player_id: str
    chips: int
    arrived_by: int = 0  # the instruction that last seated it


class ReportedSeat(NamedTuple):
    player_id: str
    entry: int
    before: int
    after: int


class ReportedHand(NamedTuple):
    """What the table's own log must have. Not all who sat there need have been dealt in."""

    table: int
    hand: int
    allowed_by: log.TableInstruction
    seats: Mapping[int, ReportedSeat]


@dataclass(slots=True)
class _Table:
    seats: dict[int, Entry] = field(default_factory=dict)
    leaving: list[tuple[int, Entry]] = field(default_factory=list)  # each by its instruction
    dealing: log.TableInstruction | None = None
    hand: int = 0


class SeatedPlayers:
    def __init__(self, entries: Mapping[int, Entry], chairs: Mapping[int, Chair]) -> None:
        self._entries = entries
        self._chairs = chairs
        self._tables: defaultdict[int, _Table] = defaultdict(_Table)
        self._sitting: set[str] = set()  # players whom some table may still have

    def last_hands(self) -> dict[int, int]:
        return {number: table.hand for number, table in self._tables.items()}

    def instruct(self, told: log.TableInstruction) -> None:
        table = self._tables[told.table]
        table.leaving += [(told.number, table.seats.pop(each.seat)) for each in told.departures]
        for arrival in told.arrivals:
            entry = self._entries[arrival.stack.entry]
            if entry.player_id in self._sitting:
                raise CheckFailed(Check.SEATING, f"the player of entry {entry.number} sits twice")
            given = self._chairs.get(entry.number), entry.player_id
            if ((told.table, arrival.seat), arrival.player_id) != given:
                raise CheckFailed(Check.SEATING, f"entry {entry.number} takes another's seat")
            if arrival.stack.chips != entry.chips:
                problem = f"has {entry.chips:,} chips, but sits down with {arrival.stack.chips:,}"
                raise CheckFailed(Check.CHIPS, f"entry {entry.number} {problem}")
            self._sitting.add(entry.player_id)
            table.seats[arrival.seat], entry.arrived_by = entry, told.number
        if told.level:
            table.dealing = told

    def confirm(self, number: int, through: int) -> None:
        leaving = self._tables[number].leaving
        while leaving and leaving[0][0] <= through:
            self._sitting.remove(leaving.pop(0)[1].player_id)

    def report(self, report: log.TableReport) -> ReportedHand | None:
        """None if the table was stopped before it dealt."""
        self.confirm(report.table, report.through)
        table, stacks = self._tables[report.table], {s.entry: s.chips for s in report.stacks}
        seats = {
            seat: ReportedSeat(e.player_id, e.number, e.chips, stacks.pop(e.number, 0))
            for seat, e in table.seats.items()
            if e.arrived_by <= report.through
        }
        if stacks:
            problem = f"table {report.table} has entry {min(stacks)}, which does not sit there"
            raise CheckFailed(Check.SEATING, problem)
        before, after = sum(s.before for s in seats.values()), sum(s.after for s in seats.values())
        if before != after or any(seat.after < 0 for seat in seats.values()):
            problem = f"table {report.table} had {before:,} chips, but reports {after:,}"
            raise CheckFailed(Check.CHIPS, problem)
        allowed_by, table.dealing = table.dealing, None
        if report.hand == table.hand and all(s.before == s.after for s in seats.values()):
            return None
        if allowed_by is None or report.hand != table.hand + 1:
            raise CheckFailed(Check.CHIPS, f"table {report.table} moved chips out of turn")
        table.hand = report.hand
        for seat, reported in seats.items():
            table.seats[seat].chips = reported.after
            if not reported.after:
                self._sitting.remove(table.seats.pop(seat).player_id)
        return ReportedHand(report.table, report.hand, allowed_by, seats)
