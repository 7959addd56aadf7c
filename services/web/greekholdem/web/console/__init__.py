"""The operator's console. It calls the public API with each visitor's own token, and Prometheus."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from greekholdem.web.accounts.sessions import Kind, require_session
from greekholdem.web.console import (
    incidents,
    players,
    replayer,
    staff_log,
    tables,
    tournaments,
)
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.monitoring import books, floor, health, runbook, status
from greekholdem.web.console.monitoring.prometheus import open_prometheus
from greekholdem.web.site import Site

_Page = Callable[[StaffContext], Awaitable[Response]]

_PAGES: tuple[tuple[str, str, _Page], ...] = (
    ("GET", "/", floor.overview),
    ("POST", "/site", tables.switch_site),
    ("GET", "/tables/{table_id}", tables.table),
    ("POST", "/tables/{table_id}", tables.switch_table),
    ("GET", "/tables/{table_id}/live", tables.live_table),
    ("GET", "/tables/{table_id}/hands/{hand}", replayer.replay),
    ("GET", "/tournaments", tournaments.listing),
    ("GET", "/tournaments/new", tournaments.blank_form),
    ("POST", "/tournaments/new", tournaments.create),
    ("GET", "/tournaments/{tournament_id}", tournaments.tournament),
    ("POST", "/tournaments/{tournament_id}", tournaments.switch),
    ("GET", "/charts/{name}", health.charts),
    ("GET", "/alerts", health.alerts),
    ("GET", "/runbook/{alert}", runbook.entry),
    ("GET", "/status", status.lines),
    ("GET", "/players", players.statement),
    ("GET", "/books", books.books),
    ("POST", "/books", books.reconcile),
    ("GET", "/incidents", incidents.incidents),
    ("GET", "/incidents/halts/{table_id}", incidents.inspect),
    ("POST", "/incidents/halts/{table_id}", incidents.fix),
    ("POST", "/incidents/flags/{flag_id}", incidents.judge),
    ("GET", "/staff-log/tables", staff_log.at_tables),
    ("GET", "/staff-log/wallet", staff_log.in_wallet),
)


@asynccontextmanager
async def open_console(site: Site) -> AsyncIterator[list[BaseRoute]]:
    """Yields the routes under /console, for as long as the service runs."""
    async with open_prometheus(site.settings.prometheus_url) as prometheus:

        def for_staff(method: str, path: str, page: _Page) -> Route:
            async def serve(request: Request) -> Response:
                session = await require_session(request, Kind.STAFF)
                return await page(StaffContext(request, session, site.api, prometheus))

            return Route(path, serve, methods=[method])

        static = Mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
        yield [static, *(for_staff(*page) for page in _PAGES)]
