"""Operators' own wallets: positions, calls, webhooks and statements."""

import asyncio
from typing import Any

from starlette.datastructures import UploadFile
from starlette.responses import Response
from wtforms import FileField

from greekholdem.client.money import comparison
from greekholdem.client.money.operator_file import read_lines
from greekholdem.runtime import room_ids
from greekholdem.runtime.fields import check_id
from greekholdem.v1 import operator_pb2 as pb
from greekholdem.v1.operator_pb2_grpc import OperatorServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import (
    Badge,
    Button,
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
from greekholdem.web.console.finance.periods import Days, today
from greekholdem.web.console.forms.actions import Action, Reasoned
from greekholdem.web.console.listings import Listing, paged, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Notice, Sheet
from greekholdem.wire.words import duration

_TONES = {pb.CALL_STATE_DONE: "good", pb.CALL_STATE_PENDING: "warn", pb.CALL_STATE_FAILED: "bad"}
_HEADINGS = "Stored", "Operator", "Player", "Call", "Amount", "State", "Last answer", "Id", ""


class _OnOperator(Action):
    async def prepare(self) -> None:
        self.operator = check_id("operator", self.context.asked("operator"))
        self.facts = {"Operator": self.operator}


class SendAgain(_OnOperator, Reasoned):
    verb, words, roles = "resend", "Send again", roles.SUPPORT_AND_FINANCE
    about = "It is sent now, with its first id, so the operator cannot count it twice."

    async def prepare(self) -> None:
        await super().prepare()
        self.facts["Call"] = Code(self.context.asked("call") or "all that are undelivered")

    async def run(self) -> str:
        call = self.context.asked("call")
        which: Any = {"transaction_ids": [call]} if call else {"operator": self.operator}
        due = await self.context.wallet.operators.resend(self.reason.value, **which)
        return f"Calls that are being sent again: {due}." if due else "Nothing was waiting."


class Hold(_OnOperator, Reasoned):
    verb, words, danger, roles = "hold", "Hold credits", True, roles.FINANCE_ALONE
    about = "No credit is sent to it until you release them. The money waits in players' accounts."

    async def run(self) -> str:
        await self.context.wallet.operators.hold_credits(self.operator, self.reason.value)
        return f"Credits to {self.operator} are held."


class Release(_OnOperator, Reasoned):
    verb, words, roles = "release", "Release credits", roles.FINANCE_ALONE
    about = "They are sent at once. After a restore, compare statements and correct balances first."

    async def run(self) -> str:
        await self.context.wallet.operators.release_credits(self.operator, self.reason.value)
        return f"Credits to {self.operator} are released."


class Compare(_OnOperator):
    verb, words, roles = "compare", "Compare with their file", roles.MONEY
    about = "This names each difference between our statement and theirs, and changes nothing."
    file = FileField(
        "Their CSV",
        description="It needs the columns transaction_id and amount, in minor units: 5.00 is 500.",
    )

    async def prepare(self) -> None:
        await super().prepare()
        self.days = Days(self.context.request.query_params, first=today()).days
        self.facts |= {
            "Period": " to ".join(filter(None, self.days[:2])),
            "Time zone": self.days[2],
        }

    async def run(self) -> Response:
        try:
            if not isinstance(upload := self.file.data, UploadFile) or not upload.filename:
                raise ValueError("choose a file")
            theirs = await asyncio.to_thread(read_lines, await upload.read())
        except ValueError as error:
            self.file.errors = [str(error)]
            return await self.show(400)
        found = await comparison.compare(
            self.context.wallet.operators, self.operator, self.days, theirs
        )
        rows = ((Code(d.transaction_id), d.line, d.problem) for d in found.differences)
        headings = "Id", "Their line", "Difference"
        listing = Listing(
            "Differences", headings, whole(rows), csv=False, size=len(found.differences)
        )
        verdict = Notice(found.in_words(), "bad" if found.differences else "good")
        sheet = Sheet("Comparison", [listing], facts=self.facts, notices=[verdict])
        return await sheet.show(self.context)


def _row(context: StaffContext, call: pb.OperatorCall) -> Row:
    prefix = "" if call.operator == room_ids.HOUSE else room_ids.prefix_of(call.operator)
    stuck = call.state in (pb.CALL_STATE_PENDING, pb.CALL_STATE_FAILED)
    again = call.type == pb.CALL_TYPE_WEBHOOK or (stuck and call.type != pb.CALL_TYPE_DEBIT)
    which = {"operator": call.operator, "call": call.transaction_id}
    return (
        Moment(call.created_at_ms),
        call.operator,
        Player(prefix + call.player_id) if call.player_id else None,
        f"{word(call, 'type')}: {call.kind.replace('_', ' ')}",
        Money(call.amount, call.currency) if call.currency else None,
        [Badge(word(call, "state"), _TONES.get(call.state, "muted")), f"tries: {call.tries}"],
        call.last_answer,
        Code(call.transaction_id),
        SendAgain.button(context, "operators", **which) if again else None,
    )


def calls(context: StaffContext, title: str = "Calls to their operator", **which: Any) -> Listing:
    fetch = paged(
        context,
        OperatorServiceStub(context.api.wallets).ListOperatorCalls,
        pb.ListOperatorCallsRequest(**which),
        lambda page: (_row(context, call) for call in page.calls),
    )
    return Listing(title, _HEADINGS, fetch, key="webhooks" if which.get("webhooks") else "calls")


def stuck(context: StaffContext) -> Listing:
    return calls(context, "Stuck credits", undelivered_only=True)


def with_id(context: StaffContext, text: str) -> Listing:
    return calls(context, "Calls to operators", transaction_ids=[text])


async def undelivered(context: StaffContext) -> Response:
    about = (
        "What an operator has not yet taken. Each is tried again by itself; a webhook for three"
        " days."
    )
    hooks = calls(context, "Undelivered webhooks", undelivered_only=True, webhooks=True)
    return await Sheet("Stuck credits", [stuck(context), hooks], about, every_ms=5000).show(context)


async def operators(context: StaffContext) -> Response:
    def waiting(count: int, age_ms: int) -> str:
        return f"{count:,}, the oldest for {duration(age_ms - age_ms % 1000)}" if count else "none"

    def row(each: pb.Operator) -> Row:
        name = each.name
        hooks = waiting(each.waiting_webhooks, each.oldest_webhook_age_ms)
        hooks += f"; {each.failed_webhooks:,} failed"
        backlog = each.waiting_calls or each.waiting_webhooks or each.failed_webhooks
        statement = Button("Statement", address("operators", "statement", operator=name))
        return (
            Link(name, address("operators", "calls", operator=name)),
            [
                "its own" if each.has_wallet else "ours",
                Badge("credits held", "bad") if each.credits_held else None,
            ],
            [Money(held.position, held.currency, True) for held in each.positions],
            waiting(each.waiting_calls, each.oldest_call_age_ms),
            hooks if each.has_webhooks else "off",
            [
                statement if each.has_wallet and context.may(roles.MONEY) else None,
                SendAgain.button(context, "operators", operator=name) if backlog else None,
                (Release if each.credits_held else Hold).button(context, "operators", operator=name)
                if each.has_wallet
                else None,
            ],
        )

    async def rows() -> list[Row]:
        return list(map(row, await context.wallet.operators.list()))

    headings = "Operator", "Wallet", "Position", "Calls waiting", "Webhooks waiting", ""
    about = (
        "A position below 0 is what that operator owes the room. “house” is the room's own players."
    )
    return await Sheet("Operators", [Listing("Positions", headings, whole(rows))], about).show(
        context
    )


async def of_operator(context: StaffContext) -> Response:
    name = check_id("operator", context.asked("operator"))
    listings = [
        calls(context, "Calls", operator=name),
        calls(context, "Webhooks", operator=name, webhooks=True),
    ]
    return await Sheet(f"Operator {name}", listings).show(context)


async def statement(context: StaffContext) -> Response:
    name = check_id("operator", context.asked("operator"))
    asked = Days(context.request.query_params, "operator", first=today())
    first, last, time_zone = asked.days
    period = {"operator": name, "first": first, "last": last, "time_zone": time_zone}

    def row(call: pb.OperatorCall) -> Row:
        what = word(call, "type"), word(call, "state"), call.player_id, call.kind.replace("_", " ")
        times = Moment(call.created_at_ms), Moment(call.ended_at_ms)
        return Code(call.transaction_id), *what, Money(call.amount, call.currency), *times

    fetch = paged(
        context,
        OperatorServiceStub(context.api.wallets).GetOperatorStatement,
        pb.GetOperatorStatementRequest(
            operator=name, first_day=first, last_day=last, time_zone=time_zone
        ),
        lambda page: map(row, page.calls),
    )
    headings = "Id", "Type", "State", "Their player", "For", "Amount", "Stored", "Ended"
    about = "The calls to its wallet that ended in this period, and those that are still pending."
    sheet = Sheet(
        f"Statement for {name}", [Listing("Calls", headings, fetch)], about, filters=asked
    )
    sheet.buttons = [Compare.button(context, "operators", "statement", **period)]
    return await sheet.show(context)


PAGES = [
    Page("/operators", operators, actions=(SendAgain, Hold, Release)),
    Page("/operators/calls", of_operator),
    Page("/operators/statement", statement, roles.MONEY, actions=(Compare,)),
    Page("/stuck-credits", undelivered),
]
