"""A player's breaks, limits and reality checks, and the feed of changes to them."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.resuming import resumed
from greekholdem.client.connection.retries import Caller, new_request_id
from greekholdem.client.enums import named
from greekholdem.runtime.fields import check_amount, check_whole
from greekholdem.v1 import protection_pb2 as pb
from greekholdem.v1.protection_pb2_grpc import ProtectionServiceStub

if TYPE_CHECKING:
    from greekholdem.v1.protection_pb2_grpc import ProtectionServiceAsyncStub

CHANGES_PER_CALL = 200


class Protections:
    """`player_id` defaults to the caller. Staff name a player, and give a `reason`."""

    def __init__(self, channel: Callable[[], grpc.aio.Channel], call: Caller) -> None:
        self._channel = channel
        self._call = call

    @cached_property
    def _stub(self) -> "ProtectionServiceAsyncStub":
        return ProtectionServiceStub(self._channel())

    async def get(self, player_id: str = "") -> pb.Protection:
        request = pb.GetProtectionRequest(player_id=player_id)
        return (await self._call(self._stub.GetProtection, request)).protection

    async def time_out(
        self, duration_ms: int, player_id: str = "", reason: str = ""
    ) -> pb.Protection:
        """It cannot be shortened afterwards."""
        request = pb.TakeTimeOutRequest(
            request_id=new_request_id(),
            player_id=player_id,
            duration_ms=check_whole("duration_ms", duration_ms),
            reason=reason,
        )
        return (await self._call(self._stub.TakeTimeOut, request)).protection

    async def self_exclude(
        self,
        duration_ms: int = 0,
        player_id: str = "",
        reason: str = "",
        *,
        permanent: bool = False,
    ) -> pb.Protection:
        """It cannot be shortened afterwards."""
        request = pb.SelfExcludeRequest(
            request_id=new_request_id(),
            player_id=player_id,
            duration_ms=check_whole("duration_ms", duration_ms),
            permanent=permanent,
            reason=reason,
        )
        return (await self._call(self._stub.SelfExclude, request)).protection

    async def suspend(self, player_id: str, reason: str) -> pb.Protection:
        return await self._set_suspension(player_id, True, reason)

    async def lift_suspension(self, player_id: str, reason: str) -> pb.Protection:
        return await self._set_suspension(player_id, False, reason)

    async def freeze(self, player_id: str, reason: str) -> pb.Protection:
        """Stops withdrawals, holds, transfers and buy-ins from the player's account."""
        return await self._set_freeze(player_id, True, reason)

    async def unfreeze(self, player_id: str, reason: str) -> pb.Protection:
        return await self._set_freeze(player_id, False, reason)

    async def set_reality_check(
        self, interval_ms: int, player_id: str = "", reason: str = ""
    ) -> pb.Protection:
        """0 asks for none."""
        request = pb.SetRealityCheckRequest(
            request_id=new_request_id(),
            player_id=player_id,
            interval_ms=check_whole("interval_ms", interval_ms),
            reason=reason,
        )
        return (await self._call(self._stub.SetRealityCheck, request)).protection

    async def set_limit(
        self,
        kind: Literal["deposit", "loss"] | pb.LimitKind.ValueType,
        period: Literal["day", "week", "month"] | pb.LimitPeriod.ValueType,
        currency: str,
        amount: int | None,
        player_id: str = "",
        reason: str = "",
    ) -> pb.Protection:
        """None removes the limit. That, or an increase, takes effect after 24 hours."""
        request = pb.SetLimitRequest(
            request_id=new_request_id(),
            player_id=player_id,
            kind=named(pb.LimitKind.DESCRIPTOR, "kind", kind),
            period=named(pb.LimitPeriod.DESCRIPTOR, "period", period),
            currency=currency,
            amount=None if amount is None else check_amount("amount", amount, least=0),
            reason=reason,
        )
        return (await self._call(self._stub.SetLimit, request)).protection

    def history(self, player_id: str = "") -> AsyncIterator[pb.PastProtection]:
        """Every change that the player's protection has had, newest first."""
        request = pb.ListProtectionHistoryRequest(player_id=player_id)
        return paged(self._call, self._stub.ListProtectionHistory, request, lambda p: p.changes)

    async def changes(
        self, after: int = 0, *, follow: bool = False
    ) -> AsyncGenerator[pb.ProtectionChange]:
        """Each change whose position is above `after`, once and in order, through any outage."""
        request = pb.StreamProtectionChangesRequest(after_position=after, follow=follow)
        method = self._stub.StreamProtectionChanges
        async with aclosing(resumed(self._call, method, request)) as pages:
            async for page in pages:
                for change in page.changes:
                    request.after_position = change.position
                    yield change

    async def replay(
        self,
        changes: Sequence[pb.ProtectionChange],
        reason: str,
        *,
        dry_run: bool = False,
        tighten_only: bool = False,
    ) -> list[pb.ReplayResult]:
        """Makes again those that the wallet lacks. A result for each, which may be an error."""
        results: list[pb.ReplayResult] = []
        for start in range(0, len(changes), CHANGES_PER_CALL):
            request = pb.ReplayProtectionChangesRequest(
                changes=changes[start : start + CHANGES_PER_CALL],
                reason=reason,
                dry_run=dry_run,
                tighten_only=tighten_only,
            )
            results += (await self._call(self._stub.ReplayProtectionChanges, request)).results
        return results

    async def _set_suspension(self, player_id: str, suspended: bool, reason: str) -> pb.Protection:
        request = pb.SetSuspensionRequest(
            request_id=new_request_id(), player_id=player_id, suspended=suspended, reason=reason
        )
        return (await self._call(self._stub.SetSuspension, request)).protection

    async def _set_freeze(self, player_id: str, frozen: bool, reason: str) -> pb.Protection:
        request = pb.SetFreezeRequest(
            request_id=new_request_id(), player_id=player_id, frozen=frozen, reason=reason
        )
        return (await self._call(self._stub.SetFreeze, request)).protection
