"""Answers a page's request with one call to the API, as the signed-in player."""

from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from greekholdem.web.accounts.sessions import Kind, require_session
from greekholdem.web.api import call
from greekholdem.web.messages import as_dict


async def answer(request: Request, method: Any, asked: object) -> Response:
    session = await require_session(request, Kind.PLAYER)
    return JSONResponse(as_dict(await call(method, asked, session.token)))
