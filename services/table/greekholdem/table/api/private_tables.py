"""`PrivateTableService`."""

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import requests
from greekholdem.table.adapters.postgres import guests, staff_log
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.guests import Hosted, PrivateTable
from greekholdem.table.adapters.postgres.staff_log import Change
from greekholdem.table.api.changes import own_change, staff_change
from greekholdem.table.api.lists import newest_first, whose
from greekholdem.table.api.names import MODERATORS
from greekholdem.table.api.session import SessionContext
from greekholdem.table.game.config import RoomLimits
from greekholdem.table.lobby import hosting
from greekholdem.table.lobby.table_spawner import TableSpawner
from greekholdem.table.ports import Randomness
from greekholdem.tournament import ids
from greekholdem.v1 import private_tables_pb2 as pb
from greekholdem.v1.private_tables_pb2_grpc import PrivateTableServiceServicer
from greekholdem.v1.table_pb2 import CloseTableRequest

CODE_BYTES = 12


class PrivateTables(PrivateTableServiceServicer):
    def __init__(
        self,
        db: Database,
        spawner: TableSpawner,
        shared: SessionContext,
        limits: RoomLimits,
        random: Randomness,
    ) -> None:
        self._db = db
        self._spawner = spawner
        self._shared = shared
        self._limits = limits
        self._random = random

    @allow(Role.PLAYER)
    async def OpenPrivateTable(
        self, request: pb.OpenPrivateTableRequest, context: Context
    ) -> pb.OpenPrivateTableResponse:
        self._shared.node.load.admit()
        change = own_change(request.request_id, request)
        hosted = await guests.hosted_by(self._db, change.key) or await self._host(request, change)
        if hosted.fingerprint != change.fingerprint:
            raise requests.reused_id()
        key = requests.request_key("", hosted.table_id, "hosted")
        await self._spawner.open(hosted.config, key, table_id=hosted.table_id)
        return pb.OpenPrivateTableResponse(table_id=hosted.table_id, code=hosted.code)

    @allow(Role.PLAYER)
    async def ClosePrivateTable(
        self, request: pb.ClosePrivateTableRequest, context: Context
    ) -> pb.ClosePrivateTableResponse:
        table = await self._table(request.table_id)
        if table.host_id != (player_id := current_caller().subject):
            raise Refusal(Reason.FORBIDDEN, "only its host can close a private table")
        close = CloseTableRequest(
            request_id=request.request_id, table_id=table.table_id, reason="closed by its host"
        )
        await self._shared.node.ask(requests.Request.of(player_id, close))
        return pb.ClosePrivateTableResponse()

    @allow(Role.PLAYER)
    async def AcceptInvitation(
        self, request: pb.AcceptInvitationRequest, context: Context
    ) -> pb.AcceptInvitationResponse:
        table = await guests.table_with_code(self._db, fields.check_id("code", request.code))
        if table and not table.closed:
            now_ms = self._shared.clock.now_ms()
            match await guests.accept(self._db, table, current_caller().subject, now_ms):
                case True:
                    return pb.AcceptInvitationResponse(table_id=table.table_id)
                case None:
                    raise _no_room()
        raise Refusal(Reason.NOT_FOUND, "that invitation is unknown, or is no longer valid")

    @allow(Role.PLAYER, *BACK_OFFICE)
    async def ListInvitations(
        self, request: pb.ListInvitationsRequest, context: Context
    ) -> pb.ListInvitationsResponse:
        player_id = whose(request.player_id, "listing another player's private tables")
        before, size = newest_first(request.page_token, request.page_size)
        reader_id = current_caller().player_id or ""
        found = await guests.invitations(self._db, player_id, reader_id, before, size + 1)
        return pb.ListInvitationsResponse(
            invitations=[each for _, each in found[:size]],
            next_page_token=fields.next_page(found, size),
        )

    @allow(*MODERATORS)
    async def InviteGuests(
        self, request: pb.InviteGuestsRequest, context: Context
    ) -> pb.InviteGuestsResponse:
        fields.check_count("guest_ids", len(request.guest_ids), guests.MAX_GUESTS)
        invited = sorted({fields.check_id("guest_ids", each) for each in request.guest_ids})
        if not invited:
            raise Refusal(Reason.INVALID_FIELD, "guest_ids is required")
        if (staff_id := current_caller().subject) in invited:
            raise Refusal(Reason.FORBIDDEN, "you cannot invite yourself")
        table_id = (await self._table(request.table_id)).table_id
        change = staff_change(request.request_id, request, self._shared.clock, table_id)
        if not await guests.invite(self._db, change, table_id, invited, staff_id):
            raise requests.reused_id() if await staff_log.was_used(self._db, change) else _no_room()
        return pb.InviteGuestsResponse()

    @allow(Role.PLAYER, *MODERATORS)
    async def RemoveGuest(
        self, request: pb.RemoveGuestRequest, context: Context
    ) -> pb.RemoveGuestResponse:
        caller, guest_id = current_caller(), fields.check_id("guest_id", request.guest_id)
        change, declines = own_change(request.request_id, request), guest_id == caller.player_id
        if not await staff_log.was_used(self._db, change):  # After declining, it is not found.
            table = await self._table(request.table_id)
            if not declines and not (caller.player_id and caller.player_id == table.host_id):
                caller.require(MODERATORS, "removing another host's guest")
                clock = self._shared.clock
                change = staff_change(request.request_id, request, clock, table.table_id)
            elif guest_id == table.host_id:
                raise Refusal(Reason.INVALID_FIELD, "a host stays a guest: close the table instead")
        table_id = requests.check_table_id(request.table_id)
        withdraw = guests.decline if declines else guests.remove
        if await withdraw(self._db, change, table_id, guest_id):
            return pb.RemoveGuestResponse()
        if await staff_log.was_used(self._db, change):
            raise requests.reused_id()
        raise Refusal(Reason.ALREADY_SEATED, "leave your seat before you decline")

    @allow(Role.PLAYER, *BACK_OFFICE)
    async def ListGuests(
        self, request: pb.ListGuestsRequest, context: Context
    ) -> pb.ListGuestsResponse:
        before, size = newest_first(request.page_token, request.page_size)
        table = await self._table(request.table_id)
        found = await guests.page(self._db, table.table_id, before, size + 1)
        for _, guest in found if current_caller().roles.isdisjoint(BACK_OFFICE) else ():
            guest.ClearField("invited_by")
        return pb.ListGuestsResponse(
            guests=[each for _, each in found[:size]],
            next_page_token=fields.next_page(found, size),
            code=(table.host_id == current_caller().player_id and table.code) or "",
        )

    async def _host(self, request: pb.OpenPrivateTableRequest, change: Change) -> Hosted:
        node, host_id = self._shared.node, current_caller().subject
        if not (most := node.ownership.site.max_hosted_tables):
            raise Refusal(Reason.SWITCHED_OFF, "in this room, only staff open private tables")
        like_id = requests.check_table_id(request.copy_from_table_id, allow_tournament=False)
        like = (await node.lobby.fresh()).tables.get(like_id)
        if like is None or like.private or not like.currency:  # or its summary is damaged
            raise requests.no_such_table(like_id)
        self._limits.check(terms := hosting.terms_like(like.summary.config, host_id))
        table_id = await self._spawner.new_id(terms)
        code, now_ms = self._random.randbytes(CODE_BYTES).hex(), self._shared.clock.now_ms()
        new = Hosted(table_id, host_id, code, terms, change.key, change.fingerprint, now_ms)
        await guests.host(self._db, new, most)
        if hosted := await guests.hosted_by(self._db, change.key):
            return hosted
        limit = f"{most} open at once, and {guests.MAX_HOSTED_A_DAY} in 24 hours"
        raise Refusal(Reason.TOO_MANY_HOSTED_TABLES, f"a host's limit of tables is {limit}")

    async def _table(self, table_id: str) -> PrivateTable:
        """One that the caller may know of."""
        if not ids.is_private(requests.check_table_id(table_id)):
            raise Refusal(Reason.INVALID_FIELD, "table_id is not a private table's")
        await self._shared.access.require(current_caller(), table_id)
        if table := await guests.table(self._db, table_id):
            return table
        raise requests.no_such_table(table_id)


def _no_room() -> Refusal:
    return Refusal(Reason.GUEST_LIST_FULL, f"a table has at most {guests.MAX_GUESTS} guests")
