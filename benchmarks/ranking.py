"""Greek hands ranked. Each library gets cards in its own form, made before the clock starts."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import pokerkit
import treys
from phevaluator.card import Card
from phevaluator.evaluator import evaluate_5cards

from benchmarks.contest import Result, Unsound, compare, timed
from greekholdem.engine import DECK, card_text, greek_rank

WARM_UP_DEALS = 100_000  # Our tables fill as boards are seen. The others fill theirs at import.

Ranker = Callable[[Any, Any], Any]


async def measure(repeats: int = 5, deals: int = 50_000) -> Result:
    for hole, board in _deal(min(WARM_UP_DEALS, 2 * deals)):
        greek_rank(hole, board)
    texts = [card_text(card) for card in DECK]
    by_treys = partial(_treys, treys.Evaluator()._five)
    baselines = {
        "treys": partial(_trial, deals // 5, by_treys, list(map(treys.Card.new, texts))),
        "phevaluator": partial(_trial, deals // 5, _phevaluator, list(map(Card.to_id, texts))),
        "PokerKit": partial(
            _trial,
            deals // 50,
            pokerkit.GreekHoldemHand.from_game,
            list(pokerkit.Card.parse(*texts)),
        ),
    }
    return await compare(partial(_trial, deals, greek_rank, DECK), baselines, repeats)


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
