"""What staff have changed. The table service and the wallet each keep their own log."""

from starlette.responses import Response

from greekholdem.v1.accounting_pb2 import ListWalletActionsRequest
from greekholdem.v1.accounting_pb2_grpc import AccountingServiceStub
from greekholdem.v1.room_pb2 import ListRoomActionsRequest
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.web.console.desk import PAGE_SIZE, Desk


async def at_tables(desk: Desk) -> Response:
    wanted = ListRoomActionsRequest(page_size=PAGE_SIZE, page_token=desk.asked("page"))
    log = await desk.call(RoomServiceStub(desk.api.tables).ListRoomActions, wanted)
    return desk.page("staff_log", log=log, source="tables")


async def in_wallet(desk: Desk) -> Response:
    wanted = ListWalletActionsRequest(page_size=PAGE_SIZE, page_token=desk.asked("page"))
    log = await desk.call(AccountingServiceStub(desk.api.wallets).ListWalletActions, wanted)
    return desk.page("staff_log", log=log, source="wallet")
