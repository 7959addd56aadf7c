"""Who finishes where, and with what prize.

Entries are numbered in the order in which they were made, and `prizes` runs from first place down.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from greekholdem.tournament.prizes import split

Entry: TypeAlias = int


class Finish(NamedTuple):
    entry: Entry
    place: int
    prize: int


def knock_out(stacks: Mapping[Entry, int], survivors: int, prizes: Sequence[int]) -> list[Finish]:
    """Places those who went out in one hand, by the `stacks` with which they began it."""
    finishes: list[Finish] = []
    for place, tied in _ranked(stacks, survivors + 1):
        covered = sum(prizes[place - 1 : place - 1 + len(tied)])
        parts = split(covered, [1] * len(tied))
        finishes += (Finish(entry, place, part) for entry, part in zip(tied, parts, strict=True))
    return finishes


def pay_out(stacks: Mapping[Entry, int], prizes: Sequence[int]) -> list[Finish]:
    """Places all who remain in a cancelled tournament.

    Each gets the least that they could still have won, and a part of the rest by their chips.
    """
    undecided, chips = prizes[: len(stacks)], sum(stacks.values())
    least = min(undecided) if len(undecided) == len(stacks) else 0
    rest = sum(undecided) - least * len(stacks)
    won = {entry: least + rest * stack // chips for entry, stack in stacks.items()}
    by_remainder = sorted(stacks, key=lambda entry: (-(rest * stacks[entry] % chips), entry))
    for entry in by_remainder[: sum(undecided) - sum(won.values())]:
        won[entry] += 1
    ranked = _ranked(stacks, 1)
    return [Finish(entry, place, won[entry]) for place, tied in ranked for entry in tied]


def is_hand_for_hand(remaining: int, prizes: Sequence[int]) -> bool:
    """Only once registration has closed."""
    return remaining == len(prizes) + 1


def _ranked(stacks: Mapping[Entry, int], place: int) -> Iterator[tuple[int, list[Entry]]]:
    """Each place from this one down, with the entries that share it."""
    in_order = sorted(stacks, key=lambda entry: (-stacks[entry], entry))
    for _, equal in groupby(in_order, stacks.__getitem__):
        yield place, (tied := list(equal))
        place += len(tied)
