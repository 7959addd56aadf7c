"""The back office. It calls the public API with each visitor's own token, and Prometheus."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route, compile_path
from starlette.staticfiles import StaticFiles

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.accounts.sessions import Kind, require_session
from greekholdem.web.console import queues, roles, search, staff_log
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.finance import (
    adjustments,
    jackpots,
    operators,
    reports,
    rewards,
    transactions,
)
from greekholdem.web.console.forms.fields import WrongFilters
from greekholdem.web.console.monitoring import books, floor, health, runbook, status
from greekholdem.web.console.monitoring.prometheus import open_prometheus
from greekholdem.web.console.pages import Page
from greekholdem.web.console.players import overview, records, statement
from greekholdem.web.console.risk import cases, chat, flags, links
from greekholdem.web.console.sheet import Notice, Sheet
from greekholdem.web.console.tables import halts, hand, site, table, templates
from greekholdem.web.console.tournaments import listing, schedules, tournament
from greekholdem.web.http.problems import status_of
from greekholdem.web.site import Site

PAGES = (
    Page("/", floor.overview),
    Page("/charts/{name}", health.charts),
    Page("/alerts", health.alerts),
    Page("/runbook/{alert}", runbook.entry),
    Page("/status", status.lines),
    Page("/books", books.books, roles.MONEY, post=books.reconcile),
    *(
        page
        for part in (
            *(search, queues, staff_log, overview, records, statement, cases, chat, flags, links),
            *(site, templates, table, hand, halts, listing, schedules, tournament),
            *(adjustments, transactions, reports, jackpots, rewards, operators),
        )
        for page in part.PAGES
    ),
)
MENU = {
    "Room": {
        "Floor": "/",
        "Search": "/search",
        "Tournaments": "/tournaments",
        "Charts": "/charts/games",
        "Alerts": "/alerts",
    },
    "Queues": {
        "All queues": "/queues",
        "Adjustments": "/adjustments",
        "Held withdrawals": "/withdrawals",
        "Stuck credits": "/stuck-credits",
        "Halted tables": "/incidents",
    },
    "Risk": {
        "Cases": "/cases",
        "Linked players": "/links",
        "Chip dumping": "/flags",
        "Chat": "/chat",
    },
    "Finance": {
        "Balances report": "/reports/balances",
        "Revenue report": "/reports/revenue",
        "Rake by player": "/reports/rake",
        "Books": "/books",
        "Jackpots": "/jackpots",
        "Rakeback": "/rakeback",
        "Promotions": "/promotions",
        "Operators": "/operators",
    },
    "Setup": {
        "House rules": "/site",
        "Table templates": "/templates",
        "Tournament templates": "/tournament-templates",
        "Staff log": "/staff-log/tables",
    },
}

_HEADINGS = {403: "This is not for your role", 404: "Not found", 503: "A service did not answer"}
_ROLES_BY_PATH = {
    path: next(page.roles for page in PAGES if compile_path(page.path)[0].match(path))
    for group in MENU.values()
    for path in group.values()
}


@asynccontextmanager
async def open_console(site: Site) -> AsyncIterator[list[BaseRoute]]:
    """Yields the routes under /console, for as long as the service runs."""
    async with open_prometheus(site.settings.prometheus_url) as prometheus:

        def for_staff(page: Page) -> Route:
            async def serve(request: Request) -> Response:
                session = await require_session(request, Kind.STAFF)
                menu = _menu_for(session.caller.roles)
                return await _serve(
                    page, StaffContext(request, session, site.api, prometheus, menu)
                )

            return Route(page.path, serve, methods=page.methods)

        static = Mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
        yield [static, *map(for_staff, PAGES)]


async def _serve(page: Page, context: StaffContext) -> Response:
    if page.path == "/" and not context.may(page.roles):
        return RedirectResponse("/console/cases", 303)
    try:
        return await page.serve(context)
    except Refusal as refusal:
        if not context.wants_page or refusal.reason is Reason.UNAUTHENTICATED:
            raise
        code = status_of(refusal)
        title = _HEADINGS.get(code, "This cannot be shown")
        sheet = Sheet(title, notices=[Notice(f"{refusal.message}.", "bad")])
        if isinstance(refusal, WrongFilters):
            sheet = Sheet("Check what you asked for", filters=refusal.filters)
        return await sheet.show(context, status=code)


def _menu_for(held: roles.Roles) -> dict[str, dict[str, str]]:
    offered = {
        name: {
            label: f"/console{path}" for label, path in group.items() if held & _ROLES_BY_PATH[path]
        }
        for name, group in MENU.items()
    }
    return {name: group for name, group in offered.items() if group}
