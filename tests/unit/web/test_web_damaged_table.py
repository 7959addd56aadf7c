"""A table that cannot be read spoils nothing that visits many tables."""

from unittest.mock import AsyncMock, Mock

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1.game_pb2 import SeatState, TableConfig, TableState
from greekholdem.v1.lobby_pb2 import ListTablesRequest, ListTablesResponse, TableSummary
from greekholdem.v1.table_pb2 import GetTableRequest, GetTableResponse
from greekholdem.web.console.monitoring.floor import overview
from greekholdem.web.dev.practice import Practice

DAMAGED = Refusal(Reason.INTERNAL, "the table cannot be loaded")
LISTED = [
    TableSummary(table_id=table_id, config=TableConfig(name="Practice table"), players=1)
    for table_id in ("damaged", "sound")
]


async def test_the_overview_draws_the_other_tables():
    async def call(_method, request, *_timeout_s):
        if isinstance(request, ListTablesRequest):
            return ListTablesResponse(tables=LISTED)
        if isinstance(request, GetTableRequest) and request.table_id == "sound":
            return GetTableResponse(state=TableState(seats=[SeatState(seat=1, player_id="ann")]))
        raise DAMAGED

    context = Mock(call=call, asked=lambda _: "", names=AsyncMock(), prometheus=AsyncMock())
    await overview(context)
    diagrams = context.page.call_args.kwargs["diagrams"]
    assert diagrams["damaged"] is DAMAGED
    assert [occupant.player_id for occupant in diagrams["sound"].occupants] == ["ann"]


async def test_a_guest_still_finds_their_practice_table():
    async def tables():
        for summary in LISTED:
            yield summary

    async def table(table_id):
        if table_id == "damaged":
            raise DAMAGED
        return Mock(seat_of={"ann": SeatState(seat=1)}.get)

    practice = Practice(Mock(), Mock(tables=tables, table=table), Mock())
    assert await practice.table_for("ann") == "sound"
