"""The tokens that have signed out, so that a copy of their cookie is no use at any process.

The room keeps the list, and has the last word, since a token may have signed in again elsewhere.
This process also remembers those that signed out here, for when the room does not answer.
"""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn

import grpc

from greekholdem.frontend.v1.sign_outs_pb2 import FindSignOutsRequest, SetSignedOutRequest
from greekholdem.frontend.v1.sign_outs_pb2_grpc import SignOutServiceStub
from greekholdem.runtime.concurrency.periodic import repeat
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import MAX_PAGE_SIZE
from greekholdem.web.api import call

MAX_REMEMBERED = 100_000
REFRESH_TOKEN_KEPT_S = 12 * 3600  # from its last use
CHECK_TIMEOUT_S = 1  # If the room is silent, staff still get the charts that show them why.
CHANGE_TIMEOUT_S = 3
POLL_S = 2


class _Unreported(NamedTuple):
    token: str
    refresh_hash: bytes


class SignOuts:
    def __init__(self, tables: grpc.aio.Channel) -> None:
        self._room = SignOutServiceStub(tables)
        self._until_s: dict[bytes, float] = {}  # oldest first
        self._unreported: dict[bytes, _Unreported] = {}
        self._sockets: dict[asyncio.Event, tuple[bytes, str]] = {}

    def remembers(self, token: str) -> bool:
        return self._until_s.get(_digest(token), 0) > time.time()

    async def add(self, token: str, until_s: float, refresh_token: str) -> None:
        self._remember(digest := _digest(token), until_s)
        if refresh_hash := _digest(refresh_token) if refresh_token else b"":
            self._remember(refresh_hash, time.time() + REFRESH_TOKEN_KEPT_S)
        self._unreported[digest] = _Unreported(token, refresh_hash)
        self._end_sockets([digest])
        with suppress(Refusal):  # `keep_current` tries again.
            await self._report(digest)

    async def remove(self, token: str) -> None:
        """It refuses a token that has been revoked."""
        self._until_s.pop(digest := _digest(token), None)
        self._unreported.pop(digest, None)
        try:
            await call(self._room.SetSignedOut, SetSignedOutRequest(), token, CHANGE_TIMEOUT_S)
        except Refusal as refusal:
            if refusal.reason is Reason.UNAUTHENTICATED:
                raise

    async def check(self, token: str, *others: str) -> None:
        """It refuses if the token has been revoked, or if any of them has signed out."""
        tokens = [token, *filter(None, others)]
        digests = list(map(_digest, tokens))
        try:
            found = bool(await self._find(digests, token))
        except Refusal as refusal:
            if refusal.reason is Reason.UNAUTHENTICATED:
                raise
            found = any(map(self.remembers, tokens))
        if found or not self._unreported.keys().isdisjoint(digests):
            raise _signed_out()

    async def refuse_when_added(self, token: str) -> NoReturn:
        self._sockets[added := asyncio.Event()] = _digest(token), token
        try:
            await added.wait()
        finally:
            del self._sockets[added]
        raise _signed_out()

    async def keep_current(self) -> NoReturn:
        await repeat("following sign-outs", self._poll, POLL_S)

    async def _poll(self) -> None:
        for digest in list(self._unreported):
            await self._report(digest)
        sockets = list(dict(self._sockets.values()).items())
        for at in range(0, len(sockets), MAX_PAGE_SIZE):
            batch = sockets[at : at + MAX_PAGE_SIZE]
            # The service may have no token of its own, so one of theirs asks for them all.
            for _, token in reversed(batch):
                try:
                    self._end_sockets(await self._find([digest for digest, _ in batch], token))
                    break
                except Refusal as refusal:
                    if refusal.reason not in (Reason.UNAUTHENTICATED, Reason.LIMIT_EXCEEDED):
                        raise

    async def _report(self, digest: bytes) -> None:
        if due := self._unreported.get(digest):
            request = SetSignedOutRequest(signed_out=True, refresh_token_hash=due.refresh_hash)
            try:
                await call(self._room.SetSignedOut, request, due.token, CHANGE_TIMEOUT_S)
            except Refusal as refusal:
                if refusal.reason not in (Reason.UNAUTHENTICATED, Reason.FORBIDDEN):
                    raise
            self._unreported.pop(digest, None)

    async def _find(self, digests: Sequence[bytes], token: str) -> Sequence[bytes]:
        request = FindSignOutsRequest(token_hashes=digests)
        return (await call(self._room.FindSignOuts, request, token, CHECK_TIMEOUT_S)).token_hashes

    def _remember(self, digest: bytes, until_s: float) -> None:
        self._until_s[digest] = until_s
        if len(self._until_s) > MAX_REMEMBERED:
            del self._until_s[oldest := next(iter(self._until_s))]
            self._unreported.pop(oldest, None)

    def _end_sockets(self, digests: Sequence[bytes]) -> None:
        ended = set(digests)
        for added, (digest, _) in self._sockets.items() if ended else ():
            if digest in ended:
                added.set()


def _signed_out() -> Refusal:
    return Refusal(Reason.UNAUTHENTICATED, "you have signed out")


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
