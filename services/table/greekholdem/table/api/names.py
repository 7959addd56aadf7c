"""`NameService`."""

import asyncio
from collections.abc import Callable

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import requests
from greekholdem.table.adapters.postgres import names, staff_log
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.staff_log import Change
from greekholdem.table.api.changes import own_change, staff_change
from greekholdem.table.api.tables import VIEWERS
from greekholdem.table.names.reserved import ReservedNames
from greekholdem.table.ports import Clock
from greekholdem.v1 import names_pb2 as pb
from greekholdem.v1.names_pb2_grpc import NameServiceServicer
from greekholdem.v1.room_pb2 import Site

MAX_NAME_CHARS = 64
KEYING_EVERY_S = 5
KEYING_REST_S = 0.1  # between batches, for play

MODERATORS = frozenset({Role.SUPPORT, Role.ADMIN})


class Names(NameServiceServicer):
    def __init__(
        self, db: Database, clock: Clock, site: Callable[[], Site], reserved: ReservedNames
    ) -> None:
        self._db = db
        self._clock = clock
        self._site = site
        self._reserved = reserved

    async def key_stored_names(self) -> None:
        """So that new names can be held against those that an earlier version stored."""
        while self._site().unique_names:
            if await names.add_missing_keys(self._db):
                return
            await asyncio.sleep(KEYING_REST_S)

    @allow(Role.PLAYER, *MODERATORS)
    async def SetName(self, request: pb.SetNameRequest, context: Context) -> pb.SetNameResponse:
        name = fields.check_text("name", request.name.strip(), MAX_NAME_CHARS)
        if not name or not name.isprintable():
            raise Refusal(Reason.INVALID_FIELD, "name is required, and must all be printable")
        change, player_id = self._change(request)
        if unique := self._site().unique_names and await self._is_new(change, player_id, name):
            await self._check_new(name, by_staff=change.action is not None)
        if await names.put(self._db, change, player_id, name, unique):
            return pb.SetNameResponse()
        if await staff_log.was_used(self._db, change):
            raise requests.reused_id()
        raise Refusal(Reason.NAME_TAKEN, "another player has that name, or one that looks like it")

    @allow(*VIEWERS)
    async def GetNames(self, request: pb.GetNamesRequest, context: Context) -> pb.GetNamesResponse:
        fields.check_count("player_ids", len(request.player_ids), fields.MAX_PAGE_SIZE)
        wanted = {fields.check_id("player_id", player_id) for player_id in request.player_ids}
        return pb.GetNamesResponse(names=await names.find(self._db, wanted))

    @allow(Role.PLAYER, *MODERATORS)
    async def EraseName(
        self, request: pb.EraseNameRequest, context: Context
    ) -> pb.EraseNameResponse:
        if not await names.erase(self._db, *self._change(request)):
            raise requests.reused_id()
        return pb.EraseNameResponse()

    async def _is_new(self, change: Change, player_id: str, name: str) -> bool:
        """A retry is not judged again, and neither is the name that the player has."""
        stored = await names.find(self._db, [player_id])
        return stored.get(player_id) != name and not await staff_log.was_used(self._db, change)

    async def _check_new(self, name: str, by_staff: bool) -> None:
        if not by_staff and name in self._reserved:
            problem = "that name is reserved: it could be taken for the house's, or has no letters"
            raise Refusal(Reason.NAME_RESERVED, problem)
        if not await names.add_missing_keys(self._db):
            raise Refusal(Reason.UNAVAILABLE, "stored names are still being indexed; ask again")

    def _change(self, request: pb.SetNameRequest | pb.EraseNameRequest) -> tuple[Change, str]:
        """With the player whose name it is."""
        caller = current_caller()
        if caller.player_id and request.player_id in ("", caller.player_id):
            return own_change(request.request_id, request), caller.player_id
        caller.require(MODERATORS, "changing another player's name")
        player_id = fields.check_id("player_id", request.player_id)
        return staff_change(request.request_id, request, self._clock, player_id), player_id
