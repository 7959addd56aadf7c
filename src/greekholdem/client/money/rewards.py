"""Rakeback and promotions."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import grpc

from greekholdem.client.connection.retries import Caller
from greekholdem.client.enums import named
from greekholdem.runtime.errors import Reason, WrongArgument
from greekholdem.runtime.fields import check_amount, check_minor_units
from greekholdem.v1 import rewards_pb2 as pb
from greekholdem.v1.rewards_pb2_grpc import RewardServiceStub

if TYPE_CHECKING:
    from greekholdem.v1.rewards_pb2_grpc import RewardServiceAsyncStub


class Rewards:
    """Rates are in basis points."""

    def __init__(self, channel: Callable[[], grpc.aio.Channel], call: Caller) -> None:
        self._channel = channel
        self._call = call

    @cached_property
    def _stub(self) -> "RewardServiceAsyncStub":
        return RewardServiceStub(self._channel())

    async def plan(self) -> pb.RakebackPlan | None:
        response = await self._call(self._stub.GetRakebackPlan, pb.GetRakebackPlanRequest())
        return response.plan if response.HasField("plan") else None

    async def put_plan(
        self,
        period: Literal["day", "week", "month"],
        reason: str,
        *,
        time_zone: str = "UTC",
        default_bps: int = 0,
        tiers: Mapping[str, int] | None = None,
    ) -> pb.RakebackPlan:
        """It replaces the whole plan."""
        plan = pb.RakebackPlan(
            period=named(pb.RakebackPeriod.DESCRIPTOR, "period", period),
            time_zone=time_zone,
            default_bps=default_bps,
            tiers=tiers,
        )
        request = pb.PutRakebackPlanRequest(plan=plan, reason=reason)
        return (await self._call(self._stub.PutRakebackPlan, request)).plan

    async def set_rakeback(
        self, player_id: str, reason: str, *, tier: str | None = None, bps: int | None = None
    ) -> None:
        """With neither, the player has the plan's default."""
        if tier is not None and bps is not None:
            raise WrongArgument(Reason.INVALID_FIELD, "give a tier or bps, not both")
        request = pb.SetPlayerRakebackRequest(player_id=player_id, reason=reason)
        if tier is not None:
            request.tier = tier
        if bps is not None:
            request.bps = bps
        await self._call(self._stub.SetPlayerRakeback, request)

    async def rakeback(self, player_id: str = "") -> pb.GetPlayerRakebackResponse:
        request = pb.GetPlayerRakebackRequest(player_id=player_id)
        return await self._call(self._stub.GetPlayerRakeback, request)

    async def fund(
        self, promotion: str, currency: str, amount: int, reason: str, *, key: str
    ) -> pb.FundPromotionResponse:
        """From the house's own money. A negative `amount` takes back what is left."""
        check_amount("the size of amount", abs(check_minor_units("amount", amount)))
        request = pb.FundPromotionRequest(
            request_id=key, promotion=promotion, currency=currency, amount=amount, reason=reason
        )
        return await self._call(self._stub.FundPromotion, request)

    async def grant(
        self, promotion: str, player_id: str, currency: str, amount: int, reason: str, *, key: str
    ) -> pb.GrantPromotionResponse:
        request = pb.GrantPromotionRequest(
            request_id=key,
            promotion=promotion,
            player_id=player_id,
            currency=currency,
            amount=check_amount("amount", amount),
            reason=reason,
        )
        return await self._call(self._stub.GrantPromotion, request)

    async def promotions(self) -> list[pb.Promotion]:
        response = await self._call(self._stub.ListPromotions, pb.ListPromotionsRequest())
        return list(response.promotions)
