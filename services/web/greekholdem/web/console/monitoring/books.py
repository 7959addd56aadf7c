"""Reconciliation: the last one, and a new one on request."""

import asyncio
import time

from starlette.responses import Response

from greekholdem.runtime.errors import Refusal
from greekholdem.v1.books_pb2 import (
    GetLastReconciliationResponse,
    ReconcileRequest,
    ReconcileResponse,
)
from greekholdem.v1.books_pb2_grpc import BooksServiceStub
from greekholdem.web.console.context import (
    SLOW_CALL_TIMEOUT_S,
    StaffContext,
    or_refusal,
)
from greekholdem.web.console.monitoring import panels
from greekholdem.web.console.monitoring.health import read_stats
from greekholdem.web.console.monitoring.status import last_reconciliation

FIRST_PROBLEMS = 20  # as many as the last reconciliation keeps

_STATS = (panels.FULL_PASS, panels.OLDEST, panels.REFUSED)


async def books(context: StaffContext) -> Response:
    return await _page(context, None)


async def reconcile(context: StaffContext) -> Response:
    """Posted, because it reads the whole history."""
    method = BooksServiceStub(context.api.tables).Reconcile
    found = await or_refusal(context.call(method, ReconcileRequest(), SLOW_CALL_TIMEOUT_S))
    return await _page(context, found)


async def _page(context: StaffContext, found: ReconcileResponse | Refusal | None) -> Response:
    stats, last = await asyncio.gather(
        or_refusal(read_stats(context, _STATS)), or_refusal(last_reconciliation(context))
    )
    if isinstance(found, ReconcileResponse):
        last = GetLastReconciliationResponse(
            ended_at_ms=int(time.time() * 1000),
            problem_count=len(found.problems),
            differences=found.differences,
            problems=found.problems[:FIRST_PROBLEMS],
        )
    return context.page("monitoring/books", stats=stats, last=last, found=found)
