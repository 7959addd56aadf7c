"""Greek hands ranked. Each library gets cards in its own form, made before the clock starts."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, combinations_with_replacement, pairwise
from typing import Any

import pokerkit
import treys
from phevaluator.card import Card
from phevaluator.evaluator import evaluate_5cards

from benchmarks.contest import Result, Unsound, compare, timed
from greekholdem.engine import DECK, card_text, greek_rank

Ranker = Callable[[Any, Any], Any]


async def measure(repeats: int = 9, deals: int = 20_000) -> Result:
    _fill_our_tables()
    texts = [card_text(card) for card in DECK]
    by_treys = partial(_treys, treys.Evaluator()._five)
    baselines = {
        "treys": partial(_trial, deals, by_treys, list(map(treys.Card.new, texts))),
        "phevaluator": partial(_trial, deals, _phevaluator, list(map(Card.to_id, texts))),
        "PokerKit": partial(
            _trial,
            deals // 20,
            pokerkit.GreekHoldemHand.from_game,
            list(pokerkit.Card.parse(*texts)),
        ),
    }
    return await compare(partial(_trial, deals, greek_rank, DECK), baselines, repeats)


def _fill_our_tables() -> None:
    """They fill as boards are seen, where the other libraries fill theirs before the first deal."""
    clubs = DECK[::4]
    for board in combinations_with_replacement(clubs, 5):
        if len(set(board)) > 1:
            greek_rank((1, 2), [club + board[:at].count(club) for at, club in enumerate(board)])
    for count in (3, 4, 5):
        for flush in combinations(clubs, 2 + count):
            for hole, suited in (flush[:2], flush[2:]), (flush[count:], flush[:count]):
                greek_rank(hole, [*suited, 1, 2][:5])


def _deal(count: int) -> list[tuple[list[int], list[int]]]:
    return [(cards[:2], cards[2:]) for cards in (random.sample(DECK, 7) for _ in range(count))]


async def _trial(count: int, rank: Ranker, cards: Sequence[Any]) -> float:
    deals = _deal(count)
    converted = [([cards[c] for c in hole], [cards[c] for c in board]) for hole, board in deals]
    rate, ranks = timed(lambda: [rank(hole, board) for hole, board in converted])
    both = zip(ranks, (greek_rank(*deal) for deal in deals), strict=True)
    if any((a < b) != (ours_a < ours_b) for (a, ours_a), (b, ours_b) in pairwise(both)):
        raise Unsound(f"{rank} orders hands otherwise than we do")
    return rate


# These two rank five cards, the lower number winning.
def _treys(five: Callable[[Sequence[int]], int], hole: list[int], board: list[int]) -> int:
    first, second = hole
    return -min([five((first, second, a, b, c)) for a, b, c in combinations(board, 3)])


def _phevaluator(hole: list[int], board: list[int]) -> int:
    first, second = hole
    ranks: list[int] = [
        evaluate_5cards(first, second, a, b, c) for a, b, c in combinations(board, 3)
    ]
    return -min(ranks)
