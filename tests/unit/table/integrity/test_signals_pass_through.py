import pytest

from greekholdem.table.integrity.signals.pass_through import PERIOD_MS, Turnover, withdraw


@pytest.mark.parametrize(
    ("deposited", "staked", "withdrawals", "at_ms", "flagged"),
    [
        (5000, 999, [5000], 1, 1),
        (5000, 1000, [5000], 1, 0),
        (999, 0, [50_000], 1, 0),
        (5000, 0, [400, 400, 400, 400], 1, 1),
        (5000, 0, [5000], PERIOD_MS + 1, 0),
    ],
)
def test_a_deposit_that_soon_leaves_unplayed_makes_one_finding(
    deposited, staked, withdrawals, at_ms, flagged
):
    turnover = Turnover(staked=10**9)  # Play before the deposit is no excuse.
    turnover.deposit(deposited, 0)
    turnover.staked += staked
    found = [withdraw(turnover, "ann", "EUR", amount, at_ms, 1000) for amount in withdrawals]
    assert sum(map(bool, found)) == flagged
