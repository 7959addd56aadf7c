"""The tests. Each stage is tested alone, because a fair shuffle hides any bias in another."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import gt, mul
from statistics import NormalDist, fmean

from greekholdem.engine import category_of, greek_rank
from greekholdem.engine.cards import RANKS, SUITS
from greekholdem.fairness import BOARD_POSITIONS, DECK_SIZE, DECKS, Cut, hole_positions
from greekholdem.lab import odds

SIGNIFICANCE = 1e-4
MIN_SHUFFLES = 2000  # fewer leave the coupon collector too few collections to judge
LONGEST_COLLECTION = 90
# Openings are made long enough that repeats are this rare, and so follow Poisson's law.
MAX_REPEAT_SHARE = 0.01

_MIDDLE = (DECK_SIZE - 1) / 2
_SQUARES = DECK_SIZE * (DECK_SIZE**2 - 1) / 12  # of the cards' distances from the middle


@dataclass(frozen=True)
class Bars:
    axis: str
    labels: Sequence[str]
    observed: Sequence[int]
    expected: Sequence[float]
    log_scale: bool = False


@dataclass(frozen=True)
class Grid:
    scores: Sequence[Sequence[float]]  # standard deviations from uniform, by position and value


@dataclass(frozen=True)
class Result:
    name: str
    method: str
    statistic: str
    p: float
    plot: Bars | Grid

    @property
    def passed(self) -> bool:
        return self.p >= SIGNIFICANCE


def judge_shuffles(shuffles: Sequence[bytes]) -> list[Result]:
    if len(shuffles) < MIN_SHUFFLES:
        raise ValueError(f"the battery needs at least {MIN_SHUFFLES} shuffles")
    return [test(shuffles) for test in _SHUFFLE_TESTS]


def judge_deals(decks: Sequence[bytes], cuts: Sequence[Cut]) -> list[Result]:
    return [_categories(decks, cuts), _deck_choice(cuts)]


def _card_by_position(shuffles: Sequence[bytes]) -> Result:
    joined, due = b"".join(shuffles), len(shuffles) / DECK_SIZE
    # Every row and column has a fixed total, which the 51/52 in each cell's variance allows for.
    shrink = 1 - 1 / DECK_SIZE
    deviation = math.sqrt(due * shrink)
    columns = (joined[position::DECK_SIZE] for position in range(DECK_SIZE))
    scores = [[(c.count(card) - due) / deviation for card in range(DECK_SIZE)] for c in columns]
    statistic = shrink**2 * sum(score**2 for row in scores for score in row)
    method = "How often each of the 52 values lands in each of the 52 positions."
    return _chi_square("Card by position", method, statistic, (DECK_SIZE - 1) ** 2, Grid(scores))


def _runs(shuffles: Sequence[bytes]) -> Result:
    falls = Counter(sum(map(gt, shuffle, shuffle[1:])) for shuffle in shuffles)
    return _fit(
        "Runs",
        "The number of rising runs in a shuffle, against the Eulerian numbers.",
        "rising runs",
        {str(count + 1): falls[count] for count in range(DECK_SIZE)},
        odds.run_odds(DECK_SIZE),
    )


def _correlation_within(shuffles: Sequence[bytes]) -> Result:
    mean, variance = odds.neighbour_moments(DECK_SIZE)
    offset = (DECK_SIZE + 1) * _MIDDLE**2
    # The sum of neighbours' products as if the values were centred, without centring each.
    sums = (sum(map(mul, s, s[1:])) + _MIDDLE * (s[0] + s[-1]) - offset for s in shuffles)
    return _mean_score(
        "Serial correlation within a shuffle",
        "Each value against the next, scored by its exact mean and variance.",
        [(total - mean) / math.sqrt(variance) for total in sums],
    )


def _correlation_between(shuffles: Sequence[bytes]) -> Result:
    offset, deviation = DECK_SIZE * _MIDDLE**2, _SQUARES / math.sqrt(DECK_SIZE - 1)
    return _mean_score(
        "Serial correlation between shuffles",
        "Spearman's correlation of each shuffle with the next.",
        [(sum(map(mul, *pair)) - offset) / deviation for pair in pairwise(shuffles)],
    )


def _coupon_collector(shuffles: Sequence[bytes]) -> Result:
    lengths: Counter[int] = Counter()
    seen: set[int] = set()
    start = 0
    for drawn, shuffle in enumerate(shuffles, 1):
        seen.add(shuffle[drawn % DECK_SIZE] // len(SUITS))
        if len(seen) == len(RANKS):
            lengths[min(drawn - start, LONGEST_COLLECTION)] += 1
            seen, start = set(), drawn
    if len(shuffles) - start >= LONGEST_COLLECTION:
        lengths[LONGEST_COLLECTION] += 1
    counts = {str(length): lengths[length] for length in range(len(RANKS), LONGEST_COLLECTION)}
    return _fit(
        "Coupon collector",
        "How many shuffles it takes to see all 13 ranks, with one card from each shuffle.",
        "shuffles needed",
        counts | {f"{LONGEST_COLLECTION}+": lengths[LONGEST_COLLECTION]},
        odds.coupon_odds(len(RANKS), LONGEST_COLLECTION),
    )


def _duplicates(shuffles: Sequence[bytes]) -> Result:
    total = len(shuffles)

    def repeats(length: int) -> tuple[int, float]:
        kinds = math.perm(DECK_SIZE, length)
        due = total + kinds * math.expm1(total * math.log1p(-1 / kinds))
        return total - len({shuffle[:length] for shuffle in shuffles}), due

    length = next(n for n in range(2, 9) if total < 2 * MAX_REPEAT_SHARE * math.perm(DECK_SIZE, n))
    lengths = range(length - 1, length + 2)
    seen, due = zip(*map(repeats, lengths), strict=True)
    whole = total - len(set(shuffles))
    return Result(
        "Duplicates",
        f"Shuffles that repeat an earlier one's first {length} values. None may repeat all 52.",
        f"{seen[1]:,} repeats, {due[1]:,.1f} expected; {whole:,} whole",
        0.0 if whole else odds.poisson_p(seen[1], due[1]),
        Bars("values compared", [*map(str, lengths), "52"], [*seen, whole], [*due, 0], True),
    )


def _categories(decks: Sequence[bytes], cuts: Sequence[Cut]) -> Result:
    seen: Counter[int] = Counter()
    for deck, cut in zip(decks, cuts, strict=True):
        hole = [deck[cut.slots[position]] for position in hole_positions(1)]
        flop = [deck[cut.slots[position]] for position in BOARD_POSITIONS[:3]]
        seen[category_of(greek_rank(hole, flop))] += 1
    hands = odds.FIVE_CARD_HANDS
    return _fit(
        "Hand categories",
        "Seat 1's hand on the flop, against the exact odds of five cards.",
        "",
        {category.name.lower().replace("_", " "): seen[category] for category in hands},
        [ways / math.comb(DECK_SIZE, 5) for ways in hands.values()],
        log_scale=True,
    )


def _deck_choice(cuts: Sequence[Cut]) -> Result:
    seen = Counter(cut.deck for cut in cuts)
    counts = {str(deck): seen[deck] for deck in range(DECKS)}
    method = "Which of the two sealed decks the cut picks."
    return _fit("Choice of deck", method, "deck", counts, [1 / DECKS] * DECKS)


def _fit(
    name: str,
    method: str,
    axis: str,
    counts: dict[str, int],
    chances: Sequence[float],
    log_scale: bool = False,
) -> Result:
    observed = list(counts.values())
    expected = [chance * sum(observed) for chance in chances]
    statistic, freedom = odds.goodness_of_fit(observed, chances)
    plot = Bars(axis, list(counts), observed, expected, log_scale)
    if not freedom:
        return Result(name, method, "too few events to compare", 0.0, plot)
    return _chi_square(name, method, statistic, freedom, plot)


def _chi_square(
    name: str, method: str, statistic: float, freedom: int, plot: Bars | Grid
) -> Result:
    text = f"χ² = {statistic:,.1f}, df = {freedom:,}"
    return Result(name, method, text, odds.chi_square_p(statistic, freedom), plot)


def _mean_score(name: str, method: str, scores: Sequence[float]) -> Result:
    z = fmean(scores) * math.sqrt(len(scores))
    quarters = range(-16, 17)
    seen = Counter(max(quarters[0], min(quarters[-1], round(4 * score))) for score in scores)
    cdf = NormalDist(sigma=4).cdf
    plot = Bars(
        "standard deviations (expected: the normal approximation)",
        [f"{quarter / 4:g}" for quarter in quarters],
        [seen[quarter] for quarter in quarters],
        [len(scores) * (cdf(quarter + 0.5) - cdf(quarter - 0.5)) for quarter in quarters],
    )
    return Result(name, method, f"z = {z:+.2f}", odds.normal_p(z), plot)


_SHUFFLE_TESTS: tuple[Callable[[Sequence[bytes]], Result], ...] = (
    _card_by_position,
    _runs,
    _correlation_within,
    _correlation_between,
    _coupon_collector,
    _duplicates,
)
