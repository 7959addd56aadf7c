"""Tells those who watch the lobby how it has changed.

- One round serves them all. It finds a change once, and encodes it once for each filter. A watcher
  whom it does not concern is not woken.
- Nothing queues for a slow watcher. The round passes over one who is still writing, and a later
  round tells them the difference from the listing that they last heard of.
- Messages go out a few at a time, so that play goes on between them.
"""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from typing import NamedTuple

from greekholdem.runtime.concurrency.periodic import attempt
from greekholdem.runtime.concurrency.tasks import loop_time
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table import metrics
from greekholdem.table.lobby.filters import Filter
from greekholdem.table.lobby.read_model import Listed, Listing, ReadModel
from greekholdem.v1.lobby_pb2 import WatchTablesResponse

WATCH_INTERVAL_S = 0.5
MAX_TABLES_PER_MESSAGE = 2000
MAX_STALE_S = 3  # Every watcher who is sent away asks for the whole list again, so not at once.
# After this much of any kind of work, sending rests.
MESSAGES_AT_ONCE = 20
BYTES_AT_ONCE = 1024 * 1024
TABLES_FILTERED_AT_ONCE = 5000
REST_S = 0.01
MAX_BYTES_REMEMBERED = 16 * 1024 * 1024
MAX_FILTERS_REMEMBERED = 1000

_NOTHING = Listing({})
_MORE = WatchTablesResponse(more=True).SerializeToString()

_Change = tuple[Listed | None, Listed | None]  # a table as it was, and as it is


class Encoded(NamedTuple):
    """Stands in for a `WatchTablesResponse`."""

    message: bytes

    def SerializeToString(self) -> bytes:
        return self.message


class Watcher:
    def __init__(self, wanted: Filter) -> None:
        self.wanted = wanted
        self.told = _NOTHING
        self.waiting: asyncio.Future[Sequence[Encoded]] | None = None
        self.refusal: Refusal | None = None

    def tell(self, messages: Sequence[Encoded]) -> None:
        waiting, self.waiting = self.waiting, None
        if waiting and not waiting.done():
            waiting.set_result(messages)

    def end(self, why: Refusal) -> None:
        self.refusal = why
        self.tell(())


class Watchers:
    def __init__(self, model: ReadModel) -> None:
        self._model = model
        self._watchers: dict[Watcher, None] = {}
        self._rounds: asyncio.Task[None] | None = None
        self._stopping: Refusal | None = None
        self._first_lists = _Encoder()
        self._joining = asyncio.Lock()

    def stop(self) -> None:
        self._stopping = Refusal(Reason.UNAVAILABLE, "this node is stopping; connect again")
        for watcher in self._watchers:
            watcher.end(self._stopping)

    async def follow(self, watcher: Watcher) -> AsyncGenerator[Encoded, None]:
        """The list, and then its changes, until the watcher is ended."""
        if self._stopping:
            raise self._stopping
        self._watchers[watcher] = None
        if self._rounds is None:
            self._rounds = asyncio.create_task(self._run_rounds())
        try:
            with metrics.LOBBY_WATCHERS.track_inprogress():
                messages = await self._first_list(watcher)
                while not watcher.refusal:
                    for message in messages:
                        yield message
                    messages = ()  # or an idle watcher would keep them in memory
                    if not watcher.refusal:
                        watcher.waiting = asyncio.get_running_loop().create_future()
                        messages = await watcher.waiting
                raise watcher.refusal
        finally:
            del self._watchers[watcher]
            if self._rounds and not self._watchers:
                self._rounds.cancel()
                self._rounds, self._first_lists = None, _Encoder()

    async def _first_list(self, watcher: Watcher) -> Sequence[Encoded]:
        """One at a time, since a whole list is large and thousands may connect at once."""
        await self._model.fresh()
        async with self._joining:
            if watcher.refusal:
                return ()
            await self._first_lists.rest()
            watcher.told = self._model.latest
            messages = self._first_lists.messages(_NOTHING, watcher.told, watcher.wanted)
        return messages or [Encoded(b"")]

    async def _run_rounds(self) -> None:
        read_at_s = loop_time()
        while True:
            await asyncio.sleep(WATCH_INTERVAL_S)
            if await attempt("following the lobby", self._round()):
                read_at_s = loop_time()
            elif loop_time() - read_at_s > MAX_STALE_S:
                why = Refusal(Reason.UNAVAILABLE, "this node cannot read the lobby; connect again")
                for watcher in self._watchers:
                    watcher.end(why)

    async def _round(self) -> None:
        await self._model.fresh()
        now, encoder = self._model.latest, _Encoder()
        # These are picked before any rest, so none of them has heard of a later listing.
        for watcher in [each for each in self._watchers if each.waiting and each.told is not now]:
            messages = encoder.messages(watcher.told, now, watcher.wanted)
            watcher.told = now
            if messages:
                watcher.tell(messages)
            await encoder.rest()


class _Encoder:
    """Works each thing out once, and counts the work since it last rested."""

    def __init__(self) -> None:
        self._new = _NOTHING  # what the two below lead to
        self._changes: dict[Listing, list[_Change]] = {}
        self._messages: dict[tuple[Listing, Filter], list[Encoded]] = {}
        self._bytes = 0
        self._rests_owed = 0.0

    def messages(self, old: Listing, new: Listing, wanted: Filter) -> list[Encoded]:
        full = self._bytes > MAX_BYTES_REMEMBERED or len(self._messages) > MAX_FILTERS_REMEMBERED
        if full or new is not self._new:
            self._new, self._changes, self._messages, self._bytes = new, {}, {}, 0
        if (changes := self._changes.get(old)) is None:
            changes = self._changes[old] = _changes(old, new)
            self._rests_owed += len(new.tables) / TABLES_FILTERED_AT_ONCE
        if (messages := self._messages.get((old, wanted))) is None:
            messages = self._messages[old, wanted] = _encode(changes, wanted)
            self._bytes += sum(len(message) for (message,) in messages)
            self._rests_owed += len(changes) / TABLES_FILTERED_AT_ONCE
        for (message,) in messages:
            self._rests_owed += max(1 / MESSAGES_AT_ONCE, len(message) / BYTES_AT_ONCE)
        return messages

    async def rest(self) -> None:
        if self._rests_owed >= 1:
            owed, self._rests_owed = self._rests_owed, 0
            await asyncio.sleep(owed * REST_S)


def _changes(old: Listing, new: Listing) -> list[_Change]:
    if not old.tables:
        return [(None, table) for table in new.oldest_first]
    was = old.tables.get
    changed: list[_Change] = [(was(key), t) for key, t in new.tables.items() if t is not was(key)]
    if len(old.tables) + sum(before is None for before, _ in changed) > len(new.tables):
        changed += [(table, None) for key, table in old.tables.items() if key not in new.tables]
    return changed


def _encode(changes: Sequence[_Change], wanted: Filter) -> list[Encoded]:
    parts = []
    for before, after in changes:
        if after and wanted.fits(after):
            parts.append(after.encoded)
        elif before and wanted.fits(before):
            removal = WatchTablesResponse(removed_table_ids=[before.summary.table_id])
            parts.append(removal.SerializeToString())
    size = MAX_TABLES_PER_MESSAGE
    return [
        Encoded(b"".join(parts[at : at + size]) + _MORE * (at + size < len(parts)))
        for at in range(0, len(parts), size)
    ]
