"""One table's chat on a WebSocket of its own, so that talk never queues in front of a move."""

from collections.abc import Awaitable
from typing import Any, NoReturn

import grpc
from google.protobuf.message import Message
from starlette.websockets import WebSocket

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import chat_pb2 as pb
from greekholdem.v1.chat_pb2_grpc import ChatServiceStub
from greekholdem.web.accounts.visitors import Visitor
from greekholdem.web.api import call
from greekholdem.web.gateway import json_form
from greekholdem.web.gateway.commands import receive
from greekholdem.web.gateway.sockets import send_frame, serve_socket
from greekholdem.web.http.problems import as_json
from greekholdem.web.messages import as_dict
from greekholdem.web.site import site_of

_COMMANDS: dict[str, tuple[str, type[Message]]] = {
    "send": ("SendChatMessage", pb.SendChatMessageRequest),
    "set_mute": ("SetMute", pb.SetMuteRequest),
    "list_mutes": ("ListMutes", pb.ListMutesRequest),
}


async def serve_chat(socket: WebSocket) -> None:
    def jobs(visitor: Visitor) -> list[Awaitable[object]]:
        chat = _ChatSocket(socket, visitor)
        return [chat.pass_on_changes(), chat.answer_commands()]

    await serve_socket(site_of(socket), socket, jobs)


class _ChatSocket:
    def __init__(self, socket: WebSocket, visitor: Visitor) -> None:
        self._socket = socket
        self._visitor = visitor
        self._table_id = socket.query_params.get("table_id", "")
        self._stub = ChatServiceStub(site_of(socket).api.chat)

    async def pass_on_changes(self) -> NoReturn:
        request = pb.WatchChatRequest(table_id=self._table_id)
        stream = self._stub.WatchChat(request, metadata=bearer(self._visitor.token))
        try:
            async for change in stream:
                await send_frame(self._socket, {"update": as_dict(change)})
        except grpc.aio.AioRpcError as error:
            raise refusal_from(error) from None
        finally:
            stream.cancel()
        raise Refusal(Reason.UNAVAILABLE, "the table node ended the stream")

    async def answer_commands(self) -> NoReturn:
        """One at a time, so the node's limits set a socket's pace."""
        while True:
            frame = await receive(self._socket)
            if not self._visitor.player_id:
                raise Refusal(Reason.FORBIDDEN, "a spectator may only read the chat")
            command_id = frame.pop("id", 0)
            method, request = _command(command_id, frame)
            if isinstance(request, pb.SendChatMessageRequest):
                request.table_id = request.table_id or self._table_id
            answer: dict[str, Any]
            try:
                reply = await call(getattr(self._stub, method), request, self._visitor.token)
                answer = {"reply": as_dict(reply)}
            except Refusal as refusal:
                answer = as_json(refusal)
            await send_frame(self._socket, {"id": command_id, **answer})


def _command(command_id: object, frame: dict[str, Any]) -> tuple[str, Message]:
    try:
        ((name, fields),) = frame.items()
        method, kind = _COMMANDS[name]
        if type(command_id) is int:
            return method, json_form.parse(fields, kind)
    except Exception:  # For a value of the wrong type, protobuf raises almost anything.
        pass
    problem = f"a frame must have a whole number as its id, and one of {', '.join(_COMMANDS)}"
    raise Refusal(Reason.INVALID_FIELD, problem)
