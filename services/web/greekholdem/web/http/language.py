"""The players' pages in the visitor's language. Templates and scripts share one list of words."""

import re
import tomllib

from starlette.requests import Request
from starlette.responses import Response

from greekholdem.runtime.errors import Refusal
from greekholdem.web.http.rendering import ROOT, render

WORDS = {
    code: tomllib.loads((ROOT / "words" / f"{code}.toml").read_text("utf-8"))
    for code in ("en", "el")
}

_COOKIE = "greekholdem-language"
_YEAR_S = 365 * 86_400


def language_of(request: Request) -> str:
    accepted = re.findall(r"(?:^|,)\s*([a-z]+)", request.headers.get("accept-language", ""))
    wishes = (request.query_params.get("lang"), request.cookies.get(_COOKIE), *accepted)
    return next((wish for wish in wishes if wish and wish in WORDS), "en")


def refusal_in(language: str, refusal: Refusal) -> str:
    """The server's own message is in English, and says more than any fixed sentence."""
    if language == "en":
        return refusal.message
    words, name = WORDS[language], refusal.reason.name
    return str(words.get(f"ERROR_REASON_{name}") or words["refused"].format(reason=name))


def render_translated(
    request: Request, template: str, status: int = 200, /, **values: object
) -> Response:
    code = language_of(request)
    response = render(request, template, status, lang=code, words=WORDS[code], **values)
    if request.query_params.get("lang") == code:
        response.set_cookie(_COOKIE, code, max_age=_YEAR_S, httponly=True, samesite="lax")
    return response
