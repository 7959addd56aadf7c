"""Moderating the tables' chat."""

from starlette.responses import Response

from greekholdem.v1 import chat_pb2 as pb
from greekholdem.v1.chat_pb2_grpc import ChatServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import Badge, Button, Moment, Player, Row, Table, address
from greekholdem.web.console.context import StaffContext
from greekholdem.web.console.forms.actions import Reasoned
from greekholdem.web.console.forms.fields import Duration
from greekholdem.web.console.listings import Listing, paged
from greekholdem.web.console.pages import Page
from greekholdem.web.console.players.frame import OnPlayer
from greekholdem.web.console.sheet import Sheet


class Remove(Reasoned):
    verb, words, roles = "remove-message", "Remove", roles.JUDGES
    about = (
        "It goes from every player's screen. Staff can still read it. Do not quote it in the"
        " reason."
    )

    async def run(self) -> str:
        request = pb.RemoveChatMessageRequest(
            message_id=self.context.number_asked("message"), **self.signed
        )
        await self.context.call(ChatServiceStub(self.context.api.tables).RemoveChatMessage, request)
        return "The message is removed."


class Bar(OnPlayer, Reasoned):
    verb, words, danger, roles = "bar", "Bar from chat", True, roles.JUDGES
    about = "They can still play and read. This takes the place of any earlier bar."
    duration_ms = Duration("Length", "hours", "Empty until it is lifted.", (1, 87_600))

    async def run(self) -> str:
        self.store_in(request := pb.BarFromChatRequest(player_id=self.player_id, **self.signed))
        await self.context.call(ChatServiceStub(self.context.api.tables).BarFromChat, request)
        return "They are barred from chat."


class Lift(OnPlayer, Reasoned):
    verb, words, roles = "lift-bar", "Lift the bar", roles.JUDGES

    async def run(self) -> str:
        request = pb.LiftChatBarRequest(player_id=self.player_id, **self.signed)
        await self.context.call(ChatServiceStub(self.context.api.tables).LiftChatBar, request)
        return "They can chat again."


async def chat(context: StaffContext) -> Response:
    def message(record: pb.ChatRecord) -> Row:
        said, removed = record.message, record.removed_by
        return (
            Moment(said.time_ms),
            Table(said.table_id),
            Player(record.player_id),
            [said.text, Badge(f"removed by {removed}") if removed else None],
            [
                None if removed else Remove.button(context, "chat", message=said.message_id),
                Bar.button(context, "chat", id=record.player_id),
            ],
        )

    def bar(each: pb.ChatBar) -> Row:
        end = Moment(each.until_ms) if each.until_ms else "it is lifted"
        lift = Lift.button(context, "chat", id=each.player_id)
        return Player(each.player_id), end, each.reason, each.barred_by, lift

    stub, player_id, table_id = (
        ChatServiceStub(context.api.tables),
        context.asked("id"),
        context.asked("table"),
    )
    wanted = pb.ListChatMessagesRequest(player_id=player_id, table_id=table_id)
    messages = paged(
        context, stub.ListChatMessages, wanted, lambda page: map(message, page.records)
    )
    bars = paged(
        context,
        stub.ListChatBars,
        pb.ListChatBarsRequest(player_id=player_id),
        lambda page: map(bar, page.bars),
    )
    sheet = Sheet(
        "Chat", about="The staff log records each look, since it shows who is behind an alias."
    )
    sheet.facts = (
        {"Player": Player(player_id)}
        if player_id
        else {"Table": Table(table_id)}
        if table_id
        else {}
    )
    sheet.buttons = [Bar.button(context, "chat", id=player_id) if player_id else None]
    sheet.listings = [
        Listing("Barred from chat", ("Player", "Until", "Reason", "By", ""), bars, key="bars"),
        Listing("Messages", ("When", "Table", "Player", "Said", ""), messages),
    ]
    return await sheet.show(context)


def button(context: StaffContext, **which: str) -> Button | None:
    return Button("Chat", address("chat", **which)) if context.may(roles.JUDGES) else None


PAGES = [Page("/chat", chat, roles.JUDGES, actions=(Remove, Bar, Lift))]
