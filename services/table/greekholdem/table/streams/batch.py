"""A run of events, encoded once for every watcher of its table."""

from collections.abc import Sequence
from functools import lru_cache

from google.protobuf.message import Message

from greekholdem.internal.v1.encoded_pb2 import EncodedWatchUpdate, SkimmedEvents
from greekholdem.table.log import encoding
from greekholdem.v1.dealing_pb2 import HoleCards
from greekholdem.v1.events_pb2 import Event, HandStarted, StatusChanged
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED
from greekholdem.v1.table_pb2 import TableUpdate, WatchUpdate
from greekholdem.wire.facts import content

HEADERS_REMEMBERED = 4096


class EventBatch:
    __slots__ = ("_events", "anonymous", "closes", "first_seq", "hands", "last_seq", "public")

    def __init__(
        self, first_seq: int, last_seq: int, facts: Sequence[Message | None], events: bytes
    ) -> None:
        """`events` is a `TableUpdate`. Of its facts, only starts of hands and statuses matter."""
        self._events = events
        self.public = for_watchers(events)
        self.first_seq = first_seq
        self.last_seq = last_seq
        self.closes = self.anonymous = False
        # The hands that start here, with their players: these are owed hole cards.
        self.hands: dict[int, set[str]] = {}
        for fact in facts:
            if type(fact) is HandStarted:
                self.hands[fact.hand] = {player.player_id for player in fact.seats}
                self.anonymous = fact.config.anonymous
            elif type(fact) is StatusChanged and fact.status == TABLE_STATUS_CLOSED:
                self.closes = True  # In a log of the first release, shown cards may follow it.

    @staticmethod
    def of(events: Sequence[Event]) -> "EventBatch":
        encoded = TableUpdate(events=events).SerializeToString()
        return EventBatch(events[0].seq, events[-1].seq, list(map(content, events)), encoded)

    @staticmethod
    def of_row(row: bytes) -> "EventBatch":
        """From another node. Its events go on to the watchers as that node encoded them."""
        skimmed = SkimmedEvents.FromString(row)
        if skimmed.version != encoding.VERSION:
            return EventBatch.of(encoding.decode(row))
        events = skimmed.events
        facts = [*events.hand_started, *events.status_changed]
        return EventBatch(events.seq[0], events.seq[-1], facts, encoding.as_update(row))

    def is_all_public_for(self, player_id: str | None) -> bool:
        """True if it surely brings that viewer no cards, and does not end their watch."""
        for players in self.hands.values():
            if player_id in players or (player_id and self.anonymous):
                return False
        return not self.closes

    def with_cards(self, cards: Sequence[HoleCards]) -> bytes:
        return for_watchers(self._events + TableUpdate(hole_cards=cards).SerializeToString())

    def starting_at(self, seq: int) -> "EventBatch":
        if seq == self.first_seq:
            return self
        return EventBatch.of(TableUpdate.FromString(self._events).events[seq - self.first_seq :])

    def ending_before(self, seq: int) -> "EventBatch":
        if seq > self.last_seq:
            return self
        return EventBatch.of(TableUpdate.FromString(self._events).events[: seq - self.first_seq])


def addressed_to(watch_ids: Sequence[int]) -> bytes:
    """What `for_watchers` leaves out."""
    return WatchUpdate(watch_id=watch_ids[0], also_watch_ids=watch_ids[1:]).SerializeToString()


def for_watchers(update: bytes) -> bytes:
    """A `TableUpdate` as a `WatchUpdate` that lacks only its watch's id."""
    return _header(len(update)) + update


@lru_cache(HEADERS_REMEMBERED)
def _header(size: int) -> bytes:
    return EncodedWatchUpdate(update=bytes(size)).SerializeToString()[:-size]
