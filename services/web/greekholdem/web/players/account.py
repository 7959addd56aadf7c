"""A player's own name, statement and protection. Each is one call, with their token."""

from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from greekholdem.v1 import protection_pb2 as pb
from greekholdem.v1.names_pb2 import SetNameRequest
from greekholdem.v1.names_pb2_grpc import NameServiceStub
from greekholdem.v1.protection_pb2_grpc import ProtectionServiceStub
from greekholdem.v1.wallet_pb2 import ListEntriesRequest
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.web.http.forms import enum_value, read_form, whole_number
from greekholdem.web.players.calls import answer
from greekholdem.web.site import site_of

if TYPE_CHECKING:
    from greekholdem.v1.protection_pb2_grpc import ProtectionServiceAsyncStub

PAGE_SIZE = 25


def _stub(request: Request) -> "ProtectionServiceAsyncStub":
    return ProtectionServiceStub(site_of(request).api.wallets)


async def _set_name(request: Request) -> Response:
    form = await read_form(request)
    asked = SetNameRequest(request_id=form.get("request_id", ""), name=form.get("name", ""))
    return await answer(request, NameServiceStub(site_of(request).api.tables).SetName, asked)


async def _statement(request: Request) -> Response:
    asked = ListEntriesRequest(
        currency=request.query_params.get("currency", ""),
        page_size=PAGE_SIZE,
        page_token=request.query_params.get("page_token", ""),
    )
    wallet = WalletServiceStub(site_of(request).api.wallets)
    return await answer(request, wallet.ListEntries, asked)


async def _protection(request: Request) -> Response:
    return await answer(request, _stub(request).GetProtection, pb.GetProtectionRequest())


async def _set_limit(request: Request) -> Response:
    form = await read_form(request)
    asked = pb.SetLimitRequest(
        request_id=form.get("request_id", ""),
        kind=enum_value(form, "kind", pb.LimitKind.items()),
        period=enum_value(form, "period", pb.LimitPeriod.items()),
        currency=form.get("currency", ""),
        amount=None if form.get("remove") else whole_number(form, "amount"),
    )
    return await answer(request, _stub(request).SetLimit, asked)


async def _set_reality_check(request: Request) -> Response:
    form = await read_form(request)
    asked = pb.SetRealityCheckRequest(
        request_id=form.get("request_id", ""), interval_ms=whole_number(form, "interval_ms")
    )
    return await answer(request, _stub(request).SetRealityCheck, asked)


async def _take_time_out(request: Request) -> Response:
    form = await read_form(request)
    asked = pb.TakeTimeOutRequest(
        request_id=form.get("request_id", ""), duration_ms=whole_number(form, "duration_ms")
    )
    return await answer(request, _stub(request).TakeTimeOut, asked)


async def _self_exclude(request: Request) -> Response:
    form = await read_form(request)
    asked = pb.SelfExcludeRequest(
        request_id=form.get("request_id", ""),
        duration_ms=whole_number(form, "duration_ms", 0),
        permanent=form.get("permanent") == "true",
    )
    return await answer(request, _stub(request).SelfExclude, asked)


routes = [
    Route("/api/name", _set_name, methods=["POST"]),
    Route("/api/statement", _statement),
    Route("/api/protection", _protection),
    Route("/api/protection/limit", _set_limit, methods=["POST"]),
    Route("/api/protection/reality-check", _set_reality_check, methods=["POST"]),
    Route("/api/protection/time-out", _take_time_out, methods=["POST"]),
    Route("/api/protection/exclusion", _self_exclude, methods=["POST"]),
]
