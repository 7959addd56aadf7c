"""Every route of the web service, behind the security middleware."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from greekholdem.runtime.errors import Refusal
from greekholdem.web import branding
from greekholdem.web.accounts import renewal, sign_in
from greekholdem.web.dev import routes as dev
from greekholdem.web.dev.practice import Practice
from greekholdem.web.gateway.chat import serve_chat
from greekholdem.web.gateway.sockets import Gateway
from greekholdem.web.http.problems import explain
from greekholdem.web.http.rendering import ROOT
from greekholdem.web.http.security import CHAT_PATH, GATEWAY_PATH, HEALTH_PATH, SecurityMiddleware
from greekholdem.web.players import (
    account,
    history,
    lobby,
    lookups,
    pages,
    private_tables,
    tournaments,
)
from greekholdem.web.settings import listed
from greekholdem.web.site import Site


def build_app(site: Site, practice: Practice | None, console_routes: list[BaseRoute]) -> ASGIApp:
    routes = [
        Route(HEALTH_PATH, _health),
        *pages.routes,
        *lookups.routes,
        *lobby.routes,
        *private_tables.routes,
        *account.routes,
        *history.routes,
        *tournaments.routes,
        *branding.routes,
        WebSocketRoute(GATEWAY_PATH, Gateway(site).serve),
        WebSocketRoute(CHAT_PATH, serve_chat),
        *sign_in.routes,
        *renewal.routes,
        *(dev.routes(site.dev_login, practice) if site.dev_login and practice else []),
        Mount("/console", routes=console_routes),
        Mount("/static", StaticFiles(directory=ROOT / "static")),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(renewal.RenewalMiddleware)],
        exception_handlers=dict.fromkeys((Refusal, HTTPException, 500), explain),
    )
    app.state.site = site
    return SecurityMiddleware(app, site.origins, listed(site.settings.allowed_origins))


async def _health(_: Request) -> Response:
    return PlainTextResponse("serving\n")
