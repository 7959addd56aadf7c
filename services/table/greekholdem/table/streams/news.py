"""A run of events, made ready once for every watcher of its table."""

from collections.abc import Sequence

from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED
from greekholdem.v1.table_pb2 import TableUpdate


class News:
    __slots__ = ("closes", "first_seq", "hands", "last_seq", "size", "update")

    def __init__(self, events: Sequence[Event]) -> None:
        self.update = TableUpdate(events=events)
        self.size = self.update.ByteSize()
        self.first_seq = events[0].seq
        self.last_seq = events[-1].seq
        self.closes = events[-1].status_changed.status == TABLE_STATUS_CLOSED
        # The hands that start here, with their players: these are owed hole cards.
        self.hands = {
            event.hand_started.hand: {player.player_id for player in event.hand_started.seats}
            for event in events
            if event.HasField("hand_started")
        }

    def starting_at(self, seq: int) -> "News":
        return self if seq == self.first_seq else News(self.update.events[seq - self.first_seq :])
