"""Table chat and its moderation, for one caller."""

from collections.abc import AsyncIterator

import grpc

from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller, Retries, new_request_id
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_whole
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import chat_pb2 as pb
from greekholdem.v1.chat_pb2_grpc import ChatServiceStub


class Chat:
    def __init__(self, channel: grpc.aio.Channel, call: Caller) -> None:
        self._stub = ChatServiceStub(channel)
        self._call = call

    async def send(self, table_id: str, text: str) -> int:
        """For a player with a seat there. Gives the message's id."""
        request = pb.SendChatMessageRequest(
            request_id=new_request_id(), table_id=table_id, text=text
        )
        return (await self._call(self._stub.SendChatMessage, request)).message_id

    async def watch(self, table_id: str) -> AsyncIterator[list[pb.ChatMessage]]:
        """The latest messages, oldest first: now, and again after each change."""
        request, given = pb.WatchChatRequest(table_id=table_id), None
        retries = Retries(self._call.credential, self._call.patience_s)
        while True:
            metadata = bearer(await self._call.credential.current())
            call = self._stub.WatchChat(request, metadata=metadata)
            shown: dict[int, pb.ChatMessage] = {}
            try:
                async for change in call:
                    retries.worked()
                    shown |= {each.message_id: each for each in change.messages}
                    for message_id in change.removed_message_ids:
                        del shown[message_id]
                    if given != (given := sorted(shown)):
                        yield [shown[message_id] for message_id in given]
                refusal = Refusal(Reason.UNAVAILABLE, "the server ended the stream")
            except grpc.aio.AioRpcError as error:
                refusal = refusal_from(error)
            finally:
                call.cancel()
            await retries.pause(refusal)

    async def mute(self, author: str) -> None:
        """Hides that author's messages from the caller, at every table."""
        await self._call(self._stub.SetMute, pb.SetMuteRequest(author=author, muted=True))

    async def unmute(self, author: str) -> None:
        await self._call(self._stub.SetMute, pb.SetMuteRequest(author=author))

    def mutes(self) -> AsyncIterator[str]:
        return paged(self._call, self._stub.ListMutes, pb.ListMutesRequest(), lambda p: p.authors)

    def messages(
        self, *, table_id: str = "", player_id: str = "", reason: str = ""
    ) -> AsyncIterator[pb.ChatRecord]:
        """Newest first. For support, integrity and admins, as are the rest. The look is logged."""
        request = pb.ListChatMessagesRequest(table_id=table_id, player_id=player_id, reason=reason)
        return paged(self._call, self._stub.ListChatMessages, request, lambda page: page.records)

    async def remove(self, message_id: int, reason: str) -> None:
        request = pb.RemoveChatMessageRequest(
            request_id=new_request_id(),
            message_id=check_whole("message_id", message_id),
            reason=reason,
        )
        await self._call(self._stub.RemoveChatMessage, request)

    async def bar(self, player_id: str, reason: str, *, duration_ms: int = 0) -> None:
        """By default, until it is lifted."""
        request = pb.BarFromChatRequest(
            request_id=new_request_id(),
            player_id=player_id,
            duration_ms=check_whole("duration_ms", duration_ms),
            reason=reason,
        )
        await self._call(self._stub.BarFromChat, request)

    async def lift_bar(self, player_id: str, reason: str) -> None:
        request = pb.LiftChatBarRequest(
            request_id=new_request_id(), player_id=player_id, reason=reason
        )
        await self._call(self._stub.LiftChatBar, request)

    def bars(self, player_id: str = "") -> AsyncIterator[pb.ChatBar]:
        request = pb.ListChatBarsRequest(player_id=player_id)
        return paged(self._call, self._stub.ListChatBars, request, lambda page: page.bars)
