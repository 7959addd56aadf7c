"""Our calls to operators' wallets, and our webhooks, as staff see them."""

import datetime
from collections.abc import AsyncIterator, Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.v1 import operator_pb2 as pb
from greekholdem.v1.operator_pb2_grpc import OperatorServiceStub

if TYPE_CHECKING:
    from greekholdem.v1.operator_pb2_grpc import OperatorServiceAsyncStub


class Operators:
    def __init__(self, channel: Callable[[], grpc.aio.Channel], call: Caller) -> None:
        self._channel = channel
        self._call = call

    @cached_property
    def _stub(self) -> "OperatorServiceAsyncStub":
        return OperatorServiceStub(self._channel())

    async def list(self) -> list[pb.Operator]:
        """The house too, each with its positions and its backlog."""
        response = await self._call(self._stub.ListOperators, pb.ListOperatorsRequest())
        return list(response.operators)

    def calls(
        self,
        operator: str = "",
        *,
        player_id: str = "",
        webhooks: bool = False,
        undelivered_only: bool = False,
        transaction_ids: Iterable[str] = (),
    ) -> AsyncIterator[pb.OperatorCall]:
        """Newest first: calls to wallets, or else webhooks."""
        request = pb.ListOperatorCallsRequest(
            operator=operator,
            player_id=player_id,
            webhooks=webhooks,
            undelivered_only=undelivered_only,
            transaction_ids=transaction_ids,
        )
        return paged(self._call, self._stub.ListOperatorCalls, request, lambda page: page.calls)

    async def resend(
        self, reason: str, *, transaction_ids: Iterable[str] = (), operator: str = ""
    ) -> int:
        """Those named, or all that is undelivered to the operator. Gives how many are now due."""
        request = pb.ResendOperatorCallsRequest(
            transaction_ids=transaction_ids, operator=operator, reason=reason
        )
        return (await self._call(self._stub.ResendOperatorCalls, request)).count

    def statement(
        self,
        operator: str,
        first_day: datetime.date | str,
        last_day: datetime.date | str = "",
        time_zone: str = "UTC",
    ) -> AsyncIterator[pb.OperatorCall]:
        """Oldest first: the calls that ended on those days or months, and those still pending."""
        request = pb.GetOperatorStatementRequest(
            operator=operator,
            first_day=str(first_day),
            last_day=str(last_day),
            time_zone=time_zone,
            page_size=MAX_PAGE_SIZE,
        )
        return paged(self._call, self._stub.GetOperatorStatement, request, lambda page: page.calls)

    async def hold_credits(self, operator: str, reason: str) -> None:
        request = pb.SetCreditHoldRequest(operator=operator, held=True, reason=reason)
        await self._call(self._stub.SetCreditHold, request)

    async def release_credits(self, operator: str, reason: str) -> None:
        request = pb.SetCreditHoldRequest(operator=operator, held=False, reason=reason)
        await self._call(self._stub.SetCreditHold, request)
