"""A WebSocket from its greeting to its close.

It starts on a shared stream if it can. With the first command that a shared stream does not carry,
it moves to a stream of its own, and stays there.
"""

import contextlib
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from prometheus_client import Gauge
from starlette.websockets import WebSocket, WebSocketDisconnect

from greekholdem.runtime.concurrency.tasks import together, within
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.web.accounts.visitors import Visitor, spectator, visitor_of
from greekholdem.web.gateway import outbox
from greekholdem.web.gateway.commands import CommandReader, receive
from greekholdem.web.gateway.json_form import dumps
from greekholdem.web.gateway.outbox import Outbox
from greekholdem.web.gateway.own_stream import OwnStream
from greekholdem.web.gateway.pool import StreamPool
from greekholdem.web.http.problems import as_json
from greekholdem.web.site import Site

GREETING_TIMEOUT_S = 10.0

_POLICY_VIOLATION, _TRY_AGAIN_LATER = 1008, 1013
_PASSING = (Reason.UNAVAILABLE, Reason.SLOW_READER, Reason.INTERNAL)
_SOCKETS = Gauge("greekholdem_gateway_sockets", "Open WebSockets.")
_UNSHARED = Gauge(
    "greekholdem_gateway_dedicated_streams", "WebSockets that have a stream of their own."
)


class Gateway:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._pool = StreamPool(site)

    async def serve(self, socket: WebSocket) -> None:
        def jobs(visitor: Visitor) -> list[Awaitable[object]]:
            commands, waiting = CommandReader(socket, visitor.anonymous), Outbox()
            return [self._carry(commands, visitor, waiting), waiting.write_to(socket.send_text)]

        with _SOCKETS.track_inprogress():
            await serve_socket(self._site, socket, jobs)

    async def _carry(self, commands: CommandReader, visitor: Visitor, waiting: Outbox) -> NoReturn:
        request, watches = None, []
        if member := await self._pool.join(visitor, waiting):
            with contextlib.closing(member):
                while member.carries(request := await commands.read()):
                    await member.write(request)
                watches, visitor = await member.watches_to_resume(), member.visitor
        stream = OwnStream(self._site.api, visitor, waiting)
        with contextlib.closing(stream), _UNSHARED.track_inprogress():
            await stream.resume(watches)
            await stream.write(request or await commands.read())
            while True:
                await stream.write(await commands.read())


async def serve_socket(
    site: Site, socket: WebSocket, jobs_for: Callable[[Visitor], list[Awaitable[object]]]
) -> None:
    """Greets, and then runs the jobs until one of them is refused, which closes the socket."""
    await socket.accept()
    with contextlib.suppress(WebSocketDisconnect, TimeoutError):
        try:
            visitor, now_ms = await _greet(site, socket), int(time.time() * 1000)
            await send_frame(socket, {"player_id": visitor.player_id, "time_ms": now_ms})
            jobs = jobs_for(visitor)
            if visitor.by_cookie:
                jobs.append(site.sign_outs.refuse_when_added(visitor.token))
            await together(*jobs)
        except Refusal as refusal:
            await send_frame(socket, as_json(refusal))
            code = _TRY_AGAIN_LATER if refusal.reason in _PASSING else _POLICY_VIOLATION
            await socket.close(code, refusal.reason.name)


async def _greet(site: Site, socket: WebSocket) -> Visitor:
    try:
        greeting = await within(GREETING_TIMEOUT_S, receive(socket))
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


async def send_frame(socket: WebSocket, frame: object) -> None:
    await within(outbox.SEND_TIMEOUT_S, socket.send_text(dumps(frame)))
