"""The blinds at each level."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Level:
    """In chips. The big blind is twice the small one."""

    small_blind: int
    ante: int
    duration_ms: int
    break_ms: int = 0  # after it


def level(levels: Sequence[Level], number: int, chips_in_play: int) -> Level:
    """Levels are numbered from 1. Past the last, each doubles the blinds and ante, with no break.

    They stop rising where the big blind, or the ante, is all the chips in play.
    """
    if number < 1:
        raise ValueError(f"levels are numbered from 1, not {number}")
    if number <= len(levels):
        return levels[number - 1]
    last, doublings = levels[-1], min(number - len(levels), chips_in_play.bit_length())

    def doubled(amount: int, most: int) -> int:
        return max(amount, min(amount << doublings, most))

    small_blind = doubled(last.small_blind, chips_in_play // 2)
    return Level(small_blind, doubled(last.ante, chips_in_play), last.duration_ms)
