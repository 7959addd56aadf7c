"""The exact distributions that a uniform shuffle follows, and the p-values built on them."""

import math
from collections.abc import Sequence
from itertools import pairwise

from greekholdem.engine import Category

MIN_EXPECTED = 10  # in a cell of a chi-square test; sparser cells are pooled

# Of the 2,598,960 hands of five cards.
FIVE_CARD_HANDS = {
    Category.HIGH_CARD: 1_302_540,
    Category.PAIR: 1_098_240,
    Category.TWO_PAIR: 123_552,
    Category.THREE_OF_A_KIND: 54_912,
    Category.STRAIGHT: 10_200,
    Category.FLUSH: 5_108,
    Category.FULL_HOUSE: 3_744,
    Category.FOUR_OF_A_KIND: 624,
    Category.STRAIGHT_FLUSH: 36,
    Category.ROYAL_FLUSH: 4,
}


def run_odds(size: int) -> list[float]:
    """The chances of 1, 2, ... `size` rising runs in a shuffle: the Eulerian numbers."""
    row = [1]
    for n in range(2, size + 1):
        padded = [0, *row, 0]
        row = [(n - k) * padded[k] + (k + 1) * padded[k + 1] for k in range(n)]
    return [ways / math.factorial(size) for ways in row]


def coupon_odds(kinds: int, longest: int) -> list[float]:
    """The chances that seeing every kind takes `kinds`, ... `longest` or more draws."""

    def done_by(draws: int) -> float:
        ways = sum((-1) ** k * math.comb(kinds, k) * (kinds - k) ** draws for k in range(kinds + 1))
        return float(ways / kinds**draws)

    done = [0.0, *map(done_by, range(kinds, longest)), 1.0]
    return [later - earlier for earlier, later in pairwise(done)]


def neighbour_moments(size: int) -> tuple[float, float]:
    """The mean and variance of the sum of neighbours' products, with values centred on zero."""
    values = [value - (size - 1) / 2 for value in range(size)]
    squares, fourths = sum(v**2 for v in values), sum(v**4 for v in values)
    pairs = size - 1
    same = (squares**2 - fourths) / math.perm(size, 2)
    overlapping = (2 * fourths - squares**2) / math.perm(size, 3)
    apart = (3 * squares**2 - 6 * fourths) / math.perm(size, 4)
    second = pairs * same + 2 * (pairs - 1) * overlapping + (pairs - 1) * (pairs - 2) * apart
    mean = -squares / size
    return mean, second - mean**2


def goodness_of_fit(observed: Sequence[int], odds: Sequence[float]) -> tuple[float, int]:
    """Pearson's chi-square and its degrees of freedom."""
    total = sum(observed)
    cells = [[0.0, 0.0]]
    for seen, chance in zip(observed, odds, strict=True):
        if cells[-1][1] >= MIN_EXPECTED:
            cells.append([0.0, 0.0])
        cells[-1][0] += seen
        cells[-1][1] += chance * total
    if cells[-1][1] < MIN_EXPECTED:
        cells[-2:] = [[sum(column) for column in zip(*cells[-2:], strict=True)]]
    return sum((seen - due) ** 2 / due for seen, due in cells), len(cells) - 1


def chi_square_p(statistic: float, freedom: int) -> float:
    """The upper tail, by the finite series that a whole number of degrees of freedom allows."""
    if statistic <= 0:
        return 1.0
    half, odd = statistic / 2, freedom % 2
    terms = (_poisson(half, k + odd / 2) for k in range(freedom // 2))
    return min(1.0, odd * math.erfc(math.sqrt(half)) + math.fsum(terms))


def normal_p(z: float) -> float:
    """Both tails."""
    return math.erfc(abs(z) / math.sqrt(2))


def poisson_p(seen: int, mean: float) -> float:
    """Twice the nearer tail."""
    at_most = chi_square_p(2 * mean, 2 * (seen + 1))
    at_least = 1 - at_most + _poisson(mean, seen)
    return max(0.0, min(1.0, 2 * at_most, 2 * at_least))


def _poisson(mean: float, count: float) -> float:
    return math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
