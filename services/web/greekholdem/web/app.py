"""Every route of the web service, behind the guard."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from greekholdem.runtime.errors import Refusal
from greekholdem.web import local, sign_in
from greekholdem.web.guard import HEALTH_PATH, Guard
from greekholdem.web.problems import explain
from greekholdem.web.rendering import ROOT, render
from greekholdem.web.settings import listed
from greekholdem.web.site import Site


def build_app(site: Site, console_routes: list[BaseRoute]) -> ASGIApp:
    routes = [
        Route("/", _front),
        Route(HEALTH_PATH, _health),
        *sign_in.routes,
        *(local.routes(site.door) if site.door else []),
        Mount("/console", routes=console_routes),
        Mount("/static", StaticFiles(directory=ROOT / "static")),
    ]
    app = Starlette(
        routes=routes, exception_handlers=dict.fromkeys((Refusal, HTTPException, 500), explain)
    )
    app.state.site = site
    return Guard(app, site.origins, listed(site.settings.allowed_origins))


async def _front(request: Request) -> Response:
    return render(request, "base.html")


async def _health(_: Request) -> Response:
    return PlainTextResponse("serving\n")
