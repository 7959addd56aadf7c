"""Where each loss of a case stands with its repayment.

A repayment is an adjustment whose id is `case-<case>-<the loss's place>`, with `-<try>` added after
a rejection. So two people who repay one case at once make one adjustment.
"""

import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from greekholdem.client.money.accounting import Accounting
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1.accounting_pb2 import (
    ADJUSTMENT_STATUS_PENDING,
    ADJUSTMENT_STATUS_POSTED,
    Adjustment,
)
from greekholdem.v1.integrity_pb2 import Case, CaseLoss

_KEY = re.compile("case-([0-9]{1,18})-[0-9]+(?:-[0-9]+)?")


class Repayment(NamedTuple):
    loss: CaseLoss
    standing: Adjustment | None  # this case's, if one is pending or posted
    other_case: int  # one that repays this player for some of the same hands, or 0
    key: str  # for a new proposal

    @property
    def obstacle(self) -> str:
        if self.standing or not self.other_case:
            return ""
        return (
            f"case {self.other_case} already repays {self.loss.player_id} for some of these hands;"
            " propose an adjustment for any rest"
        )


def case_repaid_by(adjustment: Adjustment) -> int:
    """0 if it is no repayment."""
    return int(found[1]) if (found := _KEY.fullmatch(adjustment.adjustment_id)) else 0


async def repayment_of(
    case: Case, place: int, accounting: Accounting, read_case: Callable[[int], Awaitable[Case]]
) -> Repayment:
    """`place` counts the case's losses from 1."""
    loss, standing, other_case, tries = case.losses[place - 1], None, 0, 0
    async for known in accounting.adjustments(loss.player_id):
        if known.currency != loss.currency or not (repaid := case_repaid_by(known)):
            continue
        stands = known.status in (ADJUSTMENT_STATUS_PENDING, ADJUSTMENT_STATUS_POSTED)
        if repaid == case.case_id:
            standing, tries = known if stands else standing, tries + 1
        elif stands and _hands(case, loss) & await _hands_of(repaid, loss, read_case):
            other_case = repaid
    key = f"case-{case.case_id}-{place}" + f"-{tries + 1}" * bool(tries)
    return Repayment(loss, standing, other_case, key)


def _hands(case: Case, loss: CaseLoss) -> set[tuple[str, int]]:
    return {(hand.table_id, hand.hand) for hand in case.hands if loss.player_id in hand.nets}


async def _hands_of(
    case_id: int, loss: CaseLoss, read_case: Callable[[int], Awaitable[Case]]
) -> set[tuple[str, int]]:
    try:
        return _hands(await read_case(case_id), loss)
    except Refusal as refusal:
        if refusal.reason is Reason.NOT_FOUND:  # Someone's own key only looks like ours.
            return set()
        raise
