"""An identity provider's keys, from its JWKS address.

- One task fetches them, in a thread. However many unknown keys are named, fetches stay apart.
- A failed fetch changes nothing, so the last keys serve through the provider's outage.
- A token is called bad for its key only after a fetch that began once that key had been named.
"""

import asyncio
import json
import time
import urllib.request
from contextlib import suppress
from typing import Any, Self

import jwt
import structlog
from prometheus_client import Counter

from greekholdem.runtime.auth.token_keys import TokenKey, UnknownKey
from greekholdem.runtime.config import web_urls
from greekholdem.runtime.errors import SetupError

REFRESH_S = 60.0
MIN_FETCH_GAP_S = 2.0
FETCH_TIMEOUT_S = 3.0
STARTUP_PATIENCE_S = 30.0
MAX_DOCUMENT_BYTES = 1024 * 1024
MAX_UNKNOWN_KEY_IDS = 1000

_log = structlog.get_logger()
_FAILURES = Counter("greekholdem_jwks_failures", "Failed fetches of the identity provider's keys.")


class ProviderKeys:
    """Kept current for the length of an `async with`. Unless `needed`, it may begin with none."""

    def __init__(
        self, url: str, setting: str, *, patient: bool = True, needed: bool = True
    ) -> None:
        self._needed = needed
        self.withdrawals = 0
        self._patient = patient
        self._url = url
        self._setting = setting
        self._opener = _opener(url, setting)
        self._keys: dict[str, TokenKey] = {}
        self._named: set[str] = set()  # unknown, and not yet looked for
        self._absent: set[str] = set()  # looked for, and not there
        self._wanted = asyncio.Event()
        self._next_fetch = asyncio.Event()

    async def __aenter__(self) -> Self:
        # Without keys it would refuse everyone, and a rolling upgrade would put it in service.
        give_up_at = time.monotonic() + STARTUP_PATIENCE_S
        while (problem := await self._refresh()) and self._needed:
            if not self._patient or time.monotonic() > give_up_at:
                raise SetupError(f"cannot use {self._setting}: {problem}")
            await asyncio.sleep(MIN_FETCH_GAP_S)
        if self._needed and not self._keys:
            raise SetupError(f"{self._setting} lists no Ed25519, ECDSA or RSA signing key")
        self._keeper = asyncio.create_task(self._keep_current())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._keeper.cancel()

    def key_for(self, token: str) -> TokenKey:
        key_id = jwt.get_unverified_header(token).get("kid", "")
        if key := self._keys.get(key_id):
            return key
        if not key_id:
            if len(self._keys) == 1:
                return next(iter(self._keys.values()))
            if not self._keys:
                self._wanted.set()
                raise UnknownKey(self._next_fetch)
            raise jwt.InvalidTokenError("it does not name its key")
        self._wanted.set()
        if key_id in self._absent:
            raise jwt.InvalidTokenError("the issuer does not list its key")
        if len(self._named) < MAX_UNKNOWN_KEY_IDS:
            self._named.add(key_id)
        raise UnknownKey(self._next_fetch)

    async def _keep_current(self) -> None:
        while True:
            await asyncio.sleep(MIN_FETCH_GAP_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(REFRESH_S - MIN_FETCH_GAP_S):
                    await self._wanted.wait()
            self._wanted.clear()
            await self._refresh()

    async def _refresh(self) -> str | None:
        """Gives what went wrong, if anything did."""
        named, self._named = self._named, set()
        done, self._next_fetch = self._next_fetch, asyncio.Event()
        try:
            keys = await asyncio.to_thread(self._fetch)
        except Exception as error:  # whatever the provider sends, the next fetch must happen
            _FAILURES.inc()
            _log.warning(
                "cannot fetch the identity provider's keys",
                setting=self._setting,
                error=repr(error),
            )
            return repr(error)
        finally:
            done.set()
        if withdrawn := {key_id for key_id, key in self._keys.items() if keys.get(key_id) != key}:
            self.withdrawals += 1
            _log.info("the identity provider withdrew keys", key_ids=sorted(withdrawn))
        if len(self._absent) >= MAX_UNKNOWN_KEY_IDS:
            self._absent.clear()
        self._keys, self._absent = keys, (self._absent | named | withdrawn) - keys.keys()
        return None

    def _fetch(self) -> dict[str, TokenKey]:
        give_up_at = time.monotonic() + FETCH_TIMEOUT_S
        body = b""
        with self._opener.open(self._url, timeout=FETCH_TIMEOUT_S) as response:
            while piece := response.read1(MAX_DOCUMENT_BYTES):
                body += piece
                if len(body) > MAX_DOCUMENT_BYTES or time.monotonic() > give_up_at:
                    raise ValueError("the answer is too large or too slow")
        match json.loads(body):
            case {"keys": list(entries)}:
                return dict(filter(None, map(_signing_key, entries)))
        raise ValueError("the answer is not a JSON Web Key Set")


def _signing_key(entry: Any) -> tuple[str, TokenKey] | None:
    """A set may also list keys for encryption, and kinds that we do not know."""
    if not isinstance(entry, dict) or entry.get("use", "sig") != "sig":
        return None
    try:
        key = TokenKey.of(jwt.PyJWK(entry).key)
    except (jwt.PyJWTError, SetupError, ValueError, TypeError, KeyError, NotImplementedError):
        return None
    allowed = tuple(name for name in key.algorithms if entry.get("alg", name) == name)
    return (str(entry.get("kid", "")), TokenKey(key.public, allowed)) if allowed else None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """One could lead from https to http."""


def _opener(url: str, setting: str) -> urllib.request.OpenerDirector:
    try:
        web_urls.check(url)
    except ValueError as error:
        raise SetupError(f"{setting} {error}") from None
    proxies = urllib.request.ProxyHandler({} if web_urls.is_local(url) else None)
    opener = urllib.request.build_opener(proxies, _NoRedirects)
    opener.addheaders = [("User-Agent", "greekholdem"), ("Accept", "application/json")]
    return opener
