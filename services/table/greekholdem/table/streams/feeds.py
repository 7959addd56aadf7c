"""Brings each table's events to the watches on this node.

They come straight from the commit if this node owns the table, and over Redis if not. Redis may
drop any of them, so the ends of those tables' logs are polled as well. The same poll tells the
watches where each table's owner is.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from functools import partial

import structlog
from google.protobuf.message import Message

from greekholdem.runtime.bus_channels import table_channel
from greekholdem.runtime.concurrency.tasks import loop_time
from greekholdem.runtime.errors import Refusal
from greekholdem.table.deals import Deals
from greekholdem.table.log import encoding
from greekholdem.table.log.batched_reads import BatchedReads
from greekholdem.table.ports import Bus, Log, LogEnd
from greekholdem.table.requests import paid_out
from greekholdem.table.streams.batch import EventBatch
from greekholdem.table.streams.cards import TableCards
from greekholdem.table.streams.reader import Reader
from greekholdem.table.streams.watch import Viewer, Watch
from greekholdem.table.streams.watch_group import WatchGroup
from greekholdem.v1.dealing_pb2 import HoleCards

POLL_S = 0.25
QUICK_POLL_S = 0.02  # while the bus is seen to be losing events
QUICK_POLLS = 50
MAX_WATCHES_PER_READ = 100  # Each may be far behind, and get a whole page of the log.

_log = structlog.get_logger()


@dataclass(slots=True)
class _Feed:
    reader: Reader
    cards: TableCards
    groups: dict[object, WatchGroup] = field(default_factory=dict)
    seq: int = 0

    def add(self, watch: Watch) -> None:
        if (key := _group_key(watch)) not in self.groups:
            self.groups[key] = WatchGroup(watch.viewer.outbound)
        self.groups[key].add(watch)

    def remove(self, watch: Watch) -> None:
        group = self.groups[key := _group_key(watch)]
        group.remove(watch)
        if not group.watches:
            del self.groups[key]

    def offer(self, batch: EventBatch) -> None:
        self.seq = batch.last_seq
        for group in tuple(self.groups.values()):  # a watch may end on this batch
            group.offer(batch)


def _group_key(watch: Watch) -> object:
    return watch.viewer.outbound if watch.viewer.share_updates else watch


class Feeds:
    def __init__(self, log: Log, bus: Bus, deals: Deals, public_address: str = "") -> None:
        self._public_address = public_address
        self._log = log
        self._reads = BatchedReads(log, MAX_WATCHES_PER_READ)
        self._bus = bus
        self._deals = deals
        self._feeds: dict[str, _Feed] = {}
        self._owned: set[str] = set()
        self._watching: Counter[tuple[str, str]] = Counter()

    @property
    def remote(self) -> list[str]:
        """The tables that are watched here, and owned elsewhere."""
        return [table_id for table_id in self._feeds if table_id not in self._owned]

    def watching(self) -> set[tuple[str, str]]:
        """Each table and player that a stream here brings together."""
        return set(self._watching)

    def is_watched(self, table_id: str) -> bool:
        return table_id in self._feeds

    def is_watching(self, table_id: str, player_id: str) -> bool:
        return (table_id, player_id) in self._watching

    def watch(self, table_id: str, from_seq: int, viewer: Viewer) -> Watch:
        if table_id not in self._feeds:
            reader, cards = Reader(self._reads, table_id), TableCards(table_id, self._deals)
            self._feeds[table_id] = _Feed(reader, cards)
            self._resubscribe(table_id)
        feed = self._feeds[table_id]
        watch = Watch(table_id, from_seq, viewer, feed.reader, feed.cards)
        feed.add(watch)
        if viewer.player_id:
            self._watching[table_id, viewer.player_id] += 1
        return watch

    def unwatch(self, watch: Watch) -> None:
        watch.cancel()
        feed = self._feeds[watch.table_id]
        feed.remove(watch)
        if player_id := watch.viewer.player_id:
            self._watching[watch.table_id, player_id] -= 1
            if not self._watching[watch.table_id, player_id]:
                del self._watching[watch.table_id, player_id]
        if not feed.groups:
            del self._feeds[watch.table_id]
            self._resubscribe(watch.table_id)
        elif watch.table_id not in self._owned:
            self._forget_others_cards(watch.table_id)

    def cards(self, table_id: str) -> TableCards:
        feed = self._feeds.get(table_id)
        return feed.cards if feed else TableCards(table_id, self._deals)

    def cards_awaited(self) -> list[Awaitable[object]]:
        return [call for feed in self._feeds.values() for call in feed.cards.awaited()]

    def gained(self, table_id: str, seq: int) -> None:
        """This node now owns the table. Its last owner may have died before it could publish."""
        self._owned.add(table_id)
        self._resubscribe(table_id)
        self._log_reaches(table_id, seq)

    def lost(self, table_id: str) -> None:
        self._owned.discard(table_id)
        self._forget_others_cards(table_id)
        self._resubscribe(table_id)

    def dealt(self, table_id: str, cards: Sequence[HoleCards]) -> None:
        self.cards(table_id).remember(cards)

    def committed(self, table_id: str, seq: int, facts: Sequence[Message], row: bytes) -> None:
        self._bus.publish(table_channel(table_id), row)
        if feed := self._feeds.get(table_id):
            feed.offer(EventBatch(seq - len(facts) + 1, seq, facts, encoding.as_update(row)))

    async def poll(self) -> None:
        quick_polls = 0
        while True:
            ends = await self._remote_ends()
            self._locate_owners(ends)
            # Waiting before looking gives the bus its chance to deliver what has just been read.
            await asyncio.sleep(QUICK_POLL_S if quick_polls else POLL_S)
            missed = [self._log_reaches(table_id, end.seq) for table_id, end in ends.items()]
            for table_id, end in ends.items():
                if end.paid_out and (feed := self._feeds.get(table_id)):
                    for group in tuple(feed.groups.values()):
                        group.end_if_caught_up(end.seq, paid_out(table_id))
            quick_polls = QUICK_POLLS if any(missed) else max(0, quick_polls - 1)

    async def _remote_ends(self) -> dict[str, LogEnd]:
        try:
            return await self._log.ends(remote) if (remote := self.remote) else {}
        except Exception as error:  # nothing else would start the polling again
            if not isinstance(error, OSError | Refusal):
                _log.exception("polling the logs failed")
            return {}

    def _locate_owners(self, ends: dict[str, LogEnd]) -> None:
        now_s = loop_time()
        for table_id, end in ends.items():
            elsewhere = end.owner_address not in ("", self._public_address)
            if elsewhere and table_id not in self._owned and (feed := self._feeds.get(table_id)):
                for group in feed.groups.values():
                    for watch in group.watches:
                        watch.owned_at(end.owner_address, now_s)

    def _resubscribe(self, table_id: str) -> None:
        if table_id in self._feeds and table_id not in self._owned:
            self._bus.listen(table_channel(table_id), partial(self._receive, table_id))
        else:
            self._bus.ignore(table_channel(table_id))

    def _forget_others_cards(self, table_id: str) -> None:
        self.cards(table_id).keep_only(partial(self.is_watching, table_id))

    def _receive(self, table_id: str, message: bytes) -> None:
        if feed := self._feeds.get(table_id):
            feed.offer(EventBatch.of_row(message))

    def _log_reaches(self, table_id: str, seq: int) -> bool:
        """True if that is more than the feed had received."""
        feed = self._feeds.get(table_id)
        if feed is None:
            return False
        for group in feed.groups.values():
            group.log_reaches(seq)
        missed, feed.seq = feed.seq < seq, max(feed.seq, seq)
        return missed
