"""One finished hand, for a dispute: its replay, result, ledger entries, receipt and timeline."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from typing import Any

from starlette.responses import Response

from greekholdem.client.back_office.dispute import keys_of, pays
from greekholdem.fairness import PublicKeys
from greekholdem.receipts.checks import CheckFailed
from greekholdem.receipts.distrust import KeyDistrusted
from greekholdem.receipts.reader import read_receipt
from greekholdem.receipts.receipt import Receipt
from greekholdem.receipts.verifier import verify
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from greekholdem.v1 import history_pb2, integrity_pb2, oversight_pb2
from greekholdem.v1.events_pb2 import HandEnded, HandStarted
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.integrity_pb2_grpc import IntegrityServiceStub
from greekholdem.v1.oversight_pb2 import GetTimelineResponse
from greekholdem.v1.oversight_pb2_grpc import OversightServiceStub
from greekholdem.web.console import figures, roles
from greekholdem.web.console.cells import (
    Button,
    Moment,
    Money,
    Player,
    Table,
    address,
    hand_link,
)
from greekholdem.web.console.context import StaffContext, or_refusal
from greekholdem.web.console.finance import transactions
from greekholdem.web.console.forms.actions import Reasoned
from greekholdem.web.console.listings import Listing, download, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Notice, Sheet
from greekholdem.web.console.tables.replay import steps
from greekholdem.web.http.problems import status_of
from greekholdem.wire.timeline import told

_NOT_YET = "a hand can be replayed once it is over and settled"
_PROVED = (
    "The receipt is checked: the seal, the cut, every public card, the betting and the payouts fit"
    " the dealer's signatures."
)


class ResolveAliases(Reasoned):
    verb, words = "aliases", "Show who played"
    about = "This table is anonymous. The staff log records that you looked."
    roles = roles.STAFF

    async def prepare(self) -> None:
        self.table_id = self.context.in_path("table_id")
        hand = hand_link(self.table_id, self.context.number_in_path("hand"))
        self.facts = {"Table": Table(self.table_id), "Hand": hand}

    async def run(self) -> Response:
        seats = _start(await _timeline(self.context)).seats
        request = integrity_pb2.ResolveAliasesRequest(
            table_id=self.table_id,
            aliases=[seat.player_id for seat in seats],
            reason=self.reason.value,
        )
        method = IntegrityServiceStub(self.context.api.tables).ResolveAliases
        found = (await self.context.call(method, request)).player_ids
        rows = ((alias, Player(player_id)) for alias, player_id in sorted(found.items()))
        listing = Listing("Aliases", ("Alias", "Player"), whole(rows), csv=False)
        return await Sheet("Who played", [listing], facts=self.facts).show(self.context)


async def hand(context: StaffContext) -> Response:
    table_id, number = context.in_path("table_id"), context.number_in_path("hand")
    timeline, checked = await asyncio.gather(
        or_refusal(_timeline(context)), or_refusal(_checked_receipt(context))
    )
    if isinstance(timeline, Refusal):
        in_play = isinstance(checked, Refusal) and checked.reason is Reason.DEAL_CONFLICT
        raise Refusal(Reason.DEAL_CONFLICT, _NOT_YET) if in_play else timeline
    started, last = _start(timeline), timeline.events[-1]
    config, here = started.config, ("tables", table_id, "hands", number)
    names = await context.names(seat.player_id for seat in started.seats)
    receipt, verdict = (None, Notice.of(checked)) if isinstance(checked, Refusal) else checked
    ledger, disagreements = await _ledger(context, table_id, last.hand_ended, config.anonymous)
    sheet = Sheet(
        f"{config.name or table_id}, hand {number}",
        [_result(table_id, started, last.hand_ended), *ledger, _course(timeline, names)],
        notices=[verdict, *disagreements],
        facts={
            "Table": Table(table_id),
            "Game": figures.game(config),
            "Ended": Moment(last.time_ms),
        },
        buttons=[
            None
            if isinstance(checked, Refusal)
            else Button("Download the receipt", address(*here, "receipt")),
            ResolveAliases.button(context, *here) if config.anonymous else None,
        ],
    )
    replay = list(steps(receipt.record, timeline, names)) if receipt else []
    status = status_of(checked) if isinstance(checked, Refusal) else 200
    return await sheet.show(context, "replayer", status, steps=replay, config=config, names=names)


async def receipt_file(context: StaffContext) -> Response:
    async def pieces() -> AsyncIterator[str]:
        yield await _receipt(context)

    name = f"receipt {context.in_path('table_id')} {context.number_in_path('hand')}.json"
    return await download(pieces(), name, "application/json")


async def _timeline(context: StaffContext) -> GetTimelineResponse:
    request = oversight_pb2.GetTimelineRequest(**_which(context))
    return await context.call(OversightServiceStub(context.api.tables).GetTimeline, request)


async def _receipt(context: StaffContext) -> str:
    request = history_pb2.GetReceiptRequest(**_which(context))
    try:
        return (await context.call(HistoryServiceStub(context.api.tables).GetReceipt, request)).json
    except Refusal as refusal:
        if refusal.reason is Reason.DEAL_CONFLICT:
            raise Refusal(refusal.reason, _NOT_YET) from None
        raise


async def _checked_receipt(context: StaffContext) -> tuple[Receipt | None, Notice]:
    receipt = read_receipt((await _receipt(context)).encode())
    method = HistoryServiceStub(context.api.tables).GetDealerKeys
    keys = await context.call(method, history_pb2.GetDealerKeysRequest())
    return judge(receipt, PublicKeys.from_pem(keys.pem))


def judge(receipt: Receipt, keys: PublicKeys) -> tuple[Receipt | None, Notice]:
    """Gives the receipt back if it may be replayed."""
    try:
        verify(receipt, keys)
    except KeyDistrusted as failure:
        # Every other check has passed, and staff must still be able to look into old hands.
        return receipt, Notice(f"Warning: {failure.message}.")
    except CheckFailed as failure:
        problem = (
            f"This hand's receipt fails its {failure}. What is stored is not what the dealer signed"
            " or the rules allow, so it is not replayed. Pause the table, and tell an auditor."
        )
        return None, Notice(problem, "bad")
    return receipt, Notice(_PROVED, "good")


async def _ledger(
    context: StaffContext, table_id: str, ended: HandEnded, anonymous: bool
) -> tuple[list[Listing], list[Notice]]:
    if not ids.is_cash(table_id):
        return [], []
    posted = await or_refusal(context.wallet.settlements(keys_of(table_id, ended)))
    if isinstance(posted, Refusal):
        return [], [Notice(f"Its ledger entries are not known: {posted.message}.")]
    if not (postings := sorted(posted, key=lambda each: each.transaction_id)):
        return [], [Notice("The ledger does not have this hand yet.")]
    wrong = Notice("The ledger's entries are not this hand's result. Tell finance.", "bad")
    return [transactions.legs(postings, anonymous)], [] if pays(postings[0], table_id, ended) else [
        wrong
    ]


def _result(table_id: str, started: HandStarted, ended: HandEnded) -> Listing:
    currency, who = started.config.currency, str if started.config.anonymous else Player
    rows = (
        (
            str(seat.seat),
            who(seat.player_id),
            figures.category(result.category) if result.category else "not shown",
            Money(seat.stack, currency),
            Money(result.net, currency, True),
            transactions.sitting_link(f"{table_id}/{result.sitting}")
            if currency and who is Player
            else None,
        )
        for seat, result in zip(started.seats, ended.results, strict=True)
    )
    about = "Cards that nobody showed stay hidden. Only risk staff can see them, in a case."
    headings = "Seat", "Player", "Hand", "Began with", "Won", ""
    return Listing("Result", headings, whole(rows), key="result", about=about, csv=False)


def _course(timeline: GetTimelineResponse, names: Mapping[str, str]) -> Listing:
    lines = told(timeline.events, timeline.sightings, names)
    rows = [(figures.exact_time(at_ms), line) for at_ms, line in lines]
    about = "Every clock and connection. A connection's time can be a second late."
    return Listing(
        "Timeline", ("Time", "Event"), whole(rows), key="timeline", about=about, size=len(rows)
    )


def _start(timeline: GetTimelineResponse) -> HandStarted:
    return next(event.hand_started for event in timeline.events if event.HasField("hand_started"))


def _which(context: StaffContext) -> dict[str, Any]:
    hand = context.number_in_path("hand")
    return {"table_id": context.in_path("table_id"), "hand": hand, "allow_tournament": True}


PAGES = [
    Page("/tables/{table_id}/hands/{hand}", hand, actions=(ResolveAliases,)),
    Page("/tables/{table_id}/hands/{hand}/receipt", receipt_file),
]
