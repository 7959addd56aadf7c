"""The process's shared streams, and which of them a new socket joins."""

from greekholdem.client.connection.routing import RoutedStream
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import Refusal
from greekholdem.web.accounts.visitors import Visitor, spectator
from greekholdem.web.gateway.member import ROLES, Member
from greekholdem.web.gateway.outbox import Outbox
from greekholdem.web.gateway.shared_stream import SharedStream
from greekholdem.web.site import Site

MAX_SHARED_SOCKETS_PER_PLAYER = 4  # Each is on another stream.
JOIN_TIMEOUT_S = 5.0


class StreamPool:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._streams: list[SharedStream] = []

    async def join(self, visitor: Visitor, outbox: Outbox) -> Member | None:
        """None if the socket needs a stream of its own, which also gives the cause of a refusal."""
        try:
            stream = await self._stream_for(visitor)
        except Refusal:
            return None
        if stream is None:
            return None
        member, joined = Member(stream, visitor, outbox, self._site.tokens), False
        try:
            joined = await within(JOIN_TIMEOUT_S, member.join())
        except TimeoutError:
            stream.retired = True  # Its node may have hung, and the next stream can go to another.
        finally:
            if not joined:
                member.close()
        return member if joined else None

    async def _stream_for(self, visitor: Visitor) -> SharedStream | None:
        if not visitor.anonymous and self._site.tokens.identify(visitor.token).roles != ROLES:
            return None
        self._streams = [stream for stream in self._streams if not stream.ended]
        shared = sum(visitor.player_id in stream.players for stream in self._streams)
        if shared >= MAX_SHARED_SOCKETS_PER_PLAYER:
            return None
        for stream in self._streams:
            if stream.has_room_for(visitor.player_id):
                return stream
        api, token = self._site.api, await self._room_token()
        stream = SharedStream(RoutedStream(api.tables, api.owners, token), token, self._room_token)
        self._streams.append(stream)
        return stream

    async def _room_token(self) -> str:
        return (await spectator(self._site)).token
