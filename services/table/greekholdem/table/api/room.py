"""`RoomService`: the site's switches, revoking tokens, the staff log, and a player's data."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing

from greekholdem.runtime import fields
from greekholdem.runtime.auth.revocation_store import RevocationStore
from greekholdem.runtime.auth.revocations import Revocation
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.bus import Bus
from greekholdem.runtime.bus_channels import SITE_CHANNEL
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import requests, staff_details
from greekholdem.table.adapters.peers import Peers
from greekholdem.table.adapters.postgres import player_data, revocations, site, staff_log
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.guests import MAX_HOSTED_A_DAY
from greekholdem.table.api.changes import staff_change
from greekholdem.table.api.session import MAX_WATCHES_PER_PLAYER
from greekholdem.table.api.tables import VIEWERS
from greekholdem.table.game.config import within
from greekholdem.table.game.protection import check_interval
from greekholdem.table.ports import Clock
from greekholdem.v1 import room_pb2 as pb
from greekholdem.v1.room_pb2_grpc import RoomServiceServicer

FOLLOWING_POLL_S = 0.02
FOLLOWING_POLLS = 400
MAX_REVOCATION_LEAD_MS = 60_000
EARLIEST_REVOCATION_MS = 10**11  # In 1973. Less is a time in seconds, which would end no token.


class Room(RoomServiceServicer):
    def __init__(
        self,
        db: Database,
        history: Database,
        bus: Bus,
        clock: Clock,
        peers: Peers,
        revoked: RevocationStore,
    ) -> None:
        self._history = history
        self._db = db
        self._bus = bus
        self._clock = clock
        self._peers = peers
        self._revoked = revoked

    @allow(*VIEWERS)
    async def GetSite(self, request: pb.GetSiteRequest, context: Context) -> pb.GetSiteResponse:
        return pb.GetSiteResponse(site=await site.read(self._db))

    @allow(Role.ADMIN)
    async def StopSite(self, request: pb.StopSiteRequest, context: Context) -> pb.StopSiteResponse:
        return pb.StopSiteResponse(site=await self._switch(request, {"stopped": True}))

    @allow(Role.ADMIN)
    async def RestartSite(
        self, request: pb.RestartSiteRequest, context: Context
    ) -> pb.RestartSiteResponse:
        return pb.RestartSiteResponse(site=await self._switch(request, {"stopped": False}))

    @allow(Role.ADMIN)
    async def SetHouseRules(
        self, request: pb.SetHouseRulesRequest, context: Context
    ) -> pb.SetHouseRulesResponse:
        check_interval(request.reality_check_ms)
        within("max_tables", request.max_tables, 0, MAX_WATCHES_PER_PLAYER)
        within("max_hosted_tables", request.max_hosted_tables, 0, MAX_HOSTED_A_DAY)
        rules = {field.name: value for field, value in request.ListFields() if field.has_presence}
        if not rules:
            raise Refusal(Reason.INVALID_FIELD, "give at least one rule")
        return pb.SetHouseRulesResponse(site=await self._switch(request, rules))

    @allow(Role.SUPPORT, Role.ADMIN)
    async def RevokeTokens(
        self, request: pb.RevokeTokensRequest, context: Context
    ) -> pb.RevokeTokensResponse:
        subject = fields.check_id("subject", request.subject)
        now_ms = time.time_ns() // 1_000_000  # Tokens go by the wall clock, and not the game's.
        # It cannot be undone, so a moment far ahead would lock the subject out until then.
        before_ms = request.before_ms or now_ms + 1
        if not EARLIEST_REVOCATION_MS <= before_ms <= now_ms + MAX_REVOCATION_LEAD_MS:
            problem = "before_ms must be Unix milliseconds, and at most a minute from now"
            raise Refusal(Reason.INVALID_FIELD, problem)
        change = staff_change(request.request_id, request, self._clock, subject)
        players_only = Role.ADMIN not in current_caller().roles
        wanted = Revocation(subject, before_ms, players_only)
        if not (stored := await revocations.revoke(self._db, change, wanted)):
            raise requests.reused_id()
        await self._revoked.catch_up()
        await self._peers.record_revocation(change.key, stored)
        return pb.RevokeTokensResponse(before_ms=stored.before_ms, players_only=stored.players_only)

    @allow(Role.AUDITOR, Role.ADMIN)
    async def ListRoomActions(
        self, request: pb.ListRoomActionsRequest, context: Context
    ) -> pb.ListRoomActionsResponse:
        size = fields.check_page_size(request.page_size)
        since_ms, until_ms = fields.check_period(request.since_ms, request.until_ms)
        after = fields.page_position(request.page_token)
        found = await staff_log.page(self._db, since_ms, until_ms, after, size + 1)
        for _, action in found:
            action.details = staff_details.in_words(action)
        return pb.ListRoomActionsResponse(
            actions=[action for _, action in found[:size]],
            next_page_token=fields.next_page(found, size),
        )

    @allow(Role.SUPPORT, Role.ADMIN)
    async def ExportRoomData(
        self, request: pb.ExportRoomDataRequest, context: Context
    ) -> AsyncIterator[pb.ExportRoomDataResponse]:
        player_id, size = fields.check_id("player_id", request.player_id), fields.MAX_PAGE_SIZE
        async with aclosing(player_data.export(self._history, player_id)) as kinds:
            async for records in kinds:
                for at in range(0, len(records), size):
                    yield pb.ExportRoomDataResponse(records=records[at : at + size])

    @allow(Role.ADMIN)
    async def EraseRoomData(
        self, request: pb.EraseRoomDataRequest, context: Context
    ) -> pb.EraseRoomDataResponse:
        player_id = fields.check_id("player_id", request.player_id)
        change = staff_change(request.request_id, request, self._clock, player_id)
        if not await player_data.erase(self._history, change, player_id):
            raise requests.reused_id()
        return pb.EraseRoomDataResponse()

    async def _switch(
        self,
        request: pb.StopSiteRequest | pb.RestartSiteRequest | pb.SetHouseRulesRequest,
        wanted: dict[str, int],
    ) -> pb.Site:
        change = staff_change(request.request_id, request, self._clock)
        if not await site.switch(self._db, change, wanted):
            raise requests.reused_id()
        self._bus.publish(SITE_CHANNEL, b"")
        now = await site.read(self._db)
        for _ in range(FOLLOWING_POLLS):
            if await site.all_follow(self._db, now.version):
                return now
            await asyncio.sleep(FOLLOWING_POLL_S)
        raise Refusal(Reason.UNAVAILABLE, "it is stored, but a node has yet to follow; ask again")
