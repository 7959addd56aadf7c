"""The wallet's back office."""

import datetime
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from functools import cached_property
from typing import TYPE_CHECKING

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.resuming import resumed
from greekholdem.client.connection.retries import Caller
from greekholdem.runtime.fields import check_amount, check_minor_units
from greekholdem.v1 import accounting_pb2 as pb
from greekholdem.v1.accounting_pb2_grpc import AccountingServiceStub
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.wallet_pb2 import Transaction

if TYPE_CHECKING:
    from greekholdem.v1.accounting_pb2_grpc import AccountingServiceAsyncStub

REPORT_TIMEOUT_S = 3600.0


class Accounting:
    def __init__(self, channel: Callable[[], grpc.aio.Channel], call: Caller) -> None:
        self._channel = channel
        self._call = call

    @cached_property
    def _stub(self) -> "AccountingServiceAsyncStub":
        return AccountingServiceStub(self._channel())

    async def propose_adjustment(
        self, player_id: str, currency: str, amount: int, reason: str, *, key: str
    ) -> pb.Adjustment:
        """`amount` is negative if the player is to pay. `key` becomes the adjustment's id."""
        check_amount("the size of amount", abs(check_minor_units("amount", amount)))
        request = pb.ProposeAdjustmentRequest(
            request_id=key,
            player_id=player_id,
            currency=currency,
            amount=amount,
            reason=reason,
        )
        return (await self._call(self._stub.ProposeAdjustment, request)).adjustment

    async def approve_adjustment(self, adjustment_id: str, reason: str = "") -> pb.Adjustment:
        request = pb.ApproveAdjustmentRequest(adjustment_id=adjustment_id, reason=reason)
        return (await self._call(self._stub.ApproveAdjustment, request)).adjustment

    async def reject_adjustment(self, adjustment_id: str, reason: str) -> pb.Adjustment:
        request = pb.RejectAdjustmentRequest(adjustment_id=adjustment_id, reason=reason)
        return (await self._call(self._stub.RejectAdjustment, request)).adjustment

    def adjustments(
        self, player_id: str = "", *, pending_only: bool = False
    ) -> AsyncIterator[pb.Adjustment]:
        """Newest first."""
        request = pb.ListAdjustmentsRequest(player_id=player_id, pending_only=pending_only)
        return paged(self._call, self._stub.ListAdjustments, request, lambda page: page.adjustments)

    async def seed_jackpot(
        self, currency: str, amount: int, reason: str, *, key: str, pool: str = ""
    ) -> pb.SeedJackpotResponse:
        """From the house's own money. A negative `amount` takes some of that back."""
        check_amount("the size of amount", abs(check_minor_units("amount", amount)))
        request = pb.SeedJackpotRequest(
            request_id=key, currency=currency, pool=pool, amount=amount, reason=reason
        )
        return await self._call(self._stub.SeedJackpot, request)

    def staff_log(
        self, since_ms: int = 0, until_ms: int = 0, staff_id: str = "", target: str = ""
    ) -> AsyncIterator[StaffAction]:
        """What staff have changed in the wallet, newest first."""
        request = pb.ListWalletActionsRequest(
            since_ms=since_ms, until_ms=until_ms, staff_id=staff_id, target=target
        )
        return paged(self._call, self._stub.ListWalletActions, request, lambda page: page.actions)

    async def day_report(
        self, date: datetime.date | str, time_zone: str = "UTC"
    ) -> pb.GetDayReportResponse:
        request = pb.GetDayReportRequest(date=str(date), time_zone=time_zone)
        return await self._call(self._stub.GetDayReport, request, REPORT_TIMEOUT_S)

    async def revenue_report(
        self,
        first_day: datetime.date | str,
        last_day: datetime.date | str = "",
        time_zone: str = "UTC",
    ) -> pb.GetRevenueReportResponse:
        """Each end is a day, or a month such as "2026-03"."""
        request = pb.GetRevenueReportRequest(
            first_day=str(first_day), last_day=str(last_day), time_zone=time_zone
        )
        return await self._call(self._stub.GetRevenueReport, request, REPORT_TIMEOUT_S)

    async def movements(
        self, after: int = 0, *, follow: bool = False
    ) -> AsyncGenerator[Transaction]:
        """Each transaction whose id is above `after`, once and in order, through any outage."""
        request = pb.StreamMovementsRequest(after_transaction_id=after, follow=follow)
        async with aclosing(resumed(self._call, self._stub.StreamMovements, request)) as pages:
            async for page in pages:
                for transaction in page.transactions:
                    request.after_transaction_id = transaction.transaction_id
                    yield transaction
