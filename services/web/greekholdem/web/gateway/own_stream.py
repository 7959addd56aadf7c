"""A `Play` stream for one socket alone, opened with its token. The table node judges everything."""

import asyncio
from collections.abc import Sequence

from greekholdem.client.connection.routing import RoutedStream
from greekholdem.v1 import table_pb2 as pb
from greekholdem.web.accounts.visitors import Visitor
from greekholdem.web.api import Api
from greekholdem.web.gateway import updates
from greekholdem.web.gateway.json_form import as_text, dumps
from greekholdem.web.gateway.outbox import Outbox, Part
from greekholdem.web.gateway.stream_end import why_it_ends


class OwnStream:
    def __init__(self, api: Api, visitor: Visitor, outbox: Outbox) -> None:
        self._stream = RoutedStream(api.tables, api.owners, visitor.token, visitor.player_id)
        self._outbox = outbox
        self._resuming: set[int] = set()
        self._resumed = asyncio.Event()
        self._reader = asyncio.create_task(self._run())

    async def resume(self, watches: Sequence[pb.Command]) -> None:
        """Carries on with watches whose replies the socket has had. Call it before `write`."""
        self._resuming = {watch.id for watch in watches}
        await self.write(pb.PlayRequest(commands=watches))
        if self._resuming:
            await self._resumed.wait()

    async def write(self, request: pb.PlayRequest) -> None:
        await self._stream.write(request)

    def close(self) -> None:
        self._reader.cancel()
        self._stream.cancel()

    async def _run(self) -> None:
        self._outbox.end(await why_it_ends(self._read))

    async def _read(self) -> None:
        async for response in self._stream:
            for watched in response.updates[:]:
                self._pass_on(watched)
            for reply in response.replies[:]:
                self._answer(reply)
            for change in response.balances[:]:
                self._outbox.add(Part.BALANCES, as_text(change))
            for player_id in response.detached_player_ids[:]:
                self._outbox.add(Part.DETACHED, dumps(player_id))
            await self._outbox.room()

    def _pass_on(self, watched: pb.WatchUpdate) -> None:
        remainder = updates.remainder(watched)
        for watch_id in (watched.watch_id, *watched.also_watch_ids[:]):
            self._outbox.add(Part.UPDATES, updates.opening(watch_id) + remainder)

    def _answer(self, reply: pb.Reply) -> None:
        if reply.id not in self._resuming:
            self._outbox.add(Part.REPLIES, as_text(reply))
            return
        self._resuming.remove(reply.id)
        if reply.HasField("error"):
            self._pass_on(pb.WatchUpdate(watch_id=reply.id, ended=reply.error))
        if not self._resuming:
            self._resumed.set()
