"""One player's balances, statement and hands."""

import asyncio

from starlette.responses import Response

from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.fields import check_id
from greekholdem.v1.history_pb2 import HandFilter, ListHandsRequest
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.wallet_pb2 import GetBalanceRequest, ListEntriesRequest
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.web.console.desk import PAGE_SIZE, Desk, or_refusal


async def statement(desk: Desk) -> Response:
    if not (player_id := desk.asked("id")):
        return desk.page("players", player_id="")
    check_id("id", player_id)
    wallet = WalletServiceStub(desk.api.wallets)
    which = HandFilter(player_id=player_id, newest_first=True)
    wanted = ListHandsRequest(filter=which, page_size=PAGE_SIZE, page_token=desk.asked("hands"))
    money, hands, names = await asyncio.gather(
        or_refusal(desk.call(wallet.GetBalance, GetBalanceRequest(player_id=player_id))),
        or_refusal(desk.call(HistoryServiceStub(desk.api.tables).ListHands, wanted)),
        desk.names([player_id]),
    )
    currency, entries = "", None
    if not isinstance(money, Refusal) and money.balances:
        currency = desk.asked("currency") or money.balances[0].currency
        page = ListEntriesRequest(
            player_id=player_id,
            currency=currency,
            page_size=PAGE_SIZE,
            page_token=desk.asked("page"),
        )
        entries = await or_refusal(desk.call(wallet.ListEntries, page))
    return desk.page(
        "players",
        player_id=player_id,
        names=names,
        money=money,
        currency=currency,
        entries=entries,
        hands=hands,
    )
