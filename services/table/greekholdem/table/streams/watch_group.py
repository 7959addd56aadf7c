"""The watches of one table on one stream that share updates. Any other watch is a group of one.

Nearly always they all wait for the same event. The group then keeps that place for them, and a
batch costs the same however many they are. It gives the place back before any of them needs it.
"""

from greekholdem.runtime.errors import Refusal
from greekholdem.table.streams.batch import EventBatch, addressed_to
from greekholdem.table.streams.outbound import Outbound
from greekholdem.table.streams.watch import Watch


class WatchGroup:
    __slots__ = ("_address", "_next_seq", "_outbound", "watches")

    def __init__(self, outbound: Outbound) -> None:
        self.watches: dict[Watch, None] = {}  # a set that keeps its order
        self._outbound = outbound
        self._next_seq = 0  # while each watch keeps its own place
        self._address = b""  # of them all

    def add(self, watch: Watch) -> None:
        self._separate()
        self.watches[watch] = None
        self._address = b""

    def remove(self, watch: Watch) -> None:
        self._separate()
        del self.watches[watch]
        self._address = b""

    def offer(self, batch: EventBatch) -> None:
        if batch.first_seq == self._next_seq and not (batch.hands or batch.closes):
            self._next_seq = batch.last_seq + 1
            self._outbound.update(self._address + batch.public)
        else:
            self._offer_to_each(batch)

    def log_reaches(self, seq: int) -> None:
        if seq >= self._next_seq:
            self._separate()
            for watch in self.watches:
                watch.log_reaches(seq)

    def end_if_caught_up(self, seq: int, why: Refusal) -> None:
        self._separate()
        for watch in tuple(self.watches):
            watch.end_if_caught_up(seq, why)

    def _offer_to_each(self, batch: EventBatch) -> None:
        self._separate()
        next_seq, sharing = batch.last_seq + 1, []
        for watch in tuple(self.watches):  # a watch may end on this batch
            if watch.waits_for(batch.first_seq) and batch.is_all_public_for(watch.viewer.player_id):
                watch.skip_to(next_seq)
                sharing.append(watch.viewer.watch_id)
            else:
                watch.offer(batch)
        if sharing:
            self._outbound.update(addressed_to(sharing) + batch.public)
        if self.watches and all(watch.waits_for(next_seq) for watch in self.watches):
            self._next_seq = next_seq
            if not self._address:
                self._address = addressed_to([watch.viewer.watch_id for watch in self.watches])

    def _separate(self) -> None:
        if self._next_seq:
            for watch in self.watches:
                watch.skip_to(self._next_seq)
            self._next_seq = 0
