"""`ProtectionService`: breaks, suspensions, freezes, reality checks, limits, and their feed."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Protocol

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.bus import Bus
from greekholdem.runtime.bus_channels import PROTECTION_CHANNEL
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_reason
from greekholdem.runtime.postgres.feeds import Feed
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.runtime.rpc.quotas import Allowance
from greekholdem.v1 import protection_pb2 as pb
from greekholdem.v1.protection_pb2_grpc import ProtectionServiceServicer
from greekholdem.wallet.api import callers
from greekholdem.wallet.api import protection_messages as messages
from greekholdem.wallet.ledger.postings import AuditEntry
from greekholdem.wallet.protection.changes import Change, ChangeRequest, Freeze, Suspension
from greekholdem.wallet.store import protection_feed
from greekholdem.wallet.store.protections import ProtectionStore, Replay
from greekholdem.wallet.store.registrations import Registrations

# Each change briefly pauses every posting.
CHANGES_PER_S = 1
CHANGES_IN_A_BURST = 100
MAX_REPLAYED_CHANGES = 500

_PROTECTORS = frozenset({Role.SUPPORT, Role.ADMIN})
_FREEZERS = _PROTECTORS | {Role.FINANCE}
_REPLAY = "ReplayProtectionChanges"


class _Request(Protocol):
    request_id: str
    player_id: str
    reason: str


class ProtectionService(ProtectionServiceServicer):
    def __init__(
        self, protections: ProtectionStore, registrations: Registrations, feed: Feed, bus: Bus
    ) -> None:
        self._protections = protections
        self._registrations = registrations
        self._feed = feed
        self._bus = bus
        # One for each call, so that no number of other changes can delay a self-exclusion.
        self._allowances: defaultdict[str, Allowance] = defaultdict(
            lambda: Allowance("such changes", CHANGES_PER_S, CHANGES_IN_A_BURST)
        )

    @allow(Role.PLAYER, *callers.STAFF)
    async def GetProtection(
        self, request: pb.GetProtectionRequest, context: Context
    ) -> pb.GetProtectionResponse:
        player_id = callers.readable_player(request.player_id, "read_protection")
        status = await self._protections.status(player_id)
        return pb.GetProtectionResponse(protection=messages.write_protection(status))

    @allow(Role.PLAYER, *_PROTECTORS)
    async def TakeTimeOut(
        self, request: pb.TakeTimeOutRequest, context: Context
    ) -> pb.TakeTimeOutResponse:
        change = messages.read_time_out(request.duration_ms)
        return pb.TakeTimeOutResponse(protection=await self._change(request, change))

    @allow(Role.PLAYER, *_PROTECTORS)
    async def SelfExclude(
        self, request: pb.SelfExcludeRequest, context: Context
    ) -> pb.SelfExcludeResponse:
        change = messages.read_exclusion(request.duration_ms, request.permanent)
        return pb.SelfExcludeResponse(protection=await self._change(request, change))

    @allow(*_PROTECTORS)
    async def SetSuspension(
        self, request: pb.SetSuspensionRequest, context: Context
    ) -> pb.SetSuspensionResponse:
        callers.check_not_own(request.player_id)
        changed = await self._change(request, Suspension(request.suspended))
        return pb.SetSuspensionResponse(protection=changed)

    @allow(*_FREEZERS)
    async def SetFreeze(
        self, request: pb.SetFreezeRequest, context: Context
    ) -> pb.SetFreezeResponse:
        callers.check_not_own(request.player_id)
        changed = await self._change(request, Freeze(request.frozen), staff=_FREEZERS)
        return pb.SetFreezeResponse(protection=changed)

    @allow(Role.PLAYER, *_PROTECTORS)
    async def SetRealityCheck(
        self, request: pb.SetRealityCheckRequest, context: Context
    ) -> pb.SetRealityCheckResponse:
        change = messages.read_reality_check(request.interval_ms)
        return pb.SetRealityCheckResponse(protection=await self._change(request, change))

    @allow(Role.PLAYER, *_PROTECTORS)
    async def SetLimit(self, request: pb.SetLimitRequest, context: Context) -> pb.SetLimitResponse:
        change = messages.read_limit(request)
        if change.amount is not None:
            await self._registrations.check(currency=change.currency)
        return pb.SetLimitResponse(protection=await self._change(request, change))

    @allow(Role.PLAYER, *BACK_OFFICE)
    async def ListProtectionHistory(
        self, request: pb.ListProtectionHistoryRequest, context: Context
    ) -> pb.ListProtectionHistoryResponse:
        player_id = callers.readable_player(request.player_id, "read_protection_history")
        size = fields.check_page_size(request.page_size)
        start = fields.page_position(request.page_token)
        found = await self._protections.history(player_id, start, size + 1)
        for_staff = not current_caller().roles.isdisjoint(BACK_OFFICE)
        return pb.ListProtectionHistoryResponse(
            changes=[messages.write_past(entry, for_staff) for entry in found[:size]],
            next_page_token=fields.page_token(found[size].position) if len(found) > size else "",
        )

    @allow(*callers.ACCOUNTING_ROLES)
    async def StreamProtectionChanges(
        self, request: pb.StreamProtectionChangesRequest, context: Context
    ) -> AsyncIterator[pb.StreamProtectionChangesResponse]:
        after, follow = request.after_position, request.follow
        callers.log_staff_action("read_protection_changes", after=after)
        if follow:
            self._bus.listen(PROTECTION_CHANNEL, self._feed.wake)
        async with aclosing(self._feed.pages(protection_feed.read, after, follow)) as pages:
            async for page in pages:
                yield pb.StreamProtectionChangesResponse(changes=map(messages.write_entry, page))

    @allow(Role.ADMIN)
    async def ReplayProtectionChanges(
        self, request: pb.ReplayProtectionChangesRequest, context: Context
    ) -> pb.ReplayProtectionChangesResponse:
        """No guard against slips applies: the restore may have lost a player's registration."""
        fields.check_count("changes", len(request.changes), MAX_REPLAYED_CHANGES)
        reason = check_reason(request.reason, required=not request.dry_run)
        replays = [_read_replay(each, reason, request.tighten_only) for each in request.changes]
        callers.log_staff_action(_REPLAY, changes=len(replays), dry_run=request.dry_run)
        response = pb.ReplayProtectionChangesResponse()
        for outcome in await self._protections.replay(replays, request.dry_run):
            if isinstance(outcome, Refusal):
                response.results.add(error=outcome.to_error())
            else:
                response.results.add(outcome=f"REPLAY_OUTCOME_{outcome.name}")
        return response

    async def _change(
        self, request: _Request, change: Change, staff: frozenset[Role] = _PROTECTORS
    ) -> pb.Protection:
        caller, action = current_caller(), change.action
        request_id = fields.check_id("request_id", request.request_id)
        if caller.player_id and request.player_id in ("", caller.player_id):
            player_id, audit_entry = caller.player_id, None
            self._allowances[action].spend(player_id)
        else:
            caller.require(staff, "changing another player's protection")
            player_id = fields.check_id("player_id", request.player_id)
            reason = check_reason(request.reason)
            await self._registrations.check(player_id)
            details = messages.in_words(change)
            audit_entry = AuditEntry(caller.subject, action, player_id, reason, details)
            callers.log_staff_action(action, player_id=player_id, details=change.details)
        asked = ChangeRequest(caller.subject, request_id, player_id, change)
        return messages.write_protection(await self._protections.change(asked, audit_entry))


def _read_replay(message: pb.ProtectionChange, reason: str, tighten_only: bool) -> Replay:
    try:
        past = messages.read_past_change(message)
    except Refusal as refusal:
        problem = f"change {message.position}: {refusal.message}"
        raise Refusal(Reason.INVALID_FIELD, problem) from None
    by, details = current_caller().subject, messages.past_in_words(past)
    audit_entry = AuditEntry(by, _REPLAY, past.request.player_id, reason, details)
    return Replay(past, message.signature, tighten_only, audit_entry)
