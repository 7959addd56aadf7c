import math
import random
import statistics
from collections import Counter
from itertools import islice, pairwise, permutations, product

import pytest

from greekholdem.fairness import Cut
from greekholdem.lab import odds, samples
from greekholdem.lab.battery import judge_deals, judge_shuffles
from greekholdem.lab.report import judge, page

COUNT = 10_000


def seeded(source, seed):
    chance = random.Random(seed)
    return list(islice(source(lambda: chance.randbytes(32)), COUNT))


@pytest.fixture(scope="module")
def decks():
    return seeded(samples.decks, 1)


@pytest.fixture(scope="module")
def cuts():
    return seeded(samples.cuts, 2)


def fisher_yates(pick):
    chance = random.Random(3)

    def shuffle():
        order = bytearray(range(52))
        for last in range(51, 0, -1):
            chosen = pick(chance, last)
            order[last], order[chosen] = order[chosen], order[last]
        return bytes(order)

    return [shuffle() for _ in range(COUNT)]


def failed(results):
    return {result.name for result in results if not result.passed}


def test_our_shuffles_pass(decks, cuts):
    assert judge(decks, cuts).failures == []


def test_a_sattolo_cut_fails_although_a_fair_deck_hides_it(decks, cuts):
    sattolo = fisher_yates(lambda chance, last: chance.randrange(last))
    report = judge(decks, [Cut(cut.deck, slots) for cut, slots in zip(cuts, sattolo, strict=True)])
    assert "Public cut: card by position" in report.failures
    assert all(failure.startswith("Public cut") for failure in report.failures)
    assert "Failed.</span> Public cut: card by position" in page(report)


def test_modulo_bias_fails():
    biased = fisher_yates(lambda chance, last: chance.randrange(256) % (last + 1))
    assert "Card by position" in failed(judge_shuffles(biased))


def test_each_test_catches_a_fault_of_its_own_kind(decks, cuts):
    def some(change):
        return [change(deck) if index % 20 == 0 else deck for index, deck in enumerate(decks)]

    clumped = some(lambda deck: bytes(sorted(deck[:16])) + deck[16:])
    assert {"Runs", "Serial correlation within a shuffle"} <= failed(judge_shuffles(clumped))
    twice = [each for deck in decks[:2000] for each in (deck, deck[-1:] + deck[:-1])]
    assert "Coupon collector" in failed(judge_shuffles(twice))
    echoed = [each for deck in decks[:2000] for each in (deck, deck[25::-1] + deck[26:])]
    assert "Serial correlation between shuffles" in failed(judge_shuffles(echoed))
    assert failed(judge_shuffles([*decks, decks[5]])) == {"Duplicates"}
    unshuffled = [Cut(0, bytes(range(52)))] * COUNT
    assert len(failed(judge_deals(some(lambda _: bytes(range(52))), unshuffled))) == 2


def test_a_deck_that_is_never_shuffled_fails_without_crashing():
    report = judge([bytes(range(52))] * 2000, [Cut(0, bytes(range(52)))] * 2000)
    assert len(report.failures) >= 12
    assert "Failed." in page(report)


def test_the_exact_odds_match_a_count_of_every_case():
    orders = list(permutations(range(7)))
    falls = Counter(sum(a > b for a, b in pairwise(order)) for order in orders)
    assert odds.run_odds(7) == pytest.approx([falls[n] / len(orders) for n in range(7)])
    sums = [sum((a - 3) * (b - 3) for a, b in pairwise(order)) for order in orders]
    assert odds.neighbour_moments(7) == pytest.approx(
        (statistics.mean(sums), statistics.pvariance(sums))
    )
    needed = Counter(
        next((n for n in range(3, 6) if len(set(draws[:n])) == 3), 6)
        for draws in product(range(3), repeat=5)
    )
    assert odds.coupon_odds(3, 6) == pytest.approx([needed[n] / 3**5 for n in range(3, 7)])
    assert sum(odds.FIVE_CARD_HANDS.values()) == math.comb(52, 5)


@pytest.mark.parametrize(
    ("statistic", "freedom", "p"),
    [(3.841, 1, 0.05), (9.210, 2, 0.01), (20.515, 5, 0.001), (77.929, 100, 0.95)],
)
def test_chi_square_tails_match_the_printed_tables(statistic, freedom, p):
    assert odds.chi_square_p(statistic, freedom) == pytest.approx(p, rel=1e-3)


def test_the_other_tails_are_two_sided():
    assert odds.normal_p(-1.96) == pytest.approx(0.05, rel=1e-3)
    assert odds.poisson_p(0, 5) == pytest.approx(2 * math.exp(-5))
    assert odds.poisson_p(1, 0.01) == pytest.approx(2 * (1 - math.exp(-0.01)))
