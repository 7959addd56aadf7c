"""Flags: chips that keep flowing one way between two players."""

from typing import ClassVar

from starlette.responses import Response

from greekholdem.v1 import oversight_pb2 as pb
from greekholdem.v1.oversight_pb2_grpc import OversightServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import Badge, Cell, Money, Player, Row, address, hand_link
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.figures import word
from greekholdem.web.console.forms.actions import Reasoned
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet


class Confirm(Reasoned):
    verb, words, danger, roles = "confirm", "Confirm", True, roles.SUPPORT
    about = (
        "This records, for good, that the chips were passed on purpose. It does nothing to the"
        " players."
    )
    verdict: ClassVar = pb.FLAG_VERDICT_CONFIRMED

    async def prepare(self) -> None:
        self.facts = {"Flag": self.context.number_in_path("flag_id")}

    @property
    def home(self) -> str:
        return address("flags")

    async def run(self) -> str:
        flag_id = self.context.number_in_path("flag_id")
        request = pb.JudgeFlagRequest(flag_id=flag_id, verdict=self.verdict, **self.signed)
        judged = await self.context.call(
            OversightServiceStub(self.context.api.tables).JudgeFlag, request
        )
        return f"The flag is {word(judged.flag, 'verdict')}."


class Dismiss(Confirm):
    verb, words, danger = "dismiss", "Dismiss", False
    about = "This records, for good, that it was a false alarm."
    verdict: ClassVar = pb.FLAG_VERDICT_DISMISSED


async def flags(context: StaffContext) -> Response:
    def row(flag: pb.Flag) -> Row:
        judged = f"{word(flag, 'verdict')} by {flag.judged_by}: {flag.reason}"
        buttons: Cell = [
            kind.button(context, "incidents", "flags", flag.flag_id) for kind in (Dismiss, Confirm)
        ]
        return (
            str(flag.flag_id),
            Player(flag.giver_id),
            Player(flag.taker_id),
            Money(flag.amount, flag.currency),
            [hand_link(hand.table_id, hand.hand) for hand in flag.hands],
            judged if flag.verdict else Badge("open", "warn"),
            None if flag.verdict else buttons,
        )

    def listing(title: str, key: str, include_judged: bool) -> Listing:
        method = OversightServiceStub(context.api.tables).ListFlags
        request = pb.ListFlagsRequest(include_judged=include_judged)
        fetch = paged(context, method, request, lambda page: map(row, page.flags))
        return Listing(
            title, ("Flag", "From", "To", "Amount", "Hands", "Verdict", ""), fetch, key=key
        )

    about = (
        "Many chips have kept flowing one way. Each flag also opens a case, whose verdict judges"
        " it."
    )
    listings = [listing("Open flags", "open", False), listing("Flags", "flags", True)]
    return await Sheet("Chip dumping", listings, about).show(context)


PAGES = [
    Page("/flags", flags),
    Page("/incidents/flags/{flag_id}", None, actions=(Confirm, Dismiss)),
]
