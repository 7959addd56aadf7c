"""What our pages read besides the stream. Each is one call to the API, as the visitor."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from greekholdem.v1.names_pb2 import GetNamesRequest
from greekholdem.v1.names_pb2_grpc import NameServiceStub
from greekholdem.v1.room_pb2 import GetSiteRequest
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.v1.wallet_pb2 import GetBalanceRequest
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.web.accounts.sessions import Kind, require_session
from greekholdem.web.accounts.visitors import visitor_of
from greekholdem.web.api import call
from greekholdem.web.messages import as_dict
from greekholdem.web.site import site_of


async def _token(request: Request) -> str:
    return (await visitor_of(request)).token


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


async def _site(request: Request) -> Response:
    method = RoomServiceStub(site_of(request).api.tables).GetSite
    return JSONResponse(as_dict((await call(method, GetSiteRequest(), await _token(request))).site))


routes = [
    Route("/api/names", _names),
    Route("/api/balance", _balance),
    Route("/api/site", _site),
]
