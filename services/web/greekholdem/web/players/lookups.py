"""What our pages read besides the stream. Each is one call to the API, as the visitor."""

import re

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.v1.history_pb2 import GetDealerKeysRequest, GetReceiptRequest
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.lobby_pb2 import ListTablesRequest
from greekholdem.v1.lobby_pb2_grpc import LobbyServiceStub
from greekholdem.v1.names_pb2 import GetNamesRequest
from greekholdem.v1.names_pb2_grpc import NameServiceStub
from greekholdem.v1.wallet_pb2 import GetBalanceRequest
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.web.accounts.sessions import Kind, require_session
from greekholdem.web.accounts.visitors import visitor_of
from greekholdem.web.api import call
from greekholdem.web.messages import as_dict
from greekholdem.web.site import site_of


async def _token(request: Request) -> str:
    return (await visitor_of(request)).token


async def _tables(request: Request) -> Response:
    method = LobbyServiceStub(site_of(request).api.tables).ListTables
    page = await call(method, ListTablesRequest(page_size=MAX_PAGE_SIZE), await _token(request))
    return JSONResponse(as_dict(page))


async def _names(request: Request) -> Response:
    method = NameServiceStub(site_of(request).api.tables).GetNames
    wanted = GetNamesRequest(player_ids=request.query_params.getlist("player_id"))
    return JSONResponse(as_dict(await call(method, wanted, await _token(request))))


async def _balance(request: Request) -> Response:
    session = await require_session(request, Kind.PLAYER)
    method = WalletServiceStub(site_of(request).api.wallets).GetBalance
    currency = request.query_params.get("currency", "")
    wanted = GetBalanceRequest(currency=currency, ask_operator=bool(currency))
    return JSONResponse(as_dict(await call(method, wanted, session.token)))


async def _receipt(request: Request) -> Response:
    table_id, hand = (request.query_params.get(name, "") for name in ("table_id", "hand"))
    if not re.fullmatch("[0-9]{1,18}", hand):
        raise Refusal(Reason.INVALID_FIELD, "hand must be a number")
    method = HistoryServiceStub(site_of(request).api.tables).GetReceipt
    wanted = GetReceiptRequest(table_id=table_id, hand=int(hand), allow_tournament=True)
    receipt = await call(method, wanted, await _token(request))
    return Response(receipt.json, media_type="application/json")


async def _dealer_keys(request: Request) -> Response:
    method = HistoryServiceStub(site_of(request).api.tables).GetDealerKeys
    keys = await call(method, GetDealerKeysRequest(), await _token(request))
    return PlainTextResponse(keys.pem)


routes = [
    Route("/api/tables", _tables),
    Route("/api/names", _names),
    Route("/api/balance", _balance),
    Route("/api/receipt", _receipt),
    Route("/api/dealer-keys", _dealer_keys),
]
