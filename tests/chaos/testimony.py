"""What the clients of one table saw and were told, in a few bytes for each hand."""

import time
from array import array
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from zlib import crc32

from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED
from greekholdem.v1.table_pb2 import TableUpdate


def mark_of(event: Event) -> int:
    return crc32(event.SerializeToString())


class Sighting:
    """One player's view of a table."""

    def __init__(
        self, table_id: str, player_id: str, react: Callable[[Event], None] | None = None
    ) -> None:
        self._react = react
        self._hand_seq = self._due_seq = 1
        self.table_id, self.player_id = table_id, player_id
        self.marks = array("I")  # Of each event, in order.
        self.cards: dict[int, str] = {}  # By hand.
        self.complaints: list[str] = []
        self.heard_at_s = time.monotonic()
        self.longest_stall_s = 0.0
        self.closed = False

    def rewind(self) -> int:
        """Where to resume: at the latest deal, so that its cards and events are told twice."""
        self._due_seq = self._hand_seq
        return self._hand_seq

    def see(self, update: TableUpdate) -> None:
        marks, known = self.marks, len(self.marks)
        for event in update.events[:]:
            seq = event.seq
            if seq != self._due_seq:
                self.complaints.append(f"history: event {seq} came in place of {self._due_seq}")
                return
            self._due_seq += 1
            if seq <= len(marks):
                if marks[seq - 1] != mark_of(event):
                    self.complaints.append(f"history: event {seq} changed after it was seen")
                continue
            marks.append(mark_of(event))
            if event.HasField("hand_started"):
                self._hand_seq = seq
            if self._react:
                self._react(event)
        for hole in update.hole_cards:
            cards = " ".join(card.text for card in hole.cards)
            if hole.player_id != self.player_id or self.cards.setdefault(hole.hand, cards) != cards:
                self.complaints.append(f"cards: other hole cards came for hand {hole.hand}")
        if len(marks) > known:
            now_s = time.monotonic()
            if known:
                self.longest_stall_s = max(self.longest_stall_s, now_s - self.heard_at_s)
            self.heard_at_s = now_s
            self.closed = update.events[-1].status_changed.status == TABLE_STATUS_CLOSED


@dataclass
class Testimony:
    sightings: list[Sighting] = field(default_factory=list)
    # Five numbers for each acknowledged action: hand, turn, move, raise_to, and the reply's seq.
    actions: "array[int]" = field(default_factory=lambda: array("q"))
    purchases: Counter[tuple[str, int]] = field(default_factory=Counter)  # Player and amount.
    departures: Counter[str] = field(default_factory=Counter)
    deposits: dict[str, int] = field(default_factory=dict)
    complaints: list[str] = field(default_factory=list)
    unanswered: int = 0
