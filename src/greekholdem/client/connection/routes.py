"""The streams under a `RoutedStream`: the home one, and a direct one to each hinted node.

A direct stream lasts, and a player is attached to it, only while in use. It is sent no token that
home has not accepted, except the one that opened both.
"""

import asyncio
import itertools
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Protocol, TypeAlias

import grpc

from greekholdem.client.connection.liveness import LivenessCheck, Traffic, liveness_check_of
from greekholdem.client.connection.node_stream import NodeStream, Received
from greekholdem.runtime.concurrency.tasks import loop_time
from greekholdem.v1 import table_pb2 as pb

AVOID_S = 30  # an address whose stream has failed
MAX_DIRECT_STREAMS = 100

Then: TypeAlias = Callable[[pb.Reply], None]


class Channels(Protocol):
    def acquire(self, address: str) -> grpc.aio.Channel | None: ...
    def release(self, address: str) -> None: ...


class Route:
    """One stream. The ids on it are ours, and not the client's."""

    stream: NodeStream
    liveness: LivenessCheck  # of a direct stream

    def __init__(self, address: str, ids: Iterator[int]) -> None:
        self.address = address  # empty at home
        self.unanswered: dict[int, tuple[int | None, Then | None]] = {}
        self.uses: Counter[str] = Counter()  # each player's watches and unanswered commands
        self.attached: set[str] = set()
        self.traffic = Traffic()
        self.failing: asyncio.Task[None] | None = None
        self._ids = ids

    def ask(
        self, command: pb.Command, then: Then | None = None, client_id: int | None = None
    ) -> int:
        """With no `client_id`, the command is our own, and the client sees no reply."""
        command.id = command_id = next(self._ids)
        self.unanswered[command_id] = client_id, then
        self.stream.send(command)
        return command_id

    def probe(self) -> None:
        """A node refuses an empty command at once. An `unwatch` would use up a player's rate."""
        self.ask(pb.Command())

    def answered(self, reply: pb.Reply) -> bool:
        """True if the reply is for the client. It then has the client's id."""
        client_id, then = self.unanswered.pop(reply.id, (None, None))
        if then:
            then(reply)
        reply.id = client_id or 0
        return client_id is not None


class Routes:
    def __init__(self, home: grpc.aio.Channel, owners: Channels | None, token: str) -> None:
        self.tokens: dict[str, str] = {}  # of the attached players
        self._owners = owners
        self._token = token
        self._ids = itertools.count(1)
        self._inbox: asyncio.Queue[tuple[Route, Received]] = asyncio.Queue(1)
        self._direct: dict[str, Route] = {}
        self._avoided: dict[str, float] = {}  # each with until when
        self.home = self._open("", home)

    async def receive(self) -> tuple[Route, Received]:
        route, received = await self._inbox.get()
        route.traffic.read += 1
        if route is self.home or self._direct.get(route.address) is route:
            return route, received
        return self.home, pb.PlayResponse()  # We have closed that one since.

    def wake(self) -> None:
        """Makes `receive` return, with an empty response if need be."""
        if self._inbox.empty():
            self._inbox.put_nowait((self.home, pb.PlayResponse()))

    def cancel(self) -> None:
        self.home.stream.cancel()
        for route in list(self._direct.values()):
            self._close(route)
        self._owners = None
        if self._inbox.full():
            self._inbox.get_nowait()
        self._inbox.put_nowait((self.home, None))

    def to(self, address: str) -> Route | None:
        """None if we may not go there. Call `use` next."""
        if address in self._direct:
            return self._direct[address]
        avoided = loop_time() < self._avoided.get(address, 0)
        if avoided or self._owners is None or len(self._direct) >= MAX_DIRECT_STREAMS:
            return None
        if (channel := self._owners.acquire(address)) is None:
            return None
        route = self._direct[address] = self._open(address, channel)
        route.liveness = liveness_check_of(channel)
        route.liveness.add(route.traffic, route.probe, partial(self._fail, route))
        return route

    def use(self, route: Route, player_id: str) -> None:
        if route is not self.home:
            route.uses[player_id] += 1
            if player_id not in route.attached and (token := self.tokens.get(player_id)):
                route.attached.add(player_id)
                route.ask(pb.Command(attach=pb.Attach(token=token)))

    def stop_using(self, route: Route, player_id: str) -> None:
        if route is self.home:
            return
        route.uses[player_id] -= 1
        if route.uses[player_id]:
            return
        del route.uses[player_id]
        if not route.uses:
            self._close(route)
        elif player_id in route.attached:
            route.attached.remove(player_id)
            route.ask(pb.Command(player_id=player_id, detach=pb.Detach()))

    def avoid(self, route: Route) -> None:
        now_s = loop_time()
        self._avoided = {address: at for address, at in self._avoided.items() if at > now_s}
        self._avoided[route.address] = now_s + AVOID_S
        self._close(route)

    def attach_answered(self, token: str, reply: pb.Reply) -> None:
        if not reply.HasField("error"):
            self.tokens[reply.player_id] = token
            for route in self._direct.values():
                if reply.player_id in route.attached:
                    route.ask(pb.Command(player_id=reply.player_id, attach=pb.Attach(token=token)))

    def renew_answered(self, token: str, reply: pb.Reply) -> None:
        if not reply.HasField("error") and token != self._token:
            self._token = token
            for route in self._direct.values():
                route.ask(pb.Command(renew=pb.Renew(token=token)))

    def _open(self, address: str, channel: grpc.aio.Channel) -> Route:
        def arrived(received: Received) -> Awaitable[None]:
            route.traffic.arrived += 1
            return self._inbox.put((route, received))

        route = Route(address, self._ids)
        route.stream = NodeStream(channel, self._token, arrived)
        return route

    def _fail(self, route: Route) -> None:
        if route.failing is None:
            route.failing = asyncio.create_task(self._inbox.put((route, TimeoutError())))

    def _close(self, route: Route) -> None:
        if self._owners and self._direct.get(route.address) is route:
            del self._direct[route.address]
            route.stream.cancel()
            route.liveness.remove(route.traffic)
            if route.failing:
                route.failing.cancel()
            self._owners.release(route.address)
