"""`ChatService`."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, aclosing
from functools import partial

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.interceptor import Context, allow, current_caller
from greekholdem.runtime.rpc.quotas import Allowance
from greekholdem.table import requests, staff
from greekholdem.table.adapters.postgres import chat, staff_log
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.staff_log import Change
from greekholdem.table.api.changes import own_change, staff_change
from greekholdem.table.api.hand_pages import MAX_NUMBER
from greekholdem.table.api.integrity import JUDGES
from greekholdem.table.api.lists import newest_first
from greekholdem.table.api.session import SessionContext
from greekholdem.table.api.tables import VIEWERS
from greekholdem.table.api.token_expiry import TokenExpiry
from greekholdem.table.chat import rules
from greekholdem.table.chat.copies import Copies
from greekholdem.table.chat.watchers import ChatWatchers, Watcher
from greekholdem.table.game.config import within
from greekholdem.table.log import reading
from greekholdem.table.ports import Bus
from greekholdem.table.streams.private_access import must_be_guest
from greekholdem.v1 import chat_pb2 as pb
from greekholdem.v1.chat_pb2_grpc import ChatServiceServicer

MAX_BAR_DAYS = 3660
DAY_MS = 86_400_000
# A try reads its table's log, whether or not it is then refused.
TRIES_PER_S = 2
TRIES_IN_A_BURST = 60


class Chat(ChatServiceServicer):
    def __init__(
        self, db: Database, back_office: Database, bus: Bus, shared: SessionContext
    ) -> None:
        """Staff have the back office's connections, so that a flood of talk cannot stop them."""
        self._db = db
        self._back_office = back_office
        self._log = PostgresLog(db)
        self._shared = shared
        self._clock = shared.clock
        self._tries = Allowance("chat messages", TRIES_PER_S, TRIES_IN_A_BURST)
        self.watchers = ChatWatchers(
            Copies(partial(chat.versions, db, "chat_messages"), partial(chat.latest, db)),
            Copies(partial(chat.versions, db, "chat_mutes"), partial(chat.muted_by, db)),
            bus,
        )

    def end_streams(self) -> None:
        self.watchers.stop()

    @allow(Role.PLAYER)
    async def SendChatMessage(
        self, request: pb.SendChatMessageRequest, context: Context
    ) -> pb.SendChatMessageResponse:
        self._shared.node.load.admit()
        text, change = rules.check_message(request.text), own_change(request.request_id, request)
        table_id = requests.check_table_id(request.table_id)
        sent = await chat.sent_by(self._db, change) or await self._send(change, table_id, text)
        if sent.fingerprint != change.fingerprint:
            raise requests.reused_id()
        return pb.SendChatMessageResponse(message_id=sent.message_id)

    @allow(*VIEWERS)
    async def WatchChat(
        self, request: pb.WatchChatRequest, context: Context
    ) -> AsyncIterator[pb.WatchChatResponse]:
        self._require_on()
        self._shared.node.load.admit()
        caller, table_id = current_caller(), requests.check_table_id(request.table_id)
        watcher = Watcher(table_id, caller.player_id, self._clock.now_ms())
        with ExitStack() as exits:
            revocations = self._shared.authenticator.revocations
            exits.callback(TokenExpiry(caller, revocations, watcher.end).cancel)
            if must_be_guest(caller, table_id):
                permit = self._shared.access.permit(table_id, caller.player_id, watcher.end)
                exits.callback(permit.release)
                await permit.check()
            if not await self._log.ends([table_id]):
                raise requests.no_such_table(table_id)
            async with aclosing(self.watchers.follow(watcher, self._require_on)) as changes:
                async for change in changes:
                    yield change

    @allow(Role.PLAYER)
    async def SetMute(self, request: pb.SetMuteRequest, context: Context) -> pb.SetMuteResponse:
        player_id, author = current_caller().subject, fields.check_id("author", request.author)
        if request.muted:
            await chat.mute(self._db, player_id, author, self._clock.now_ms())
        else:
            await chat.unmute(self._db, player_id, author)
        self.watchers.mutes_changed(player_id)
        return pb.SetMuteResponse()

    @allow(Role.PLAYER)
    async def ListMutes(
        self, request: pb.ListMutesRequest, context: Context
    ) -> pb.ListMutesResponse:
        before, size = newest_first(request.page_token, request.page_size)
        found = await chat.mutes(self._db, current_caller().subject, before, size + 1)
        return pb.ListMutesResponse(
            authors=[each for _, each in found[:size]],
            next_page_token=fields.next_page(found, size),
        )

    @allow(*JUDGES)
    async def ListChatMessages(
        self, request: pb.ListChatMessagesRequest, context: Context
    ) -> pb.ListChatMessagesResponse:
        before, size = newest_first(request.page_token, request.page_size)
        table_id = request.table_id and requests.check_table_id(request.table_id)
        player_id = fields.check_text("player_id", request.player_id, fields.MAX_ID_CHARS)
        fields.check_reason(request.reason, required=False)
        staff_id, now_ms = current_caller().subject, self._clock.now_ms()
        look = staff.action_of(request, staff_id, now_ms, player_id or table_id)
        await staff_log.note(self._back_office, look)
        found = await chat.records(self._back_office, table_id, player_id, before, size + 1)
        return pb.ListChatMessagesResponse(
            records=[each for _, each in found[:size]],
            next_page_token=fields.next_page(found, size),
        )

    @allow(*JUDGES)
    async def RemoveChatMessage(
        self, request: pb.RemoveChatMessageRequest, context: Context
    ) -> pb.RemoveChatMessageResponse:
        if not (found := await chat.record(self._back_office, min(request.message_id, MAX_NUMBER))):
            raise Refusal(Reason.NOT_FOUND, "no chat message has that id")
        change = staff_change(request.request_id, request, self._clock, found.player_id)
        staff_id = current_caller().subject
        if not await chat.remove(self._back_office, change, request.message_id, staff_id):
            raise requests.reused_id()
        self.watchers.messages_changed(found.message.table_id)
        return pb.RemoveChatMessageResponse()

    @allow(*JUDGES)
    async def BarFromChat(
        self, request: pb.BarFromChatRequest, context: Context
    ) -> pb.BarFromChatResponse:
        duration_ms = within("duration_ms", request.duration_ms, 0, MAX_BAR_DAYS * DAY_MS)
        change = self._change_of_bar(request)
        bar = pb.ChatBar(
            player_id=request.player_id,
            until_ms=duration_ms and self._clock.now_ms() + duration_ms,
            reason=request.reason,
            barred_by=current_caller().subject,
        )
        if not await chat.bar(self._back_office, change, bar):
            raise requests.reused_id()
        return pb.BarFromChatResponse()

    @allow(*JUDGES)
    async def LiftChatBar(
        self, request: pb.LiftChatBarRequest, context: Context
    ) -> pb.LiftChatBarResponse:
        change = self._change_of_bar(request)
        if not await chat.lift_bar(self._back_office, change, request.player_id):
            raise requests.reused_id()
        return pb.LiftChatBarResponse()

    @allow(*JUDGES)
    async def ListChatBars(
        self, request: pb.ListChatBarsRequest, context: Context
    ) -> pb.ListChatBarsResponse:
        before, size = newest_first(request.page_token, request.page_size)
        player_id = fields.check_text("player_id", request.player_id, fields.MAX_ID_CHARS)
        found = await chat.bars(
            self._back_office, player_id, self._clock.now_ms(), before, size + 1
        )
        return pb.ListChatBarsResponse(
            bars=[each for _, each in found[:size]], next_page_token=fields.next_page(found, size)
        )

    async def _send(self, change: Change, table_id: str, text: str) -> chat.Sent:
        self._require_on()
        player_id, now_ms = current_caller().subject, self._clock.now_ms()
        self._tries.spend(player_id)
        await self._shared.access.require(current_caller(), table_id)
        if await chat.bars(self._db, player_id, now_ms, MAX_NUMBER, 1):
            raise Refusal(Reason.CHAT_BARRED, "staff have barred you from chat")
        with reading.refusing_damage(table_id):
            author = rules.author_at(await reading.load(self._log, table_id), player_id)
        message = pb.ChatMessage(table_id=table_id, author=author, text=text, time_ms=now_ms)
        await chat.add(self._db, change, player_id, message)
        if not (sent := await chat.sent_by(self._db, change)):
            limit = f"{rules.MAX_MESSAGES_IN_A_PERIOD} messages in {rules.PERIOD_MS // 1000} s"
            raise Refusal(Reason.TOO_MANY_MESSAGES, f"the limit is {limit}")
        self.watchers.messages_changed(table_id)
        return sent

    def _change_of_bar(self, request: pb.BarFromChatRequest | pb.LiftChatBarRequest) -> Change:
        if fields.check_id("player_id", request.player_id) == current_caller().subject:
            raise Refusal(Reason.FORBIDDEN, "you cannot change your own bar from chat")
        return staff_change(request.request_id, request, self._clock, request.player_id)

    def _require_on(self) -> None:
        if not self._shared.node.ownership.site.chat:
            raise Refusal(Reason.SWITCHED_OFF, "this room has no chat")
