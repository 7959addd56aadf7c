"""What looks like one `Play` stream, and carries each table's traffic straight to its owner.

The home stream goes to an address that the client was given, and judges every token. A direct
stream goes to an address that a node has hinted at.

- A player's commands go where their watch of that table is. They never overtake each other: while
  one is unanswered, the next goes the same way.
- When a direct stream fails, or its node hangs, its watches resume at home, and its unanswered
  commands get `UNAVAILABLE`, as from a node whose relay has failed. Only the home stream's end ends
  this one.
"""

from collections.abc import AsyncIterator
from functools import partial
from typing import TypeAlias

import grpc

from greekholdem.client.connection.moving_watches import MovingWatches
from greekholdem.client.connection.routes import Channels, Route, Routes, Then
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.errors_pb2 import ERROR_REASON_NOT_ATTACHED, Error

_Seat: TypeAlias = tuple[str, str]  # a player and a table

_SEND_AGAIN = Refusal(Reason.UNAVAILABLE, "the table's owner did not answer; send it again")
_ID_TAKEN = Refusal(Reason.INVALID_FIELD, "a watch on this stream already has that id")


class RoutedStream:
    """Use it as gRPC's own call. With no `owners`, everything stays at home."""

    def __init__(
        self, home: grpc.aio.Channel, owners: Channels | None, token: str, opener_id: str = ""
    ) -> None:
        self._opener_id = opener_id
        self._routes = Routes(home, owners, token)
        self._home = self._routes.home
        self._watches = MovingWatches(self._routes, owners is not None, self._watch_lost)
        self._in_flight: dict[_Seat, tuple[Route, int]] = {}
        self._own = pb.PlayResponse()  # what we have to tell the client ourselves

    def address_of(self, player_id: str, table_id: str) -> str:
        """The hinted address at which the player watches the table. Empty if that is at home."""
        return self._watches.route_of(player_id or self._opener_id, table_id).address

    def request_to_resume(self, watch_id: int) -> pb.SubscribeRequest:
        """With which another stream would carry on from the last update that this one gave."""
        return self._watches.request_to_resume(watch_id)

    def send(self, command: pb.Command) -> None:
        """As `write`, for a caller who cannot wait."""
        self._send(command)

    async def write(self, request: pb.PlayRequest) -> None:
        """It changes the request's ids, and waits only while their nodes are far behind."""
        for route in dict.fromkeys(map(self._send, request.commands[:])):
            await route.stream.room()

    async def __aiter__(self) -> AsyncIterator[pb.PlayResponse]:
        while True:
            route, received = await self._routes.receive()
            if isinstance(received, pb.PlayResponse):
                self._translate(route, response := received)
            elif route is not self._home:
                self._failed(route)
                response = pb.PlayResponse()
            elif received:
                raise received
            else:
                return
            if self._own.ListFields():
                response.MergeFrom(self._own)
                self._own = pb.PlayResponse()
            if response.ListFields():
                yield response

    def cancel(self) -> None:
        self._routes.cancel()

    def _send(self, command: pb.Command) -> Route:
        player_id, routes = command.player_id or self._opener_id, self._routes
        match kind := command.WhichOneof("kind"):
            case "watch" if command.id in self._watches:
                self._reply(pb.Reply(id=command.id, error=_ID_TAKEN.to_error()))
            case "watch":
                self._watches.begin(command.id, player_id, command.watch)
            case "unwatch" if command.unwatch.watch_id in self._watches:
                self._watches.end(command.unwatch.watch_id)
                self._reply(pb.Reply(id=command.id))
            case "unwatch":
                command.unwatch.watch_id = 0  # Home refuses it, and so shows that it is alive.
                self._send_home(command)
            case "attach":
                self._send_home(command, partial(routes.attach_answered, command.attach.token))
            case "renew":
                self._send_home(command, partial(routes.renew_answered, command.renew.token))
            case "detach":
                self._send_home(command, partial(self._detach_answered, player_id))
            case None:
                self._send_home(command)
            case _:
                return self._send_to_table((player_id, getattr(command, kind).table_id), command)
        return self._home

    def _send_home(self, command: pb.Command, then: Then | None = None) -> None:
        self._home.ask(command, then, command.id)

    def _send_to_table(self, seat: _Seat, command: pb.Command) -> Route:
        route, count = self._in_flight.get(seat) or (self._watches.route_of(*seat), 0)
        self._in_flight[seat] = route, count + 1
        self._routes.use(route, seat[0])
        route.ask(command, partial(self._table_answered, seat), command.id)
        return route

    def _table_answered(self, seat: _Seat, reply: pb.Reply) -> None:
        route, count = self._in_flight.pop(seat)
        if count > 1:
            self._in_flight[seat] = route, count - 1
        if route is not self._home and reply.error.reason == ERROR_REASON_NOT_ATTACHED:
            reply.error.CopyFrom(_SEND_AGAIN.to_error())  # Only home can say that.
            self._detached(route, seat[0])
        self._routes.stop_using(route, seat[0])

    def _detach_answered(self, player_id: str, reply: pb.Reply) -> None:
        if not reply.HasField("error"):
            self._detached(self._home, player_id)

    def _detached(self, route: Route, player_id: str) -> None:
        if route is self._home:
            self._routes.tokens.pop(player_id, None)
        route.attached.discard(player_id)
        self._watches.detached(route, player_id)

    def _translate(self, route: Route, response: pb.PlayResponse) -> None:
        """Leaves in it only what is for the client, under the client's ids."""
        updates, replies = response.updates[:], response.replies
        if (passed := self._watches.see(updates)) != updates:
            response.ClearField("updates")
            response.updates.extend(passed)
        for player_id in response.detached_player_ids[:]:
            self._detached(route, player_id)
        for at in reversed([n for n, each in enumerate(replies[:]) if not route.answered(each)]):
            del replies[at]
        if route is not self._home:
            response.ClearField("balances")
            response.ClearField("detached_player_ids")

    def _failed(self, route: Route) -> None:
        self._routes.avoid(route)
        self._watches.failed(route)
        for command_id in list(route.unanswered):
            if route.answered(reply := pb.Reply(id=command_id, error=_SEND_AGAIN.to_error())):
                self._own.replies.append(reply)

    def _reply(self, reply: pb.Reply) -> None:
        self._own.replies.append(reply)
        self._routes.wake()

    def _watch_lost(self, watch_id: int, why: Error) -> None:
        self._own.updates.add(watch_id=watch_id, ended=why)
