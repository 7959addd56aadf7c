"""A finished hand, step by step. It is drawn from the hand's receipt, which is checked first."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from starlette.responses import Response

from greekholdem.engine import BoardDealt, Hand, PotAwarded
from greekholdem.fairness import PublicKeys
from greekholdem.history import PlayedHand
from greekholdem.history.telling import tell_facts
from greekholdem.receipts.checks import CheckFailed
from greekholdem.receipts.distrust import KeyDistrusted
from greekholdem.receipts.reader import read_receipt
from greekholdem.receipts.record import HandRecord
from greekholdem.receipts.verifier import verify
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1.history_pb2 import GetDealerKeysRequest, GetReceiptRequest
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.diagram import TableDiagram, replayed_diagram


@dataclass(frozen=True)
class Step:
    lines: list[str]
    diagram: TableDiagram
    opens_street: bool = False


async def replay(context: StaffContext) -> Response:
    history = HistoryServiceStub(context.api.tables)
    wanted = GetReceiptRequest(
        table_id=context.request.path_params["table_id"],
        hand=context.number_in_path("hand"),
        allow_tournament=True,
    )
    try:
        found, keys = await asyncio.gather(
            context.call(history.GetReceipt, wanted),
            context.call(history.GetDealerKeys, GetDealerKeysRequest()),
        )
    except Refusal as refusal:
        if refusal.reason is Reason.DEAL_CONFLICT:
            message = "a hand can be replayed once it is over and settled"
            raise Refusal(refusal.reason, message) from None
        raise
    receipt = read_receipt(found.json.encode())
    warnings = []
    try:
        verify(receipt, PublicKeys.from_pem(keys.pem))
    except KeyDistrusted as failure:
        # Every other check has passed, and staff must still be able to look into old hands.
        warnings.append(f"Warning: {failure.message}")
    except CheckFailed as failure:
        return context.page("false_hand", record=receipt.record, failure=failure)
    names = await context.names(seat.player_id for seat in receipt.record.seats)
    told = list(steps(receipt.record, names))
    told[0].lines.extend(warnings)
    return context.page("replayer", receipt=receipt, steps=told, names=names)


def steps(record: HandRecord, names: Mapping[str, str]) -> Iterator[Step]:
    ids = {seat.seat: seat.player_id for seat in record.seats}
    played = PlayedHand(
        record.rules,
        record.button,
        {seat.seat: seat.stack for seat in record.seats},
        record.facts,
        names={seat: names[player_id] for seat, player_id in ids.items()},
        currency=record.currency,
    )
    opening = replayed_diagram(Hand.empty(played.rules, played.stacks, played.button), ids, {})
    yield Step(["The cards are dealt"], opening, opens_street=True)
    for fact, (hand, lines) in zip(record.facts, tell_facts(played), strict=True):
        won = dict(fact.shares) if isinstance(fact, PotAwarded) else {}
        yield Step(lines, replayed_diagram(hand, ids, won), isinstance(fact, BoardDealt))
    if record.voided:
        yield Step(["The hand is voided, and every bet goes back"], opening, opens_street=True)
