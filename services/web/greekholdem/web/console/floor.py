"""The live floor, one table's page, and the switches that stop them."""

import asyncio
from typing import Any
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from greekholdem.runtime.errors import Refusal
from greekholdem.v1 import room_pb2, table_pb2
from greekholdem.v1.game_pb2 import TableState
from greekholdem.v1.history_pb2 import HandFilter, ListHandsRequest
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.lobby_pb2 import ListTablesRequest
from greekholdem.v1.lobby_pb2_grpc import LobbyServiceStub
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.v1.table_pb2_grpc import TableServiceStub
from greekholdem.web.api import CALL_TIMEOUT_S
from greekholdem.web.console import panels
from greekholdem.web.console.desk import PAGE_SIZE, Desk, or_refusal
from greekholdem.web.console.felt import Felt, live_felt
from greekholdem.web.console.health import read_stats

# One stuck table must not hold up the whole floor.
GLANCE_TIMEOUT_S = 2.0

_STATS = (panels.PLAYERS, panels.TABLES, panels.HANDS, panels.DIFFERENCE, panels.OLDEST)


async def floor(desk: Desk) -> Response:
    wanted = ListTablesRequest(
        page_size=PAGE_SIZE, page_token=desk.asked("page"), include_closed=bool(desk.asked("all"))
    )
    listing, site, stats, alerts = await asyncio.gather(
        or_refusal(desk.call(LobbyServiceStub(desk.api.tables).ListTables, wanted)),
        or_refusal(desk.call(RoomServiceStub(desk.api.tables).GetSite, room_pb2.GetSiteRequest())),
        or_refusal(read_stats(desk, _STATS)),
        or_refusal(desk.prometheus.alerts()),
    )
    taken = [] if isinstance(listing, Refusal) else [t for t in listing.tables if t.players]
    glances = await asyncio.gather(*(or_refusal(_glance(desk, t.table_id)) for t in taken))
    chairs = [chair for felt in glances if isinstance(felt, Felt) for chair in felt.chairs]
    return desk.page(
        "floor",
        listing=listing,
        site=site,
        stats=stats,
        alerts=alerts,
        felts={summary.table_id: felt for summary, felt in zip(taken, glances, strict=True)},
        names=await desk.names(chair.player_id for chair in chairs),
    )


async def table(desk: Desk) -> Response:
    live = await _live(desk)
    which = HandFilter(table_id=desk.request.path_params["table_id"], newest_first=True)
    wanted = ListHandsRequest(filter=which, page_size=PAGE_SIZE, page_token=desk.asked("page"))
    hands = await or_refusal(desk.call(HistoryServiceStub(desk.api.tables).ListHands, wanted))
    played = [] if isinstance(hands, Refusal) else hands.hands
    players = (seat.player_id for hand in played for seat in hand.events[0].hand_started.seats)
    live["names"] |= await desk.names(players)
    return desk.page("table", hands=hands, **live)


async def live_table(desk: Desk) -> Response:
    return desk.page("live_table", **await _live(desk))


async def switch_table(desk: Desk) -> Response:
    order, stub = await desk.order("pause", "resume", "close"), TableServiceStub(desk.api.tables)
    table_id = desk.request.path_params["table_id"]
    fields: Any = {"request_id": order.request_id, "table_id": table_id, "reason": order.reason}
    if order.verb == "pause":
        await desk.call(stub.PauseTable, table_pb2.PauseTableRequest(**fields))
    elif order.verb == "resume":
        await desk.call(stub.ResumeTable, table_pb2.ResumeTableRequest(**fields))
    else:
        await desk.call(stub.CloseTable, table_pb2.CloseTableRequest(**fields))
    return RedirectResponse(f"/console/tables/{quote(table_id)}", 303)


async def switch_site(desk: Desk) -> Response:
    order, stub = await desk.order("stop", "restart"), RoomServiceStub(desk.api.tables)
    fields = {"request_id": order.request_id, "reason": order.reason}
    if order.verb == "stop":
        await desk.call(stub.StopSite, room_pb2.StopSiteRequest(**fields))
    else:
        await desk.call(stub.RestartSite, room_pb2.RestartSiteRequest(**fields))
    return RedirectResponse("/console/", 303)


async def _glance(desk: Desk, table_id: str) -> Felt:
    return live_felt(await _state(desk, table_id, GLANCE_TIMEOUT_S))


async def _live(desk: Desk) -> dict[str, Any]:
    state = await _state(desk, desk.request.path_params["table_id"], CALL_TIMEOUT_S)
    names = await desk.names(seat.player_id for seat in state.seats)
    return {"state": state, "felt": live_felt(state), "names": names}


async def _state(desk: Desk, table_id: str, timeout_s: float) -> TableState:
    request = table_pb2.GetTableRequest(table_id=table_id)
    return (await desk.call(TableServiceStub(desk.api.tables).GetTable, request, timeout_s)).state
