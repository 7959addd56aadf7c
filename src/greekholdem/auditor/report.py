"""What an audit found."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field

from greekholdem.fairness import Burn, Seal
from greekholdem.receipts.audit import Problem
from greekholdem.receipts.checks import Check, CheckFailed

MAX_PROBLEMS_LISTED = 1000

_COUNTS = (
    "hands",
    "burned",
    "voided",
    "pending",
    "distrusted",
    "tournaments",
    "draws",
    "problems_found",
)


@dataclass(slots=True)
class SeatMarks:
    burns: int = 0  # for which its nonce was missing
    blamed: int = 0  # those of them that were not during an outage
    voids: int = 0  # of hands that it was dealt into


@dataclass(slots=True)
class Report:
    hands: int = 0  # closed, and not voided
    burned: int = 0
    voided: int = 0
    pending: int = 0  # in play or on their way to settlement, and so not opened
    distrusted: int = 0  # seals and checkpoints that a key signed after it was distrusted
    tournaments: int = 0  # whose logs were read
    draws: int = 0  # for seats, that were checked against a revealed seed
    problems_found: int = 0
    seats: dict[tuple[str, int], SeatMarks] = field(default_factory=lambda: defaultdict(SeatMarks))
    faulty_tables: set[str] = field(default_factory=set)  # and tournaments
    checkpoint_problems: list[str] = field(default_factory=list)  # which only a checkpoint shows
    rechecked: int = 0  # hands that the full pass read again
    covered_since_ms: int | None = None  # All history has been read since then.
    _listed: list[str] = field(default_factory=list)
    _damaged_files: set[str] = field(default_factory=set)

    @property
    def problems(self) -> list[str]:
        # The files come first, since each explains many of the others.
        listed = [*sorted(self._damaged_files), *self._listed]
        more = self.problems_found - len(listed)
        return [*listed, f"and {more} more problems"] if more else listed

    @property
    def dealt(self) -> int:
        return self.hands + self.voided + self.pending

    def add(self, other: "Report") -> None:
        """Of other tables."""
        for count in _COUNTS:
            setattr(self, count, getattr(self, count) + getattr(other, count))
        self.seats.update(other.seats)
        self.problems_found -= len(self._damaged_files & other._damaged_files)
        self._damaged_files |= other._damaged_files
        self.faulty_tables |= other.faulty_tables
        self._listed += other._listed[: MAX_PROBLEMS_LISTED - len(self._listed)]

    def add_problem(self, problem: Problem | CheckFailed | str) -> None:
        self.problems_found += 1
        if isinstance(problem, Problem):
            self.faulty_tables.add(problem.table_id)
            if problem.failure.check is Check.CHECKPOINT:
                self.checkpoint_problems.append(str(problem))
        if len(self._listed) < MAX_PROBLEMS_LISTED:
            self._listed.append(str(problem))

    def add_tournament_problem(self, tournament_id: str, problem: CheckFailed | str) -> None:
        self.faulty_tables.add(tournament_id)
        self.add_problem(f"tournament {tournament_id}: {problem}")

    def add_damaged_file(self, table_id: str, problem: str) -> None:
        self.faulty_tables.add(table_id)
        self.problems_found += problem not in self._damaged_files
        self._damaged_files.add(problem)

    def add_burn(self, seal: Seal, burn: Burn) -> None:
        self.burned += 1
        for seat in burn.missing_seats:
            self.seats[seal.table_id, seat].burns += 1
            self.seats[seal.table_id, seat].blamed += burn.blamed

    def add_void(self, seal: Seal) -> None:
        self.voided += 1
        for sealed in seal.seats:
            self.seats[seal.table_id, sealed.seat].voids += 1

    def figures(self) -> dict[str, object]:
        return {
            "hands": self.hands,
            "burned": self.burned,
            "voided": self.voided,
            "problems": self.problems,
            "pending": self.pending,
            "distrusted": self.distrusted,
            "tournaments": self.tournaments,
            "draws": self.draws,
            "rechecked": self.rechecked,
            "covered_since_ms": self.covered_since_ms,
            "seats": [
                {"table_id": table_id, "seat": seat, **asdict(marks)}
                for (table_id, seat), marks in sorted(self.seats.items())
            ],
        }
