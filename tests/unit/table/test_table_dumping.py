"""The rule that flags one-way chip flow."""

import pytest

from greekholdem.table.integrity.dumping_rule import WINDOW, evidence, flows


def test_a_losers_chips_go_to_the_winners_in_proportion_and_small_flows_do_not_count():
    nets = {"a": 300, "b": -360, "c": 100, "d": -40}
    assert list(flows(nets, big_blind=4)) == [("a", "b", -270), ("b", "c", 90)]
    assert list(flows({"a": -100, "b": 95}, big_blind=4)) == [("a", "b", 95)]  # not the rake
    assert list(flows({"a": -39, "b": 39}, big_blind=4)) == []
    assert list(flows({"a": 0, "b": 0}, big_blind=4)) == []


@pytest.mark.parametrize(
    ("amounts", "hands"),
    [
        ([100] * 11, 0),
        ([100] * 12, 12),
        ([-100] * 12, 12),
        ([100] * 30, WINDOW),
        ([100, -100] * 10, 0),
        ([100] * 11 + [10**15], 0),  # one bad beat
        ([100, -100] * 50 + [100] * 12, 12),  # An honest past hides nothing.
        ([500] * 7 + [-100] + [500] * 7, 15),  # Nor does a token loss.
    ],
)
def test_only_a_steady_one_way_run_is_evidence(amounts, hands):
    assert evidence(amounts) == hands
