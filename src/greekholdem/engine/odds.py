"""Each hand's exact chance once no more betting is possible."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from greekholdem.engine.cards import DECK, Card
from greekholdem.engine.hand import BOARD_CARDS
from greekholdem.engine.ranking import greek_rank
from greekholdem.engine.rules import Seat


class Odds(NamedTuple):
    """Of the `boards` that could come, how many each seat wins alone, and how many it ties."""

    boards: int
    wins: dict[Seat, int]
    ties: dict[Seat, int]


def odds(holes: Mapping[Seat, Sequence[Card]], board: Sequence[Card]) -> Odds:
    """From the flop on. Folded cards count as unseen, since nobody may learn anything of them."""
    unseen = sorted(set(DECK).difference(board, *holes.values()))
    wins, ties = dict.fromkeys(holes, 0), dict.fromkeys(holes, 0)
    seats, hands = list(holes), list(holes.values())
    endings = [(*board, *rest) for rest in combinations(unseen, BOARD_CARDS - len(board))]
    for whole in endings:
        ranks = [greek_rank(hole, whole) for hole in hands]
        best = max(ranks)
        if ranks.count(best) == 1:
            wins[seats[ranks.index(best)]] += 1
        else:
            for seat, rank in zip(seats, ranks, strict=True):
                ties[seat] += rank == best
    return Odds(len(endings), wins, ties)
