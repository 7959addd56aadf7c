"""How good a hand is now: the share of other hands that it beats, from 0 to 1.

It takes no account of draws, nor of the chance that another player has a flush.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, combinations

from greekholdem.engine import DECK, Card, greek_rank
from greekholdem.engine.ranking import unsuited_ranks

SUITS = 4


def strengths(holes: Sequence[Sequence[Card]], board: Sequence[Card]) -> list[float]:
    if not board:
        starting = _starting_hands()
        return [starting[_starting_score(*hole)] for hole in holes]
    ranks, shares = _shares(tuple(sorted([card // SUITS for card in board])))
    made = [greek_rank(hole, board) for hole in holes]
    return [(shares[bisect_left(ranks, r)] + shares[bisect_right(ranks, r)]) / 2 for r in made]


@cache
def _shares(board: tuple[int, ...]) -> tuple[Sequence[int], Sequence[float]]:
    """The ranks that hands make of this board, ascending, and the share of hands below each."""
    made = []
    for (low, high), rank in unsuited_ranks(board).items():
        lows, highs = SUITS - board.count(low), SUITS - board.count(high)
        made.append((rank, lows * (lows - 1) // 2 if low == high else lows * highs))
    made.sort()
    below = [0, *accumulate(ways for _, ways in made)]
    return array("I", [rank for rank, _ in made]), array("f", [n / below[-1] for n in below])


def _starting_score(first: Card, second: Card) -> int:
    """It rises with the hand's chance against a random one."""
    low, high = sorted((first // SUITS, second // SUITS))
    if low == high:
        return 480 + 32 * high
    return 300 + 18 * high + 11 * low + 22 * (first % SUITS == second % SUITS)


@cache
def _starting_hands() -> dict[int, float]:
    scores = sorted(_starting_score(*hole) for hole in combinations(DECK, 2))
    return {
        score: (bisect_left(scores, score) + bisect_right(scores, score)) / (2 * len(scores))
        for score in set(scores)
    }
