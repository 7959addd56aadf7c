"""A tournament's prizes as pages list them. A large field pays thousands of places alike."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple


class PrizeBand(NamedTuple):
    first: int
    last: int
    prize: int  # for each of those places


def prize_bands(prizes: Iterable[int]) -> Iterator[PrizeBand]:
    paid = 0
    for prize, places in groupby(prizes):
        first, paid = paid + 1, paid + len(list(places))
        yield PrizeBand(first, paid, prize)
