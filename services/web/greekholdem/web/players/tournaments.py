"""What our pages read of tournaments, and entering one. Each is one call, as the visitor."""

import time
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.tournament_pb2_grpc import TournamentServiceStub
from greekholdem.web.accounts.sessions import Kind, require_session
from greekholdem.web.accounts.visitors import visitor_of
from greekholdem.web.api import PURCHASE_TIMEOUT_S, call
from greekholdem.web.http.forms import read_form
from greekholdem.web.messages import as_dict
from greekholdem.web.prizes import prize_bands
from greekholdem.web.site import site_of

if TYPE_CHECKING:
    from greekholdem.v1.tournament_pb2_grpc import TournamentServiceAsyncStub

PAGE_SIZE = 25


def _stub(request: Request) -> "TournamentServiceAsyncStub":
    return TournamentServiceStub(site_of(request).api.tables)


async def _lobby(request: Request) -> Response:
    wanted = pb.ListTournamentsRequest(
        include_ended=bool(request.query_params.get("ended")),
        own_only=bool(request.query_params.get("own")),
        page_size=PAGE_SIZE,
        page_token=request.query_params.get("page_token", ""),
    )
    page = await call(_stub(request).ListTournaments, wanted, (await visitor_of(request)).token)
    for tournament in page.tournaments:
        tournament.config.ClearField("levels")
    return JSONResponse(as_dict(page))


async def _tournament(request: Request) -> Response:
    wanted = pb.GetTournamentRequest(
        tournament_id=request.path_params["tournament_id"],
        omit_prizes=not request.query_params.get("prizes"),
    )
    found = await call(_stub(request).GetTournament, wanted, (await visitor_of(request)).token)
    return JSONResponse(
        {
            **as_dict(found.tournament),
            "entry": as_dict(found.entry) if found.HasField("entry") else None,
            "prizes": [band._asdict() for band in prize_bands(found.prizes)],
            "time_ms": int(time.time() * 1000),
        }
    )


async def _standings(request: Request) -> Response:
    wanted = pb.ListStandingsRequest(
        tournament_id=request.path_params["tournament_id"],
        page_size=PAGE_SIZE,
        page_token=request.query_params.get("page_token", ""),
    )
    page = await call(_stub(request).ListStandings, wanted, (await visitor_of(request)).token)
    return JSONResponse(as_dict(page))


async def _register(request: Request) -> Response:
    session = await require_session(request, Kind.PLAYER)
    asked = pb.RegisterForTournamentRequest(**await _posted(request))
    entered = await call(
        _stub(request).RegisterForTournament, asked, session.token, PURCHASE_TIMEOUT_S
    )
    return JSONResponse(as_dict(entered))


async def _unregister(request: Request) -> Response:
    session = await require_session(request, Kind.PLAYER)
    asked = pb.UnregisterFromTournamentRequest(**await _posted(request))
    return JSONResponse(
        as_dict(await call(_stub(request).UnregisterFromTournament, asked, session.token))
    )


async def _posted(request: Request) -> dict[str, str]:
    request_id = (await read_form(request)).get("request_id", "")
    return {"request_id": request_id, "tournament_id": request.path_params["tournament_id"]}


routes = [
    Route("/api/tournaments", _lobby),
    Route("/api/tournaments/{tournament_id}", _tournament),
    Route("/api/tournaments/{tournament_id}/standings", _standings),
    Route("/api/tournaments/{tournament_id}/register", _register, methods=["POST"]),
    Route("/api/tournaments/{tournament_id}/unregister", _unregister, methods=["POST"]),
]
