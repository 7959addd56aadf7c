"""The table service's back office, for one caller."""

from collections.abc import AsyncIterator
from contextlib import aclosing

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.resuming import resumed
from greekholdem.client.connection.retries import Caller, new_request_id
from greekholdem.v1 import oversight_pb2 as pb
from greekholdem.v1.oversight_pb2_grpc import OversightServiceStub

LEDGER_TIMEOUT_S = 3600.0  # for calls that read the whole ledger


class Oversight:
    def __init__(self, channel: grpc.aio.Channel, call: Caller) -> None:
        self._stub = OversightServiceStub(channel)
        self._call = call

    def halts(self) -> AsyncIterator[pb.Halt]:
        """The tables that a refused settlement has stopped, and those in quarantine."""
        request = pb.ListHaltsRequest()
        return paged(self._call, self._stub.ListHalts, request, lambda page: page.halts)

    async def inspect(self, table_id: str) -> pb.InspectTableResponse:
        request = pb.InspectTableRequest(table_id=table_id)
        return await self._call(self._stub.InspectTable, request, LEDGER_TIMEOUT_S)

    async def repair(self, table_id: str, reason: str, *, waive_closing: int = 0) -> int:
        """Rebuilds the table's outbox from its log, and gives how many entries that changed.

        `waive_closing` is a settlement whose hand the dealer will never close.
        """
        asked = pb.RepairTableRequest(
            request_id=new_request_id(),
            table_id=table_id,
            reason=reason,
            waive_closing=waive_closing,
        )
        return (await self._call(self._stub.RepairTable, asked, LEDGER_TIMEOUT_S)).repaired

    async def retry(self, table_id: str, reason: str) -> None:
        asked = pb.RetryTableRequest(request_id=new_request_id(), table_id=table_id, reason=reason)
        await self._call(self._stub.RetryTable, asked)

    async def pay_out(
        self, table_id: str, reason: str, *, void_unsettled: bool = False
    ) -> list[pb.SeatPayment]:
        """Closes a quarantined or halted table, and pays what the ledger holds for each seat."""
        asked = pb.PayOutTableRequest(
            request_id=new_request_id(),
            table_id=table_id,
            reason=reason,
            void_unsettled=void_unsettled,
        )
        return list((await self._call(self._stub.PayOutTable, asked, LEDGER_TIMEOUT_S)).payments)

    async def timeline(self, table_id: str, hand: int) -> pb.GetTimelineResponse:
        request = pb.GetTimelineRequest(table_id=table_id, hand=hand, allow_tournament=True)
        return await self._call(self._stub.GetTimeline, request)

    async def hands(
        self, after: int = 0, *, follow: bool = False, include_tournaments: bool = False
    ) -> AsyncIterator[pb.FedHand]:
        """Every finished cash hand once, from after the `position` that was last dealt with."""
        request = pb.StreamHandsRequest(
            after_position=after, follow=follow, include_tournaments=include_tournaments
        )
        async with aclosing(resumed(self._call, self._stub.StreamHands, request)) as responses:
            async for response in responses:
                for fed in response.hands:
                    request.after_position = fed.position
                    yield fed

    def flags(self, player_id: str = "", *, include_judged: bool = False) -> AsyncIterator[pb.Flag]:
        """Suspicions of chip dumping, newest first."""
        request = pb.ListFlagsRequest(player_id=player_id, include_judged=include_judged)
        return paged(self._call, self._stub.ListFlags, request, lambda page: page.flags)

    async def judge(self, flag_id: int, confirmed: bool, reason: str) -> pb.Flag:
        request = pb.JudgeFlagRequest(
            request_id=new_request_id(),
            flag_id=flag_id,
            verdict=pb.FLAG_VERDICT_CONFIRMED if confirmed else pb.FLAG_VERDICT_DISMISSED,
            reason=reason,
        )
        return (await self._call(self._stub.JudgeFlag, request)).flag
