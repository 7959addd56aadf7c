"""A player's private tables and their guests. Each is one call, with their token."""

from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.v1 import private_tables_pb2 as pb
from greekholdem.v1.private_tables_pb2_grpc import PrivateTableServiceStub
from greekholdem.web.http.forms import read_form
from greekholdem.web.players.calls import answer
from greekholdem.web.site import site_of

if TYPE_CHECKING:
    from greekholdem.v1.private_tables_pb2_grpc import PrivateTableServiceAsyncStub


def _stub(request: Request) -> "PrivateTableServiceAsyncStub":
    return PrivateTableServiceStub(site_of(request).api.tables)


async def _invitations(request: Request) -> Response:
    asked = pb.ListInvitationsRequest(page_size=MAX_PAGE_SIZE)
    return await answer(request, _stub(request).ListInvitations, asked)


async def _accept(request: Request) -> Response:
    asked = pb.AcceptInvitationRequest(code=(await read_form(request)).get("code", ""))
    return await answer(request, _stub(request).AcceptInvitation, asked)


async def _open(request: Request) -> Response:
    form = await read_form(request)
    asked = pb.OpenPrivateTableRequest(
        request_id=form.get("request_id", ""), copy_from_table_id=form.get("copy_from_table_id", "")
    )
    return await answer(request, _stub(request).OpenPrivateTable, asked)


async def _close(request: Request) -> Response:
    form = await read_form(request)
    asked = pb.ClosePrivateTableRequest(
        request_id=form.get("request_id", ""), table_id=form.get("table_id", "")
    )
    return await answer(request, _stub(request).ClosePrivateTable, asked)


async def _guests(request: Request) -> Response:
    table_id = request.query_params.get("table_id", "")
    asked = pb.ListGuestsRequest(table_id=table_id, page_size=MAX_PAGE_SIZE)
    return await answer(request, _stub(request).ListGuests, asked)


async def _remove_guest(request: Request) -> Response:
    form = await read_form(request)
    asked = pb.RemoveGuestRequest(
        request_id=form.get("request_id", ""),
        table_id=form.get("table_id", ""),
        guest_id=form.get("guest_id", ""),
    )
    return await answer(request, _stub(request).RemoveGuest, asked)


routes = [
    Route("/api/invitations", _invitations),
    Route("/api/invitations/accept", _accept, methods=["POST"]),
    Route("/api/private-tables/open", _open, methods=["POST"]),
    Route("/api/private-tables/close", _close, methods=["POST"]),
    Route("/api/guests", _guests),
    Route("/api/guests/remove", _remove_guest, methods=["POST"]),
]
