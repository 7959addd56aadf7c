"""One player's balances, statement and hands."""

import asyncio

from starlette.responses import Response

from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.fields import check_id
from greekholdem.v1.history_pb2 import HandFilter, ListHandsRequest
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.wallet_pb2 import GetBalanceRequest, ListEntriesRequest
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.web.console.context import PAGE_SIZE, StaffContext, or_refusal


async def statement(context: StaffContext) -> Response:
    if not (player_id := context.asked("id")):
        return context.page("players", player_id="")
    check_id("id", player_id)
    wallet = WalletServiceStub(context.api.wallets)
    which = HandFilter(player_id=player_id, newest_first=True, include_tournaments=True)
    wanted = ListHandsRequest(filter=which, page_size=PAGE_SIZE, page_token=context.asked("hands"))
    money, hands, names = await asyncio.gather(
        or_refusal(
            context.call(
                wallet.GetBalance, GetBalanceRequest(player_id=player_id, ask_operator=True)
            )
        ),
        or_refusal(context.call(HistoryServiceStub(context.api.tables).ListHands, wanted)),
        context.names([player_id]),
    )
    currency, entries = "", None
    if not isinstance(money, Refusal) and money.balances:
        currency = context.asked("currency") or money.balances[0].currency
        page = ListEntriesRequest(
            player_id=player_id,
            currency=currency,
            page_size=PAGE_SIZE,
            page_token=context.asked("page"),
        )
        entries = await or_refusal(context.call(wallet.ListEntries, page))
    return context.page(
        "players",
        player_id=player_id,
        names=names,
        money=money,
        currency=currency,
        entries=entries,
        hands=hands,
    )
