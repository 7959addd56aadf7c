"""The players' pages. Each is a frame that its script fills."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from greekholdem.web.accounts.sessions import Kind, require_session, session_of
from greekholdem.web.accounts.visitors import admits_spectators
from greekholdem.web.http.forms import whole_number
from greekholdem.web.players.frame import render_for_player
from greekholdem.web.site import site_of


async def _page(request: Request, template: str, private: bool = False) -> Response:
    session = await session_of(request, Kind.PLAYER)
    if private and not session and not admits_spectators(site_of(request)):
        raise Refusal(Reason.UNAUTHENTICATED, "sign in first")
    return render_for_player(request, session, template)


async def _front(request: Request) -> Response:
    return await _page(request, "front.html")


async def _table(request: Request) -> Response:
    if ids.is_tournament(name := request.path_params["table_id"]):
        return RedirectResponse(f"/tournaments/{name}", 303)
    if ids.is_private(name):  # No spectator finds it, so a guest is asked to sign in.
        await require_session(request, Kind.PLAYER)
    return await _page(request, "table.html", private=True)


async def _tournaments(request: Request) -> Response:
    return await _page(request, "tournaments.html", private=True)


async def _tournament(request: Request) -> Response:
    return await _page(request, "tournament.html", private=True)


async def _verify(request: Request) -> Response:
    return await _page(request, "verify.html")


async def _rules(request: Request) -> Response:
    return await _page(request, "rules.html")


async def _account(request: Request) -> Response:
    return render_for_player(request, await require_session(request, Kind.PLAYER), "account.html")


async def _invitation(request: Request) -> Response:
    session = await require_session(request, Kind.PLAYER)
    return render_for_player(request, session, "invitation.html")


async def _hands(request: Request) -> Response:
    return render_for_player(request, await require_session(request, Kind.PLAYER), "hands.html")


async def _hand(request: Request) -> Response:
    hand = whole_number(request.path_params, "hand")
    session = await require_session(request, Kind.PLAYER)
    return render_for_player(request, session, "hand.html", hand=hand)


routes = [
    Route("/", _front),
    Route("/tables/{table_id}", _table),
    Route("/invitations/{code}", _invitation),
    Route("/tournaments", _tournaments),
    Route("/tournaments/{tournament_id}", _tournament),
    Route("/verify", _verify),
    Route("/rules", _rules),
    Route("/account", _account),
    Route("/hands", _hands),
    Route("/hands/{table_id}/{hand}", _hand),
]
