"""Changes a seat draw as little as it must to keep linked entries at different tables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import TypeVar

MAX_SEATS_TRIED = 200  # for one entry, so that a draw with no solution still ends soon

T = TypeVar("T")


def swaps(
    tables: Sequence[int],
    entries: Sequence[int],
    partners: Mapping[int, Collection[int]],
    seated: Mapping[int, int],
) -> list[tuple[int, int]]:
    """Places in the shuffle to exchange. Each entry that meets a partner takes the next that suits.

    `tables` has the table of each seat on offer, shuffled, and `entries` take the first of those.
    `partners` has each linked entry's, and `seated` the table of each partner who does not draw.
    """
    tables, found = list(tables), []
    there: defaultdict[int, set[int]] = defaultdict(set)
    for entry, table in chain(seated.items(), zip(entries, tables, strict=False)):
        there[table].add(entry)

    def suits(entry: int | None, table: int, leaver: int | None) -> bool:
        return (there[table] - {leaver}).isdisjoint(partners.get(entry or 0, ()))

    for first, entry in enumerate(entries):
        if entry not in partners or suits(entry, tables[first], None):
            continue
        for second in islice(chain(range(first + 1, len(tables)), range(first)), MAX_SEATS_TRIED):
            other = entries[second] if second < len(entries) else None
            here, to = tables[first], tables[second]
            if here != to and suits(entry, to, other) and suits(other, here, entry):
                for table in here, to:
                    there[table] ^= {entry, other} if other else {entry}
                tables[first], tables[second] = to, here
                found.append((first, second))
                break
    return found


def swapped(order: Sequence[T], exchanges: Iterable[tuple[int, int]]) -> list[T]:
    changed = list(order)
    for first, second in exchanges:
        if max(first, second) >= len(changed):
            raise ValueError("a swap names a seat that is not on offer")
        changed[first], changed[second] = changed[second], changed[first]
    return changed
