"""The first page: whether the room is well, and every table at a glance."""

import asyncio

from starlette.responses import Response

from greekholdem.runtime.errors import Refusal
from greekholdem.v1 import room_pb2
from greekholdem.v1.lobby_pb2 import ListTablesRequest
from greekholdem.v1.lobby_pb2_grpc import LobbyServiceStub
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.web.console.context import PAGE_SIZE, StaffContext, or_refusal
from greekholdem.web.console.diagram import TableDiagram, live_diagram
from greekholdem.web.console.monitoring import panels
from greekholdem.web.console.monitoring.health import read_stats
from greekholdem.web.console.monitoring.status import read_status
from greekholdem.web.console.tables.table import table_state

# One stuck table must not hold up the whole overview.
PREVIEW_TIMEOUT_S = 2.0

_STATS = (panels.PLAYERS, panels.TABLES, panels.HANDS, panels.OLDEST)


async def overview(context: StaffContext) -> Response:
    wanted = ListTablesRequest(
        page_size=PAGE_SIZE,
        page_token=context.asked("page"),
        include_closed=bool(context.asked("all")),
    )
    listing, site, stats, alerts, status = await asyncio.gather(
        or_refusal(context.call(LobbyServiceStub(context.api.tables).ListTables, wanted)),
        or_refusal(
            context.call(RoomServiceStub(context.api.tables).GetSite, room_pb2.GetSiteRequest())
        ),
        or_refusal(read_stats(context, _STATS)),
        or_refusal(context.prometheus.alerts()),
        read_status(context),
    )
    taken = [] if isinstance(listing, Refusal) else [t for t in listing.tables if t.players]
    previews = await asyncio.gather(*(or_refusal(_preview(context, t.table_id)) for t in taken))
    occupants = [
        occupant
        for diagram in previews
        if isinstance(diagram, TableDiagram)
        for occupant in diagram.occupants
    ]
    return context.page(
        "monitoring/overview",
        listing=listing,
        site=site,
        stats=stats,
        alerts=alerts,
        status=status,
        diagrams={
            summary.table_id: diagram for summary, diagram in zip(taken, previews, strict=True)
        },
        names=await context.names(occupant.player_id for occupant in occupants),
    )


async def _preview(context: StaffContext, table_id: str) -> TableDiagram:
    return live_diagram(await table_state(context, table_id, PREVIEW_TIMEOUT_S))
