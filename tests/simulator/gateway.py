"""A client with one `Play` stream for many players. It sends each command until it is answered."""

import asyncio
import itertools
from contextlib import suppress
from dataclasses import dataclass

import grpc

from greekholdem.runtime.auth.roles import Role
from greekholdem.tournament import ids
from greekholdem.v1 import errors_pb2 as errors
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.table_pb2_grpc import TableServiceStub
from tests.simulator.network import spawn
from tests.support.memory.stubs import plain_token

RETRY_S = 0.2
PATIENCES_S = 1.5, 1.5, 6  # with a silent node, before it tries another. gRPC's is the longest.
OLD_GATEWAY = "gateway-1"  # Unless it follows hints, it asks for no shared updates.

_NO_ANSWER = (errors.ERROR_REASON_UNAVAILABLE, errors.ERROR_REASON_LIMIT_EXCEEDED)


@dataclass(eq=False)
class Request:
    player_id: str
    kind: str
    message: object
    on_answer: object = None
    improper: bool = False  # It breaks a rule, and must be refused.
    answer: pb.Reply | None = None  # the first


class Gateway:
    def __init__(self, world, host):
        self.host = host
        self.players = []
        self.unanswered = {}  # a set that keeps its order
        self.answered = []
        self.repeats = []  # for each such fault, the chance that a command is sent twice
        self._world = world
        self._patience_s = world.random.choice(PATIENCES_S)
        self._follows_hints = world.routing.follows()
        self._shares_updates = self._follows_hints or host.name != OLD_GATEWAY
        self._ids = itertools.count(1)
        self._sent = {}  # by command: its request, or the player whose watch it is
        self._unsent = []
        self._stream = None

    def start(self):
        self.host.process.deliver(self._world.scheduler.now, lambda: spawn(self._run()))

    def add(self, player):
        """Once it has started."""
        if all(each.id != player.id for each in self.players):
            self._attach(player.id)
        self.players.append(player)
        self._watch(player)

    def ask(self, request):
        self.unanswered[request] = None
        self.send(request)
        random = self._world.random
        if self.repeats and random.random() < max(self.repeats):
            delay_s = random.choice((0, 0.01, 0.1, 2)) * random.random()
            self.host.process.call_later(delay_s, self.send, request)

    def send(self, request):
        if self._follows_hints and self._stream:
            self._world.routing.sent(self._stream, request.player_id, request.message.table_id)
        self._write(request, request.player_id, **{request.kind: request.message})

    def reconnect(self):
        if self._stream:
            self._stream.cancel()

    async def _run(self):
        identity = self._world.identity(self.host.name, Role.GATEWAY)
        stub = TableServiceStub(identity.connect(*self._world.names("node")))
        for player in self.players:
            player.start()
        while True:
            if self._follows_hints:
                self._stream = self._world.routing.connect(
                    plain_token(self.host.name, Role.GATEWAY)
                )
            else:
                self._stream = stub.Play(metadata=identity.metadata)
            self._sent, self._unsent = {}, []
            for player_id in dict.fromkeys(player.id for player in self.players):
                self._attach(player_id)
            for player in self.players:
                self._watch(player)
            for request in self.unanswered:
                self.send(request)
            with suppress(grpc.aio.AioRpcError, TimeoutError):
                async with asyncio.timeout(self._patience_s) as silence:
                    async for response in self._stream:
                        silence.reschedule(self.host.process.time() + self._patience_s)
                        self._hear(response)
            self._stream.cancel()
            await asyncio.sleep(RETRY_S * self._world.random.random())

    def _write(self, about, player_id, **kind):
        if not self._unsent:
            spawn(self._flush())
        command = pb.Command(id=next(self._ids), player_id=player_id, **kind)
        self._sent[command.id] = about
        self._unsent.append(command)

    async def _flush(self):
        commands, self._unsent = self._unsent, []
        if commands and self._stream:
            await self._stream.write(pb.PlayRequest(commands=commands))

    def _attach(self, player_id):
        self._write(None, "", attach=pb.Attach(token=plain_token(player_id, Role.PLAYER)))

    def _watch(self, player):
        if not player.closed:
            watch = pb.SubscribeRequest(table_id=player.table_id, from_seq=player.rewind())
            watch.share_updates = self._shares_updates
            watch.allow_tournament = not ids.is_cash(player.table_id)
            self._write(player, player.id, watch=watch)

    def _hear(self, response):
        for each in response.updates:
            if each.HasField("ended"):
                self._again_later(each.watch_id)
            else:
                for watch_id in (each.watch_id, *each.also_watch_ids):
                    self._sent[watch_id].see(each.update)
        for reply in response.replies:
            about, reason = self._sent[reply.id], reply.error.reason
            if reason in _NO_ANSWER or (reason and not isinstance(about, Request)):
                self._world.trace.note(self.host.name, f"is told: {reply.error.message}")
                self._again_later(reply.id)
            elif isinstance(about, Request):
                del self._sent[reply.id]
                self._answer(about, reply)

    def _answer(self, request, reply):
        reply.ClearField("id")
        self._world.monitor.answered(self.host.name, request, reply)
        if request.answer is None:
            request.answer = reply
            del self.unanswered[request]
            self.answered.append(request)
            if request.on_answer:
                request.on_answer(reply)

    def _again_later(self, command_id):
        self.host.process.call_later(RETRY_S, self._again, command_id)

    def _again(self, command_id):
        about = self._sent.pop(command_id, None)
        if isinstance(about, Request):
            self.send(about)
        elif about:
            self._watch(about)
