"""`RoutedStream`, between a client and nodes that say only what a test tells them to."""

import asyncio
from collections import defaultdict, deque
from contextlib import AsyncExitStack, asynccontextmanager

import grpc
import pytest

from greekholdem.client.connection import node_stream
from greekholdem.client.connection.routes import AVOID_S
from greekholdem.client.connection.routing import RoutedStream
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import table_pb2 as pb
from tests.support.memory.cluster import in_virtual_time

TABLE, WATCH, OWNER = "t", 70, "owner:1"
BROKEN = grpc.aio.AioRpcError(grpc.StatusCode.UNAVAILABLE, grpc.aio.Metadata(), grpc.aio.Metadata())


async def settle():
    await asyncio.sleep(0.001)


def error(reason):
    return Refusal(reason, "scripted").to_error()


class Node:
    """A channel, and the latest call on it."""

    token, is_open, reading, hung, probes = None, False, True, False, 0

    def stream_stream(self, *_):
        return self._begin

    def _begin(self, metadata):
        self.token, self.is_open = metadata[0][1].removeprefix("Bearer "), True
        self.commands, self._responses = deque(), asyncio.Queue()
        return self

    async def write(self, encoded):
        for command in pb.PlayRequest.FromString(encoded).commands:
            if command.WhichOneof("kind"):
                self.commands.append(command)
                continue
            self.probes += 1
            if not self.hung:
                refused = {"id": command.id, "error": error(Reason.INVALID_FIELD)}
                self._responses.put_nowait(pb.PlayResponse(replies=[refused]))
        if not self.reading:
            await asyncio.Event().wait()

    async def __aiter__(self):
        while not isinstance(response := await self._responses.get(), Exception):
            yield response
        raise response

    def cancel(self):
        self.is_open = False

    def take(self, kind):
        assert self.commands[0].WhichOneof("kind") == kind, self.commands
        return self.commands.popleft()

    async def say(self, **fields):
        self._responses.put_nowait(pb.PlayResponse(**fields))
        await settle()

    async def reply(self, command, **fields):
        await self.say(replies=[{"id": command.id, **fields}])

    async def tell(self, watch, **fields):
        await self.say(updates=[{"watch_id": watch.id, **fields}])

    async def events(self, watch, *seqs):
        await self.tell(watch, update={"events": [{"seq": seq} for seq in seqs]})

    async def fail(self):
        self._responses.put_nowait(BROKEN)
        await settle()


class SharedChannel:
    """Gives each call a `Node` of its own."""

    def __init__(self):
        self.calls = []

    def stream_stream(self, *_):
        self.calls.append(Node())
        return self.calls[-1].stream_stream()


class Scene:
    """A gateway on which ann is attached, and watches a table that is at seq 10."""

    def __init__(self):
        self.home, self.nodes, self.held = Node(), defaultdict(Node), []
        self.owner = self.nodes[OWNER]
        self.heard = pb.PlayResponse()
        self.may_read = asyncio.Event()
        self.may_read.set()
        self.stream = RoutedStream(self.home, self, "gateway")

    def acquire(self, address):
        if address.startswith("untrusted"):
            return None
        self.held.append(address)
        return self.nodes[address]

    def release(self, address):
        self.held.remove(address)

    async def listen(self):
        async for response in self.stream:
            self.heard.MergeFrom(response)
            await self.may_read.wait()

    async def send(self, command_id, player_id="ann", **kind):
        await self.stream.write(
            pb.PlayRequest(commands=[pb.Command(id=command_id, player_id=player_id, **kind)])
        )
        await settle()

    async def act(self, command_id):
        await self.send(command_id, act={"table_id": TABLE})

    async def try_at(self, address, hinter=None, watch=None):
        """Gives the watch that the hinted node is asked for."""
        await (hinter or self.home).tell(watch or self.watch, owner_address=address)
        assert self.nodes[address].take("attach").attach.token == "ann's"
        return self.nodes[address].take("watch")

    async def move(self):
        await self.owner.reply(direct := await self.try_at(OWNER))
        assert self.home.take("unwatch").unwatch.watch_id == self.watch.id
        return direct

    @property
    def seqs(self):
        assert {each.watch_id for each in self.heard.updates} <= {WATCH}
        return [event.seq for each in self.heard.updates for event in each.update.events]

    @property
    def replies(self):
        return [(reply.id, reply.error.reason) for reply in self.heard.replies]


@asynccontextmanager
async def watching():
    scene = Scene()
    scene.listener = asyncio.create_task(scene.listen())
    await scene.send(1, "", attach={"token": "ann's"})
    await scene.home.reply(scene.home.take("attach"), player_id="ann")
    await scene.send(WATCH, watch={"table_id": TABLE})
    scene.watch = scene.home.take("watch")
    await scene.home.tell(scene.watch, update={"state": {"seq": 10}})
    await scene.home.reply(scene.watch)
    assert (scene.replies, scene.watch.watch.locate_owner) == ([(1, 0), (WATCH, 0)], True)
    scene.heard.Clear()
    yield scene
    scene.stream.cancel()
    await asyncio.gather(scene.listener, return_exceptions=True)
    assert not scene.held


@asynccontextmanager
async def browsers(count):
    """Scenes whose watches have moved to the owner, over one channel."""
    channel, scenes = SharedChannel(), []
    async with AsyncExitStack() as exits:
        for _ in range(count):
            scenes.append(scene := await exits.enter_async_context(watching()))
            scene.nodes[OWNER] = channel
            await scene.home.tell(scene.watch, owner_address=OWNER)
            scene.owner = channel.calls[-1]
            scene.owner.take("attach")
            scene.direct = scene.owner.take("watch")
            await scene.owner.reply(scene.direct)
            scene.home.take("unwatch")
            await asyncio.sleep(0.3)
        yield scenes


def block_loop(seconds):
    asyncio.get_running_loop()._selector.clock.advance(seconds)


@in_virtual_time
async def test_a_watch_and_its_commands_move_unseen_once_the_hinted_node_has_begun_it():
    async with watching() as scene:
        direct = await scene.try_at(OWNER)
        assert (scene.owner.token, direct.player_id, direct.watch.from_seq) == (
            "gateway",
            "ann",
            11,
        )
        await scene.act(2)
        await scene.home.reply(scene.home.take("act"))
        await scene.owner.reply(direct)
        scene.home.take("unwatch")
        await scene.act(3)
        await scene.owner.reply(scene.owner.take("act"))
        assert (scene.replies, list(scene.heard.updates)) == ([(2, 0), (3, 0)], [])


@in_virtual_time
async def test_events_and_cards_that_both_nodes_bring_are_passed_on_once():
    def started(*hands):
        events = [{"seq": 10 + hand, "hand_started": {"hand": hand}} for hand in hands]
        return {"events": events, "hole_cards": [{"hand": hand} for hand in hands]}

    async with watching() as scene:
        direct = await scene.try_at(OWNER)
        await scene.home.tell(scene.watch, update=started(1))
        await scene.owner.tell(direct, update=started(1, 2))
        await scene.home.tell(scene.watch, update=started(2))
        await scene.owner.reply(direct)
        await scene.home.tell(scene.watch, update=started(3))
        await scene.owner.tell(direct, update=started(3))
        assert scene.seqs == [11, 12, 13]
        assert [c.hand for each in scene.heard.updates for c in each.update.hole_cards] == [1, 2, 3]


@in_virtual_time
async def test_a_shared_update_brings_each_watch_only_what_is_new_to_it():
    async with watching() as scene:
        others = {}
        for watch_id in 71, 72, 73:
            await scene.send(
                watch_id, "", watch={"table_id": TABLE, "from_seq": 11, "share_updates": True}
            )
            others[watch_id] = scene.home.take("watch")
            assert others[watch_id].watch.share_updates
            await scene.home.reply(others[watch_id])
        await scene.send(2, unwatch={"watch_id": 73})
        await scene.owner.events(await scene.try_at(OWNER), 11)
        also = [each.id for each in others.values()]
        for seqs in (11, 12), (13,):
            update = {"events": [{"seq": seq} for seq in seqs]}
            await scene.home.tell(scene.watch, update=update, also_watch_ids=also)
        assert [
            ([each.watch_id, *each.also_watch_ids], [event.seq for event in each.update.events])
            for each in scene.heard.updates
        ] == [([WATCH], [11]), ([WATCH], [12]), ([71, 72], [11, 12]), ([WATCH, 71, 72], [13])]


@pytest.mark.parametrize("fault", ["silent", "broken", "another room", "untrusted"])
@in_virtual_time
async def test_a_wrong_hint_holds_nothing_up(fault):
    async with watching() as scene:
        if fault == "untrusted":
            await scene.home.tell(scene.watch, owner_address="untrusted:1")
        else:
            direct = await scene.try_at(OWNER)
        if fault == "broken":
            await scene.owner.fail()
        elif fault == "another room":
            await scene.owner.reply(direct, error=error(Reason.TABLE_NOT_FOUND))
        await scene.home.events(scene.watch, 11)
        await scene.act(2)
        await scene.home.reply(scene.home.take("act"))
        assert (scene.seqs, scene.replies) == ([11], [(2, 0)])
        assert scene.held == ([OWNER] if fault == "silent" else [])


@in_virtual_time
async def test_a_command_never_overtakes_one_that_went_the_old_way():
    async with watching() as scene:
        await scene.act(2)
        first = scene.home.take("act")
        await scene.move()
        await scene.act(3)
        await scene.home.reply(first)
        await scene.home.reply(scene.home.take("act"))
        await scene.act(4)
        scene.owner.take("act")


@in_virtual_time
async def test_a_watch_follows_its_table_and_the_old_stream_closes_after_its_last_answer():
    async with watching() as scene:
        direct = await scene.move()
        await scene.act(2)
        await scene.nodes["next:1"].reply(await scene.try_at("next:1", scene.owner, direct))
        assert scene.held == [OWNER, "next:1"]
        await scene.owner.reply(scene.owner.take("act"))
        assert (scene.held, scene.owner.is_open, scene.replies) == (["next:1"], False, [(2, 0)])


@in_virtual_time
async def test_when_a_direct_stream_fails_home_takes_over_and_its_address_is_left_alone_a_while():
    async with watching() as scene:
        await scene.owner.events(await scene.move(), 11, 12)
        await scene.act(2)
        await scene.owner.fail()
        assert scene.replies == [(2, Reason.UNAVAILABLE)]
        resumed = scene.home.take("watch")
        assert resumed.watch.from_seq == 13
        await scene.act(2)
        scene.home.take("act")
        await scene.home.reply(resumed)
        await scene.home.events(resumed, 13)
        await scene.home.tell(resumed, owner_address=OWNER)
        assert (scene.seqs, len(scene.replies), scene.held) == ([11, 12, 13], 1, [])
        await asyncio.sleep(AVOID_S)
        assert (await scene.try_at(OWNER, watch=resumed)).watch.from_seq == 14


@pytest.mark.parametrize("by_reply", [False, True])
@in_virtual_time
async def test_only_home_ends_a_watch(by_reply):
    async with watching() as scene:
        await scene.owner.tell(await scene.move(), ended=error(Reason.INTERNAL))
        assert not scene.heard.updates
        resumed, closed = scene.home.take("watch"), error(Reason.TABLE_CLOSED)
        home = scene.home
        await (home.reply(resumed, error=closed) if by_reply else home.tell(resumed, ended=closed))
        assert scene.heard == pb.PlayResponse(updates=[{"watch_id": WATCH, "ended": closed}])


@pytest.mark.parametrize("notice", [False, True])
@in_virtual_time
async def test_a_player_whom_only_the_owner_has_detached_plays_on_at_home(notice):
    async with watching() as scene:
        await scene.move()
        await scene.act(2)
        if notice:
            await scene.owner.say(detached_player_ids=["ann"], balances=[{"player_id": "ann"}])
            assert scene.heard == pb.PlayResponse()
        await scene.owner.reply(scene.owner.take("act"), error=error(Reason.NOT_ATTACHED))
        assert scene.replies == [(2, Reason.UNAVAILABLE)]
        await scene.act(2)
        assert [command.WhichOneof("kind") for command in scene.home.commands] == ["watch", "act"]


@in_virtual_time
async def test_only_tokens_that_home_has_accepted_reach_the_owner():
    async with watching() as scene:
        await scene.move()
        for kind in ("attach", "renew"):
            await scene.send(2, "", **{kind: {"token": "bad"}})
            await scene.home.reply(scene.home.take(kind), error=error(Reason.UNAUTHENTICATED))
            await scene.send(3, "", **{kind: {"token": "new"}})
            await scene.home.reply(scene.home.take(kind), player_id="ann")
            assert getattr(scene.owner.take(kind), kind).token == "new"
        await scene.send(4, "", attach={"token": "bob's"})
        await scene.home.reply(scene.home.take("attach"), player_id="bob")
        assert not scene.owner.commands


@pytest.mark.parametrize("how", ["unwatch", "detach", "lapse"])
@in_virtual_time
async def test_a_watch_that_has_ended_leaves_nothing_at_the_owner(how):
    async with watching() as scene:
        await scene.move()
        if how == "unwatch":
            await scene.send(2, unwatch={"watch_id": WATCH})
        elif how == "detach":
            await scene.send(2, detach={})
            await scene.home.reply(scene.home.take("detach"))
        else:
            await scene.home.say(detached_player_ids=["ann"])
        told = (scene.replies, list(scene.heard.detached_player_ids))
        assert told == (([], ["ann"]) if how == "lapse" else ([(2, 0)], []))
        assert (scene.held, scene.owner.is_open) == ([], False)


@in_virtual_time
async def test_a_watchs_id_is_its_own_and_no_other_id_ends_it():
    async with watching() as scene:
        await scene.send(WATCH, watch={"table_id": "another"})
        assert scene.replies == [(WATCH, Reason.INVALID_FIELD)]
        await scene.send(2, unwatch={"watch_id": scene.watch.id})
        assert scene.home.take("unwatch").unwatch.watch_id != scene.watch.id


@in_virtual_time
async def test_the_end_of_the_home_stream_ends_the_whole():
    async with watching() as scene:
        await scene.move()
        await scene.home.fail()
        assert scene.listener.exception() is BROKEN


@in_virtual_time
async def test_a_writer_waits_for_a_node_that_does_not_read_until_its_stream_fails(monkeypatch):
    async with watching() as scene:
        await scene.move()
        scene.owner.reading = False
        await scene.act(1)
        monkeypatch.setattr(node_stream, "MAX_UNSENT_BYTES", 0)
        writing = asyncio.create_task(scene.act(2))
        await asyncio.sleep(3)
        assert not writing.done()
        await scene.owner.fail()
        await settle()
        assert writing.done()


@in_virtual_time
async def test_no_writer_waits_for_a_node_that_is_only_being_tried(monkeypatch):
    monkeypatch.setattr(node_stream, "MAX_UNSENT_BYTES", 0)
    async with watching() as scene:
        scene.owner.reading = False
        await scene.try_at(OWNER)
        await scene.send(2, "", attach={"token": "new, and stuck on its way to the owner"})
        await scene.home.reply(scene.home.take("attach"), player_id="ann")
        await scene.act(3)
        scene.home.take("act")


@in_virtual_time
async def test_when_the_owner_hangs_its_stream_fails_and_home_takes_over():
    async with watching() as scene:
        await scene.owner.events(await scene.move(), 11)
        scene.owner.hung = True
        await scene.act(2)
        await asyncio.sleep(4)
        assert (scene.replies, scene.owner.probes) == ([], 1)
        await asyncio.sleep(1)
        assert scene.replies == [(2, Reason.UNAVAILABLE)]
        assert scene.home.take("watch").watch.from_seq == 12
        assert (scene.held, scene.owner.is_open) == ([], False)


@in_virtual_time
async def test_an_idle_stream_is_probed_unseen_until_it_closes():
    async with watching() as scene:
        await scene.move()
        await asyncio.sleep(60)
        assert (scene.held, scene.heard, scene.home.probes) == ([OWNER], pb.PlayResponse(), 0)
        await scene.send(2, unwatch={"watch_id": WATCH})
        probes = scene.owner.probes
        await asyncio.sleep(60)
        assert 30 <= probes == scene.owner.probes <= 40


@pytest.mark.parametrize(("gap_s", "is_probed"), [(0.9, False), (3.9, True)])
@in_virtual_time
async def test_whatever_arrives_shows_that_the_owner_is_alive(gap_s, is_probed):
    async with watching() as scene:
        direct = await scene.move()
        scene.owner.hung = True
        for seq in range(11, 31):
            await asyncio.sleep(gap_s)
            await scene.owner.events(direct, seq)
        assert (scene.held, bool(scene.owner.probes)) == ([OWNER], is_probed)


@in_virtual_time
async def test_time_for_which_our_own_loop_is_blocked_is_not_the_owners_silence():
    async with watching() as scene:
        await scene.move()
        scene.owner.hung = True
        await asyncio.sleep(2)
        for _ in range(20):
            block_loop(10)
            await settle()
        assert (scene.held, scene.owner.probes) == ([OWNER], 1)
        await asyncio.sleep(3)
        assert scene.held == []


@in_virtual_time
async def test_a_client_that_is_slow_to_read_keeps_its_stream():
    async with watching() as scene:
        direct = await scene.move()
        scene.may_read.clear()
        for seq in range(11, 16):
            await scene.owner.events(direct, seq)
        await asyncio.sleep(60)
        assert scene.seqs == [11]
        scene.may_read.set()
        await asyncio.sleep(10)
        assert (scene.held, scene.seqs) == ([OWNER], [11, 12, 13, 14, 15])


@in_virtual_time
async def test_a_hang_that_is_found_while_the_client_is_not_reading_is_not_lost():
    async with watching() as scene:
        await scene.move()
        scene.may_read.clear()
        scene.owner.hung = True
        for _ in range(3):
            await scene.home.say(balances=[{"player_id": "ann"}])
        await asyncio.sleep(60)
        scene.may_read.set()
        await settle()
        assert (scene.held, len(scene.heard.balances)) == ([], 3)


@in_virtual_time
async def test_idle_streams_to_one_node_share_a_probe():
    async with browsers(20) as scenes:
        before = sum(scene.owner.probes for scene in scenes)
        await asyncio.sleep(60)
        assert sum(scene.owner.probes for scene in scenes) - before <= 40
        assert all(scene.owner.is_open for scene in scenes)


@pytest.mark.parametrize("stuck", range(3))
@in_virtual_time
async def test_no_stream_fails_for_the_silence_of_another(stuck):
    async with browsers(3) as scenes:
        scenes.pop(stuck).owner.hung = True
        await asyncio.sleep(60)
        assert all(scene.owner.is_open for scene in scenes)


@in_virtual_time
async def test_a_hung_node_loses_every_idle_stream_though_another_still_reads_its_backlog():
    async with browsers(5) as (behind, *idle):
        for scene in (behind, *idle):
            scene.owner.hung = True
        for seq in range(11, 31):
            await behind.owner.events(behind.direct, seq)
            await asyncio.sleep(0.25)
        assert [scene.owner.is_open for scene in (behind, *idle)] == [True, *[False] * 4]
