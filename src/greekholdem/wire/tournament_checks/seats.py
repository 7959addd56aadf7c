"""Which seat each entry was given, and whether each draw was fair."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from greekholdem.fairness import PublicKeys
from greekholdem.receipts.checks import Check, CheckFailed, check_signature
from greekholdem.tournament import draws, separation
from greekholdem.tournament.balancing import Tables, table_sizes
from greekholdem.v1.tournament_terms_pb2 import SeatDraw, SeatSeed

Chair: TypeAlias = tuple[int, int]  # a table, and a seat at it


def check_seed(tournament_id: str, seed: SeatSeed, keys: PublicKeys, revealed: bool) -> None:
    hashed = draws.signed_hash(tournament_id, seed.commitment)
    check_signature("the commitment to the seat draws", hashed, seed.key_id, seed.signature, keys)
    if revealed and draws.commitment(tournament_id, seed.seed) != seed.commitment:
        raise CheckFailed(Check.DRAW, "the seed is not the one to which the dealer committed")


class Seats:
    """Without the `seed`, only what each draw offered is checked."""

    def __init__(self, per_table: int, seed: bytes) -> None:
        self.chairs: dict[int, Chair] = {}  # by entry
        self.waiting: set[int] = set()  # entries that have yet to draw
        self.draws = 0
        self.swaps = 0  # that the house has made in them, for linked players
        self._per_table = per_table
        self._seed = seed
        self._tables: defaultdict[int, dict[int, int]] = defaultdict(dict)  # entries, by seat
        self._sizes = Tables(per_table)
        self._last_table = 0

    def draw(self, draw: SeatDraw) -> None:
        self.draws += 1
        offered = list(zip(draw.offered_tables, draw.offered_seats, strict=True))
        drawn = list(zip(draw.tables, draw.seats, strict=True))
        if draw.number != self.draws:
            raise CheckFailed(Check.DRAW, f"draw {self.draws} is missing")
        if not self._is_lawful(list(draw.entries), offered):
            problem = f"draw {draw.number} is not among the entries and seats that the rules give"
            raise CheckFailed(Check.DRAW, problem)
        self.swaps += len(draw.swaps)
        if self._seed:
            order = draws.draw(self._seed, draw.number, offered, len(offered))
            order = separation.swapped(order, ((swap.first, swap.second) for swap in draw.swaps))
            if drawn != order[: len(draw.entries)]:
                raise CheckFailed(Check.DRAW, f"draw {draw.number} is not what the seed gives")
        for entry, chair in zip(draw.entries, drawn, strict=True):
            self.give(entry, chair)

    def give(self, entry: int, chair: Chair) -> None:
        table, seat = chair
        if seat not in self._free(table):
            raise CheckFailed(Check.SEATING, f"seat {seat} of table {table} is not free")
        self.remove(entry)
        if not self._tables[table]:
            self._sizes.open(table)
        self._sizes.change(table, 1)
        self.chairs[entry], self._tables[table][seat] = chair, entry
        self._last_table = max(self._last_table, table)

    def remove(self, entry: int) -> None:
        self.waiting.discard(entry)
        if chair := self.chairs.pop(entry, None):
            table, seat = chair
            del self._tables[table][seat]
            self._sizes.change(table, -1)
            if not self._tables[table]:
                self._sizes.close(table)

    def _is_lawful(self, entries: list[int], offered: list[Chair]) -> bool:
        if not entries or not offered:
            return False
        if not self._last_table:
            sizes = enumerate(table_sizes(len(entries), self._per_table), 1)
            opening = [(table, seat) for table, size in sizes for seat in range(1, size + 1)]
            return entries == sorted(self.waiting) and offered == opening
        if entries[0] in self.waiting:
            return len(entries) == 1 and self._suits_late_entry(offered)
        if offered[0][0] > self._last_table:
            is_final = len(self._sizes) > 1 and len(entries) <= self._per_table
            whole = offered == self._all_free(self._last_table + 1)
            return is_final and whole and entries == sorted(self.chairs)
        return self._suits_broken_table(entries, offered)

    def _suits_late_entry(self, offered: list[Chair]) -> bool:
        """Every free seat at the shortest tables, or a new table if all are full."""
        if not (due := self._sizes.offered_to_late_entry()):
            return offered == self._all_free(self._last_table + 1)
        tables = sorted({table for table, _ in offered})
        whole = offered == [chair for table in tables for chair in self._all_free(table)]
        return whole and self._sizes_met(tables) == self._sizes_met(due)

    def _suits_broken_table(self, entries: list[int], offered: list[Chair]) -> bool:
        """The lowest free seats of the shortest tables. Of equally short ones, any will do."""
        broken, _ = self.chairs[entries[0]]
        takers = [table for table, _ in offered]
        counts = sorted(Counter(takers).items())
        lowest = [chair for table, count in counts for chair in self._all_free(table)[:count]]
        return (
            entries == sorted(self._tables[broken].values())
            and self._sizes.to_break() is not None
            and broken not in takers
            and offered == lowest
            and self._sizes_met(takers) == self._sizes_met(self._sizes.takers_of(broken))
        )

    def _sizes_met(self, takers: Iterable[int]) -> list[int]:
        """How many players each newcomer finds at their table."""
        counts = Counter(takers).items()
        return sorted(len(self._tables[table]) + n for table, count in counts for n in range(count))

    def _all_free(self, table: int) -> list[Chair]:
        return [(table, seat) for seat in self._free(table)]

    def _free(self, table: int) -> list[int]:
        return [seat for seat in range(1, self._per_table + 1) if seat not in self._tables[table]]
