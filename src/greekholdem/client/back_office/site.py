"""The site's switches and the table service's staff log, for one caller."""

from collections.abc import AsyncIterator

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller, new_request_id
from greekholdem.runtime.fields import check_whole
from greekholdem.v1 import room_pb2 as pb
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from greekholdem.v1.staff_pb2 import StaffAction


class Site:
    """Changes are for admins, and return once they hold on every node."""

    def __init__(self, channel: grpc.aio.Channel, call: Caller) -> None:
        self._stub = RoomServiceStub(channel)
        self._call = call

    async def get(self) -> pb.Site:
        return (await self._call(self._stub.GetSite, pb.GetSiteRequest())).site

    async def stop(self, reason: str) -> pb.Site:
        """Every hand finishes, and no table starts another."""
        request = pb.StopSiteRequest(request_id=new_request_id(), reason=reason)
        return (await self._call(self._stub.StopSite, request)).site

    async def restart(self, reason: str) -> pb.Site:
        request = pb.RestartSiteRequest(request_id=new_request_id(), reason=reason)
        return (await self._call(self._stub.RestartSite, request)).site

    async def set_rules(
        self,
        reason: str,
        *,
        reality_check_ms: int | None = None,
        pre_actions_off: bool | None = None,
        auto_top_up_off: bool | None = None,
        max_tables: int | None = None,
        own_hands_only: bool | None = None,
        unique_names: bool | None = None,
        max_hosted_tables: int | None = None,
        chat: bool | None = None,
    ) -> pb.Site:
        """A rule that is not given stays as it is."""
        request = pb.SetHouseRulesRequest(
            request_id=new_request_id(),
            reason=reason,
            reality_check_ms=reality_check_ms,
            pre_actions_off=pre_actions_off,
            auto_top_up_off=auto_top_up_off,
            max_tables=max_tables,
            own_hands_only=own_hands_only,
            unique_names=unique_names,
            max_hosted_tables=max_hosted_tables,
            chat=chat,
        )
        return (await self._call(self._stub.SetHouseRules, request)).site

    async def revoke_tokens(
        self, subject: str, reason: str, *, before_ms: int = 0
    ) -> pb.RevokeTokensResponse:
        """Ends those issued before that moment, or else before now. Support may, for a player."""
        request = pb.RevokeTokensRequest(
            request_id=new_request_id(),
            subject=subject,
            reason=reason,
            before_ms=check_whole("before_ms", before_ms),
        )
        return await self._call(self._stub.RevokeTokens, request)

    def staff_log(self, since_ms: int = 0, until_ms: int = 0) -> AsyncIterator[StaffAction]:
        """What staff have changed in the table service, newest first. For auditors and admins."""
        request = pb.ListRoomActionsRequest(since_ms=since_ms, until_ms=until_ms)
        return paged(self._call, self._stub.ListRoomActions, request, lambda page: page.actions)
