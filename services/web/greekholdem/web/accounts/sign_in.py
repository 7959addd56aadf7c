"""Signing in, with a token or by OpenID Connect, and out again."""

import re
import secrets
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.accounts import cookies, sessions
from greekholdem.web.accounts.kinds import Kind, kind_for
from greekholdem.web.accounts.providers import OidcProvider
from greekholdem.web.accounts.sessions import Session
from greekholdem.web.http.forms import read_form
from greekholdem.web.http.language import WORDS, language_of, refusal_in
from greekholdem.web.http.problems import status_of
from greekholdem.web.http.rendering import render
from greekholdem.web.http.security import SIGN_IN_PATH
from greekholdem.web.players.frame import render_for_player
from greekholdem.web.site import site_of

OIDC_PATH = f"{SIGN_IN_PATH}/oidc"
CALLBACK_PATH = f"{SIGN_IN_PATH}/callback"
ATTEMPT_S = 1800  # for the visitor to get through the provider's pages
SIGNED_OUT_S = 30 * 86_400

_TOKEN_PROBLEMS = {
    Reason.UNAUTHENTICATED: "token_refused",
    Reason.FORBIDDEN: "token_not_a_players",
}


def destination(wanted: str | None) -> str:
    """Only a path of ours: `//host` and `/\\host` would lead elsewhere."""
    return wanted if wanted and re.fullmatch(r"/(?![/\\])[!-~]*", wanted) else "/"


def _page(request: Request, to: str, session: Session | None, problem: str = "") -> Response:
    site, kind = site_of(request), kind_for(to)
    status = 401 if problem else 200
    provider_url = site.settings.sign_in_url if kind is Kind.PLAYER else None
    if kind in site.providers.oidc:
        provider_url = f"{OIDC_PATH}?{urlencode({'next': to})}"
    values = {"next": to, "problem": problem, "provider_url": provider_url}
    if kind is Kind.STAFF:  # The console is in English.
        return render(request, "sign_in.html", status, words=WORDS["en"], staff=True, **values)
    return render_for_player(request, session, "sign_in.html", status, staff=False, **values)


async def _failed(request: Request, to: str, refusal: Refusal) -> Response:
    """Whoever was signed in before is not the one who is now at this browser."""
    kind = kind_for(to)
    language = "en" if kind is Kind.STAFF else language_of(request)
    problem = refusal_in(language, refusal)
    if language != "en" and refusal.reason in _TOKEN_PROBLEMS:
        problem = WORDS[language][_TOKEN_PROBLEMS[refusal.reason]]
    response = _page(request, to, None, problem)
    await sessions.end(request, response, kind)
    return response


async def _ask(request: Request) -> Response:
    to = destination(request.query_params.get("next"))
    return _page(request, to, await sessions.session_of(request, Kind.PLAYER))


async def _sign_in(request: Request) -> Response:
    try:
        form = await read_form(request)
    except Refusal as refusal:
        failure = await _failed(request, "/", refusal)
        failure.status_code = status_of(refusal)
        return failure
    response = RedirectResponse(to := destination(form.get("next")), 303)
    try:
        await sessions.begin(request, response, kind_for(to), form.get("token", "").strip())
    except Refusal as refusal:
        return await _failed(request, to, refusal)
    return response


def _provider(request: Request, to: str) -> OidcProvider:
    if provider := site_of(request).providers.oidc.get(kind_for(to)):
        return provider
    raise Refusal(Reason.NOT_FOUND, "this card room has no OpenID Connect sign-in")


def _callback_url(request: Request) -> str:
    host = request.headers["host"].lower()
    return next(o for o in site_of(request).origins if o.endswith(f"//{host}")) + CALLBACK_PATH


async def _go_to_provider(request: Request) -> Response:
    to = destination(request.query_params.get("next"))
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
    # The provider may still know whoever signed out here, and let the next visitor in as them.
    afresh = bool(cookies.read(request, f"{kind_for(to)}-signed-out"))
    url = await _provider(request, to).sign_in_url(_callback_url(request), state, verifier, afresh)
    response = RedirectResponse(url, 303)
    attempt = urlencode({"state": state, "verifier": verifier, "next": to})
    cookies.write(request, response, "sign-in", attempt, ATTEMPT_S)
    return response


async def _back_from_provider(request: Request) -> Response:
    attempt, answer = dict(parse_qsl(cookies.read(request, "sign-in"))), request.query_params
    state = attempt.get("state", "").encode()
    if not state or not secrets.compare_digest(state, answer.get("state", "").encode()):
        # Any site can link here, so this signs nobody out.
        raise Refusal(Reason.INVALID_FIELD, "this sign-in took too long, or began elsewhere")
    to = destination(attempt.get("next"))
    response: Response = RedirectResponse(to, 303)
    try:
        if not (code := answer.get("code")):
            cause = answer.get("error", "no code")[:100]
            raise Refusal(Reason.UNAUTHENTICATED, f"the identity provider refused: {cause}")
        verifier = attempt.get("verifier", "")
        grant = await _provider(request, to).redeem(code, _callback_url(request), verifier)
        await sessions.begin(request, response, kind_for(to), *grant)
        cookies.write(request, response, f"{kind_for(to)}-signed-out", "", 0)
    except Refusal as refusal:
        response = await _failed(request, to, refusal)
    cookies.write(request, response, "sign-in", "", 0)
    return response


async def _sign_out(request: Request) -> Response:
    to = destination((await read_form(request)).get("next"))
    response, kind = RedirectResponse(to, 303), kind_for(to)
    site, (token, refresh_token) = site_of(request), sessions.held(request, kind)
    await sessions.end(request, response, kind)
    if site.providers.operator and kind is Kind.PLAYER and not refresh_token:
        with suppress(Refusal):
            await site.tokens.identify_patiently(token)  # The operator is sent no made-up cookie.
            await site.providers.operator.stop_renewing(token)
    if provider := site.providers.oidc.get(kind):
        cookies.write(request, response, f"{kind}-signed-out", "1", SIGNED_OUT_S)
        if refresh_token:
            with suppress(Refusal):
                await provider.revoke(refresh_token)
    return response


routes = [
    Route(SIGN_IN_PATH, _ask),
    Route(SIGN_IN_PATH, _sign_in, methods=["POST"]),
    Route(OIDC_PATH, _go_to_provider),
    Route(CALLBACK_PATH, _back_from_provider),
    Route("/sign-out", _sign_out, methods=["POST"]),
]
