"""One node's copies of the lists that its watchers need: tables' messages, or players' mutes.

A list is read once however many follow it, and only when its version has changed. The bus says
which have, and since it may lose that, every version is also polled.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, NoReturn, TypeVar

from greekholdem.runtime.concurrency.periodic import repeat
from greekholdem.runtime.concurrency.tasks import loop_time

POLL_S = 2
REST_S = 0.05  # after each read, so that no amount of talk keeps the node or the database busy
LISTS_PER_READ = 50

T = TypeVar("T")


@dataclass
class Copy(Generic[T]):
    value: T | None = None  # None until it has been read
    version: int | None = None
    followers: set[asyncio.Event] = field(default_factory=set)


class Copies(Generic[T]):
    def __init__(
        self,
        versions: Callable[[Sequence[str]], Awaitable[Mapping[str, int]]],
        read: Callable[[Sequence[str]], Awaitable[Mapping[str, T]]],
    ) -> None:
        """Both give an answer for every key."""
        self._versions = versions
        self._read = read
        self._copies: dict[str, Copy[T]] = {}
        self._doubted: set[str] = set()
        self._wake = asyncio.Event()
        self._poll_at_s = 0.0

    @contextmanager
    def follow(self, key: str, changed: asyncio.Event) -> Iterator[Copy[T]]:
        copy = self._copies.setdefault(key, Copy())
        copy.followers.add(changed)
        self.doubt(key)
        try:
            yield copy
        finally:
            copy.followers.remove(changed)
            if not copy.followers:
                del self._copies[key]

    def doubt(self, key: str) -> None:
        if key in self._copies:
            self._doubted.add(key)
            self._wake.set()

    async def keep_current(self) -> NoReturn:
        await repeat("reading the chat", self._refresh, POLL_S, wake=self._wake)

    async def _refresh(self) -> None:
        doubted, self._doubted = self._doubted, set()
        if loop_time() >= self._poll_at_s:
            doubted, self._poll_at_s = set(self._copies), loop_time() + POLL_S
        if not (copies := {key: self._copies[key] for key in doubted if key in self._copies}):
            return
        try:
            await self._read_changed(copies)
        finally:
            await asyncio.sleep(REST_S)

    async def _read_changed(self, copies: Mapping[str, Copy[T]]) -> None:
        # The versions come first: a list that is newer than its version is only read once more.
        versions = await self._versions(list(copies))
        stale = [key for key, copy in copies.items() if copy.version != versions[key]]
        for at in range(0, len(stale), LISTS_PER_READ):
            for key, value in (await self._read(stale[at : at + LISTS_PER_READ])).items():
                copies[key].value, copies[key].version = value, versions[key]
                for changed in copies[key].followers:
                    changed.set()
