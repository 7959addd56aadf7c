"""Adjustments, which need a second person, and the withdrawals that are held."""

from starlette.responses import Response

from greekholdem.client.back_office.repayments import case_repaid_by
from greekholdem.money import money
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_id
from greekholdem.v1 import accounting_pb2 as pb
from greekholdem.v1 import cashier_pb2
from greekholdem.v1.accounting_pb2_grpc import AccountingServiceStub
from greekholdem.v1.cashier_pb2_grpc import CashierServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import (
    Badge,
    Cell,
    Code,
    Link,
    Moment,
    Money,
    Player,
    Row,
    address,
)
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.figures import word
from greekholdem.web.console.finance.transactions import transaction_link
from greekholdem.web.console.forms.actions import Reasoned
from greekholdem.web.console.forms.fields import Text
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet

_TONES = {
    pb.ADJUSTMENT_STATUS_PENDING: "warn",
    pb.ADJUSTMENT_STATUS_POSTED: "good",
    pb.ADJUSTMENT_STATUS_FAILED: "bad",
}


class _Deciding(Reasoned):
    async def prepare(self) -> None:
        wanted, accounting = self.context.asked("adjustment"), self.context.wallet.accounting
        async for each in accounting.adjustments(check_id("player", self.context.asked("player"))):
            if each.adjustment_id == wanted:
                self.adjustment = each
                self.facts = {
                    "Player": Player(each.player_id),
                    "Amount": Money(each.amount, each.currency, True),
                    "Proposed by": each.proposed_by,
                    "At": Moment(each.proposed_at_ms),
                    "Because": _reason(each),
                    "State": _state(each),
                }
                return
        raise Refusal(Reason.NOT_FOUND, "that player has no such adjustment")


class Approve(_Deciding):
    verb, words, roles = "approve", "Approve", roles.FINANCE
    about = "The money moves at once. This cannot be undone, but by another adjustment."
    reason = Text("Reason", "For the staff log. By default it is the proposal's.")

    async def prepare(self) -> None:
        await super().prepare()
        asked = self.adjustment
        found = await self.context.wallet.balances(asked.player_id)
        self.held = next((each for each in found if each.currency == asked.currency), None)
        missing = Badge(f"no account in {asked.currency}: check the currency", "bad")
        self.facts["They have"] = (
            Money(self.held.available, asked.currency) if self.held else missing
        )

    async def run(self) -> str:
        asked, accounting, held = self.adjustment, self.context.wallet.accounting, self.held
        short = -asked.amount > (held.available if held else 0) and not (
            held and held.operator_wallet
        )
        if (
            short and asked.status == pb.ADJUSTMENT_STATUS_PENDING
        ):  # The ledger would fail it for good.
            raise Refusal(
                Reason.INSUFFICIENT_FUNDS, "they have too little for it now, so it stays pending"
            )
        await accounting.approve_adjustment(asked.adjustment_id, self.reason.value or "")
        return f"The adjustment of {money(asked.amount, asked.currency, signed=True)} is posted."


class Reject(_Deciding):
    verb, words, danger, roles = "reject", "Reject", True, roles.SUPPORT_AND_FINANCE
    about = "It will never be posted."

    async def run(self) -> str:
        accounting = self.context.wallet.accounting
        await accounting.reject_adjustment(self.adjustment.adjustment_id, self.reason.value)
        return "The adjustment is rejected."


def listing(context: StaffContext, player_id: str = "", pending: bool = False) -> Listing:
    def row(each: pb.Adjustment) -> Row:
        return (
            Moment(each.proposed_at_ms),
            Player(each.player_id),
            Money(each.amount, each.currency, True),
            _reason(each),
            each.proposed_by,
            _state(each),
            _buttons(context, each),
        )

    fetch = paged(
        context,
        AccountingServiceStub(context.api.wallets).ListAdjustments,
        pb.ListAdjustmentsRequest(player_id=player_id, pending_only=pending),
        lambda page: map(row, page.adjustments),
    )
    headings = "Proposed", "Player", "Amount", "Reason", "By", "State", ""
    if pending:
        return Listing("Adjustments to approve", headings, fetch, key="pending")
    return Listing("Adjustments", headings, fetch, key="adjustments")


def queue(context: StaffContext) -> Listing:
    return listing(context, pending=True)


def _reason(each: pb.Adjustment) -> Cell:
    case_id = case_repaid_by(each)
    return Link(each.reason, address("cases", case_id)) if case_id else each.reason


def _state(each: pb.Adjustment) -> Cell:
    badge = Badge(word(each, "status"), _TONES.get(each.status, "muted"))
    return [
        badge,
        f"by {each.decided_by}" if each.decided_by else None,
        transaction_link(each.transaction_id),
    ]


def _buttons(context: StaffContext, each: pb.Adjustment) -> Cell:
    me = context.session.caller.subject
    if each.status != pb.ADJUSTMENT_STATUS_PENDING or each.player_id == me:
        return None
    which, own = (
        {"adjustment": each.adjustment_id, "player": each.player_id},
        each.proposed_by == me,
    )
    return [
        None if own else Approve.button(context, "adjustments", **which),
        Reject.button(context, "adjustments", **which)
        if own or context.may(roles.FINANCE)
        else None,
    ]


def holds(context: StaffContext, player_id: str = "") -> Listing:
    fetch = paged(
        context,
        CashierServiceStub(context.api.wallets).ListHolds,
        cashier_pb2.ListHoldsRequest(player_id=player_id),
        lambda page: (
            (Moment(h.time_ms), Player(h.player_id), Money(h.amount, h.currency), Code(h.key))
            for h in page.holds
        ),
    )
    about = (
        "Oldest first. Your payment system confirms or cancels each. To stop one, freeze its"
        " player."
    )
    headings = "Held since", "Player", "Amount", "Cashier's key"
    return Listing("Held withdrawals", headings, fetch, key="holds", about=about)


async def adjustments(context: StaffContext) -> Response:
    about = "Propose one on its player's page. Someone else, from finance or an admin, approves it."
    return await Sheet("Adjustments", [queue(context), listing(context)], about).show(context)


async def withdrawals(context: StaffContext) -> Response:
    return await Sheet("Held withdrawals", [holds(context)]).show(context)


PAGES = [
    Page("/adjustments", adjustments, actions=(Approve, Reject)),
    Page("/withdrawals", withdrawals),
]
