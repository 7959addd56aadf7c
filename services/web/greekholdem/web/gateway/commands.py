"""Reads a socket's frames as `PlayRequest`s, no faster than its limit. A fast sender waits."""

import asyncio
import json
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import table_pb2 as pb
from greekholdem.web.gateway import json_form

MAX_COMMANDS_PER_FRAME = 100
COMMANDS_PER_S = 100
MAX_SPECTATOR_WATCHES = 16
MAX_PROBLEM_CHARS = 200


class CommandReader:
    def __init__(self, socket: WebSocket, is_spectator: bool) -> None:
        self._socket = socket
        self._is_spectator = is_spectator
        self._watches: set[int] = set()  # of a spectator
        self._now_s = asyncio.get_running_loop().time
        self._paid_until_s = 0.0

    async def read(self) -> pb.PlayRequest:
        if (owed_s := self._paid_until_s - self._now_s()) > 0:
            await asyncio.sleep(owed_s)
        request = _request(await receive(self._socket))
        if self._is_spectator:
            self._only_watch(request)
        cost_s = max(len(request.commands), 1) / COMMANDS_PER_S
        # A second's worth may come at once.
        self._paid_until_s = max(self._paid_until_s, self._now_s() - 1) + cost_s
        return request

    def _only_watch(self, request: pb.PlayRequest) -> None:
        """The room's token could also attach players, and read whole logs."""
        for command in request.commands:
            if command.HasField("unwatch"):
                self._watches.discard(command.unwatch.watch_id)
            elif command.HasField("watch") and not command.watch.from_seq:
                self._watches.add(command.id)
            else:
                problem = "a spectator may only watch tables from the present"
                raise Refusal(Reason.FORBIDDEN, problem)
            if len(self._watches) > MAX_SPECTATOR_WATCHES:
                problem = f"the limit is {MAX_SPECTATOR_WATCHES} watches for a spectator"
                raise Refusal(Reason.LIMIT_EXCEEDED, problem)


async def receive(socket: WebSocket) -> dict[str, Any]:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    try:
        if isinstance(frame := json.loads(message.get("text") or ""), dict):
            return frame
    except (ValueError, RecursionError):
        pass
    raise Refusal(Reason.INVALID_FIELD, "a frame must be text, and hold one JSON object")


def _request(frame: dict[str, Any]) -> pb.PlayRequest:
    commands = frame.get("commands")
    if isinstance(commands, list) and len(commands) > MAX_COMMANDS_PER_FRAME:
        problem = f"the limit is {MAX_COMMANDS_PER_FRAME} commands in a frame"
        raise Refusal(Reason.INVALID_FIELD, problem)
    try:
        return json_form.parse(frame, pb.PlayRequest)
    except Exception as error:  # For a value of the wrong type, protobuf raises almost anything.
        problem = f"the frame is not a PlayRequest: {str(error)[:MAX_PROBLEM_CHARS]}"
        raise Refusal(Reason.INVALID_FIELD, problem) from None
