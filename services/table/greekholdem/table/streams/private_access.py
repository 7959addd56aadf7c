"""Who may read a private table: staff, its guests, and whoever still has a seat there.

A table's id says whether it is private, so no other table pays for a look-up. Look-ups are batched,
and take one connection however many ask.
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from greekholdem.runtime.auth.callers import Caller
from greekholdem.runtime.auth.roles import BACK_OFFICE
from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.runtime.concurrency.periodic import attempt
from greekholdem.runtime.errors import Refusal
from greekholdem.table.ports import Catalog, Watcher
from greekholdem.table.requests import no_such_table
from greekholdem.tournament import ids

RECHECK_S = 1
READERS_PER_QUERY = 1000


class Permit(NamedTuple):
    """A stream's right to follow a private table."""

    check: Callable[[], Awaitable[None]]  # It refuses an outsider. Call it before sending anything.
    release: Callable[[], object]


def must_be_guest(caller: Caller, table_id: str) -> bool:
    return ids.is_private(table_id) and caller.roles.isdisjoint(BACK_OFFICE)


class PrivateAccess:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._batcher = Batcher(self._read, READERS_PER_QUERY, sys.maxsize)
        self._followers: dict[object, tuple[Watcher, Callable[[Refusal], None]]] = {}
        self._rechecking: asyncio.Task[None] | None = None

    async def admits(self, caller: Caller, table_id: str) -> bool:
        if not must_be_guest(caller, table_id):
            return True
        return await self._admits(table_id, caller.player_id)

    async def require(self, caller: Caller, table_id: str) -> None:
        if not await self.admits(caller, table_id):
            raise no_such_table(table_id)

    def permit(
        self, table_id: str, player_id: str | None, ended: Callable[[Refusal], None]
    ) -> Permit:
        """Between its check and its release, `ended` is called if the player loses the right."""
        handle = object()

        async def check() -> None:
            if not (player_id and await self._admits(table_id, player_id)):
                raise no_such_table(table_id)
            self._followers[handle] = (table_id, player_id), ended
            if self._rechecking is None or self._rechecking.done():
                self._rechecking = asyncio.create_task(self._keep_rechecking())

        return Permit(check, lambda: self._followers.pop(handle, None))

    async def _admits(self, table_id: str, player_id: str | None) -> bool:
        return player_id is not None and await self._batcher.submit((table_id, player_id))

    async def _read(self, readers: Sequence[Watcher]) -> list[bool]:
        admitted = await self._catalog.guests(set(readers), or_seated=True)
        return [reader in admitted for reader in readers]

    async def _keep_rechecking(self) -> None:
        while self._followers:
            await asyncio.sleep(RECHECK_S)
            await attempt("checking who watches private tables", self._recheck())

    async def _recheck(self) -> None:
        known = dict(self._followers)
        admitted = await asyncio.gather(*(self._batcher.submit(who) for who, _ in known.values()))
        for (handle, ((table_id, _), ended)), still in zip(known.items(), admitted, strict=True):
            if not still and handle in self._followers:
                del self._followers[handle]
                ended(no_such_table(table_id))
