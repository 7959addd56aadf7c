"""The production web gateway, between sockets in memory and a `Cluster`'s table node."""

import asyncio
import itertools
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

from google.protobuf import json_format

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.v1 import table_pb2 as pb
from greekholdem.web.gateway.sockets import Gateway
from greekholdem.web.messages import as_dict
from tests.support.memory.stubs import PlainAuthenticator, plain_token
from tests.support.stack import eventually


class Call:
    def __init__(self, stream, token):
        self.token = token
        self.is_open = True
        self.heard = pb.PlayResponse()
        self.flowing = asyncio.Event()  # Clear it, and the node gets no more commands.
        self.flowing.set()
        self._stream = stream

    async def write(self, encoded):
        await self.flowing.wait()
        await self._stream.write(pb.PlayRequest.FromString(encoded))

    async def __aiter__(self):
        while response := await self._stream.read():
            self.heard.MergeFrom(response)
            yield response

    def cancel(self):
        self.is_open = False
        self._stream.cancel()


class Browser:
    """Both ends of a socket: the gateway is given this object too."""

    def __init__(self, gateway):
        self.headers = {}
        self.heard = pb.PlayResponse()
        self.farewell = None  # the close code, and the reason
        self.reading = asyncio.Event()
        self.reading.set()
        self._said = asyncio.Queue()
        self._ids = itertools.count(1)
        self.served = asyncio.create_task(gateway.serve(self))

    def say(self, frame):
        self._said.put_nowait({"type": "websocket.receive", "text": json.dumps(frame)})

    def send(self, **command):
        command = pb.Command(**{"id": next(self._ids)} | command)
        self.say({"commands": [as_dict(command)]})
        return command.id

    async def ask(self, **command):
        before, sent = len(self.heard.replies), self.send(**command)
        answers = await eventually(lambda: [r for r in self.heard.replies[before:] if r.id == sent])
        return answers[0]

    async def watch(self, table, **command):
        reply = await self.ask(watch={"table_id": table.id}, **command)
        assert not reply.HasField("error"), reply
        return reply.id

    async def hang_up(self):
        self._said.put_nowait({"type": "websocket.disconnect"})
        await self.served

    def updates(self, watch_id):
        return [each.update for each in self.heard.updates if each.watch_id == watch_id]

    async def has_every_event(self, table, watch_id):
        await table.turn()
        log = await table.log()
        wanted = log[self.updates(watch_id)[0].state.seq :]
        assert wanted
        await eventually(lambda: [e for u in self.updates(watch_id) for e in u.events] == wanted)

    @property
    def cards(self):
        """Whose it has been sent."""
        return {cards.player_id for each in self.heard.updates for cards in each.update.hole_cards}

    # As a WebSocket

    async def accept(self):
        pass

    async def receive(self):
        return await self._said.get()

    async def send_text(self, text):
        await self.reading.wait()
        if "updates" in (frame := json.loads(text)):
            self.heard.MergeFrom(json_format.ParseDict(frame, pb.PlayResponse()))

    async def close(self, code, reason):
        self.farewell = code, reason


class Web:
    def __init__(self, room):
        self.room_token = plain_token("room", Role.GATEWAY)
        self.calls = []
        self.browsers = []
        self._room = room
        self.site = SimpleNamespace(
            api=SimpleNamespace(tables=self, owners=None),
            tokens=PlainAuthenticator(),
            origins=(),
            dev_login=SimpleNamespace(spectator_token=lambda: self.room_token),
            settings=SimpleNamespace(spectator_token_file=None),
        )
        self._gateway = Gateway(self.site)

    @property
    def streams(self):
        """The token that opened each of those that are open."""
        return [call.token for call in self.calls if call.is_open]

    async def open(self, token=None):
        self.browsers.append(browser := Browser(self._gateway))
        browser.say({"token": token} if token else {})
        await browser.ask(unwatch={})
        return browser

    def stream_stream(self, *_):
        def begin(metadata):
            token = metadata[0][1].removeprefix("Bearer ")
            self.calls.append(Call(self._room.tables.Play(metadata=metadata), token))
            return self.calls[-1]

        return begin


@asynccontextmanager
async def open_web(room):
    """No stream may outlast the sockets."""
    web = Web(room)
    try:
        yield web
    finally:
        await stop(*(browser.served for browser in web.browsers))
    assert not web.streams
