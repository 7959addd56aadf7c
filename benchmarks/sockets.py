"""A browser's WebSocket to the web gateway. It reads all its own JSON, and does little else."""

import asyncio
import itertools
import json
from base64 import b64encode
from collections.abc import Callable, Coroutine
from typing import Any

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from benchmarks.contest import Unsound
from greekholdem.v1 import table_pb2 as pb
from greekholdem.web.http.security import GATEWAY_PATH

_Answered = Callable[[pb.Reply], None]
_See = Callable[[pb.TableUpdate], None]

_ACCEPTED = pb.Reply()
_encode = json.JSONEncoder(
    separators=(",", ":"), default=lambda raw: b64encode(raw).decode()
).encode
_decode = json.JSONDecoder().raw_decode


class SocketLine(asyncio.Protocol):
    """For one player or spectator, who watches one table."""

    _transport: asyncio.Transport
    _greeted: _Answered
    _see: _See

    def __init__(self, url: str, spawn: Callable[[Coroutine[Any, Any, None]], object]) -> None:
        self._protocol = ClientProtocol(parse_uri(url.replace("http", "ws", 1) + GATEWAY_PATH))
        self._spawn = spawn
        self._ids = itertools.count(1)
        self._unanswered: dict[int, _Answered] = {}
        self._greeting: dict[str, str] = {}
        self._lost: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def attach(self, player_id: str, token: str, answered: _Answered) -> None:
        """With no token, as a spectator."""
        self._greeting, self._greeted = {"token": token} if token else {}, answered
        self._spawn(self._stay_connected())

    def watch(self, player_id: str, table_id: str, see: _See, answered: _Answered) -> None:
        self._see = see
        self.send(player_id, "watch", {"table_id": table_id}, answered)

    def send(self, player_id: str, kind: str, fields: dict[str, Any], answered: _Answered) -> None:
        self._unanswered[command_id := next(self._ids)] = answered
        self._say({"commands": [{"id": command_id, kind: fields}]})

    def data_received(self, data: bytes) -> None:
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if not isinstance(event, Frame):
                self._say(self._greeting)
            elif event.opcode is Opcode.TEXT:
                self._hear(_decode(str(event.data, "utf-8"))[0])
            else:
                self._flush()  # the answer to a ping, or to a close

    def connection_lost(self, error: Exception | None) -> None:
        self._lose(repr(error))

    async def _stay_connected(self) -> None:
        loop, uri = asyncio.get_running_loop(), self._protocol.uri
        self._transport, _ = await loop.create_connection(lambda: self, uri.host, uri.port)
        try:
            self._protocol.send_request(self._protocol.connect())
            self._flush()
            raise Unsound(f"a socket was closed: {await self._lost}")
        finally:
            self._transport.abort()

    def _lose(self, why: str) -> None:
        if not self._lost.done():
            self._lost.set_result(why)

    def _say(self, frame: dict[str, Any]) -> None:
        self._protocol.send_text(_encode(frame).encode())
        self._flush()

    def _flush(self) -> None:
        self._transport.write(b"".join(self._protocol.data_to_send()))

    def _hear(self, frame: dict[str, Any]) -> None:
        if "updates" in frame:
            for reply in frame["replies"]:
                answer = pb.Reply(error=_error(reply["error"])) if "error" in reply else _ACCEPTED
                self._unanswered.pop(int(reply["id"]))(answer)
            for watched in frame["updates"]:
                self._see(_skimmed(watched["update"]["events"]))
        elif "error" in frame:
            self._lose(frame["error"]["message"])
        else:
            self._greeted(_ACCEPTED)


def _error(error: dict[str, Any]) -> Any:
    return {"reason": error["reason"], "message": error["message"]}


def _skimmed(events: list[dict[str, Any]]) -> pb.TableUpdate:
    """Each event, with only those fields that the benchmarks' players read."""
    update = pb.TableUpdate()
    add = update.events.add
    for event in events:
        skimmed = add()
        skimmed.seq = int(event["seq"])
        if fact := event.get("turn_started"):
            turn = skimmed.turn_started
            turn.seat, turn.hand, turn.turn = fact["seat"], int(fact["hand"]), fact["turn"]
            turn.call, turn.min_raise_to = int(fact["call"]), int(fact["min_raise_to"])
        elif fact := event.get("player_acted"):
            skimmed.player_acted.seat = fact["seat"]
        elif "decks_sealed" in event:
            fact, seal = event["decks_sealed"]["seal"], skimmed.decks_sealed.seal
            seal.table_id, seal.hand = fact["table_id"], int(fact["hand"])
            seal.attempt = fact["attempt"]
            for sealed in fact["seats"]:
                seal.seats.add(seat=sealed["seat"], commitment=sealed["commitment"].encode())
        elif "reveals_closed" in event:
            skimmed.reveals_closed.SetInParent()
        elif "hand_ended" in event:
            skimmed.hand_ended.SetInParent()
    return update
