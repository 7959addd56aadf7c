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
from greekholdem.web.accounts import cookies
from greekholdem.web.accounts.kinds import ROLES, Kind
from greekholdem.web.accounts.providers import Grant
from greekholdem.web.accounts.sign_outs import REFRESH_TOKEN_KEPT_S
from greekholdem.web.site import site_of

__all__ = ["Kind", "Session", "begin", "end", "require_session", "session_of"]

MAX_COOKIE_TOKEN_CHARS = 4000  # Browsers drop a larger cookie in silence.


@dataclass(frozen=True)
class Session:
    token: str
    caller: Caller


async def session_of(connection: HTTPConnection, kind: Kind) -> Session | None:
    if not (token := held(connection, kind).token):
        return None
    try:
        session = await _identify(connection, kind, token)
        await site_of(connection).sign_outs.check(token)
    except Refusal as refusal:
        if refusal.reason is Reason.UNAVAILABLE:
            raise
        return None
    return session


async def require_session(connection: HTTPConnection, kind: Kind) -> Session:
    """Its refusal takes a browser to the sign-in page, and from there back."""
    if session := await session_of(connection, kind):
        return session
    raise Refusal(Reason.UNAUTHENTICATED, "sign in first")


def held(connection: HTTPConnection, kind: Kind) -> Grant:
    """What the browser has sent, unchecked. A refresh token that signed out here is left out."""
    if renewed := connection.scope.get(f"greekholdem.{kind}"):
        return cast(Grant, renewed)
    token, refresh_token = (cookies.read(connection, name) for name in (kind, f"{kind}-refresh"))
    signed_out = site_of(connection).sign_outs.remembers(refresh_token)
    return Grant(token, "" if signed_out else refresh_token)


async def begin(
    connection: HTTPConnection, response: Response, kind: Kind, token: str, refresh_token: str = ""
) -> None:
    """The rest of this request sees the new session too."""
    session = await _identify(connection, kind, token)
    if max(len(token), len(refresh_token)) > MAX_COOKIE_TOKEN_CHARS:
        raise Refusal(
            Reason.INVALID_FIELD, f"a browser keeps no token over {MAX_COOKIE_TOKEN_CHARS} bytes"
        )
    await site_of(connection).sign_outs.remove(token)
    connection.scope[f"greekholdem.{kind}"] = Grant(token, refresh_token)
    cookies.write(connection, response, kind, token, int(session.caller.expires_at_s - time.time()))
    keep_refresh_token(connection, response, kind, refresh_token)


async def end(connection: HTTPConnection, response: Response, kind: Kind) -> None:
    site, grant = site_of(connection), held(connection, kind)
    with suppress(Refusal):  # A token that is no good need not be remembered.
        until_s = (await site.tokens.identify_patiently(grant.token)).expires_at_s
        await site.sign_outs.add(grant.token, until_s, grant.refresh_token)
    cookies.write(connection, response, kind, "", 0)
    keep_refresh_token(connection, response, kind, "")


def keep_refresh_token(
    connection: HTTPConnection, response: Response, kind: Kind, token: str
) -> None:
    """An empty one deletes the last, which could otherwise bring back the last player."""
    if kind in site_of(connection).providers.oidc:
        age_s = REFRESH_TOKEN_KEPT_S if token else 0
        cookies.write(connection, response, f"{kind}-refresh", token, age_s)


async def _identify(connection: HTTPConnection, kind: Kind, token: str) -> Session:
    caller = await site_of(connection).tokens.identify_patiently(token)
    caller.require(ROLES[kind], "signing in here")
    return Session(token, caller)
