"""Signed calls over HTTP. Each is bounded in time and in size, and follows no redirect."""

import asyncio
import ssl
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import httpx
from standardwebhooks import Webhook

from greekholdem.runtime.config import web_urls
from greekholdem.wallet.operators.answers import ANSWER_TIMEOUT_S, Answer
from greekholdem.wallet.operators.config import Endpoint
from greekholdem.wallet.operators.connecting import look_up_apart

MAX_ANSWER_BYTES = 16 * 1024
IDLE_CONNECTIONS = 32
IDLE_S = 2  # less than servers commonly allow, so that none closes a connection as we use it

_HEADERS = {
    "content-type": "application/json",
    "accept-encoding": "identity",  # A compressed answer's size says nothing of its real one.
    "user-agent": "greekholdem",
}


def signed(secrets: Sequence[str], id_: str, body: str, at: datetime) -> dict[str, str]:
    """With every secret, so that the operator may hold either while they rotate."""
    return {
        "webhook-id": id_,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(id_, at, body) for secret in secrets),
    }


class Http:
    def __init__(self) -> None:
        self._clients: dict[tuple[str, Path | None], httpx.AsyncClient] = {}

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def send(
        self, to: Endpoint, name: str, id_: str, body: str, timeout_s: float = ANSWER_TIMEOUT_S
    ) -> Answer:
        """`name` is a call of the wallet's, or "webhook"."""
        url = to.webhook_url if name == "webhook" else to.wallet_url and f"{to.wallet_url}/{name}"
        if not url:
            return Answer(0, "the operators' file has no URL for it")
        headers = signed(to.secrets, id_, body, datetime.now(UTC))
        return await self.post(url, to.ca_file, headers, body, timeout_s)

    async def post(
        self,
        url: str,
        ca_file: Path | None,
        headers: Mapping[str, str],
        body: str,
        timeout_s: float = ANSWER_TIMEOUT_S,
    ) -> Answer:
        try:
            request = self._client(url, ca_file).stream("POST", url, headers=headers, content=body)
            async with asyncio.timeout(timeout_s), request as response:
                received = b""
                async for piece in response.aiter_raw():
                    received += piece
                    if len(received) > MAX_ANSWER_BYTES:
                        too_long = f"(a body of over {MAX_ANSWER_BYTES} bytes)"
                        return Answer(response.status_code, too_long)
                return Answer(response.status_code, received.decode("utf-8-sig", "replace"))
        except TimeoutError:
            return Answer(0, f"no answer in {timeout_s:g} s")
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            return Answer(0, f"no answer: {str(error) or type(error).__name__}")

    def _client(self, url: str, ca_file: Path | None) -> httpx.AsyncClient:
        """One for each URL, since a pool slows down with all the connections that hang in it."""
        if (url, ca_file) not in self._clients:
            self._clients[url, ca_file] = httpx.AsyncClient(
                headers=_HEADERS,
                verify=url.lower().startswith("https:")
                and ssl.create_default_context(cafile=ca_file),
                timeout=None,
                limits=httpx.Limits(
                    max_connections=None,
                    max_keepalive_connections=IDLE_CONNECTIONS,
                    keepalive_expiry=IDLE_S,
                ),
                trust_env=not web_urls.is_local(url),
            )
            look_up_apart(self._clients[url, ca_file])
        return self._clients[url, ca_file]
