"""Timing, hours and styles."""

from random import Random

import pytest

from greekholdem.table.integrity.signals import bots
from greekholdem.v1 import integrity_pb2 as pb
from tests.support.watched_hands import Watcher

HOLES = {"ann": "Ac Qd", "bob": "7c 3d"}


@pytest.mark.parametrize(
    ("think_ms", "flagged"),
    [
        (lambda rng: 5, True),
        (lambda rng: rng.gauss(2000, 200), True),
        (lambda rng: rng.uniform(1000, 4000), True),
        (lambda rng: 250 + rng.lognormvariate(8, 0.5), False),
        (lambda rng: None, False),
    ],
)
def test_times_that_hardly_vary_or_are_never_long_make_a_finding(think_ms, flagged):
    watcher, rng = Watcher(), Random(1)
    for _ in range(bots.MOVES_TIMED):
        watcher.play(HOLES, ["f"], think_ms=think_ms(rng))
    assert watcher.signals() == ({(pb.SIGNAL_REGULAR_TIMING, "ann")} if flagged else set())


@pytest.mark.parametrize(
    ("hours_a_day", "days", "flagged"),
    [(24, 1, False), (24, 2, True), (19, 3, True), (16, 7, True), (14, 30, False)],
)
def test_hours_that_leave_no_time_to_sleep_make_a_finding(hours_a_day, days, flagged):
    watcher = Watcher()
    for hour in range(24 * days):
        for _ in range(2 * (hour % 24 < hours_a_day)):
            watcher.play(HOLES, ["f"], at_ms=(500_000 + hour) * bots.HOUR_MS)
    assert watcher.signals() == ({(pb.SIGNAL_LONG_HOURS, "ann")} if flagged else set())


def style(name, seed, raises=0.3, size=300, think_ms=3000):
    watcher, rng = Watcher(), Random(seed)
    while not watcher.styles:
        moves = [size, "f"] if rng.random() < raises else ["f"]
        taken_ms = think_ms * rng.lognormvariate(0, 0.6)
        watcher.play({name: "Ac Qd", "other": "7c 3d"}, moves, think_ms=taken_ms)
    return watcher.styles[0]


def test_accounts_are_alike_only_if_their_moves_sizes_and_times_all_are():
    first = style("ann", 1)
    assert bots.alike(first, style("bob", 2), ()).players == ["ann", "bob"]
    for difference in {"raises": 0.4}, {"size": 220}, {"think_ms": 3600}:
        assert not bots.alike(first, style("bob", 2, **difference), ())
