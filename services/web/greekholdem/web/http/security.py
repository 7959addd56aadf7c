"""Checks each request's host and origin, and adds security headers to its response.

A browser names the host that it meant and the page that made it ask, and no page can forge
either. So a request for another host (DNS rebinding) is refused, and so is any change or
WebSocket that another site's page asks for. Forms therefore need no token of their own.
"""

import time
from collections.abc import Collection

from prometheus_client import Counter, Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEALTH_PATH = "/healthz"
GATEWAY_PATH = "/v1/play"
CHAT_PATH = "/v1/chat"
SIGN_IN_PATH = "/sign-in"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_HSTS = {"Strict-Transport-Security": "max-age=31536000"}

_REQUESTS = Counter("greekholdem_http_requests", "Answered HTTP requests.", ["status"])
_SECONDS = Histogram("greekholdem_http_request_seconds", "Time to begin an HTTP answer.")
for _status in "2345":
    _REQUESTS.labels(f"{_status}xx")


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, own: Collection[str], allowed: Collection[str]) -> None:
        self._app = app
        self._own = own
        self._allowed = allowed
        self._hosts = {origin.partition("://")[2] for origin in own}
        secure = all(origin.startswith("https:") for origin in own)
        self._headers = _HEADERS | _HSTS if secure else _HEADERS

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began_s = time.monotonic()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(self._headers)
                # A static file is checked again at each use, so a page never mixes two releases.
                headers.setdefault("Cache-Control", "no-cache" if "etag" in headers else "no-store")
                _REQUESTS.labels(f"{message['status'] // 100}xx").inc()
                _SECONDS.observe(time.monotonic() - began_s)
            await send(message)

        refusal = self._refusal(scope)
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # Before the handshake, this is a 403.
        elif scope["type"] == "websocket":
            await self._app(scope, receive, send)
        else:
            await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers, path, method = Headers(scope=scope), scope["path"], scope.get("method")
        if path != HEALTH_PATH and headers.get("host", "").lower() not in self._hosts:
            return PlainTextResponse("This server does not answer to that host name.\n", 421)
        origin = headers.get("origin")
        if method in ("GET", "HEAD") or origin in self._own:
            return None
        if path in (GATEWAY_PATH, CHAT_PATH, SIGN_IN_PATH) and origin in self._allowed:
            return None
        if path in (GATEWAY_PATH, CHAT_PATH) and origin is None:
            return None  # Not a browser. It must bring a token.
        return PlainTextResponse("Requests from another site are refused.\n", 403)
