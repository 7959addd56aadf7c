"""Tables that are halted or in quarantine, and their repair."""

import asyncio

from starlette.responses import Response

from greekholdem.client.back_office.oversight import Oversight
from greekholdem.runtime.errors import Refusal
from greekholdem.v1 import oversight_pb2 as pb
from greekholdem.v1.oversight_pb2_grpc import OversightServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import (
    Badge,
    Button,
    Moment,
    Row,
    Table,
    address,
)
from greekholdem.web.console.context import SLOW_CALL_TIMEOUT_S, StaffContext
from greekholdem.web.console.forms.actions import Action, Reasoned
from greekholdem.web.console.forms.fields import (
    Count,
    Switch,
)
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Notice, Sheet

# After a fix, the refusal stands until a worker has tried the settlement again.
RECOVERY_POLLS, RECOVERY_POLL_S = 20, 0.25


class _Fix(Reasoned):
    roles = roles.FINANCE

    async def prepare(self) -> None:
        self.table_id = self.context.in_path("table_id")
        self.facts = {"Table": Table(self.table_id)}
        self.stub = OversightServiceStub(self.context.api.tables)

    async def outcome(self) -> str:
        for _ in range(RECOVERY_POLLS):
            if not await _is_halted(self.context, self.table_id):
                return "Its settlements have been taken, and it is no longer halted."
            await asyncio.sleep(RECOVERY_POLL_S)
        return "Its settlements are being tried. Its page shows the result as soon as there is one."


class Retry(_Fix):
    verb, words = "retry", "Retry"
    about = (
        "The waiting settlements are tried at once, as they are. A table in quarantine is loaded"
        " again."
    )

    async def run(self) -> str:
        request = pb.RetryTableRequest(table_id=self.table_id, **self.signed)
        await self.context.call(self.stub.RetryTable, request)
        return await self.outcome()


class Repair(_Fix):
    verb, words = "repair", "Repair"
    about = (
        "The waiting settlements are made again from the table's log. The log and the ledger stay"
        " as they are."
    )

    async def run(self) -> str:
        request = pb.RepairTableRequest(table_id=self.table_id, **self.signed)
        self.store_in(request)
        await self.context.call(self.stub.RepairTable, request, SLOW_CALL_TIMEOUT_S)
        return f"The table is repaired. {await self.outcome()}"


class Waive(Repair):
    verb, words, danger, roles = "waive", "Waive a closing", True, roles.ADMINS
    about = (
        "Only for a hand that the ledger has and that the dealer will never close. The halt ends,"
        " but that hand has no valid receipt, and every audit reports it."
    )
    waive_closing = Count("Settlement", "The number that the refusal names.", required=True)


class PayOut(_Fix):
    verb, words, danger, roles = "pay-out", "Pay out", True, roles.ADMINS
    about = (
        "The table closes for good. A hand in play is void, and each player is paid what the ledger"
        " holds for their seat."
    )
    void_unsettled = Switch(
        "Give up the settlements that the wallet refuses",
        "Those hands then move no money. Compensate their winners with adjustments.",
    )

    async def run(self) -> str:
        self.store_in(request := pb.PayOutTableRequest(table_id=self.table_id, **self.signed))
        paid = await self.context.call(self.stub.PayOutTable, request, SLOW_CALL_TIMEOUT_S)
        return f"The table is closed. Players who are being paid: {len(paid.payments)}."


def queue(context: StaffContext) -> Listing:
    def row(halt: pb.Halt) -> Row:
        refused = f"Settlement {halt.settlement} was refused: " * bool(halt.settlement)
        inspect = Button("Inspect", address("incidents", "halts", halt.table_id))
        return (
            Table(halt.table_id),
            Badge("in quarantine" if halt.quarantined else "halted", "bad"),
            refused + halt.refusal,
            Moment(halt.queued_at_ms),
            halt.waiting,
            inspect if context.may(roles.MONEY) else None,
        )

    method = OversightServiceStub(context.api.tables).ListHalts
    fetch = paged(context, method, pb.ListHaltsRequest(), lambda page: map(row, page.halts))
    headings = "Table", "State", "Cause", "Since", "Settlements waiting", ""
    return Listing("Halted tables", headings, fetch, key="halts", csv=False)


async def halts(context: StaffContext) -> Response:
    about = (
        "A table halts if the wallet or the dealer refuses one of its settlements, and goes into"
        " quarantine if it cannot load or commit. Finance or an admin can put it right."
    )
    return await Sheet("Halted tables", [queue(context)], about, every_ms=3000).show(context)


async def inspect(context: StaffContext) -> Response:
    table_id, method = (
        context.in_path("table_id"),
        OversightServiceStub(context.api.tables).InspectTable,
    )
    found = await context.call(
        method, pb.InspectTableRequest(table_id=table_id), SLOW_CALL_TIMEOUT_S
    )
    sheet = Sheet("A table's settlements", facts={"Table": Table(table_id)})
    well = (
        "It has been paid out." if found.paid_out else "Its log, its outbox and the ledger agree."
    )
    sheet.notices = [Notice(f"{problem}.", "bad") for problem in found.problems] or [
        Notice(well, "good")
    ]
    sheet.figures = {
        "Last in the log": found.logged_through or "none",
        "Last in the ledger": found.settled_through,
        "Waiting": found.waiting,
        "Wrong or missing": found.entries_to_repair,
    }
    stuck = found.quarantined or bool(found.problems and found.waiting)
    offered: dict[type[Action], bool] = {
        Repair: bool(found.entries_to_repair),
        Retry: stuck,
        Waive: stuck and not found.entries_to_repair and not found.quarantined,
        PayOut: stuck,
    }
    sheet.buttons = [
        k.button(context, "incidents", "halts", table_id) for k in offered if offered[k]
    ]
    sheet.every_ms = 5000 if stuck else 0
    return await sheet.show(context)


async def _is_halted(context: StaffContext, table_id: str) -> bool:
    oversight = Oversight(context.api.tables, context.caller)
    try:
        return table_id in [halt.table_id async for halt in oversight.halts()]
    except Refusal:  # The fix is made all the same.
        return True


PAGES = [
    Page("/incidents", halts),
    Page(
        "/incidents/halts/{table_id}", inspect, roles.MONEY, actions=(Retry, Repair, Waive, PayOut)
    ),
]
