"""A `RoutedStream`, between a client and nodes that say only what a test tells them to."""

import asyncio
from collections import defaultdict, deque
from contextlib import AsyncExitStack, asynccontextmanager

import grpc

from greekholdem.client.connection.routing import RoutedStream
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import table_pb2 as pb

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
