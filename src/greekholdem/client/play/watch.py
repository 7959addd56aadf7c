"""Following one table on the `Play` stream, with no gap and no repeat across connections."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

from greekholdem.client.connection.retries import PASSING, delay_s
from greekholdem.client.connection.stream import PlayStream
from greekholdem.client.play.feed import Feed, Signal
from greekholdem.client.play.view import CHANGES, TableView, texts, view_of
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.dealing_pb2 import HoleCards
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED

# A resumed watch that lasts this long has worked, even if its table had no events.
STEADY_AFTER_S = 10.0

_KINDS = frozenset(field.name for field in Event.DESCRIPTOR.oneofs_by_name["fact"].fields)


class Follower:
    """One watch. `reactions` are called with each event's fact, and `updated` after each batch."""

    table: TableView  # Set once `started` has returned.

    def __init__(
        self,
        stream: PlayStream,
        watches: dict[int, "Follower"],
        player_id: str,
        table_id: str,
        allow_tournament: bool = False,
    ) -> None:
        self._stream = stream
        self._watches = watches
        self._table_id = table_id
        self._allow_tournament = allow_tournament
        self._watch_id = 0
        self._next_seq = 0
        self._feeds: list[tuple[frozenset[str], Feed[Event]]] = []
        self._progress = Signal()
        self._failures = 0
        self._first_failure_s = self._last_failure_s = 0.0
        self.player_id = player_id
        self.reactions: dict[str | None, Callable[[Any], None]] = {}
        self.updated: Callable[[], None] = lambda: None
        self.dealt: Callable[[HoleCards], None] = lambda _: None
        self.hole_cards: tuple[int, tuple[str, ...]] = (0, ())  # With their hand's number.
        self.known_seq = 0  # How far the log is known to reach. Short of it, we are catching up.
        self.ended = False
        self.error: Exception | None = None

    async def started(self) -> None:
        self.request()
        try:
            await self.until(lambda: self._next_seq > 0)
        except BaseException:
            self.stop()
            raise

    async def until(self, condition: Callable[[], bool]) -> None:
        """Returns early if the watch has come to a proper end, and raises if it has failed."""
        while not condition():
            if self.error:
                raise self.error
            if self.ended:
                return
            await self._progress.wait()

    def events(self, kinds: tuple[str, ...]) -> AsyncIterator[Event]:
        if unknown := set(kinds) - _KINDS:
            raise ValueError(f"{min(unknown)!r} is not one of {', '.join(sorted(_KINDS))}")
        feed: Feed[Event] = Feed()
        if self.ended:
            feed.end(self.error)
        self._feeds = [entry for entry in self._feeds if not entry[1].ended]
        self._feeds.append((frozenset(kinds), feed))
        return feed.read()

    def request(self) -> None:
        """Asks for the next events under a new id, so that older updates are ignored."""
        self._unlist()
        request = pb.SubscribeRequest(table_id=self._table_id, from_seq=self._next_seq)
        request.share_updates, request.allow_tournament = True, self._allow_tournament
        self._watch_id = self._stream.send(self.player_id, self._answered, watch=request)
        self._watches[self._watch_id] = self

    def restart(self) -> None:
        """Like `request`, where the server may still be serving the old watch."""
        self._unwatch()
        self.request()

    def _answered(self, result: pb.Reply | Exception) -> None:
        hidden = isinstance(result, Refusal) and result.reason is Reason.FORBIDDEN
        if hidden and self._next_seq and not self.reactions:
            self._next_seq = 0  # The house keeps what a spectator has missed from them.
            self.request()
        elif isinstance(result, Exception):
            self.end(result)
        else:
            self.known_seq = result.seq

    def interrupted(self, refusal: Refusal) -> None:
        """The server has ended the watch."""
        now = time.monotonic()
        if not self._failures or now - self._last_failure_s > STEADY_AFTER_S:
            self._failures, self._first_failure_s = 0, now
        self._last_failure_s = now
        passing = refusal.reason in PASSING or refusal.reason is Reason.NOT_ATTACHED
        if passing and now - self._first_failure_s < self._stream.patience_s:
            delay = delay_s(self._failures)
            asyncio.get_running_loop().call_later(delay, self._resume, self._watch_id)
            self._failures += 1
        else:
            self.end(refusal)

    def _resume(self, watch_id: int) -> None:
        if watch_id in self._watches:
            self.request()

    def apply(self, update: pb.TableUpdate) -> None:
        self._failures = 0
        if not self._next_seq:
            if not update.HasField("state"):
                return
            self.table = view_of(update.state)
            self._next_seq = self.table.seq + 1
        table, reactions, feeds = self.table, self.reactions, self._feeds
        # Slices, because ending a loop over a protobuf list costs as much as an event does.
        for event in update.events[:]:
            if (seq := event.seq) != self._next_seq:
                if seq < self._next_seq:
                    continue
                self.restart()
                break
            table.seq, self._next_seq = seq, seq + 1
            kind = event.WhichOneof("fact")
            for kinds, feed in feeds:
                if not kinds or kind in kinds:
                    feed.put(event)
            if change := CHANGES.get(kind):
                change(table, getattr(event, kind or ""))
            if kind in reactions:
                reactions[kind](getattr(event, kind or ""))
                if self.ended:
                    return
        for hole in update.hole_cards[:]:
            self.dealt(hole)
            if hole.hand >= self.hole_cards[0]:
                self.hole_cards = (hole.hand, texts(hole.cards))
        if table.status == TABLE_STATUS_CLOSED:
            self.stop()
        else:
            self.updated()
            self._progress.wake()

    def stop(self) -> None:
        if not self.ended:
            self._unwatch()
            self.end()

    def end(self, error: Exception | None = None) -> None:
        if self.ended:
            return
        self.ended, self.error = True, error
        self._unlist()
        for _, feed in self._feeds:
            feed.end(error)
        self.updated()
        self._progress.wake()

    def _unwatch(self) -> None:
        # The only refusal is that the watch has already gone.
        unwatch = pb.Unwatch(watch_id=self._watch_id)
        self._stream.send(self.player_id, lambda _: None, unwatch=unwatch)

    def _unlist(self) -> None:
        self._stream.forget(self._watch_id)
        self._watches.pop(self._watch_id, None)


class Watch:
    """A spectator's place at a table."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    @property
    def table(self) -> TableView:
        """The table as of the latest event received, which may be ahead of the one being read."""
        return self._follower.table

    def events(self, *kinds: str) -> AsyncIterator[Event]:
        """The events after `table.seq` as it is at this call, or only such as "hand_ended"."""
        return self._follower.events(kinds)

    def close(self) -> None:
        self._follower.stop()
