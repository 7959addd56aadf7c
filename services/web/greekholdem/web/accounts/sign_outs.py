"""The tokens that have signed out at this process, so that a copy of their cookie is no use."""

import asyncio
import hashlib
import time
from typing import NoReturn
from weakref import WeakValueDictionary

from greekholdem.runtime.errors import Reason, Refusal

MAX_REMEMBERED = 100_000


class SignOuts:
    def __init__(self) -> None:
        self._until_s: dict[bytes, float] = {}  # oldest first
        self._awaited: WeakValueDictionary[bytes, asyncio.Event] = WeakValueDictionary()

    def __contains__(self, token: str) -> bool:
        return self._until_s.get(_digest(token), 0) > time.time()

    def add(self, token: str, until_s: float) -> None:
        self._until_s[digest := _digest(token)] = until_s
        if len(self._until_s) > MAX_REMEMBERED:
            del self._until_s[next(iter(self._until_s))]
        if added := self._awaited.pop(digest, None):
            added.set()

    def remove(self, token: str) -> None:
        self._until_s.pop(_digest(token), None)

    async def refuse_when_added(self, token: str) -> NoReturn:
        if token not in self:
            added = self._awaited.setdefault(_digest(token), asyncio.Event())
            await added.wait()
        raise Refusal(Reason.UNAUTHENTICATED, "you have signed out")


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
