"""Finding a table: the list, quick seat, what a player may buy, and where they are seated."""

from contextlib import suppress

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from greekholdem.runtime.concurrency.tasks import together
from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.v1 import lobby_pb2 as pb
from greekholdem.v1 import wallet_pb2
from greekholdem.v1.game_pb2 import Structure
from greekholdem.v1.lobby_pb2_grpc import LobbyServiceStub
from greekholdem.v1.table_pb2 import GetTableRequest, GetTableResponse
from greekholdem.v1.table_pb2_grpc import TableServiceStub
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.web.accounts.sessions import Kind, Session, require_session
from greekholdem.web.accounts.visitors import visitor_of
from greekholdem.web.api import PURCHASE_TIMEOUT_S, call
from greekholdem.web.http.forms import enum_value, read_form, whole_number
from greekholdem.web.messages import as_dict
from greekholdem.web.site import site_of

MAX_TABLES_SEARCHED = 24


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
    """No call lists a player's seats, but their statement names the tables of their buy-ins."""
    session = await require_session(request, Kind.PLAYER)
    wallet, bought_at = WalletServiceStub(site_of(request).api.wallets), list[str]()
    money = await call(wallet.GetBalance, wallet_pb2.GetBalanceRequest(), session.token)
    for currency in (balance.currency for balance in money.balances if balance.at_tables):
        wanted = wallet_pb2.ListEntriesRequest(currency=currency, page_size=MAX_PAGE_SIZE)
        for entry in (await call(wallet.ListEntries, wanted, session.token)).entries:
            if entry.kind == wallet_pb2.TRANSACTION_KIND_BUY_IN:
                bought_at.append(entry.key.partition("/")[0])

    async def if_seated(table_id: str) -> str:
        with suppress(Refusal):  # One table's trouble must not hide the others.
            seats = (await _table(request, session, table_id)).state.seats
            if any(seat.player_id == session.caller.subject for seat in seats):
                return table_id
        return ""

    found = await together(*map(if_seated, list(dict.fromkeys(bought_at))[:MAX_TABLES_SEARCHED]))
    return JSONResponse({"table_ids": [table_id for table_id in found if table_id]})


routes = [
    Route("/api/tables", _tables),
    Route("/api/quick-seat", _quick_seat, methods=["POST"]),
    Route("/api/buy-in-range", _buy_in_range),
    Route("/api/seats", _seats),
]
