"""Reconciliation: the last scheduled one, and a new one on request."""

import time

from starlette.responses import Response

from greekholdem.v1.books_pb2 import ReconcileRequest
from greekholdem.v1.books_pb2_grpc import BooksServiceStub
from greekholdem.web.console.context import (
    MONEY_ROLES,
    SLOW_CALL_TIMEOUT_S,
    StaffContext,
    or_refusal,
)
from greekholdem.web.console.monitoring.health import read_stats
from greekholdem.web.console.monitoring.panels import MONEY


async def books(context: StaffContext) -> Response:
    context.session.caller.require(MONEY_ROLES, "seeing the books")
    return await _page(context, None)


async def reconcile(context: StaffContext) -> Response:
    """Posted, although it changes nothing, because it reads the whole history."""
    context.session.caller.require(MONEY_ROLES, "reconciling")
    method = BooksServiceStub(context.api.tables).Reconcile
    found = await or_refusal(context.call(method, ReconcileRequest(), SLOW_CALL_TIMEOUT_S))
    return await _page(context, found)


async def _page(context: StaffContext, found: object) -> Response:
    stats = await or_refusal(read_stats(context, MONEY.stats))
    return context.page(
        "monitoring/books", stats=stats, found=found, now_ms=int(time.time() * 1000)
    )
