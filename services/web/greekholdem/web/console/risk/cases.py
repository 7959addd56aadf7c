"""Suspicions of cheating, and what staff do about them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from starlette.responses import Response
from wtforms import ValidationError

from greekholdem.client.back_office.integrity import Integrity
from greekholdem.client.back_office.repayments import Repayment, repayment_of
from greekholdem.money import money
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import integrity_pb2 as pb
from greekholdem.v1 import protection_pb2
from greekholdem.v1.integrity_pb2_grpc import IntegrityServiceStub
from greekholdem.v1.protection_pb2_grpc import ProtectionServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import (
    Badge,
    Cards,
    Cell,
    Link,
    Moment,
    Money,
    Player,
    Row,
    Table,
    address,
    hand_link,
)
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.figures import word
from greekholdem.web.console.forms.actions import Action, Change, Reasoned, Review
from greekholdem.web.console.forms.fields import Lines
from greekholdem.web.console.listings import Listing, paged, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet

_TONES = {pb.CASE_STATUS_OPEN: "warn", pb.CASE_STATUS_CONFIRMED: "bad"}


class _OnCase(Action):
    roles = roles.JUDGES

    async def prepare(self) -> None:
        self.case = await _case(self.context)
        self.facts = {"Case": _link(self.case), "Against": [*map(Player, self.case.player_ids)]}
        self.stub = IntegrityServiceStub(self.context.api.tables)


class Confirm(_OnCase, Reasoned):
    verb, words, danger = "confirm", "Confirm", True
    about = "This records, for good, that they cheated. It does nothing to the players."
    verdict: ClassVar = pb.CASE_STATUS_CONFIRMED

    async def run(self) -> str:
        request = pb.DecideCaseRequest(
            case_id=self.case.case_id, verdict=self.verdict, **self.signed
        )
        decided = (await self.context.call(self.stub.DecideCase, request)).case
        return f"The case is {word(decided, 'status')}."


class Dismiss(Confirm):
    verb, words, danger = "dismiss", "Dismiss", False
    about = "This records, for good, that it was a false alarm."
    verdict: ClassVar = pb.CASE_STATUS_DISMISSED


class _OnSome(_OnCase):
    player_ids = Lines(
        "Players", "One id to a line. Take out any whom this is not for.", required=True
    )

    def candidates(self) -> Sequence[str]:
        return self.case.player_ids

    async def start(self) -> Mapping[str, Any]:
        return {"player_ids": self.candidates()}

    def validate_player_ids(self, field: Lines) -> None:
        if others := set(field.value or ()) - set(self.candidates()):
            raise ValidationError(f"{min(others)} is not one of {', '.join(self.candidates())}")


class LinkPlayers(_OnSome, Reasoned):
    verb, words = "link", "Keep them apart"
    about = "No two of them will share a cash table or a sit-and-go."

    async def run(self) -> str:
        why = f"case {self.case.case_id}: {self.reason.value}"
        request = pb.AddLinkRequest(
            request_id=self.request_id, player_ids=self.player_ids.value, reason=why
        )
        await self.context.call(self.stub.AddLink, request)
        return "They are linked."


class Freeze(_OnSome, Reasoned):
    verb, words, danger, roles = "freeze", "Freeze them", True, roles.SUPPORT_AND_FINANCE
    about = "They cannot withdraw or buy in until each is unfrozen, on their own page."

    async def run(self) -> str:
        method = ProtectionServiceStub(self.context.api.wallets).SetFreeze
        why = f"case {self.case.case_id}: {self.reason.value}"
        for at, player_id in enumerate(self.player_ids.value):
            request = protection_pb2.SetFreezeRequest(
                request_id=f"{self.request_id}-{at}", player_id=player_id, frozen=True, reason=why
            )
            await self.context.call(method, request)
        return "Their accounts are frozen."


class Repay(_OnSome):
    verb, words, roles = "repay", "Repay the victims", roles.SUPPORT_AND_FINANCE
    about = (
        "This proposes an adjustment for each, which someone else must approve. None is proposed"
        " twice."
    )

    def candidates(self) -> Sequence[str]:
        return [loss.player_id for loss in self.case.losses if loss.currency]

    async def start(self) -> Mapping[str, Any]:
        innocent = (x.player_id for x in self.case.losses if x.currency and not x.suspect)
        return {"player_ids": dict.fromkeys(innocent)}

    async def review(self) -> Review:
        found = await _repayments(self.context, self.case, self.player_ids.value)
        names = await self.context.names(each.loss.player_id for each in found)
        for obstacle in filter(None, (each.obstacle for each in found)):
            raise Refusal(Reason.ALREADY_DECIDED, obstacle)
        self.new = [each.loss for each in found if not each.standing]
        if not self.new:
            raise Refusal(Reason.ALREADY_DECIDED, "each has a repayment that is pending or posted")
        return Review(
            [
                Change(f"For {names[x.player_id]}", None, money(x.amount, x.currency))
                for x in self.new
            ]
        )

    async def run(self) -> str:
        await _integrity(self.context).repay(self.case.case_id, [x.player_id for x in self.new])
        return f"Adjustments proposed: {len(self.new)}. Another person must approve each."


class ShowCards(_OnCase, Reasoned):
    verb, words, roles = "cards", "Show all cards", roles.RISK_ALONE
    about = "Every seat's hole cards, folded ones too. The staff log records that you looked."

    async def prepare(self) -> None:
        await super().prepare()
        self.table_id, self.hand = self.context.asked("table"), self.context.number_asked("hand")
        self.facts |= {"Table": Table(self.table_id), "Hand": hand_link(self.table_id, self.hand)}

    async def run(self) -> Response:
        request = pb.GetCaseHoleCardsRequest(
            case_id=self.case.case_id,
            table_id=self.table_id,
            hand=self.hand,
            reason=self.reason.value,
        )
        opened = await self.context.call(self.stub.GetCaseHoleCards, request)
        rows = (
            (str(h.seat), Player(h.player_id), Cards([card.text for card in h.cards]))
            for h in opened.hole_cards
        )
        listing = Listing("Hole cards", ("Seat", "Player", "Cards"), whole(rows), csv=False)
        return await Sheet("All cards", [listing], facts=self.facts).show(self.context)


def listing(context: StaffContext, player_id: str = "", decided: bool = False) -> Listing:
    def row(case: pb.Case) -> Row:
        signals = ", ".join(dict.fromkeys(word(reason, "signal") for reason in case.reasons))
        against: Cell = [*map(Player, case.player_ids)]
        return _link(case), case.score, against, signals, Moment(case.opened_at_ms), _state(case)

    fetch = paged(
        context,
        IntegrityServiceStub(context.api.tables).ListCases,
        pb.ListCasesRequest(player_id=player_id, include_decided=decided),
        lambda page: map(row, page.cases),
    )
    headings = "Case", "Score", "Against", "Signals", "Opened", "State"
    if decided:
        return Listing("Cases", headings, fetch, key="cases")
    return Listing("Open cases", headings, fetch, key="open")


def queue(context: StaffContext) -> Listing:
    return listing(context)


async def cases(context: StaffContext) -> Response:
    about = (
        "A case is a suspicion, and no proof. Its score, from 1 to 99, says what to look at first."
    )
    return await Sheet("Cases", [queue(context), listing(context, decided=True)], about).show(
        context
    )


async def one_case(context: StaffContext) -> Response:
    case = await _case(context)
    offered: list[type[Action]] = [LinkPlayers] * (len(case.player_ids) > 1)
    offered.append(Freeze)
    if case.status == pb.CASE_STATUS_OPEN:
        offered += [Confirm, Dismiss]
    elif case.status == pb.CASE_STATUS_CONFIRMED and any(loss.currency for loss in case.losses):
        offered.append(Repay)
    facts: dict[str, Cell] = {
        "Against": [*map(Player, case.player_ids)],
        "Score": case.score,
        "Opened": Moment(case.opened_at_ms),
        "State": [
            _state(case),
            f"by {case.decided_by}: {case.decision}" if case.decided_by else None,
        ],
    }
    buttons = [kind.button(context, "cases", case.case_id) for kind in offered]
    sheet = Sheet(
        f"Case {case.case_id}", list(_evidence(context, case)), facts=facts, buttons=buttons
    )
    if Repay in offered and context.may(roles.STAFF):
        sheet.listings = [_repaid(context, case), *sheet.listings]
    return await sheet.show(context)


def _repaid(context: StaffContext, case: pb.Case) -> Listing:
    def row(each: Repayment) -> Row:
        loss, other = each.loss, Link(f"Case {each.other_case}", address("cases", each.other_case))
        state: Cell = ["some hands by", other] if each.other_case else "not proposed, or rejected"
        state = Badge(word(each.standing, "status"), "good") if each.standing else state
        return Player(loss.player_id), Money(loss.amount, loss.currency), state

    async def rows() -> list[Row]:
        return list(map(row, await _repayments(context, case)))

    return Listing("Repayments", ("Player", "Lost", "Repayment"), whole(rows), key="repayments")


async def _repayments(
    context: StaffContext, case: pb.Case, only: Sequence[str] = ()
) -> list[Repayment]:
    return [
        await repayment_of(case, place, context.wallet.accounting, _integrity(context).case)
        for place, loss in enumerate(case.losses, 1)
        if loss.currency and (not only or loss.player_id in only)
    ]


def _integrity(context: StaffContext) -> Integrity:
    return Integrity(context.api.tables, context.wallet, context.caller)


def _evidence(context: StaffContext, case: pb.Case) -> Iterator[Listing]:
    def reason(each: pb.CaseReason) -> Row:
        source: Cell = (
            ["report by", Player(each.reported_by)] if each.reported_by else word(each, "signal")
        )
        return Moment(each.time_ms), source, each.text

    def loss(each: pb.CaseLoss) -> Row:
        return (
            Player(each.player_id),
            "suspect" if each.suspect else "victim",
            Money(each.amount, each.currency),
        )

    def hand(each: pb.CaseHand) -> Row:
        won: Cell = [
            [Player(p), Money(each.nets[p], each.currency, True)]
            for p in case.player_ids
            if p in each.nets
        ]
        cards = ShowCards.button(
            context, "cases", case.case_id, table=each.table_id, hand=each.hand
        )
        return (
            hand_link(each.table_id, each.hand),
            Table(each.table_id),
            Moment(each.ended_at_ms),
            won,
            cards,
        )

    yield Listing(
        "Reasons",
        ("When", "Signal", "What was seen"),
        whole(map(reason, case.reasons)),
        key="reasons",
    )
    yield Listing(
        "Who lost",
        ("Player", "Part", "Lost"),
        whole(map(loss, case.losses)),
        "Nobody.",
        key="losses",
    )
    yield Listing(
        "Hands", ("Hand", "Table", "Ended", "Won", ""), whole(map(hand, case.hands)), key="hands"
    )


async def _case(context: StaffContext) -> pb.Case:
    request = pb.GetCaseRequest(case_id=context.number_in_path("case_id"))
    return (await context.call(IntegrityServiceStub(context.api.tables).GetCase, request)).case


def _link(case: pb.Case) -> Link:
    return Link(f"Case {case.case_id}", address("cases", case.case_id))


def _state(case: pb.Case) -> Badge:
    return Badge(word(case, "status"), _TONES.get(case.status, "muted"))


PAGES = [
    Page("/cases", cases, roles.STAFF_AND_RISK),
    Page(
        "/cases/{case_id}",
        one_case,
        roles.STAFF_AND_RISK,
        actions=(Confirm, Dismiss, LinkPlayers, Freeze, Repay, ShowCards),
    ),
]
