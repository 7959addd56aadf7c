"""Which table gives up a player, which takes one, and which breaks.

Tables are filed by their number of players, so no answer takes longer in a larger field.
"""

import heapq
from collections import OrderedDict
from collections.abc import Iterator
from itertools import islice
from typing import TypeAlias

TableNumber: TypeAlias = int

MAX_TABLES_OFFERED = 32  # to a late entrant, so that a draw is no larger in a larger field


def table_sizes(players: int, seats: int) -> list[int]:
    """On as few tables as will hold them, and as evenly as can be."""
    tables = -(-players // seats)
    size, fuller = divmod(players, tables)
    return [size + 1] * fuller + [size] * (tables - fuller)


class Tables:
    """How many players each table has. One who is on their way to a table counts there."""

    def __init__(self, seats: int) -> None:
        self.players = 0
        self._seats = seats
        self._sizes: dict[TableNumber, int] = {}
        # A plain dict slows as its first keys are removed.
        self._by_size = [OrderedDict[TableNumber, None]() for _ in range(seats + 1)]

    def __len__(self) -> int:
        return len(self._sizes)

    def size_of(self, table: TableNumber) -> int:
        return self._sizes[table]

    def open(self, table: TableNumber, players: int = 0) -> None:
        if table in self._sizes:
            raise ValueError(f"table {table} is open already")
        self._check(players)
        self._sizes[table], self._by_size[players][table] = players, None
        self.players += players

    def close(self, table: TableNumber) -> int:
        """Gives how many players it had."""
        players = self._sizes.pop(table)
        del self._by_size[players][table]
        self.players -= players
        return players

    def change(self, table: TableNumber, by: int) -> None:
        self._check(self._sizes[table] + by)
        self.open(table, self.close(table) + by)

    def shortest(self) -> TableNumber | None:
        """The table for the next player who needs a seat. None if all are full."""
        return next(self.with_free_seats(), None)

    def with_free_seats(self) -> Iterator[TableNumber]:
        """The shortest first."""
        return (table for tables in self._by_size[:-1] for table in tables)

    def offered_to_late_entry(self) -> list[TableNumber]:
        """The shortest, in the order of their numbers. There is none if all are full."""
        shortest = next(filter(None, self._by_size[:-1]), ())
        return sorted(islice(shortest, MAX_TABLES_OFFERED))

    def takers_of(self, broken: TableNumber) -> list[TableNumber]:
        """A table for each of its players: each time the one that is then the shortest."""
        others = (
            (size, table)
            for size, tables in enumerate(self._by_size)
            for table in tables
            if table != broken
        )
        players, takers = self._sizes[broken], []
        shortest = sorted(islice(others, players))
        for _ in range(players):
            size, table = shortest[0]
            self._check(size + 1)
            heapq.heapreplace(shortest, (size + 1, table))
            takers.append(table)
        return takers

    def to_break(self) -> TableNumber | None:
        """The shortest, once the others have room for its players."""
        fits = self.players <= (len(self) - 1) * self._seats
        return self.shortest() if fits and len(self) > 1 else None

    def taker(self, table: TableNumber) -> TableNumber | None:
        """Where this table, being between hands, should send a player.

        Only one of the longest does, or it might have to take one back.
        """
        size, shortest = self._sizes[table], self.shortest()
        if shortest is None or size - self._sizes[shortest] < 2 or any(self._by_size[size + 1 :]):
            return None
        return shortest

    def _check(self, players: int) -> None:
        if not 0 <= players <= self._seats:
            raise ValueError(f"a table of {self._seats} seats cannot have {players} players")
