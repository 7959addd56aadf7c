"""Counts, exactly, how often a great Greek hand loses. It prints the table in docs/room.md."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from math import comb

from greekholdem.engine import Card, Category, category_of, greek_rank, least_rank
from greekholdem.engine.cards import DECK, RANKS

QUALIFIERS = (
    ("Any full house", Category.FULL_HOUSE, "2"),
    ("Aces full", Category.FULL_HOUSE, "A"),
    ("Any four of a kind", Category.FOUR_OF_A_KIND, "2"),
    ("Four eights", Category.FOUR_OF_A_KIND, "8"),
    ("Four jacks", Category.FOUR_OF_A_KIND, "J"),
    ("Any straight flush", Category.STRAIGHT_FLUSH, "2"),
)
DEALS = comb(52, 5) * comb(47, 2) * comb(45, 2) // 2  # a board, and two hands in either order
SUITS = range(4)


def beaten(board: Sequence[Card]) -> Counter[int]:
    """On one board, the pairs of hands in which a full house or better loses, by its rank."""
    holes = combinations(sorted(set(DECK) - set(board)), 2)
    ranked = ((greek_rank(hole, board), hole) for hole in holes)
    great = sorted(hand for hand in ranked if category_of(hand[0]) >= Category.FULL_HOUSE)
    return Counter(
        low
        for (low, loser), (high, winner) in combinations(great, 2)
        if low < high and loser[0] not in winner and loser[1] not in winner
    )


def all_beaten() -> Counter[int]:
    """The same over all boards. Suits matter here only where a straight flush is possible."""
    boards: Counter[tuple[tuple[int, ...], tuple[int, ...]]] = Counter()
    examples = {}
    for board in combinations(DECK, 5):
        kind = (tuple(card // 4 for card in board), _straight_flush_draw(board))
        boards[kind] += 1
        examples[kind] = board
    total: Counter[int] = Counter()
    for kind, count in boards.items():
        total.update({rank: pairs * count for rank, pairs in beaten(examples[kind]).items()})
    return total


def _straight_flush_draw(board: Sequence[Card]) -> tuple[int, ...]:
    for suit in SUITS:
        ranks = tuple(card // 4 for card in board if card % 4 == suit)
        if len(ranks) >= 3 and _three_to_a_straight(ranks):
            return ranks
    return ()


@cache
def _three_to_a_straight(ranks: tuple[int, ...]) -> bool:
    straights = ({rank % len(RANKS) for rank in range(low, low + 5)} for low in range(-1, 9))
    return any(len(straight.intersection(ranks)) >= 3 for straight in straights)


def table() -> Iterator[str]:
    losers = all_beaten()
    yield "| The loser holds at least | Deals | Two players: one in | Six players: at most one in |"
    yield "|---|--:|--:|--:|"
    for name, category, leading in QUALIFIERS:
        least = least_rank(category, RANKS.index(leading))
        deals = sum(count for rank, count in losers.items() if rank >= least)
        yield f"| {name} | {deals:,} | {DEALS / deals:,.0f} | {DEALS / deals / comb(6, 2):,.0f} |"


if __name__ == "__main__":
    print("\n".join(table()))  # noqa: T201
