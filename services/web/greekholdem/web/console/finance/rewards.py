"""The rakeback plan, players' rates, and promotions."""

from collections.abc import Mapping, Sequence
from typing import Any

from starlette.responses import Response
from wtforms import ValidationError

from greekholdem.money import money
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import rewards_pb2 as pb
from greekholdem.v1.rewards_pb2_grpc import RewardServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import Moment, Money, Row
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.figures import word
from greekholdem.web.console.finance.periods import usual_currency
from greekholdem.web.console.forms.actions import Change, Reasoned, Review
from greekholdem.web.console.forms.fields import (
    Amount,
    Choice,
    Currency,
    Fields,
    Lines,
    Percent,
    Text,
    TimeZone,
    named,
)
from greekholdem.web.console.forms.numbers import read_number
from greekholdem.web.console.listings import Listing, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.players.frame import OnPlayer
from greekholdem.web.console.sheet import Sheet

_PERIODS = {
    "day": pb.RAKEBACK_PERIOD_DAY,
    "week": pb.RAKEBACK_PERIOD_WEEK,
    "month": pb.RAKEBACK_PERIOD_MONTH,
}
_DEFAULT, _OWN = "the plan's default", "a rate of their own"


class _Tiers(Lines):
    def read(self, text: str, form: Fields) -> Any:
        listed = super().read(text, form)
        if len(tiers := dict(listed)) < len(listed):
            raise ValueError("names a tier twice")
        return tiers

    def read_line(self, line: str, form: Fields) -> tuple[str, int]:
        if len(parts := line.removesuffix("%").rsplit(maxsplit=1)) < 2:
            raise ValueError("give a name and a rate")
        if not 0 <= (bps := named("the rate", read_number, parts[1], 2)) <= 10_000:
            raise ValueError("the rate must be from 0 to 100")
        return parts[0], bps

    def write(self, value: Any, form: Fields) -> str:
        return "\n".join(f"{name} {bps / 100:g}%" for name, bps in sorted(value.items()))


class PutPlan(Reasoned):
    verb, words, roles = "plan", "Change the plan", roles.FINANCE
    about = (
        "A period is paid at the rates that hold when it ends, so this applies to the present one"
        " too."
    )
    period = Choice("Paid each", _PERIODS)
    time_zone = TimeZone()
    default_bps = Percent("Default rate, in percent", "For a player who has no tier or rate.")
    tiers = _Tiers("Tiers", "One to a line, with its rate: gold 30%")

    async def prepare(self) -> None:
        self.plan = await _plan(self.context)

    async def start(self) -> Mapping[str, Any]:
        return self.values_in(self.plan) if self.plan.period else {}

    async def review(self) -> Review:
        before = self.in_words(self.values_in(self.plan)) if self.plan.period else None
        return Review.between(before, self.in_words(self.values_in(self._wanted())))

    async def run(self) -> str:
        request = pb.PutRakebackPlanRequest(plan=self._wanted(), reason=self.reason.value)
        await self.context.call(
            RewardServiceStub(self.context.api.wallets).PutRakebackPlan, request
        )
        return "The plan is saved."

    def _wanted(self) -> pb.RakebackPlan:
        self.store_in(wanted := pb.RakebackPlan())
        return wanted


class SetRate(OnPlayer, Reasoned):
    verb, words, roles = "rakeback", "Set their rakeback", roles.FINANCE
    about = "It applies to the whole of the present period."
    tier = Choice("They get", {})
    bps = Percent("Their own rate, in percent")

    async def prepare(self) -> None:
        await super().prepare()
        self.plan = await _plan(self.context)
        tiers = {f"the tier {name}": name for name in sorted(self.plan.tiers)}
        self.tier.offer({_DEFAULT: None, **tiers, _OWN: None})

    def validate_bps(self, field: Percent) -> None:
        if not field.errors and (field.value is not None) != (self.tier.data == _OWN):
            raise ValidationError(f"Give a rate with “{_OWN}”, and only then")

    async def review(self) -> Review:
        request = pb.GetPlayerRakebackRequest(player_id=self.player_id)
        now = await self.context.call(
            RewardServiceStub(self.context.api.wallets).GetPlayerRakeback, request
        )
        bps = self.bps.value
        if bps is None:
            bps = self.plan.tiers.get(self.tier.value or "", self.plan.default_bps)
        rate = Change("Rate", f"{now.bps / 100:g}%", f"{bps / 100:g}%")
        return Review([rate, Change("Tier", now.tier or "none", self.tier.value or "none")])

    async def run(self) -> str:
        request = pb.SetPlayerRakebackRequest(
            player_id=self.player_id,
            tier=self.tier.value,
            bps=self.bps.value,
            reason=self.reason.value,
        )
        await self.context.call(
            RewardServiceStub(self.context.api.wallets).SetPlayerRakeback, request
        )
        return "Their rakeback is saved."


class Fund(Reasoned):
    verb, words, roles = "fund", "Change a budget", roles.FINANCE_ALONE
    about = "The house adds its own money to a promotion's budget, or takes back what is left."
    promotion = Text("Promotion", "Lower-case letters, digits and hyphens.", required=True)
    currency = Currency("Currency", required=True)
    amount = Amount(
        "Amount", "Put a minus before it to take money back.", required=True, signed=True
    )

    async def start(self) -> Mapping[str, Any]:
        currency = self.context.asked("currency") or await usual_currency(self.context)
        return {"promotion": self.context.asked("promotion"), "currency": currency}

    async def review(self) -> Review:
        name, currency, amount = self.promotion.value, self.currency.value, self.amount.value
        left = {(p.name, p.currency): p.left for p in await _promotions(self.context)}
        now, then = (money(left.get((name, currency), 0) + more, currency) for more in (0, amount))
        note = (
            f"Its budget is {now}, which would become {then}."
            if (name, currency) in left
            else "It is new."
        )
        what = "The house adds" if amount > 0 else "The house takes back"
        return Review(
            [Change("Promotion", None, name), Change(what, None, money(abs(amount), currency))],
            [note],
        )

    async def run(self) -> str:
        self.store_in(request := pb.FundPromotionRequest(**self.signed))
        funded = await self.context.call(
            RewardServiceStub(self.context.api.wallets).FundPromotion, request
        )
        return f"The budget holds {money(funded.left, request.currency)}."


class Grant(OnPlayer, Reasoned):
    verb, words = "promotion", "Give a credit"
    about = "It comes out of a promotion's budget, which finance sets, and is paid at once."
    promotion = Choice("Promotion", {}, required=True)
    amount = Amount("Amount", required=True)

    async def prepare(self) -> None:
        await super().prepare()
        # A form that is sent again may itself have emptied its budget.
        funded = [p for p in await _promotions(self.context) if p.left or self.posted is not None]
        self.promotion.offer({f"{each.name}, in {each.currency}": each for each in funded})
        if not funded:
            raise Refusal(
                Reason.NOT_FOUND, "no promotion has a budget; finance gives one its money"
            )

    @property
    def currency_code(self) -> str:
        return str(self.promotion.data or "").rpartition(" ")[2]

    async def review(self) -> Review:
        source = self.promotion.value
        given = Change(
            f"From {source.name}, they are given", None, money(self.amount.value, source.currency)
        )
        return Review([given], [f"Its budget has {money(source.left, source.currency)} left."])

    async def run(self) -> str:
        source = self.promotion.value
        request = pb.GrantPromotionRequest(
            promotion=source.name,
            currency=source.currency,
            player_id=self.player_id,
            amount=self.amount.value,
            **self.signed,
        )
        await self.context.call(RewardServiceStub(self.context.api.wallets).GrantPromotion, request)
        return f"They have been given {money(request.amount, request.currency)}."


async def rakeback(context: StaffContext) -> Response:
    plan = await _plan(context)
    about = (
        "Players get back a part of their rake and fees. Set one's tier or rate on their own page."
    )
    sheet = Sheet("Rakeback", about=about, buttons=[PutPlan.button(context, "rakeback")])
    if plan.period:
        sheet.facts = {
            "Paid each": word(plan, "period"),
            "Time zone": plan.time_zone,
            "Default rate": f"{plan.default_bps / 100:g}%",
            "This period began": Moment(plan.period_start_ms),
            "It is paid after": Moment(plan.period_end_ms),
        }
        tiers = ((name, f"{bps / 100:g}%") for name, bps in sorted(plan.tiers.items()))
        sheet.listings = [Listing("Tiers", ("Tier", "Rate"), whole(tiers), csv=False)]
    else:
        sheet.nothing = "There is no plan, so nobody gets rakeback."
    return await sheet.show(context)


async def promotions(context: StaffContext) -> Response:
    async def rows() -> list[Row]:
        return [
            (
                p.name,
                Money(p.given, p.currency),
                Money(p.left, p.currency),
                Fund.button(context, "promotions", promotion=p.name, currency=p.currency),
            )
            for p in await _promotions(context)
        ]

    about = (
        "Finance gives a promotion its budget. Support gives credits out of it, on a player's page."
    )
    listing = Listing("Budgets", ("Promotion", "Given", "Left", ""), whole(rows))
    buttons = [Fund.button(context, "promotions")]
    return await Sheet("Promotions", [listing], about, buttons=buttons).show(context)


async def _plan(context: StaffContext) -> pb.RakebackPlan:
    return (
        await context.call(
            RewardServiceStub(context.api.wallets).GetRakebackPlan, pb.GetRakebackPlanRequest()
        )
    ).plan


async def _promotions(context: StaffContext) -> Sequence[pb.Promotion]:
    return (
        await context.call(
            RewardServiceStub(context.api.wallets).ListPromotions, pb.ListPromotionsRequest()
        )
    ).promotions


PAGES = [
    Page("/rakeback", rakeback, actions=(PutPlan,)),
    Page("/promotions", promotions, actions=(Fund,)),
]
