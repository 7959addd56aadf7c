"""Reconciliation: the last scheduled one, and a new one on request."""

import time

from starlette.responses import Response

from greekholdem.v1.books_pb2 import ReconcileRequest
from greekholdem.v1.books_pb2_grpc import BooksServiceStub
from greekholdem.web.console.desk import MONEY_ROLES, Desk, or_refusal
from greekholdem.web.console.health import read_stats
from greekholdem.web.console.panels import MONEY

RECONCILE_TIMEOUT_S = 600.0


async def books(desk: Desk) -> Response:
    desk.session.caller.require(MONEY_ROLES, "seeing the books")
    return await _page(desk, None)


async def reconcile(desk: Desk) -> Response:
    """Posted, although it changes nothing, because it reads the whole history."""
    desk.session.caller.require(MONEY_ROLES, "reconciling")
    method = BooksServiceStub(desk.api.tables).Reconcile
    found = await or_refusal(desk.call(method, ReconcileRequest(), RECONCILE_TIMEOUT_S))
    return await _page(desk, found)


async def _page(desk: Desk, found: object) -> Response:
    stats = await or_refusal(read_stats(desk, MONEY.stats))
    return desk.page("books", stats=stats, found=found, now_ms=int(time.time() * 1000))
