"""`RelayService`: requests that other nodes have taken for tables that this one owns."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import get_args

from greekholdem.internal.v1 import relay_pb2 as pb
from greekholdem.internal.v1.relay_pb2_grpc import RelayServiceServicer
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_id
from greekholdem.runtime.rpc.interceptor import Context, allow
from greekholdem.table.cluster.node import Node
from greekholdem.table.requests import EncodedRequest, Respond, TableRequest, refusal_reply
from greekholdem.v1.table_pb2 import Reply

MAX_REPLIES_PER_MESSAGE = 5000

_REQUEST_TYPES = {kind.DESCRIPTOR.full_name: kind for kind in get_args(TableRequest)}


class Relayed(RelayServiceServicer):
    def __init__(self, node: Node) -> None:
        self._node = node
        self._streams: dict[asyncio.Queue[Reply | None], None] = {}

    def end_streams(self) -> None:
        for replies in self._streams:
            replies.put_nowait(None)

    @allow(Role.TABLE)
    async def Relay(
        self, request_iterator: AsyncIterator[pb.RelayRequest], context: Context
    ) -> AsyncIterator[pb.RelayResponse]:
        # Bounded by the sender, which limits what it leaves unanswered. None ends the stream.
        replies: asyncio.Queue[Reply | None] = asyncio.Queue()
        listener = asyncio.create_task(self._listen(request_iterator, replies))
        self._streams[replies] = None
        try:
            while True:
                batch = [await replies.get()]
                while not replies.empty() and len(batch) < MAX_REPLIES_PER_MESSAGE:
                    batch.append(replies.get_nowait())
                yield pb.RelayResponse(replies=[reply for reply in batch if reply])
                if not all(batch):
                    if listener.done():
                        listener.result()  # raises whatever ended it
                    return
        finally:
            del self._streams[replies]
            listener.cancel()

    async def _listen(
        self, requests: AsyncIterator[pb.RelayRequest], replies: asyncio.Queue[Reply | None]
    ) -> None:
        def respond(command_id: int, reply: Reply) -> None:
            addressed = Reply(id=command_id)
            addressed.MergeFrom(reply)
            replies.put_nowait(addressed)

        try:
            async for request in requests:
                for command in request.commands:
                    self._submit(command, partial(respond, command.id))
        finally:
            replies.put_nowait(None)

    def _submit(self, command: pb.RelayedCommand, respond: Respond) -> None:
        kind = _REQUEST_TYPES.get(command.request.TypeName())
        if kind is None:
            problem = "the table's owner has not been upgraded yet; send the request again"
            respond(refusal_reply(Refusal(Reason.UNAVAILABLE, problem)))
            return
        try:
            subject = check_id("subject", command.subject)
            request = EncodedRequest.of(subject, kind, command.request.value).decode()
            request.by_quick_seat = command.by_quick_seat
        except Refusal as refusal:
            respond(refusal_reply(refusal))
        else:
            self._node.submit(request, respond, relayed=True)
