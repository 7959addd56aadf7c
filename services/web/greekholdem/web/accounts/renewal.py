"""Replaces a session's token before it expires.

It happens on a page load, on any request to the console, and when an open page asks
`/api/session`. A player's other requests leave it alone, so that few can race for a refresh token.
"""

import time
from contextlib import suppress

import structlog
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from greekholdem.runtime.auth.callers import Caller
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.accounts import sessions
from greekholdem.web.accounts.kinds import Kind, kind_for
from greekholdem.web.accounts.sessions import Session
from greekholdem.web.http.security import SIGN_IN_PATH
from greekholdem.web.site import site_of

SESSION_PATH = "/api/session"
RENEW_BEFORE_S = 120  # A browser may run a hidden tab's timers only once a minute.

_log = structlog.get_logger()


def timing(session: Session) -> dict[str, object]:
    """For the page, whose own clock may be wrong."""
    caller, now_s = session.caller, time.time()
    return {
        "player_id": caller.subject,
        "expires_ms": int(caller.expires_at_s * 1000),
        "expires_in_ms": int((caller.expires_at_s - now_s) * 1000),
        "renew_in_ms": int((_due_s(caller) - now_s) * 1000),
    }


class RenewalMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _may_renew(request := Request(scope)):
            return await self._app(scope, receive, send)
        changes = Response()
        await _renew(request, changes, kind_for(scope["path"]))

        async def send_with_cookies(message: Message) -> None:
            if message["type"] == "http.response.start":
                for cookie in changes.headers.getlist("set-cookie"):
                    MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        return await self._app(scope, receive, send_with_cookies)


def _may_renew(request: Request) -> bool:
    path = request.scope["path"]
    if path.startswith((SIGN_IN_PATH, "/console/static/")):
        return False
    is_page = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    return is_page or path == SESSION_PATH or kind_for(path) is Kind.STAFF


def _due_s(caller: Caller) -> float:
    return caller.expires_at_s - min((caller.expires_at_s - caller.issued_at_s) / 2, RENEW_BEFORE_S)


async def _renew(request: Request, response: Response, kind: Kind) -> None:
    site, old, caller = site_of(request), sessions.held(request, kind), None
    oidc = site.providers.oidc.get(kind) if old.refresh_token else None
    operator = site.providers.operator if kind is Kind.PLAYER else None
    if not oidc and not operator:
        return
    with suppress(Refusal):
        caller = await site.tokens.identify_patiently(old.token)
    if caller and time.time() < _due_s(caller):
        return
    try:
        if oidc:
            new = await oidc.refresh(old.refresh_token)
        elif operator and await sessions.session_of(request, kind):  # Never a revoked token.
            new = await operator.renew(old.token)
        else:
            return
        if caller and (await site.tokens.identify_patiently(new.token)).subject != caller.subject:
            raise Refusal(Reason.FORBIDDEN, "the new token is for another subject")
        await site.sign_outs.check(new.token, *old)  # as they may have meanwhile, or elsewhere
        await sessions.begin(request, response, kind, *new)
    except Refusal as refusal:
        _log.info("a token was not renewed", kind=kind.value, cause=refusal.message)
        # While the token lasts, a refusal may only mean that another tab was quicker.
        if not caller and refusal.reason is not Reason.UNAVAILABLE:
            sessions.keep_refresh_token(request, response, kind, "")


async def _session(request: Request) -> Response:
    return JSONResponse(timing(await sessions.require_session(request, Kind.PLAYER)))


routes = [Route(SESSION_PATH, _session)]
