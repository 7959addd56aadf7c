"""Table chat through two nodes, and its moderation."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest

from greekholdem.client import Client
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.adapters.postgres.chat import MAX_MUTES
from greekholdem.table.adapters.postgres.database import CHAT
from greekholdem.table.chat.rules import MAX_MESSAGES_IN_A_PERIOD, PERIOD_MS
from greekholdem.v1 import chat_pb2 as pb
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.chat_pb2_grpc import ChatServiceStub
from greekholdem.v1.room_pb2 import EraseRoomDataRequest
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from tests.e2e.office.test_office_names import tables_holding
from tests.support.room import new_id
from tests.support.services import refused
from tests.support.stack import eventually


@pytest.fixture
async def chat_of(parlour, room, admin):
    """With chat switched on: a player's, through the first node or the second."""
    await admin.site.set_rules("a test", chat=True)
    async with AsyncExitStack() as clients:

        def connect(player, node=0):
            made = Client(tables=parlour.stack.running.table_addresses[node], token=player.token)
            clients.push_async_callback(made.close)
            return made.chat

        yield connect


async def until_shown(watch, *texts):
    async for messages in watch:
        if [each.text for each in messages] == list(texts):
            return messages
    raise AssertionError("the watch ended")


async def test_there_is_no_chat_until_the_house_switches_it_on(room, client, command):
    table = await room.game()
    chat = client(Role.PLAYER, table.players[1].id).chat
    for attempt in chat.send(table.id, "hello"), anext(chat.watch(table.id)):
        with refused(Reason.SWITCHED_OFF):
            await attempt
    assert "Chat: on" in (await command("site", "rules", "--chat", "--reason", "asked for")).out
    await chat.send(table.id, "hello")


async def test_a_seated_player_is_heard_on_another_node_and_not_in_the_log(room, client, chat_of):
    table, onlooker = await room.game(), await room.player()
    ann, bob = table.players.values()
    before, said = await table.state(), f"<b>γεια</b> {new_id()}"
    heard, overheard = chat_of(bob, 1).watch(table.id), client(Role.GATEWAY).chat.watch(table.id)
    assert await anext(heard) == []
    message_id = await chat_of(ann).send(table.id, f" {said} ")
    for watch in heard, overheard:
        (message,) = await until_shown(watch, said)
        assert (message.message_id, message.author) == (message_id, ann.id)
    with refused(Reason.NOT_SEATED):
        await chat_of(onlooker).send(table.id, "fold!")
    with refused(Reason.TABLE_NOT_FOUND):
        await anext(chat_of(onlooker).watch("0" * 16))
    assert await table.state() == before
    assert await tables_holding(room, said[-12:]) == ["table.chat_messages"]

    await chat_of(bob).mute(ann.id)
    await chat_of(bob).send(table.id, "quiet at last")
    await until_shown(heard, "quiet at last")
    assert [author async for author in chat_of(bob).mutes()] == [ann.id]
    await chat_of(bob).unmute(ann.id)
    await until_shown(heard, said, "quiet at last")


async def test_the_rate_holds_across_nodes_and_a_retry_is_free(room, admin, clock, chat_of):
    table = await room.game()
    ann, stub = table.players[1], ChatServiceStub(admin._channels[0])
    request = pb.SendChatMessageRequest(request_id="1", table_id=table.id, text="first")
    first = await stub.SendChatMessage(request, metadata=ann.metadata)
    nodes = chat_of(ann, 0), chat_of(ann, 1)
    racing = (nodes[n % 2].send(table.id, "again") for n in range(MAX_MESSAGES_IN_A_PERIOD + 3))
    done = await asyncio.gather(*racing, return_exceptions=True)
    failed = [each.reason for each in done if isinstance(each, Refusal)]
    assert failed == [Reason.TOO_MANY_MESSAGES] * 4
    assert await stub.SendChatMessage(request, metadata=ann.metadata) == first
    request.text = "another"
    with refused(Reason.REQUEST_ID_REUSED):
        await stub.SendChatMessage(request, metadata=ann.metadata)
    clock.advance(PERIOD_MS)
    await nodes[0].send(table.id, "later")


async def test_at_an_anonymous_table_neither_a_message_nor_a_mute_unmasks(room, admin, chat_of):
    table = await room.open_table(anonymous=True)
    ann, bob = await room.player(), await room.player()
    alias = (await table.seat(ann, allow_anonymous=True)).alias
    await chat_of(bob).mute(ann.id)
    await chat_of(ann).send(table.id, "guess who")
    (message,) = await until_shown(watch := chat_of(bob).watch(table.id), "guess who")
    assert message.author == alias
    assert ann.id.encode() not in message.SerializeToString()
    await chat_of(bob).mute(alias)
    await until_shown(watch)
    (record,) = [each async for each in admin.chat.messages(table_id=table.id)]
    assert (record.player_id, record.message) == (ann.id, message)


async def test_a_private_tables_chat_is_for_its_guests_while_they_are(room, admin, client, chat_of):
    table = await room.open_table(private=True)
    ann, bob = await room.player(), await room.player()
    await admin.private_tables.invite(table.id, [ann.id, bob.id], "friends")
    await table.seat(ann)
    await chat_of(ann).send(table.id, "between us")
    await until_shown(watch := chat_of(bob).watch(table.id), "between us")
    await admin.private_tables.remove(table.id, bob.id, "he asked")
    for attempt in (
        anext(watch),
        anext(chat_of(bob).watch(table.id)),
        anext(client(Role.GATEWAY).chat.watch(table.id)),
        chat_of(bob).send(table.id, "let me in"),
    ):
        with refused(Reason.TABLE_NOT_FOUND):
            await attempt


async def test_staff_read_remove_and_bar_and_the_log_has_it_all(
    room, admin, clock, command, chat_of
):
    table = await room.game()
    ann, bob = table.players.values()
    rude, watch = chat_of(ann), chat_of(bob, 1).watch(table.id)
    await chat_of(bob).send(table.id, "hello")
    message_id = await rude.send(table.id, "[red]donkey")
    await until_shown(watch, "hello", "[red]donkey")
    assert "[red]donkey" in (await command("chat", "list", "--table", table.id)).out
    assert not (await command("chat", "remove", message_id, "--reason", "abuse")).code
    await until_shown(watch, "hello")
    (kept,) = json.loads((await command("chat", "list", "--player", ann.id, "--json")).out)
    assert kept["message"]["text"] == "[red]donkey"
    assert kept["removed_by"]

    await admin.chat.bar(ann.id, "abuse", duration_ms=1000)
    with refused(Reason.CHAT_BARRED):
        await rude.send(table.id, "sorry")
    clock.advance(1000)
    await rude.send(table.id, "sorry")
    assert not (await command("chat", "bar", ann.id, "--reason", "again")).code
    assert "no end" in (await command("chat", "bars", "--player", ann.id)).out
    with refused(Reason.CHAT_BARRED):
        await rude.send(table.id, "sorry again")
    await admin.chat.lift_bar(ann.id, "an apology")
    await rude.send(table.id, "thanks")
    with refused(Reason.FORBIDDEN, "your own"):
        await admin.chat.lift_bar("test-admin", "mine")
    with refused(Reason.NOT_FOUND):
        await admin.chat.remove(2**64 - 1, "which?")

    logged = [(a.action, a.target) async for a in admin.site.staff_log() if "Chat" in a.action]
    on_ann = ["RemoveChatMessage", "ListChatMessages", "BarFromChat", "BarFromChat", "LiftChatBar"]
    assert sorted(action for action, target in logged if target == ann.id) == sorted(on_ann)
    assert ("ListChatMessages", table.id) in logged
    stub, moderator = ChatServiceStub(admin._channels[0]), room.as_role(Role.INTEGRITY)
    request = pb.ListChatMessagesRequest(table_id=table.id, player_id=ann.id, page_size=2)
    newer = await stub.ListChatMessages(request, metadata=moderator)
    request.page_token = newer.next_page_token
    older = await stub.ListChatMessages(request, metadata=moderator)
    texts = [each.message.text for each in (*newer.records, *older.records)]
    assert (texts, older.next_page_token) == (["thanks", "sorry", "[red]donkey"], "")


async def test_a_players_chat_is_in_their_export_and_goes_with_their_erasure(room, admin, chat_of):
    table = await room.game()
    ann, bob = table.players.values()
    await chat_of(ann).send(table.id, said := new_id())
    await chat_of(ann).mute(bob.id)
    await admin.chat.bar(ann.id, "spam")
    await until_shown(watch := chat_of(bob).watch(table.id), said)

    async def exported():
        records = [each async for each in admin.player_data.export(ann.id)]
        return {kind: fields for kind, fields in records if kind.startswith("chat")}

    found = await exported()
    assert sorted(found) == ["chat_bar", "chat_message", "chat_mute"]
    assert found["chat_message"]["text"] == said
    assert bob.id not in json.dumps(found)
    erase = EraseRoomDataRequest(request_id=new_id(), player_id=ann.id, reason="her request")
    await RoomServiceStub(admin._channels[0]).EraseRoomData(erase, metadata=table.admin.metadata)
    assert sorted(await exported()) == ["chat_bar"]
    assert await tables_holding(room, said) == []
    await until_shown(watch)


async def test_a_full_list_of_mutes_loses_its_oldest(room, chat_of):
    bob = await room.player()
    async with room.database("table") as db:
        fill = "INSERT INTO chat_mutes SELECT $1, n::text, 0 FROM generate_series(1, $2) AS n"
        await db.execute(fill, bob.id, MAX_MUTES)
    for _ in range(2):
        await chat_of(bob).mute("ann")
    muted = [author async for author in chat_of(bob).mutes()]
    assert (len(muted), muted[0], muted[-1]) == (MAX_MUTES, "ann", "2")


async def test_play_goes_on_while_chats_tables_are_locked_and_its_callers_wait(room, chat_of):
    table = await room.game()
    chats = [chat_of(table.players[1], node) for node in (0, 1)]
    blocked = """
        SELECT count(*) FROM pg_locks WHERE NOT granted AND relation::regclass::text ~ '^chat'
    """
    async with room.database("table") as db, db.transaction():
        await db.execute("LOCK chat_messages, chat_mutes, chat_bars, chat_versions")
        waiting = asyncio.gather(*(chat.mute(new_id()) for chat in chats for _ in range(12)))
        await eventually(lambda: db.fetchval(blocked))
        await table.act(game.MOVE_FOLD)
        await table.seat(await room.player())
        assert (await table.turn()).hand == 2
        assert not waiting.done()
        assert await db.fetchval(blocked) <= 2 * CHAT.size
    await waiting
