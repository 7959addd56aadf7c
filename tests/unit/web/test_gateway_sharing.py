"""Many sockets on few streams: each gets what a stream of its own would give it, and no more."""

import asyncio
import time

from greekholdem.runtime.auth.callers import Caller
from greekholdem.runtime.auth.revocations import Revocation
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.bus_channels import WALLET_CHANNEL
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.api import session
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.wallet_pb2 import WalletEvents
from greekholdem.web.gateway import member, outbox, pool, shared_stream
from tests.support.memory.gateway import open_web
from tests.support.memory.room import in_memory
from tests.support.room import new_id
from tests.support.stack import eventually


def reason(reply):
    return Refusal.from_error(reply.error).reason if reply.HasField("error") else None


def is_watching(room, table, player):
    return any(p.feeds.is_watching(table.id, player.id) for p in room.cluster.processes.values())


def change_balances(room, *players):
    events = WalletEvents(balances=[{"player_id": player.id} for player in players])
    for process in room.cluster.processes.values():
        process.bus.publish(WALLET_CHANNEL, events.SerializeToString())


@in_memory
async def test_a_tables_sockets_share_one_stream_and_get_only_their_own_cards_and_money(room):
    table = await room.game()
    ann, bob = table.players.values()
    async with open_web(room) as web:
        browsers = [await web.open(token) for token in (ann.token, bob.token, None, None)]
        for browser in browsers:
            await browser.watch(table, id=7)
        for _ in range(2):
            await table.check_down()
        change_balances(room, ann, bob)
        await eventually(lambda: browsers[0].heard.balances and browsers[1].heard.balances)
        for browser, own in zip(browsers, ({ann.id}, {bob.id}, set(), set()), strict=True):
            await browser.has_every_event(table, 7)
            assert browser.cards == own
            assert {change.player_id for change in browser.heard.balances} == own
            assert [reply.id for reply in browser.heard.replies] == [1, 7]
        assert web.streams == [web.room_token]
        acted = [
            event.seq
            for each in web.calls[0].heard.updates
            for event in each.update.events
            if event.HasField("player_acted")
        ]
        assert len(acted) == len(await table.facts("player_acted"))


@in_memory
async def test_a_socket_can_name_no_other_sockets_player_or_watch(room):
    table = await room.game()
    ann, bob = table.players.values()
    async with open_web(room) as web:
        anns, bobs, anyones = [await web.open(token) for token in (ann.token, bob.token, None)]
        watch_id = await anns.watch(table, id=100)
        leave = {"request_id": new_id(), "table_id": table.id}
        assert reason(await bobs.ask(player_id=ann.id, leave=leave)) is Reason.NOT_ATTACHED
        for browser in bobs, anyones:
            reply = await browser.ask(player_id=ann.id, watch={"table_id": table.id})
            assert reason(reply) is Reason.NOT_ATTACHED
            for other in *range(12), watch_id:
                assert reason(await browser.ask(unwatch={"watch_id": other})) is Reason.NOT_FOUND
        assert reason(await bobs.ask(renew={"token": ann.token})) is Reason.FORBIDDEN
        assert reason(await bobs.ask(renew={"token": web.room_token})) is Reason.FORBIDDEN
        assert reason(await bobs.ask(player_id=ann.id, detach={})) is Reason.NOT_ATTACHED
        await table.check_down()
        await anns.has_every_event(table, watch_id)
        assert [*bobs.heard.updates, *anyones.heard.updates] == []


@in_memory
async def test_a_watchs_id_is_taken_only_while_it_lasts(room):
    table, closing = await room.game(), await room.open_table()
    async with open_web(room) as web:
        browser = await web.open()
        assert (
            reason(await browser.ask(id=5, watch={"table_id": "0" * 16})) is Reason.TABLE_NOT_FOUND
        )
        await browser.watch(closing, id=5)
        assert reason(await browser.ask(id=5, watch={"table_id": table.id})) is Reason.INVALID_FIELD
        await closing.close()
        await eventually(lambda: browser.heard.updates[-1].HasField("ended"))
        await browser.watch(table, id=5)
        assert reason(await browser.ask(unwatch={"watch_id": 5})) is None
        await browser.watch(table, id=5)


@in_memory
async def test_a_player_is_present_until_their_last_socket_closes(room):
    table = await room.game()
    ann = table.players[1]
    async with open_web(room) as web:
        await (await web.open()).watch(table)
        tabs = [await web.open(ann.token) for _ in range(pool.MAX_SHARED_SOCKETS_PER_PLAYER + 1)]
        watch_ids = [await tab.watch(table) for tab in tabs]
        assert web.streams == [web.room_token] * pool.MAX_SHARED_SOCKETS_PER_PLAYER + [ann.token]
        for tab, watch_id in reversed(list(zip(tabs, watch_ids, strict=True))):
            await table.check_down()
            await tab.has_every_event(table, watch_id)
            assert is_watching(room, table, ann)
            await tab.hang_up()
        await eventually(lambda: not is_watching(room, table, ann))
        await (await web.open(ann.token)).watch(table)
        assert web.streams == [web.room_token]


@in_memory
async def test_a_revoked_token_ends_its_own_socket_alone(room):
    table = await room.game()
    ann, bob = table.players.values()
    async with open_web(room.through("a")) as web:
        anns, bobs = [await web.open(player.token) for player in (ann, bob)]
        await anns.watch(table)
        watch_id = await bobs.watch(table)
        revocations = room.cluster.processes["a"].tables._shared.authenticator.revocations
        revocations.add(Revocation(ann.id, int(time.time() * 1000), players_only=False))
        await anns.served
        assert anns.farewell == (1008, "UNAUTHENTICATED")
        await table.check_down()
        await bobs.has_every_event(table, watch_id)


@in_memory
async def test_a_socket_that_attaches_or_replays_moves_to_its_own_stream_and_misses_nothing(room):
    table = await room.game()
    ann, bob = table.players.values()
    async with open_web(room) as web:
        anns, bobs = [await web.open(player.token) for player in (ann, bob)]
        watch_ids = {browser: await browser.watch(table) for browser in (anns, bobs)}
        playing = asyncio.create_task(table.check_down())
        await eventually(lambda: len(anns.heard.updates) > 2)
        unanswered = anns.send(watch={"table_id": table.id})
        assert (await anns.ask(attach={"token": bob.token})).player_id == bob.id
        await anns.watch(table, player_id=bob.id)
        assert web.streams == [web.room_token, ann.token]
        replay = (await bobs.ask(watch={"table_id": table.id, "from_seq": 1})).id
        assert web.streams == [ann.token, bob.token]
        await playing
        await table.check_down()
        for browser, watch_id in (*watch_ids.items(), (anns, unanswered), (bobs, replay)):
            await browser.has_every_event(table, watch_id)
        assert (anns.cards, bobs.cards) == ({ann.id, bob.id}, {bob.id})
        assert [reply.id for reply in anns.heard.replies] == [1, 2, 3, 4, 5]


@in_memory
async def test_without_the_rooms_token_or_with_a_gateways_a_socket_has_its_own_stream(room):
    table = await room.game()
    ann, gateway = table.players[1], room.token(Role.GATEWAY)
    async with open_web(room) as web:
        await (await web.open(gateway)).watch(table)
        web.room_token = room.token(Role.ADMIN)  # which the node refuses
        await (await web.open(ann.token)).watch(table)
        web.site.dev_login = None
        await (await web.open(ann.token)).watch(table)
        assert web.streams == [gateway, ann.token, ann.token]


@in_memory
async def test_a_token_that_the_node_takes_for_another_players_is_not_shared(room):
    table = await room.game()
    ann, bob = table.players.values()
    async with open_web(room) as web:
        await web.open()
        web.site.tokens.identify = lambda _: Caller(bob.id, member.ROLES, time.time() + 60)
        browser = await web.open(ann.token)
        await browser.ask(watch={"table_id": table.id})
        assert web.streams == [web.room_token, ann.token]
        assert bob.id not in browser.cards


@in_memory
async def test_slow_readers_are_cut_off_and_hold_nobody_up(room, monkeypatch):
    monkeypatch.setattr(outbox, "FRAME_BYTES", 1000)
    monkeypatch.setattr(outbox, "MAX_UNREAD_BYTES", 20_000)
    table = await room.game()
    async with open_web(room) as web:
        quick, slow, stuck = browsers = [await web.open() for _ in range(3)]
        for browser in browsers:
            await browser.watch(table, id=7)
        slow.reading.clear()
        stuck.reading.clear()
        for _ in range(5):
            await table.check_down()
        await quick.has_every_event(table, 7)
        slow.reading.set()
        await slow.served
        assert slow.farewell == (1013, "SLOW_READER")
        await stuck.served
        await table.check_down()
        await quick.has_every_event(table, 7)


@in_memory
async def test_one_sockets_commands_cannot_use_up_the_streams_limits(room, monkeypatch):
    monkeypatch.setattr(member, "BUSY_AT_UNANSWERED", 10)
    monkeypatch.setattr(member, "MAX_STREAM_WATCHES", 2)
    table = await room.game()
    ann, bob = table.players.values()
    async with open_web(room) as web:
        anns, bobs = [await web.open(player.token) for player in (ann, bob)]
        web.calls[0].flowing.clear()
        for _ in range(10):
            anns.send()
        assert reason(await anns.ask()) is Reason.LIMIT_EXCEEDED
        watching = asyncio.create_task(bobs.watch(table))
        await asyncio.sleep(1)
        web.calls[0].flowing.set()
        await watching
        for _ in range(2):
            await anns.watch(table)
        assert web.streams == [web.room_token, ann.token]
        await bobs.ask(leave=pb.LeaveRequest(request_id="x" * member.MAX_COMMAND_BYTES))
        assert web.streams == [ann.token, bob.token]


def test_a_full_shared_stream_is_within_the_nodes_limits():
    sockets, busy = shared_stream.MAX_SOCKETS, member.BUSY_AT_UNANSWERED
    assert busy + sockets * (member.MAX_UNANSWERED_FOR_A_MOVE + 1) <= session.MAX_UNANSWERED
    assert member.MAX_STREAM_WATCHES + sockets <= session.MAX_WATCHES
    assert member.MAX_UNANSWERED == session.MAX_UNANSWERED_FOR_A_PLAYER


@in_memory
async def test_new_sockets_avoid_a_stream_whose_node_does_not_answer(room):
    table = await room.game()
    ann, bob = table.players.values()
    async with open_web(room) as web:
        await web.open()
        web.calls[0].flowing.clear()
        for player in ann, bob:
            await (await web.open(player.token)).watch(table)
        assert web.streams == [web.room_token, ann.token, web.room_token]


@in_memory
async def test_when_the_rooms_token_is_revoked_players_are_told_only_to_come_back(room):
    ann = await room.player()
    async with open_web(room.through("a")) as web:
        anns, anyones = await web.open(ann.token), await web.open()
        revocations = room.cluster.processes["a"].tables._shared.authenticator.revocations
        revocations.add(Revocation("room", int(time.time() * 1000), players_only=False))
        await asyncio.gather(anns.served, anyones.served)
        assert anns.farewell == (1013, "UNAVAILABLE")
        assert anyones.farewell == (1008, "UNAUTHENTICATED")


@in_memory
async def test_a_room_token_for_another_subject_starts_a_new_stream(room):
    async with open_web(room) as web:
        first, old = await web.open(), web.room_token
        web.room_token = room.token(Role.GATEWAY, "another")
        await asyncio.sleep(1.5 * shared_stream.RENEWAL_INTERVAL_S)
        await web.open()
        assert (web.streams, first.farewell) == ([old, web.room_token], None)


@in_memory
async def test_a_move_waits_only_so_long_for_a_socket_that_goes_to_its_own_stream(room):
    table, other = await room.game(), await room.open_table()
    async with open_web(room) as web:
        anns = await web.open(table.players[1].token)
        web.calls[0].flowing.clear()
        held = anns.send(watch={"table_id": other.id})
        anns.send(watch={"table_id": table.id, "from_seq": 1})
        await anns.ask(act={"request_id": "1", "table_id": table.id})
        (late,) = [reply for reply in anns.heard.replies if reply.id == held]
        assert reason(late) is Reason.UNAVAILABLE


@in_memory
async def test_on_a_busy_stream_a_sockets_other_commands_leave_room_for_its_move(room, monkeypatch):
    monkeypatch.setattr(member, "BUSY_AT_UNANSWERED", 0)
    table = await room.game()
    turn = await table.turn()
    async with open_web(room) as web:
        socket = await web.open(table.players[turn.seat].token)
        web.calls[0].flowing.clear()
        for _ in range(member.MAX_UNANSWERED_WHILE_BUSY):
            socket.send(watch={"table_id": table.id})
        assert reason(await socket.ask(watch={"table_id": table.id})) is Reason.LIMIT_EXCEEDED
        fold = {"table_id": table.id, "hand": turn.hand, "turn": turn.turn, "move": "MOVE_FOLD"}
        folding = asyncio.create_task(socket.ask(act={"request_id": "1", **fold}))
        await asyncio.sleep(1)
        web.calls[0].flowing.set()
        assert not (await folding).HasField("error")


@in_memory
async def test_a_stream_that_is_full_of_watches_is_followed_by_another(room, monkeypatch):
    monkeypatch.setattr(member, "MAX_STREAM_WATCHES", 8)
    table = await room.game()
    async with open_web(room) as web:
        first = await web.open()
        for _ in range(8):
            await first.watch(table)
        for _ in range(4):
            await (await web.open((await room.player()).token)).watch(table)
        assert (len(web.streams), web.streams.count(web.room_token)) == (3, 2)
