"""The jackpots' pools, and the house's own money in them."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from greekholdem.money import money
from greekholdem.v1 import accounting_pb2, wallet_pb2
from greekholdem.v1.accounting_pb2_grpc import AccountingServiceStub
from greekholdem.v1.wallet_pb2_grpc import WalletServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import Money, Row
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.finance.periods import usual_currency
from greekholdem.web.console.forms.actions import Change, Reasoned, Review
from greekholdem.web.console.forms.fields import Amount, Currency, Filters, Text
from greekholdem.web.console.listings import Listing, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Sheet


class _InCurrency(Filters):
    currency = Currency("Currency", required=True)


class Seed(Reasoned):
    verb, words, roles = "seed", "Seed a pool", roles.FINANCE
    about = "The house puts its own money into a pool, or takes back some of what it has put in."
    currency = Currency("Currency", required=True)
    pool = Text("Pool", "Empty for that of the tables that name none.")
    amount = Amount(
        "Amount", "Put a minus before it to take money back.", required=True, signed=True
    )

    async def start(self) -> Mapping[str, Any]:
        return {name: self.context.asked(name) for name in ("currency", "pool")}

    async def review(self) -> Review:
        currency, name, amount = self.currency.value, self.pool.value or "", self.amount.value
        held = {each.pool: each.balance for each in (await _house(self.context, currency)).pools}
        now, then = (money(held.get(name, 0) + more, currency) for more in (0, amount))
        notes = [f"The pool holds {now}, which would become {then}."]
        if name not in held:
            notes.append("This pool is new. Only tables that name it can win it.")
        what = "The house puts in" if amount > 0 else "The house takes back"
        pool = Change("Pool", None, name or "the shared one")
        return Review([pool, Change(what, None, money(abs(amount), currency))], notes)

    async def run(self) -> str:
        request = accounting_pb2.SeedJackpotRequest(**self.signed)
        self.store_in(request)
        seeded = await self.context.call(
            AccountingServiceStub(self.context.api.wallets).SeedJackpot, request
        )
        return f"The pool holds {money(seeded.balance, request.currency)}."


async def jackpots(context: StaffContext) -> Response:
    asked = _InCurrency(context.request.query_params, currency=await usual_currency(context))
    currency = asked.currency.value

    async def rows() -> list[Row]:
        return [
            (
                each.pool or "the shared one",
                Money(each.balance, currency),
                Money(each.seeded, currency) if each.HasField("seeded") else None,
                Seed.button(context, "jackpots", currency=currency, pool=each.pool),
            )
            for each in (await _house(context, currency)).pools
        ]

    about = "A table's template says which pool it feeds, and what wins it."
    listing = Listing("Pools", ("Pool", "Holds", "Put in by the house", ""), whole(rows))
    buttons = [Seed.button(context, "jackpots", currency=currency)]
    return await Sheet("Jackpots", [listing], about, buttons=buttons, filters=asked).show(context)


async def _house(context: StaffContext, currency: str) -> wallet_pb2.GetHouseBalanceResponse:
    request = wallet_pb2.GetHouseBalanceRequest(currency=currency)
    return await context.call(WalletServiceStub(context.api.wallets).GetHouseBalance, request)


PAGES = [Page("/jackpots", jackpots, actions=(Seed,))]
