"""A player's finished hands, their receipts, and the keys that check those."""

from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from greekholdem.v1 import history_pb2 as pb
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.integrity_pb2 import ReportHandRequest
from greekholdem.v1.integrity_pb2_grpc import IntegrityServiceStub
from greekholdem.web.accounts.sessions import Kind, require_session
from greekholdem.web.accounts.visitors import visitor_of
from greekholdem.web.api import call
from greekholdem.web.http.forms import read_form, whole_number
from greekholdem.web.messages import as_dict
from greekholdem.web.players.calls import answer
from greekholdem.web.site import site_of

if TYPE_CHECKING:
    from greekholdem.v1.history_pb2_grpc import HistoryServiceAsyncStub

PAGE_SIZE = 25
MAX_SEAT_NUMBER = 2**32 - 1  # that the contract can carry


def _stub(request: Request) -> "HistoryServiceAsyncStub":
    return HistoryServiceStub(site_of(request).api.tables)


def _summary(hand: pb.FinishedHand, player_id: str) -> dict[str, object]:
    last = hand.events[-1]
    own = (  # An anonymous table's results name only aliases.
        result
        for result in last.hand_ended.results
        if result.player_id == player_id or result.seat == hand.hole_cards.seat
    )
    return {
        "table_id": hand.table_id,
        "hand": hand.hand,
        "config": as_dict(hand.config),
        "time_ms": last.time_ms,
        "hole": [card.text for card in hand.hole_cards.cards],
        "board": [card.text for event in hand.events for card in event.board_dealt.cards],
        "net": str(sum(result.net for result in own)),
    }


async def _hands(request: Request) -> Response:
    session = await require_session(request, Kind.PLAYER)
    wanted = pb.ListHandsRequest(
        filter=pb.HandFilter(newest_first=True, include_tournaments=True),
        page_size=PAGE_SIZE,
        page_token=request.query_params.get("page_token", ""),
    )
    page = await call(_stub(request).ListHands, wanted, session.token)
    hands = [_summary(hand, session.caller.subject) for hand in page.hands]
    return JSONResponse({"hands": hands, "next_page_token": page.next_page_token})


async def _receipt(request: Request) -> Response:
    wanted = pb.GetReceiptRequest(
        table_id=request.query_params.get("table_id", ""),
        hand=whole_number(request.query_params, "hand"),
        allow_tournament=True,
    )
    receipt = await call(_stub(request).GetReceipt, wanted, (await visitor_of(request)).token)
    return Response(receipt.json, media_type="application/json")


async def _dealer_keys(request: Request) -> Response:
    token = (await visitor_of(request)).token
    keys = await call(_stub(request).GetDealerKeys, pb.GetDealerKeysRequest(), token)
    return PlainTextResponse(keys.pem)


async def _report(request: Request) -> Response:
    form = await read_form(request)
    seats = (whole_number({"seats": each}, "seats") for each in form.get("seats", "").split())
    asked = ReportHandRequest(
        request_id=form.get("request_id", ""),
        table_id=form.get("table_id", ""),
        hand=whole_number(form, "hand"),
        text=form.get("text", ""),
        seats=[min(seat, MAX_SEAT_NUMBER) for seat in seats],
    )
    stub = IntegrityServiceStub(site_of(request).api.tables)
    return await answer(request, stub.ReportHand, asked)


routes = [
    Route("/api/hands", _hands),
    Route("/api/receipt", _receipt),
    Route("/api/report", _report, methods=["POST"]),
    Route("/api/dealer-keys", _dealer_keys),
]
