"""Hand ranking.

A rank is an integer, and the higher one wins. It is the category followed by five hex digits, the
card ranks in the order that breaks ties.

Flushes apart, a Greek hand's rank depends only on the ranks of its cards. So each of the 6,175
boards (by ranks) has a row that holds the answer for each of the 91 pairs of hole ranks. A tree,
indexed by one board card after another, leads to the row. Import costs nothing: the tree is grown
for the first hand, and a row is filled when its board is first seen. Together they take 3 MB.

Cards must be valid and distinct. The engine checks that before it ranks them.
"""

from array import array
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from itertools import combinations, combinations_with_replacement
from typing import Any

from greekholdem.engine.cards import DECK, RANKS, Card


class Category(IntEnum):
    HIGH_CARD = 1
    PAIR = 2
    TWO_PAIR = 3
    THREE_OF_A_KIND = 4
    STRAIGHT = 5
    FLUSH = 6
    FULL_HOUSE = 7
    FOUR_OF_A_KIND = 8
    STRAIGHT_FLUSH = 9
    ROYAL_FLUSH = 10


_DIGIT_BITS = 4
_CATEGORY_SHIFT = 5 * _DIGIT_BITS
_ACE = RANKS.index("A")
_WHEEL = [RANKS.index(rank) for rank in "A5432"]
# By the size of the largest group of equal ranks, and the number of groups.
_GROUPED = {
    (2, 4): Category.PAIR,
    (2, 3): Category.TWO_PAIR,
    (3, 3): Category.THREE_OF_A_KIND,
    (3, 2): Category.FULL_HOUSE,
    (4, 2): Category.FOUR_OF_A_KIND,
}

_HOLE_RANKS = list(combinations_with_replacement(range(len(RANKS)), 2))
_COLUMN_OF = {ranks: column for column, ranks in enumerate(_HOLE_RANKS)}
# For each suit, a bit for the rank of each of its cards.
_BITS = [[1 << card // 4 if card % 4 == suit else 0 for card in DECK] for suit in range(4)]
# For two hole cards: their column, and if they are suited, that suit's bits.
_HOLES = [
    [
        (_COLUMN_OF[min(a, b) // 4, max(a, b) // 4], _BITS[a % 4] if a % 4 == b % 4 else None)
        for b in DECK
    ]
    for a in DECK
]
_ROWS: list[Any] = []  # the root of the tree


def greek_rank(hole: Sequence[Card], board: Sequence[Card]) -> int:
    """The best hand of both hole cards and exactly three of the three to five board cards."""
    first, second = hole
    try:
        a, b, c, d, e = board
    except ValueError:
        return _rank_before_river(hole, board)
    column, bits = _HOLES[first][second]
    try:
        rank: int = _ROWS[a][b][c][d][e][column]
    except IndexError:
        rank = _filled_row(board)[column]
    if bits and (suited := bits[a] + bits[b] + bits[c] + bits[d] + bits[e]).bit_count() >= 3:
        return max(rank, _best_flush(bits[first] + bits[second], suited))
    return rank


def texas_rank(hole: Sequence[Card], board: Sequence[Card]) -> int:
    """The best hand of any five cards."""
    return max(map(five_card_rank, combinations((*hole, *board), 5)))


def five_card_rank(cards: Sequence[Card]) -> int:
    a, b, c, d, e = sorted(cards)
    suited = a % 4 == b % 4 == c % 4 == d % 4 == e % 4
    return _rank((a // 4, b // 4, c // 4, d // 4, e // 4), suited)


def category_of(rank: int) -> Category:
    return Category(rank >> _CATEGORY_SHIFT)


def least_rank(category: Category, leading: int) -> int:
    """Just under all hands of `category` that are led by this card rank or a higher one."""
    return category << _CATEGORY_SHIFT | leading << _CATEGORY_SHIFT - _DIGIT_BITS


def best_five(hole: Sequence[Card], board: Sequence[Card]) -> tuple[Card, ...]:
    """The cards of the best Greek hand, in the order that breaks ties."""
    cards = max(_greek_hands(hole, board), key=five_card_rank)
    order = _tie_order([card // 4 for card in cards])
    return tuple(sorted(cards, key=lambda card: (order.index(card // 4), -card)))


def unsuited_ranks(board_ranks: Sequence[int]) -> dict[tuple[int, int], int]:
    """What each pair of hole ranks makes of a board's ranks, flushes apart."""
    rows = map(_three_card_row, set(combinations(sorted(board_ranks), 3)))
    best = map(max, zip(*rows, strict=True))
    return {(low, high): rank for (low, high), rank in zip(_HOLE_RANKS, best, strict=True)}


def _rank_before_river(hole: Sequence[Card], board: Sequence[Card]) -> int:
    if not 3 <= len(board) <= 5:
        raise ValueError(f"a hand needs three to five board cards, not {len(board)}")
    return max(map(five_card_rank, _greek_hands(hole, board)))


def _best_flush(hole_bits: int, board_bits: int) -> int:
    return max([_flush(hole_bits + three) for three in _threes(board_bits)])


@cache
def _threes(bits: int) -> list[int]:
    each = [1 << rank for rank in range(len(RANKS)) if bits >> rank & 1]
    return [sum(three) for three in combinations(each, 3)]


@cache
def _flush(bits: int) -> int:
    return _rank(tuple(rank for rank in range(len(RANKS)) if bits >> rank & 1), True)


def _greek_hands(hole: Sequence[Card], board: Sequence[Card]) -> Iterable[tuple[Card, ...]]:
    return ((*hole, *three) for three in combinations(board, 3))


def _filled_row(board: Sequence[Card]) -> "array[int]":
    _ROWS[:] = _branch(())
    a, b, c, d, e = board
    row: array[int] = _ROWS[a][b][c][d][e]
    threes = set(combinations(sorted(card // 4 for card in board), 3))
    row[:] = array("I", map(max, zip(*map(_three_card_row, threes), strict=True)))
    return row


@cache
def _branch(ranks: tuple[int, ...]) -> Any:
    """The part of the tree that these board ranks lead to, in whatever order they came."""
    if len(ranks) == 5:
        return array("I")
    onward = [_branch(tuple(sorted((*ranks, rank)))) for rank in range(len(RANKS))]
    return tuple([onward[card // 4] for card in DECK])


@cache
def _three_card_row(three: tuple[int, ...]) -> list[int]:
    return [_rank(tuple(sorted(three + hole)), False) for hole in _HOLE_RANKS]


@cache
def _rank(ranks: tuple[int, ...], suited: bool) -> int:
    order = _tie_order(ranks)
    groups = len(set(ranks))
    if groups == 1:
        return 0  # Five of a kind has a cell in the rows, but no deal reaches it.
    if groups < 5:
        category = _GROUPED[ranks.count(order[0]), groups]
    elif order[0] - order[-1] != 4 and order[-1] != _ACE:
        category = Category.FLUSH if suited else Category.HIGH_CARD
    elif suited:
        category = Category.ROYAL_FLUSH if order[0] == _ACE else Category.STRAIGHT_FLUSH
    else:
        category = Category.STRAIGHT

    rank = int(category)
    for digit in order:
        rank = rank << _DIGIT_BITS | digit
    return rank


def _tie_order(ranks: Sequence[int]) -> list[int]:
    """Larger groups first, then higher ranks. Only in 5-4-3-2-A does an ace follow four others."""
    order = sorted(ranks, key=lambda rank: (ranks.count(rank), rank), reverse=True)
    return [*order[1:], _ACE] if order == _WHEEL else order
