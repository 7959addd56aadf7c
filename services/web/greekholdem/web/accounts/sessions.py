"""Who a browser is. A session is only the visitor's token, in a cookie that no script can read.

A player's and a staff member's are kept apart, so that one browser can be both. After a sign-in by
OpenID Connect, a second cookie holds the refresh token.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from starlette.requests import HTTPConnection
from starlette.responses import Response

from greekholdem.runtime.auth.callers import Caller
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1.room_pb2 import GetSiteRequest
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.web.accounts import cookies
from greekholdem.web.accounts.kinds import ROLES, Kind
from greekholdem.web.accounts.providers import Grant
from greekholdem.web.api import call
from greekholdem.web.site import site_of

__all__ = ["Kind", "Session", "begin", "end", "require_session", "session_of"]

MAX_COOKIE_TOKEN_CHARS = 4000  # Browsers drop a larger cookie in silence.
REVOCATION_CHECK_S = 1
REFRESH_TOKEN_KEPT_S = 12 * 3600  # from its last use


@dataclass(frozen=True)
class Session:
    token: str
    caller: Caller


async def session_of(connection: HTTPConnection, kind: Kind) -> Session | None:
    token = held(connection, kind).token
    try:
        return await _check(connection, kind, token) if token else None
    except Refusal as refusal:
        if refusal.reason is Reason.UNAVAILABLE:
            raise
        return None


async def require_session(connection: HTTPConnection, kind: Kind) -> Session:
    """Its refusal takes a browser to the sign-in page, and from there back."""
    if session := await session_of(connection, kind):
        return session
    raise Refusal(Reason.UNAUTHENTICATED, "sign in first")


def held(connection: HTTPConnection, kind: Kind) -> Grant:
    """What the browser has sent, unchecked. A token that has signed out counts as not sent."""
    if renewed := connection.scope.get(f"greekholdem.{kind}"):
        return cast(Grant, renewed)
    sign_outs = site_of(connection).sign_outs
    tokens = (cookies.read(connection, name) for name in (kind, f"{kind}-refresh"))
    return Grant(*("" if token in sign_outs else token for token in tokens))


async def begin(
    connection: HTTPConnection, response: Response, kind: Kind, token: str, refresh_token: str = ""
) -> None:
    """The rest of this request sees the new session too."""
    session = await _check(connection, kind, token)
    if max(len(token), len(refresh_token)) > MAX_COOKIE_TOKEN_CHARS:
        raise Refusal(
            Reason.INVALID_FIELD, f"a browser keeps no token over {MAX_COOKIE_TOKEN_CHARS} bytes"
        )
    site_of(connection).sign_outs.remove(token)
    connection.scope[f"greekholdem.{kind}"] = Grant(token, refresh_token)
    cookies.write(connection, response, kind, token, int(session.caller.expires_at_s - time.time()))
    keep_refresh_token(connection, response, kind, refresh_token)


def end(connection: HTTPConnection, response: Response, kind: Kind) -> None:
    site, grant = site_of(connection), held(connection, kind)
    with suppress(Refusal):  # A token that is no good need not be remembered.
        site.sign_outs.add(grant.token, site.tokens.identify(grant.token).expires_at_s)
        if grant.refresh_token:
            site.sign_outs.add(grant.refresh_token, time.time() + REFRESH_TOKEN_KEPT_S)
    cookies.write(connection, response, kind, "", 0)
    keep_refresh_token(connection, response, kind, "")


def keep_refresh_token(
    connection: HTTPConnection, response: Response, kind: Kind, token: str
) -> None:
    """An empty one deletes the last, which could otherwise bring back the last player."""
    if kind in site_of(connection).providers.oidc:
        age_s = REFRESH_TOKEN_KEPT_S if token else 0
        cookies.write(connection, response, f"{kind}-refresh", token, age_s)


async def _check(connection: HTTPConnection, kind: Kind, token: str) -> Session:
    caller = await site_of(connection).tokens.identify_patiently(token)
    caller.require(ROLES[kind], "signing in here")
    await _refuse_revoked(connection, token)
    return Session(token, caller)


async def _refuse_revoked(connection: HTTPConnection, token: str) -> None:
    """Only the room knows. If it is silent, staff still get the charts that show them why."""
    room = RoomServiceStub(site_of(connection).api.tables)
    try:
        await call(room.GetSite, GetSiteRequest(), token, REVOCATION_CHECK_S)
    except Refusal as refusal:
        if refusal.reason is Reason.UNAUTHENTICATED:
            raise
