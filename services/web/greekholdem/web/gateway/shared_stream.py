"""One `Play` stream, opened with the room's token, that carries many sockets.

- Every id on it is ours and is used once, so a reply or an update can reach only whoever asked.
- The node knows one token for each attached player. So a player has one socket here at most, and
  their place stays taken until the node has confirmed that they are detached.
- Reading it never waits for a socket.
"""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from typing import Protocol, TypeAlias

from greekholdem.client.connection.routing import RoutedStream
from greekholdem.runtime.errors import Refusal
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.wallet_pb2 import BalanceChanged
from greekholdem.web.gateway import updates
from greekholdem.web.gateway.stream_end import why_it_ends

MAX_SOCKETS = 1000
RENEWAL_INTERVAL_S = 10.0

Then: TypeAlias = Callable[[pb.Reply], None]
See: TypeAlias = Callable[[str, bool], None]  # the `remainder` of an update, and if it is the last


class Socket(Protocol):
    player_id: str  # empty for a spectator

    def balance_changed(self, change: BalanceChanged) -> None: ...
    def token_ended(self) -> None: ...
    def stream_ended(self, why: Refusal) -> None: ...


class SharedStream:
    """It lasts until its last socket leaves."""

    def __init__(
        self, stream: RoutedStream, token: str, newest_token: Callable[[], Awaitable[str]]
    ) -> None:
        self.token = token
        self.retired = False  # It then takes no more sockets.
        self.ended = False
        self.unanswered: dict[int, Then | None] = {}
        self.watches: dict[int, See] = {}
        self.players: dict[str, Socket | None] = {}  # None while being detached
        self.routed = stream
        self._sockets: set[Socket] = set()
        self._ids = itertools.count(1)
        self._tasks = [asyncio.create_task(job) for job in (self._run(), self._renew(newest_token))]

    def has_room_for(self, player_id: str) -> bool:
        is_full = len(self._sockets) >= MAX_SOCKETS
        return not (self.retired or is_full or player_id in self.players)

    def add(self, socket: Socket) -> None:
        self._sockets.add(socket)
        if socket.player_id:
            self.players[socket.player_id] = socket

    def remove(self, socket: Socket) -> None:
        self._sockets.remove(socket)
        if not self._sockets:
            self._close()
        elif player_id := socket.player_id:
            self.players[player_id] = None
            detach = pb.Command(player_id=player_id, detach=pb.Detach())
            self.send(detach, lambda _: self.players.__delitem__(player_id))

    def number(self, command: pb.Command, then: Then | None) -> int:
        """Gives the command an id of ours. The caller then writes it."""
        command.id = command_id = next(self._ids)
        self.unanswered[command_id] = then
        return command_id

    def send(self, command: pb.Command, then: Then | None = None) -> None:
        if not self.ended:
            self.number(command, then)
            self.routed.send(command)

    async def ask(self, command: pb.Command) -> pb.Reply:
        answers: asyncio.Queue[pb.Reply] = asyncio.Queue()
        self.send(command, answers.put_nowait)
        return await answers.get()

    async def _run(self) -> None:
        why = await why_it_ends(self._read)
        self._close()
        for socket in list(self._sockets):
            socket.stream_ended(why)

    async def _read(self) -> None:
        async for response in self.routed:
            # First, so that nobody whose token has ended is told that they are not attached.
            for player_id in response.detached_player_ids[:]:
                if socket := self.players.get(player_id):
                    socket.token_ended()
            for watched in response.updates[:]:
                remainder, is_last = updates.remainder(watched), watched.HasField("ended")
                for watch_id in (watched.watch_id, *watched.also_watch_ids[:]):
                    if see := self.watches.get(watch_id):
                        see(remainder, is_last)
            for reply in response.replies[:]:
                if then := self.unanswered.pop(reply.id):
                    then(reply)
            for change in response.balances[:]:
                if socket := self.players.get(change.player_id):
                    socket.balance_changed(change)

    async def _renew(self, newest_token: Callable[[], Awaitable[str]]) -> None:
        while True:
            await asyncio.sleep(RENEWAL_INTERVAL_S)
            try:
                if (token := await newest_token()) != self.token:
                    reply = await self.ask(pb.Command(renew=pb.Renew(token=token)))
                    if reply.HasField("error"):
                        raise Refusal.from_error(reply.error)
                    self.token = token
            except Refusal:
                self.retired = True

    def _close(self) -> None:
        if not self.ended:
            self.ended = self.retired = True
            self.routed.cancel()
            for task in self._tasks:
                task.cancel()
