"""One table's page, and the switches that stop play."""

from typing import Any
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import ids
from greekholdem.v1 import room_pb2, table_pb2
from greekholdem.v1.game_pb2 import TableState
from greekholdem.v1.history_pb2 import HandFilter, ListHandsRequest
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.v1.table_pb2_grpc import TableServiceStub
from greekholdem.web.api import CALL_TIMEOUT_S
from greekholdem.web.console.context import PAGE_SIZE, StaffContext, or_refusal
from greekholdem.web.console.diagram import live_diagram


async def table(context: StaffContext) -> Response:
    table_id = context.request.path_params["table_id"]
    if ids.is_tournament(table_id):  # A halted one is listed among the tables.
        return RedirectResponse(f"/console/tournaments/{table_id}", 303)
    try:
        live: dict[str, Any] = {**await _live(context), "unreadable": None}
    except Refusal as refusal:
        if refusal.reason is not Reason.TABLE_CLOSED:
            raise
        # It is damaged or paid out, and its finished hands can still be read.
        live = {"state": TableState(table_id=table_id), "names": {}, "unreadable": refusal}
    which = HandFilter(table_id=table_id, newest_first=True, include_tournaments=True)
    wanted = ListHandsRequest(filter=which, page_size=PAGE_SIZE, page_token=context.asked("page"))
    hands = await or_refusal(context.call(HistoryServiceStub(context.api.tables).ListHands, wanted))
    played = [] if isinstance(hands, Refusal) else hands.hands
    players = (seat.player_id for hand in played for seat in hand.events[0].hand_started.seats)
    live["names"] |= await context.names(players)
    return context.page("table", hands=hands, tournament_id=ids.tournament_of(table_id), **live)


async def live_table(context: StaffContext) -> Response:
    return context.page("live_table", **await _live(context))


async def switch_table(context: StaffContext) -> Response:
    order, stub = (
        await context.order("pause", "resume", "close"),
        TableServiceStub(context.api.tables),
    )
    table_id = context.request.path_params["table_id"]
    fields: Any = {"request_id": order.request_id, "table_id": table_id, "reason": order.reason}
    if order.verb == "pause":
        await context.call(stub.PauseTable, table_pb2.PauseTableRequest(**fields))
    elif order.verb == "resume":
        await context.call(stub.ResumeTable, table_pb2.ResumeTableRequest(**fields))
    else:
        await context.call(stub.CloseTable, table_pb2.CloseTableRequest(**fields))
    return RedirectResponse(f"/console/tables/{quote(table_id)}", 303)


async def switch_site(context: StaffContext) -> Response:
    order, stub = await context.order("stop", "restart"), RoomServiceStub(context.api.tables)
    fields = {"request_id": order.request_id, "reason": order.reason}
    if order.verb == "stop":
        await context.call(stub.StopSite, room_pb2.StopSiteRequest(**fields))
    else:
        await context.call(stub.RestartSite, room_pb2.RestartSiteRequest(**fields))
    return RedirectResponse("/console/", 303)


async def _live(context: StaffContext) -> dict[str, Any]:
    state = await table_state(context, context.request.path_params["table_id"], CALL_TIMEOUT_S)
    names = await context.names(seat.player_id for seat in state.seats)
    return {"state": state, "diagram": live_diagram(state), "names": names}


async def table_state(context: StaffContext, table_id: str, timeout_s: float) -> TableState:
    request = table_pb2.GetTableRequest(table_id=table_id, allow_tournament=True)
    return (
        await context.call(TableServiceStub(context.api.tables).GetTable, request, timeout_s)
    ).state
