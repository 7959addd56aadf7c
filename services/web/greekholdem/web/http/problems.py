"""What a browser is told when a request fails: a page for people, JSON for scripts."""

from urllib.parse import urlencode

from grpc import StatusCode
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.http.language import WORDS, language_of, refusal_in
from greekholdem.web.http.rendering import render
from greekholdem.web.http.security import SIGN_IN_PATH

_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.OUT_OF_RANGE: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.INTERNAL: 500,
    StatusCode.UNAVAILABLE: 503,
}


def as_json(refusal: Refusal) -> dict[str, dict[str, object]]:
    """An `Error` of the contracts, in protobuf's JSON form."""
    amounts = {name: str(amount) for name, amount in refusal.amounts.items()}
    money = {"currency": refusal.currency, "amounts": amounts} if amounts else {}
    reason = f"ERROR_REASON_{refusal.reason.name}"
    return {"error": {"reason": reason, "message": refusal.message, **money}}


def status_of(refusal: Refusal) -> int:
    return _STATUSES.get(refusal.code, 409)


async def explain(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        refusal, status = error, status_of(error)
    elif isinstance(error, HTTPException) and error.status_code == 404:
        refusal, status = Refusal(Reason.NOT_FOUND, "there is no page at this address"), 404
    elif isinstance(error, HTTPException):
        refusal, status = Refusal(Reason.INVALID_FIELD, error.detail), error.status_code
    else:
        refusal = Refusal(Reason.INTERNAL, "the server failed; its log has the details")
        status = 500
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse(as_json(refusal), status)
    if refusal.reason is Reason.UNAUTHENTICATED:
        path, query = request.url.path, request.url.query
        if request.method != "GET":
            path, query = "/console/" if path.startswith("/console") else "/", ""
        back = f"{path}?{query}" if query else path
        return RedirectResponse(f"{SIGN_IN_PATH}?{urlencode({'next': back})}", 303)
    language = "en" if request.url.path.startswith("/console") else language_of(request)
    words = WORDS[language]
    return render(
        request,
        "problem.html",
        status,
        lang=language,
        words=words,
        heading=words.get(f"problem_{status}", words["problem"]),
        message=refusal_in(language, refusal),
    )
