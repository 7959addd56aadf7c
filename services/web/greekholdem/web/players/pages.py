"""The players' pages. Each is a frame that its script fills."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from greekholdem.web.accounts.sessions import Kind, session_of
from greekholdem.web.accounts.visitors import admits_spectators
from greekholdem.web.http.language import render_translated
from greekholdem.web.site import site_of


async def _page(request: Request, template: str, private: bool = False) -> Response:
    session = await session_of(request, Kind.PLAYER)
    may_watch = bool(session) or admits_spectators(site_of(request))
    if private and not may_watch:
        raise Refusal(Reason.UNAUTHENTICATED, "sign in first")
    table_id = request.path_params.get("table_id", "")
    return render_translated(
        request,
        template,
        player_id=session.caller.subject if session else "",
        may_watch=may_watch,
        table_id=table_id,
        tournament_id=request.path_params.get("tournament_id") or ids.tournament_of(table_id),
    )


async def _front(request: Request) -> Response:
    return await _page(request, "front.html")


async def _table(request: Request) -> Response:
    if ids.is_tournament(name := request.path_params["table_id"]):
        return RedirectResponse(f"/tournaments/{name}", 303)
    return await _page(request, "table.html", private=True)


async def _tournaments(request: Request) -> Response:
    return await _page(request, "tournaments.html", private=True)


async def _tournament(request: Request) -> Response:
    return await _page(request, "tournament.html", private=True)


async def _verify(request: Request) -> Response:
    return await _page(request, "verify.html")


routes = [
    Route("/", _front),
    Route("/tables/{table_id}", _table),
    Route("/tournaments", _tournaments),
    Route("/tournaments/{tournament_id}", _tournament),
    Route("/verify", _verify),
]
