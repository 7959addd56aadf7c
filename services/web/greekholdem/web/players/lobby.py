"""Finding a table: the list, quick seat, what a player may buy, and where they sit or wait."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.v1 import lobby_pb2 as pb
from greekholdem.v1.game_pb2 import Structure
from greekholdem.v1.lobby_pb2_grpc import LobbyServiceStub
from greekholdem.v1.table_pb2 import GetTableRequest, GetTableResponse
from greekholdem.v1.table_pb2_grpc import TableServiceStub
from greekholdem.web.accounts.sessions import Kind, Session, require_session
from greekholdem.web.accounts.visitors import visitor_of
from greekholdem.web.api import PURCHASE_TIMEOUT_S, call
from greekholdem.web.http.forms import enum_value, read_form, whole_number
from greekholdem.web.messages import as_dict
from greekholdem.web.site import site_of


def _filter(fields: dict[str, str]) -> pb.TableFilter:
    small_blind = whole_number(fields, "small_blind", 0)
    return pb.TableFilter(
        structure=enum_value(fields, "structure", Structure.items()),
        currency=fields.get("currency", ""),
        min_small_blind=small_blind,
        max_small_blind=small_blind,
        min_free_seats=1 if fields.get("free") else 0,
        name=fields.get("name", ""),
    )


async def _tables(request: Request) -> Response:
    query = dict(request.query_params)
    wanted = pb.ListTablesRequest(
        page_size=MAX_PAGE_SIZE,
        filter=_filter(query),
        order=enum_value(query, "order", pb.TableOrder.items()),
        descending=bool(query.get("descending")),
    )
    method = LobbyServiceStub(site_of(request).api.tables).ListTables
    return JSONResponse(as_dict(await call(method, wanted, (await visitor_of(request)).token)))


async def _quick_seat(request: Request) -> Response:
    session, form = await require_session(request, Kind.PLAYER), await read_form(request)
    wanted = pb.QuickSeatRequest(
        request_id=form.get("request_id", ""),
        filter=_filter(form),
        buy_in=whole_number(form, "buy_in"),
    )
    method = LobbyServiceStub(site_of(request).api.tables).QuickSeat
    return JSONResponse(as_dict(await call(method, wanted, session.token, PURCHASE_TIMEOUT_S)))


async def _table(request: Request, session: Session, table_id: str) -> GetTableResponse:
    method = TableServiceStub(site_of(request).api.tables).GetTable
    return await call(method, GetTableRequest(table_id=table_id), session.token)


async def _buy_in_range(request: Request) -> Response:
    session = await require_session(request, Kind.PLAYER)
    found = await _table(request, session, request.query_params.get("table_id", ""))
    return JSONResponse(as_dict(found.buy_in_range))


async def _seats(request: Request) -> Response:
    """The pages cannot play under an alias, so anonymous tables are left out."""
    session = await require_session(request, Kind.PLAYER)
    method = LobbyServiceStub(site_of(request).api.tables).ListOwnTables
    found = await call(method, pb.ListOwnTablesRequest(), session.token)
    named = (each.table for each in found.tables if not each.table.config.anonymous)
    return JSONResponse({"table_ids": [table.table_id for table in named]})


routes = [
    Route("/api/tables", _tables),
    Route("/api/quick-seat", _quick_seat, methods=["POST"]),
    Route("/api/buy-in-range", _buy_in_range),
    Route("/api/seats", _seats),
]
