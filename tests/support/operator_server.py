"""An operator on loopback. It verifies each signature with the `standardwebhooks` library."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from standardwebhooks import Webhook, WebhookVerificationError

from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.wallet.operators.config import new_secret
from tests.support.operator_books import OperatorBooks

RUBBISH = b"<html>\x00\xff\x1b[2J oops", b"", b"[]", b'{"balance": "12"}', b'{"balance": 1.5}'


@dataclass
class Request:
    call: str
    headers: dict
    text: bytes

    @property
    def body(self):
        return json.loads(self.text)


class OperatorServer:
    """`behave(request)` gives a status and a body, or None to hang up. It may be replaced."""

    def __init__(self, books):
        self.books = books
        self.secret = new_secret()
        self.requests = []
        self.events = {}  # by webhook-id
        self.behave = self.properly
        self.url = ""
        self.connections = set()

    @property
    def wallet_url(self):
        return f"{self.url}/wallet"

    def section(self, name="house", wallet=True, webhooks=True, **more):
        """Its part of the operators' file."""
        fields = {"secrets": [self.secret], **more}
        fields |= {"wallet_url": self.wallet_url} if wallet else {}
        fields |= {"webhook_url": f"{self.url}/webhook"} if webhooks else {}
        return f"[{name}]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in fields.items())

    def told(self, event_type, player_id):
        """The data of those webhooks."""
        of_type = (each["data"] for each in self.events.values() if each["type"] == event_type)
        return [data for data in of_type if data["player_id"] == player_id]

    def tries(self, call, player_id):
        own = (each for each in self.requests if each.call == call)
        return [each for each in own if each.body.get("player_id") == player_id]

    def verifies(self, request):
        with suppress(WebhookVerificationError):
            Webhook(self.secret).verify(request.text, request.headers)
            return True
        return False

    async def properly(self, request):
        if not self.verifies(request):
            return 401, b"wrong signature"
        if request.call == "webhook":
            self.events[request.headers["webhook-id"]] = request.body
            return 204, b""
        status, answer = self.books.answer(request.call, request.body)
        return status, json.dumps(answer).encode()

    async def failing(self, _):
        return 500, b"the database is down"

    async def hanging(self, _):
        await asyncio.Event().wait()

    async def losing_answers(self, request):
        await self.properly(request)

    def half_the_time(self, random, late_s):
        async def timing_out(request):
            await asyncio.sleep(late_s)

        async def acting_late(request):
            await asyncio.sleep(late_s * (1 + 3 * random.random()))
            return await self.properly(request)

        async def talking_rubbish(request):
            if random.random() < 0.5:
                await self.properly(request)
            return 200, random.choice(RUBBISH)

        faults = self.failing, timing_out, self.losing_answers, acting_late, talking_rubbish
        return lambda request: random.choice((*faults, *[self.properly] * len(faults)))(request)

    async def serve(self, reader, writer):
        self.connections.add(task := asyncio.current_task())
        try:
            with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
                while (got := await self._read(reader)) and (answer := await self.behave(got)):
                    status, body, *more = answer
                    lines = [f"HTTP/1.1 {status} X", f"content-length: {len(body)}", *more]
                    writer.write("\r\n".join([*lines, "", ""]).encode() + body)
                    await writer.drain()
        finally:
            self.connections.remove(task)
            writer.close()

    async def _read(self, reader):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, value in (each.split(": ", 1) for each in lines)}
        text = await reader.readexactly(int(headers.get("content-length", 0)))
        self.requests.append(Request(first.split()[1].rpartition("/")[2], headers, text))
        return self.requests[-1]


@asynccontextmanager
async def running_operator(books=None, tls=None):
    operator = OperatorServer(books or OperatorBooks(opening=1000))
    server = await asyncio.start_server(operator.serve, "127.0.0.1", 0, ssl=tls)
    operator.url = f"http{'s' * bool(tls)}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    try:
        yield operator
    finally:
        server.close()
        await stop(*operator.connections)
