"""`AccountingService`: adjustments, seeds, the staff log, reports and the feed."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing

from greekholdem.money import money
from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.bus import Bus
from greekholdem.runtime.bus_channels import WALLET_CHANNEL
from greekholdem.runtime.fields import check_reason
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.v1 import accounting_pb2 as pb
from greekholdem.v1.accounting_pb2_grpc import AccountingServiceServicer
from greekholdem.wallet.api import callers, messages
from greekholdem.wallet.api.callers import ACCOUNTING_ROLES, log_staff_action
from greekholdem.wallet.api.day_report import write_day
from greekholdem.wallet.ledger import days, postings
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import AuditEntry
from greekholdem.wallet.store import movements
from greekholdem.wallet.store.adjustments import Adjustment, Adjustments, Proposal
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.pools import Pools
from greekholdem.wallet.store.registrations import Registrations
from greekholdem.wallet.store.reports import Reports
from greekholdem.wallet.store.staff_log import StaffLog
from greekholdem.wallet.store.statements import Statements

_APPROVERS = frozenset({Role.FINANCE, Role.ADMIN})
_PROPOSERS = _APPROVERS | {Role.SUPPORT}


class AccountingService(AccountingServiceServicer):
    def __init__(
        self,
        pools: Pools,
        bus: Bus,
        committer: GroupCommitter,
        registrations: Registrations,
        operators: Callable[[], Operators],
    ) -> None:
        self._operators = operators
        self._bus = bus
        self._committer = committer
        self._registrations = registrations
        self._adjustments = Adjustments(pools, committer)
        self._statements = Statements(pools.postings)
        self._staff_log = StaffLog(pools.past_reports)
        self._reports = Reports(pools.past_reports)
        self._feed = movements.feed(pools.reports.pool)

    @allow(*_PROPOSERS)
    async def ProposeAdjustment(
        self, request: pb.ProposeAdjustmentRequest, context: Context
    ) -> pb.ProposeAdjustmentResponse:
        fields.check_amount("the size of amount", abs(request.amount))
        proposal = Proposal(
            fields.check_id("request_id", request.request_id),
            callers.check_not_own(request.player_id),
            fields.check_currency(request.currency),
            request.amount,
            check_reason(request.reason),
            current_caller().subject,
        )
        if proposal.amount > 0:
            await self._registrations.check(proposal.player_id, proposal.currency)
        log_staff_action("propose_adjustment", key=proposal.key)
        proposed = await self._adjustments.propose(proposal)
        return pb.ProposeAdjustmentResponse(adjustment=_write_adjustment(proposed))

    @allow(*_APPROVERS)
    async def ApproveAdjustment(
        self, request: pb.ApproveAdjustmentRequest, context: Context
    ) -> pb.ApproveAdjustmentResponse:
        reason = request.reason and check_reason(request.reason)
        proposal = await self._to_decide("approve_adjustment", request.adjustment_id)
        approved = await self._adjustments.approve(proposal, current_caller().subject, reason)
        return pb.ApproveAdjustmentResponse(adjustment=_write_adjustment(approved))

    @allow(*_PROPOSERS)
    async def RejectAdjustment(
        self, request: pb.RejectAdjustmentRequest, context: Context
    ) -> pb.RejectAdjustmentResponse:
        caller, reason = current_caller(), check_reason(request.reason)
        proposal = await self._to_decide("reject_adjustment", request.adjustment_id)
        if caller.subject != proposal.proposed_by:
            caller.require(_APPROVERS, "rejecting another's adjustment")
        rejected = await self._adjustments.reject(proposal, caller.subject, reason)
        return pb.RejectAdjustmentResponse(adjustment=_write_adjustment(rejected))

    @allow(*BACK_OFFICE)
    async def ListAdjustments(
        self, request: pb.ListAdjustmentsRequest, context: Context
    ) -> pb.ListAdjustmentsResponse:
        player_id = fields.check_text("player_id", request.player_id, fields.MAX_ID_CHARS)
        size = fields.check_page_size(request.page_size)
        start = fields.page_position(request.page_token)
        log_staff_action("read_adjustments", player_id=player_id)
        found = await self._adjustments.page(player_id, request.pending_only, start, size + 1)
        return pb.ListAdjustmentsResponse(
            adjustments=map(_write_adjustment, found[:size]),
            next_page_token=fields.page_token(found[size].id) if len(found) > size else "",
        )

    @allow(*_APPROVERS)
    async def SeedJackpot(
        self, request: pb.SeedJackpotRequest, context: Context
    ) -> pb.SeedJackpotResponse:
        key, currency, by = request.request_id, request.currency, current_caller().subject
        details = f"{key}: {money(request.amount, currency, signed=True)}"
        audit_entry = AuditEntry(
            by, "SeedJackpot", request.pool, check_reason(request.reason), details
        )
        posting = postings.seed(key, currency, request.pool, request.amount, audit_entry)
        _, (jackpot, amount) = posting.legs
        log_staff_action(posting.kind, key=key, account=jackpot.name, amount=amount)
        result = await self._committer.post_one(posting, by)
        return pb.SeedJackpotResponse(
            transaction_id=result.transaction_id,
            balance=await self._statements.balance_after(result, jackpot),
        )

    @allow(Role.AUDITOR, Role.ADMIN)
    async def ListWalletActions(
        self, request: pb.ListWalletActionsRequest, context: Context
    ) -> pb.ListWalletActionsResponse:
        staff_id = fields.check_text("staff_id", request.staff_id, fields.MAX_ID_CHARS)
        target = fields.check_text("target", request.target, fields.MAX_ID_CHARS)
        size = fields.check_page_size(request.page_size)
        period = fields.check_period(request.since_ms, request.until_ms)
        start = fields.page_position(request.page_token)
        log_staff_action("read_staff_log")
        found = await self._staff_log.page(*period, staff_id, target, start, size + 1)
        response = pb.ListWalletActionsResponse()
        for _, at_ms, audit_entry in found[:size]:
            response.actions.add(time_ms=at_ms, **audit_entry._asdict())
        if len(found) > size:
            response.next_page_token = fields.page_token(found[size][0])
        return response

    @allow(*ACCOUNTING_ROLES)
    async def GetDayReport(
        self, request: pb.GetDayReportRequest, context: Context
    ) -> pb.GetDayReportResponse:
        time_zone = request.time_zone or "UTC"
        start_ms, end_ms = days.span_ms(request.date, time_zone)
        log_staff_action("read_day_report", date=request.date, time_zone=time_zone)
        final, currencies = await self._reports.report(start_ms, end_ms)
        return pb.GetDayReportResponse(
            date=request.date,
            time_zone=time_zone,
            start_ms=start_ms,
            end_ms=end_ms,
            final=final,
            currencies=[write_day(*each) for each in currencies.items()],
        )

    @allow(*ACCOUNTING_ROLES)
    async def GetRevenueReport(
        self, request: pb.GetRevenueReportRequest, context: Context
    ) -> pb.GetRevenueReportResponse:
        time_zone = request.time_zone or "UTC"
        start_ms, end_ms = days.range_ms(request.first_day, request.last_day, time_zone)
        log_staff_action("read_revenue_report", first=request.first_day, last=request.last_day)
        final, lines = await self._reports.revenue(start_ms, end_ms, self._operators())
        return pb.GetRevenueReportResponse(
            time_zone=time_zone,
            start_ms=start_ms,
            end_ms=end_ms,
            final=final,
            lines=[
                pb.RevenueLine(operator=n.operator, currency=n.currency, stakes=n.stakes, **figures)
                for n, figures in lines.items()
            ],
        )

    @allow(*ACCOUNTING_ROLES)
    async def StreamMovements(
        self, request: pb.StreamMovementsRequest, context: Context
    ) -> AsyncIterator[pb.StreamMovementsResponse]:
        after, follow = request.after_transaction_id, request.follow
        log_staff_action("read_movements", after=after)
        if follow:  # A wallet that nobody follows is spared the traffic.
            self._bus.listen(WALLET_CHANNEL, self._feed.wake)
        async with aclosing(self._feed.pages(movements.read, after, follow)) as pages:
            async for page in pages:
                yield pb.StreamMovementsResponse(transactions=map(messages.write_transaction, page))

    async def _to_decide(self, action: str, key: str) -> Proposal:
        log_staff_action(action, key=fields.check_id("adjustment_id", key))
        proposal = (await self._adjustments.read(key)).proposal
        callers.check_not_own(proposal.player_id)
        return proposal


def _write_adjustment(adjustment: Adjustment) -> pb.Adjustment:
    proposal = adjustment.proposal
    return pb.Adjustment(
        adjustment_id=proposal.key,
        player_id=proposal.player_id,
        currency=proposal.currency,
        amount=proposal.amount,
        reason=proposal.reason,
        proposed_by=proposal.proposed_by,
        proposed_at_ms=adjustment.proposed_ms,
        status=pb.AdjustmentStatus.Value(f"ADJUSTMENT_STATUS_{adjustment.status.name}"),
        decided_by=adjustment.decided_by,
        decided_at_ms=adjustment.decided_ms,
        transaction_id=adjustment.transaction_id,
    )
