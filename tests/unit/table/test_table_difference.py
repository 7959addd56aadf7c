"""Money that several checks find wrong is counted once."""

import pytest

from greekholdem.internal.v1.ledger_pb2 import Discrepancy
from greekholdem.table.reconciliation.difference import differences


def found(amount, currency="EUR", **where):
    return Discrepancy(amount=amount, currency=currency, **where)


@pytest.mark.parametrize(
    ("problems", "expected"),
    [
        pytest.param(
            [found(500, account="a"), found(500, account="a"), found(500, total="currency")],
            {"EUR": 500},
            id="one balance, seen three times",
        ),
        pytest.param(
            [found(500, account="a"), found(300, account="b"), found(200, total="currency")],
            {"EUR": 800},
            id="two balances that partly cancel",
        ),
        pytest.param(
            [
                found(2, total="transaction"),
                found(3, total="transaction"),
                found(5, total="currency"),
            ],
            {"EUR": 5},
            id="money from nowhere, twice",
        ),
        pytest.param(
            [found(500, account="a"), found(70), found(4, "JPY", total="currency")],
            {"EUR": 570, "JPY": 4},
            id="the ledger, an outbox and another currency",
        ),
        pytest.param([found(0, "", total="settlements")], {}, id="a problem with no amount"),
    ],
)
def test_each_wrong_amount_is_counted_once(problems, expected):
    assert dict(differences(problems)) == expected
