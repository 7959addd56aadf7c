"""All that waits for a person, on one page."""

from dataclasses import replace

from starlette.responses import Response

from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.finance import adjustments, operators
from greekholdem.web.console.pages import Page
from greekholdem.web.console.risk import cases
from greekholdem.web.console.sheet import Sheet
from greekholdem.web.console.tables import halts

ROWS_OF_EACH = 8


async def queues(context: StaffContext) -> Response:
    listings = [
        halts.queue(context),
        operators.stuck(context),
        adjustments.queue(context),
        cases.queue(context),
        adjustments.holds(context),
    ]
    short = [replace(each, size=ROWS_OF_EACH) for each in listings]
    return await Sheet("All queues", short, every_ms=5000).show(context)


PAGES = [Page("/queues", queues)]
