"""`RewardService`: rakeback and promotions."""

from collections.abc import Callable

from greekholdem.money import money
from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.v1 import rewards_pb2 as pb
from greekholdem.v1.rewards_pb2_grpc import RewardServiceServicer
from greekholdem.wallet.api import callers
from greekholdem.wallet.ledger import rewards
from greekholdem.wallet.ledger.days import Calendar
from greekholdem.wallet.ledger.postings import WHOLE_BPS, AuditEntry, Posting
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.pools import Pools
from greekholdem.wallet.store.rakeback import Plan, Rakeback
from greekholdem.wallet.store.registrations import Registrations
from greekholdem.wallet.store.statements import Statements

MAX_TIERS = 100

_PERIODS = {pb.RakebackPeriod.Value(f"RAKEBACK_PERIOD_{each.name}"): each for each in Calendar}


class RewardService(RewardServiceServicer):
    def __init__(
        self,
        pools: Pools,
        committer: GroupCommitter,
        rakeback: Rakeback,
        registrations: Registrations,
        on_plan: Callable[[], None],
    ) -> None:
        self._committer = committer
        self._rakeback = rakeback
        self._registrations = registrations
        self._on_plan = on_plan
        self._own_postings, self._reports = Statements(pools.postings), Statements(pools.reports)

    @allow(*BACK_OFFICE)
    async def GetRakebackPlan(
        self, request: pb.GetRakebackPlanRequest, context: Context
    ) -> pb.GetRakebackPlanResponse:
        plan = await self._rakeback.plan()
        return pb.GetRakebackPlanResponse(plan=_write_plan(plan) if plan else None)

    @allow(Role.FINANCE, Role.ADMIN)
    async def PutRakebackPlan(
        self, request: pb.PutRakebackPlanRequest, context: Context
    ) -> pb.PutRakebackPlanResponse:
        plan = _read_plan(request.plan)
        rates = {"default": plan.default_bps, **plan.tiers}
        terms = ", ".join(f"{name} {_percent(bps)}" for name, bps in rates.items())
        details = f"each {plan.period} in {plan.time_zone}: {terms}"
        stored = await self._rakeback.put_plan(
            plan, _logged("PutRakebackPlan", "", request.reason, details)
        )
        self._on_plan()
        return pb.PutRakebackPlanResponse(plan=_write_plan(stored))

    @allow(Role.FINANCE, Role.ADMIN)
    async def SetPlayerRakeback(
        self, request: pb.SetPlayerRakebackRequest, context: Context
    ) -> pb.SetPlayerRakebackResponse:
        player_id, tier, bps, details = (
            callers.check_not_own(request.player_id),
            None,
            None,
            "default",
        )
        if request.HasField("tier"):
            tier, details = _check_tier(request.tier), f"tier {request.tier}"
        elif request.HasField("bps"):
            bps, details = _check_rate("bps", request.bps), _percent(request.bps)
        logged = _logged("SetPlayerRakeback", player_id, request.reason, details)
        await self._registrations.check(player_id)
        await self._rakeback.set_rate(player_id, tier, bps, logged)
        return pb.SetPlayerRakebackResponse()

    @allow(Role.PLAYER, *callers.STAFF)
    async def GetPlayerRakeback(
        self, request: pb.GetPlayerRakebackRequest, context: Context
    ) -> pb.GetPlayerRakebackResponse:
        player_id = callers.readable_player(request.player_id, "read_rakeback")
        tier, bps, payments = await self._rakeback.of_player(player_id, fields.MAX_PAGE_SIZE)
        return pb.GetPlayerRakebackResponse(
            tier=tier, bps=bps, payments=[pb.RakebackPayment(**each) for each in payments]
        )

    @allow(Role.FINANCE)
    async def FundPromotion(
        self, request: pb.FundPromotionRequest, context: Context
    ) -> pb.FundPromotionResponse:
        key, name, currency = request.request_id, request.promotion, request.currency
        details = f"{key}: {money(request.amount, currency, signed=True)}"
        logged = _logged("FundPromotion", name, request.reason, details)
        posted, left = await self._post(
            rewards.funding(key, name, currency, request.amount, logged)
        )
        return pb.FundPromotionResponse(transaction_id=posted, left=left)

    @allow(Role.SUPPORT, Role.ADMIN)
    async def GrantPromotion(
        self, request: pb.GrantPromotionRequest, context: Context
    ) -> pb.GrantPromotionResponse:
        key, name, amount = request.request_id, request.promotion, request.amount
        player_id, currency = callers.check_not_own(request.player_id), request.currency
        details = f"{key}: {money(amount, currency)} from {name}"
        logged = _logged("GrantPromotion", player_id, request.reason, details)
        grant = rewards.grant(key, name, player_id, currency, amount, logged)
        await self._registrations.require(player_id)  # A mistyped id would be paid for good.
        posted, left = await self._post(grant)
        return pb.GrantPromotionResponse(transaction_id=posted, left=left)

    @allow(*BACK_OFFICE)
    async def ListPromotions(
        self, request: pb.ListPromotionsRequest, context: Context
    ) -> pb.ListPromotionsResponse:
        found = await self._reports.budgets()
        return pb.ListPromotionsResponse(promotions=[pb.Promotion(**b._asdict()) for b in found])

    async def _post(self, posting: Posting) -> tuple[int, int]:
        """The transaction's id, and what the budget held just after it."""
        budget, amount = posting.legs[0]
        callers.log_staff_action(posting.kind, key=posting.key, account=budget.name, amount=amount)
        result = await self._committer.post_one(posting, current_caller().subject)
        return result.transaction_id, await self._own_postings.balance_after(result, budget)


def _logged(action: str, target: str, reason: str, details: str) -> AuditEntry:
    return AuditEntry(
        current_caller().subject, action, target, fields.check_reason(reason), details
    )


def _read_plan(message: pb.RakebackPlan) -> Plan:
    if message.period not in _PERIODS:
        raise Refusal(Reason.INVALID_FIELD, "period must be a day, a week or a month")
    fields.check_count("tiers", len(message.tiers), MAX_TIERS)
    return Plan(
        _PERIODS[message.period],
        fields.check_time_zone(message.time_zone or "UTC"),
        _check_rate("default_bps", message.default_bps),
        {_check_tier(t): _check_rate("tiers", bps) for t, bps in sorted(message.tiers.items())},
    )


def _write_plan(plan: Plan) -> pb.RakebackPlan:
    return pb.RakebackPlan(
        period=pb.RakebackPeriod.Value(f"RAKEBACK_PERIOD_{plan.period.name}"),
        time_zone=plan.time_zone,
        default_bps=plan.default_bps,
        tiers=plan.tiers,
        period_start_ms=plan.start_ms,
        period_end_ms=plan.end_ms,
    )


def _check_tier(name: str) -> str:
    return fields.check_pool("a tier's name", fields.check_id("a tier's name", name))


def _check_rate(field: str, bps: int) -> int:
    if bps > WHOLE_BPS:
        raise Refusal(Reason.INVALID_FIELD, f"{field} must be at most {WHOLE_BPS}, which is 100%")
    return bps


def _percent(bps: int) -> str:
    return f"{bps / 100:g}%"
