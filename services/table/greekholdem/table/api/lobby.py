"""`LobbyService`: finding a table, and templates."""

from collections.abc import AsyncIterator, Collection
from contextlib import aclosing
from typing import cast

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.table import requests, staff
from greekholdem.table.adapters.postgres import catalog, rosters, templates
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.api.lists import newest_first
from greekholdem.table.api.session import SessionContext
from greekholdem.table.api.tables import VIEWERS
from greekholdem.table.api.token_expiry import TokenExpiry
from greekholdem.table.game.config import RoomLimits
from greekholdem.table.lobby import listing, pages
from greekholdem.table.lobby.filters import Filter
from greekholdem.table.lobby.read_model import Listed, Listing
from greekholdem.table.lobby.table_spawner import TableSpawner
from greekholdem.table.lobby.templates import next_version
from greekholdem.table.lobby.watchers import Watcher, Watchers
from greekholdem.table.ports import Randomness
from greekholdem.v1 import lobby_pb2 as pb
from greekholdem.v1.lobby_pb2_grpc import LobbyServiceServicer
from greekholdem.v1.table_pb2 import SitRequest

MAX_TABLES_PER_READ = 1000
MAX_QUICK_SEAT_ATTEMPTS = 10

# A table stores each of these, so that it cannot seat a retry after another table has been tried.
_TRY_ELSEWHERE = (
    Reason.TABLE_FULL,
    Reason.TABLE_CLOSED,
    Reason.ALREADY_SEATED,
    Reason.BUY_IN_OUT_OF_RANGE,
    Reason.PLAYERS_LINKED,
)


class Lobby(LobbyServiceServicer):
    def __init__(
        self, db: Database, shared: SessionContext, limits: RoomLimits, random: Randomness
    ) -> None:
        self._random = random
        self._catalog = catalog.PostgresCatalog(db)
        self._spawner = TableSpawner(self._catalog, shared.clock, random)
        self._limits = limits
        self._db = db
        self._shared = shared
        self._model = shared.node.lobby
        self._watchers = Watchers(self._model)

    def end_streams(self) -> None:
        self._watchers.stop()

    @allow(*VIEWERS)
    async def ListTables(
        self, request: pb.ListTablesRequest, context: Context
    ) -> pb.ListTablesResponse:
        size = fields.check_page_size(request.page_size)
        wanted = _filter(request.filter)
        pages.check_order(request)
        if not request.include_closed:
            return pages.page(await self._model.fresh(), request, wanted, size)
        after = fields.page_position(request.page_token) or 0
        found: list[Listed] = []
        while len(found) <= size and (
            read := await self._catalog.listed(after, MAX_TABLES_PER_READ, include_closed=True)
        ):
            found += filter(wanted.fits, [Listed(*row) for row in read])
            after = read[-1][0]
        return pages.page_by_opening(found, size)

    @allow(*VIEWERS)
    async def WatchTables(
        self, request: pb.WatchTablesRequest, context: Context
    ) -> AsyncIterator[pb.WatchTablesResponse]:
        watcher = Watcher(_filter(request.filter))
        expiry = TokenExpiry(current_caller(), self._shared.authenticator.revocations, watcher.end)
        try:
            async with aclosing(self._watchers.follow(watcher)) as messages:
                async for message in messages:
                    yield cast(pb.WatchTablesResponse, message)  # the same on the wire
        finally:
            expiry.cancel()

    @allow(Role.PLAYER)
    async def ListOwnTables(
        self, request: pb.ListOwnTablesRequest, context: Context
    ) -> pb.ListOwnTablesResponse:
        before, size = newest_first(request.page_token, request.page_size)
        found = await rosters.of_player(self._db, current_caller().subject, before, size + 1)
        return pb.ListOwnTablesResponse(
            tables=[each for _, each in found[:size]], next_page_token=fields.next_page(found, size)
        )

    @allow(Role.PLAYER)
    async def QuickSeat(
        self, request: pb.QuickSeatRequest, context: Context
    ) -> pb.QuickSeatResponse:
        player_id = current_caller().subject
        self._shared.node.load.admit()
        key = requests.request_key(player_id, request.request_id, "quick seat")
        fields.check_currency(Filter.of(request.filter).currency)
        fields.check_amount("buy_in", request.buy_in)
        fingerprint = requests.fingerprint_of(request)
        tried: list[str] = []
        while len(tried) < MAX_QUICK_SEAT_ATTEMPTS:
            proposed = _pick(await self._model.fresh(), request, tried, self._random)
            if proposed is None:  # A template's last free seat may just have gone.
                await self._spawner.run_once(self._model, owners={})
                proposed = _pick(await self._model.fresh(), request, tried, self._random)
            table_id, first_fingerprint = await catalog.quick_seat_attempt(
                self._db, key, len(tried), fingerprint, proposed
            )
            if first_fingerprint != fingerprint:
                raise requests.reused_id()
            if table_id is None:
                break
            sit = SitRequest(
                request_id=key.hex(),
                table_id=table_id,
                buy_in=request.buy_in,
                sitting_out=request.sitting_out,
                allow_anonymous=Filter.of(request.filter).anonymous is not False,
            )
            asked = requests.Request.of(player_id, sit)
            asked.by_quick_seat = True
            try:
                reply = await self._shared.node.ask(asked)
            except Refusal as refusal:
                if refusal.reason not in _TRY_ELSEWHERE:
                    raise
                tried.append(table_id)
            else:
                return pb.QuickSeatResponse(
                    table_id=table_id, seat=reply.seat, seq=reply.seq, alias=reply.alias
                )
        raise Refusal(
            Reason.NO_FITTING_TABLE, "no table with a free seat fits that filter and buy-in"
        )

    @allow(Role.ADMIN)
    async def PutTemplate(
        self, request: pb.PutTemplateRequest, context: Context
    ) -> pb.PutTemplateResponse:
        admin, template_id = current_caller().subject, request.template_id
        key = requests.request_key(admin, request.request_id)
        fingerprint = requests.fingerprint_of(request)
        fields.check_id("template_id", template_id)
        action = staff.action_of(request, admin, self._shared.clock.now_ms(), template_id)
        while not (put := await templates.put_by(self._db, key)):
            template = await draft_template(request, self._db, self._shared, self._limits)
            template.put_by, template.time_ms = admin, action.time_ms
            await templates.add(self._db, template, key, fingerprint, action)
        if put[1] != fingerprint:
            raise requests.reused_id()
        return pb.PutTemplateResponse(template=put[0])

    @allow(*BACK_OFFICE)
    async def ListTemplates(
        self, request: pb.ListTemplatesRequest, context: Context
    ) -> pb.ListTemplatesResponse:
        size = fields.check_page_size(request.page_size)
        template_id = fields.check_text("template_id", request.template_id, fields.MAX_ID_CHARS)
        after = fields.page_position(request.page_token) or 0
        found = await templates.page(self._db, template_id, after, size + 1)
        return pb.ListTemplatesResponse(
            templates=[template for _, template in found[:size]],
            next_page_token=fields.next_page(found, size),
        )


async def draft_template(
    request: pb.PutTemplateRequest, db: Database, shared: SessionContext, limits: RoomLimits
) -> pb.Template:
    """The version that this request would put now."""
    last = await templates.newest(db, request.template_id)
    tables = (await shared.node.lobby.fresh()).oldest_first if last else ()
    its_tables = [table.summary for table in tables if table.template_id == request.template_id]
    template = next_version(request, last, its_tables)
    if request.HasField("config"):
        limits.check(template.config)
    return template


def _filter(wanted: pb.TableFilter) -> Filter:
    caller = current_caller()
    return Filter.of(wanted, not caller.player_id and not caller.roles.isdisjoint(BACK_OFFICE))


def _pick(
    now: Listing, request: pb.QuickSeatRequest, tried: Collection[str], random: Randomness
) -> str | None:
    """At random, so that nobody can choose their opponents this way."""
    wanted = Filter.of(request.filter)
    fitting = [
        table.table_id
        for table in (t.summary for t in now.tables.values() if t.free_seats and wanted.fits(t))
        if listing.has_room(table)
        and table.config.min_buy_in <= request.buy_in <= table.config.max_buy_in
        and table.table_id not in tried
    ]
    return random.choice(fitting) if fitting else None
