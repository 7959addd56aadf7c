"""Whether the services answer and the books balance: the lines above the floor and the alerts.

They are fetched apart from their page, which a service that does not answer may hold up.
"""

import asyncio
from dataclasses import dataclass

from starlette.responses import Response

from greekholdem.runtime.errors import Refusal
from greekholdem.v1.books_pb2 import GetLastReconciliationRequest, GetLastReconciliationResponse
from greekholdem.v1.books_pb2_grpc import BooksServiceStub
from greekholdem.web.console.context import StaffContext, or_refusal
from greekholdem.web.console.monitoring.outages import Outage, read_outages

BOOKS_TIMEOUT_S = 3.0


@dataclass(frozen=True)
class Status:
    outages: list[Outage] | Refusal
    books: GetLastReconciliationResponse | Refusal

    def supersedes(self, alert: str) -> bool:
        """Whether it has later news than that alert, which may lag by a scrape."""
        if alert == "LedgerDifference":
            return not isinstance(self.books, Refusal)
        return alert in ("ServiceDown", "DependencyDown") and not isinstance(self.outages, Refusal)


async def lines(context: StaffContext) -> Response:
    return context.page("monitoring/status", status=await read_status(context))


async def read_status(context: StaffContext) -> Status:
    outages, books = await asyncio.gather(
        or_refusal(read_outages(context.prometheus)), or_refusal(last_reconciliation(context))
    )
    return Status(outages, books)


async def last_reconciliation(context: StaffContext) -> GetLastReconciliationResponse:
    method = BooksServiceStub(context.api.tables).GetLastReconciliation
    return await context.call(method, GetLastReconciliationRequest(), BOOKS_TIMEOUT_S)
