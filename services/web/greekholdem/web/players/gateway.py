"""The WebSocket gateway: one socket is one `Play` stream, in JSON, routed to each table's owner.

It keeps next to no queue. So a fast sender waits, and a slow reader meets the table node's own
limit or `SEND_TIMEOUT_S`.
"""

import asyncio
import contextlib
import json
import time
from typing import Any, NoReturn

import grpc
from google.protobuf import json_format
from prometheus_client import Gauge
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from greekholdem.client.connection.routing import RoutedStream
from greekholdem.runtime.concurrency.tasks import together, within
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import table_pb2 as pb
from greekholdem.web.accounts.visitors import Visitor, spectator, visitor_of
from greekholdem.web.http.problems import as_json
from greekholdem.web.http.security import GATEWAY_PATH
from greekholdem.web.messages import as_dict
from greekholdem.web.site import site_of

GREETING_TIMEOUT_S = 10.0
SEND_TIMEOUT_S = 20.0
MAX_COMMANDS_PER_FRAME = 100
COMMANDS_PER_S = 100
MAX_SPECTATOR_WATCHES = 16
MAX_PROBLEM_CHARS = 200

_POLICY_VIOLATION, _TRY_AGAIN_LATER = 1008, 1013
_PASSING = (Reason.UNAVAILABLE, Reason.SLOW_READER, Reason.INTERNAL)
_SOCKETS = Gauge("greekholdem_gateway_sockets", "Open WebSockets.")


async def _serve(socket: WebSocket) -> None:
    await socket.accept()
    with _SOCKETS.track_inprogress(), contextlib.suppress(WebSocketDisconnect, TimeoutError):
        try:
            await _carry(socket, await _greet(socket))
        except Refusal as refusal:
            await _send(socket, as_json(refusal))
            code = _TRY_AGAIN_LATER if refusal.reason in _PASSING else _POLICY_VIOLATION
            await socket.close(code, refusal.reason.name)


async def _greet(socket: WebSocket) -> Visitor:
    site = site_of(socket)
    try:
        greeting = await within(GREETING_TIMEOUT_S, _receive(socket))
    except TimeoutError:
        raise Refusal(Reason.UNAUTHENTICATED, "no greeting came") from None
    match greeting:
        case {"token": str(token), **rest} if not rest:
            caller = await site.tokens.identify_patiently(token)
            return Visitor(token, caller.player_id or "")
        case {**rest} if not rest:
            # A browser may attach our cookie to another page's socket. Only ours may spend it.
            ours = socket.headers.get("origin") in site.origins
            return await (visitor_of(socket) if ours else spectator(site))
    raise Refusal(Reason.INVALID_FIELD, 'the first frame must be {"token": "..."} or {}')


async def _carry(socket: WebSocket, visitor: Visitor) -> None:
    api = site_of(socket).api
    stream = RoutedStream(api.tables, api.owners, visitor.token, visitor.player_id)
    try:
        await _send(socket, {"player_id": visitor.player_id, "time_ms": int(time.time() * 1000)})
        await together(_commands(socket, stream, visitor), _responses(socket, stream))
    finally:
        stream.cancel()


async def _commands(socket: WebSocket, stream: RoutedStream, visitor: Visitor) -> NoReturn:
    watches: set[int] = set()
    paid_until_s = 0.0
    while True:
        request = _request(await _receive(socket))
        if visitor.anonymous:
            _only_watch(request, watches)
        for command in request.commands:
            if command.HasField("watch"):
                command.watch.share_updates = False
        await stream.write(request)
        now_s = time.monotonic()
        cost_s = max(len(request.commands), 1) / COMMANDS_PER_S
        paid_until_s = max(paid_until_s, now_s - 1) + cost_s  # A second's worth may come at once.
        await asyncio.sleep(max(paid_until_s - now_s, 0))


async def _responses(socket: WebSocket, stream: RoutedStream) -> NoReturn:
    try:
        async for response in stream:
            frame = as_dict(response)
            for update in frame["updates"]:
                del update["also_watch_ids"]
            await _send(socket, frame)
    except grpc.aio.AioRpcError as error:
        raise refusal_from(error) from None
    raise Refusal(Reason.UNAVAILABLE, "the table node ended the stream")


def _request(frame: dict[str, Any]) -> pb.PlayRequest:
    commands = frame.get("commands")
    if isinstance(commands, list) and len(commands) > MAX_COMMANDS_PER_FRAME:
        problem = f"the limit is {MAX_COMMANDS_PER_FRAME} commands in a frame"
        raise Refusal(Reason.INVALID_FIELD, problem)
    try:
        return json_format.ParseDict(frame, pb.PlayRequest())
    except Exception as error:  # For a value of the wrong type, protobuf raises almost anything.
        problem = f"the frame is not a PlayRequest: {str(error)[:MAX_PROBLEM_CHARS]}"
        raise Refusal(Reason.INVALID_FIELD, problem) from None


def _only_watch(request: pb.PlayRequest, watches: set[int]) -> None:
    """The house's token could also attach players, and read whole logs."""
    for command in request.commands:
        if command.HasField("unwatch"):
            watches.discard(command.unwatch.watch_id)
        elif command.HasField("watch") and not command.watch.from_seq:
            watches.add(command.id)
        else:
            raise Refusal(Reason.FORBIDDEN, "a spectator may only watch tables from the present")
        if len(watches) > MAX_SPECTATOR_WATCHES:
            problem = f"the limit is {MAX_SPECTATOR_WATCHES} watches for a spectator"
            raise Refusal(Reason.LIMIT_EXCEEDED, problem)


async def _receive(socket: WebSocket) -> dict[str, Any]:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(frame := json.loads(message.get("text") or ""), dict):
            return frame
    raise Refusal(Reason.INVALID_FIELD, "a frame must be text, and hold one JSON object")


async def _send(socket: WebSocket, frame: dict[str, Any]) -> None:
    async with asyncio.timeout(SEND_TIMEOUT_S):
        await socket.send_text(json.dumps(frame, separators=(",", ":")))


routes = [WebSocketRoute(GATEWAY_PATH, _serve)]
