"""Signing in as staff or as a guest. These routes exist only with the development login."""

import secrets

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.accounts import sessions
from greekholdem.web.accounts.sessions import Kind
from greekholdem.web.accounts.sign_in import destination
from greekholdem.web.dev.login import DevLogin
from greekholdem.web.dev.practice import Practice
from greekholdem.web.http.forms import read_form

# More than one, since an adjustment needs two people.
STAFF = {
    "operator": BACK_OFFICE,
    "support": {Role.SUPPORT},
    "finance": {Role.FINANCE},
    "risk": {Role.SUPPORT, Role.INTEGRITY},
}


def routes(dev_login: DevLogin, practice: Practice) -> list[Route]:
    async def enter_as_staff(request: Request) -> Response:
        form = await read_form(request)
        response = RedirectResponse(destination(form.get("next", "/console/")), 303)
        name = form.get("as", "operator")
        if name not in STAFF:
            raise Refusal(Reason.INVALID_FIELD, f"as must be one of {', '.join(STAFF)}")
        await sessions.begin(request, response, Kind.STAFF, dev_login.token(name, STAFF[name]))
        return response

    async def enter_as_guest(request: Request) -> Response:
        """With play money, at the table that the form names or else at a practice table."""
        form = await read_form(request)
        session = await sessions.session_of(request, Kind.PLAYER)
        player_id = session.caller.subject if session else f"guest-{secrets.token_hex(3)}"
        await practice.fund(player_id)
        table_id = form.get("table_id") or await practice.table_for(player_id)
        response = JSONResponse({"table_id": table_id})
        await sessions.begin(
            request, response, Kind.PLAYER, dev_login.token(player_id, [Role.PLAYER])
        )
        return response

    return [
        Route("/local/staff", enter_as_staff, methods=["POST"]),
        Route("/local/guest", enter_as_guest, methods=["POST"]),
    ]
