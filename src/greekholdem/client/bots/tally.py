"""What a run of bots sent and saw."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from greekholdem.client import TableConfig, TableView, Watch
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.tournament_pb2 import TournamentEntry
from greekholdem.wire.hands import HAND_EVENTS

# A story longer than this many moves no longer fits on a screen.
_TELLABLE_MOVES = 16


@dataclass(frozen=True)
class Highlight:
    """One hand as a spectator saw it."""

    table_id: str
    config: TableConfig
    events: list[Event]
    interest: int


@dataclass
class Tally:
    hands: int = 0
    actions: int = 0
    showdowns: int = 0
    side_pots: int = 0
    split_pots: int = 0
    rebuys: int = 0
    voided: int = 0
    deposited: int = 0
    final_balances: int = 0
    rake: int = 0
    jackpot: int = 0  # Its net change.
    jackpot_keys: list[str] = field(default_factory=list)  # Of the settlements that paid it.
    receipts_verified: int = 0
    receipts_failed: int = 0
    longest_stall_s: float = 0.0
    highlight: Highlight | None = field(default=None, repr=False)
    failures: list[str] = field(default_factory=list)  # Why the first failed receipts did.

    @property
    def unaccounted(self) -> int:
        return self.deposited - self.final_balances - self.rake - self.jackpot

    @property
    def sound(self) -> bool:
        return not self.unaccounted and not self.receipts_failed

    def figures(self) -> dict[str, object]:
        figures = {name: value for name, value in vars(self).items() if isinstance(value, int)}
        return {**figures, "longest_stall_s": round(self.longest_stall_s, 3)}


@dataclass
class TournamentTally(Tally):
    """Its `rebuys` are re-entries."""

    tournament_id: str = ""
    currency: str = ""
    prize_pool: int = 0
    shortfall: int = 0
    fees: int = 0
    moves: int = 0
    cancel_reason: str = ""
    places: list[TournamentEntry] = field(default_factory=list, repr=False)

    @property
    def unaccounted(self) -> int:
        return self.deposited + self.shortfall - self.final_balances - self.fees

    def figures(self) -> dict[str, object]:
        places = [
            {"player_id": e.player_id, "place": e.place, "prize": e.prize} for e in self.places
        ]
        return super().figures() | {"tournament_id": self.tournament_id, "places": places}


class Scorer:
    """Counts one table's hands into a tally."""

    def __init__(self, tally: Tally, watch: Watch) -> None:
        self._tally = tally
        self._table = watch.table
        self._events = watch.events(*HAND_EVENTS, "player_left", "chips_added")
        self._progress_at_s: float | None = None
        self.finished = False

    @property
    def stalled_s(self) -> float:
        """How long play has stood still, since the first chips came and until the last went."""
        return 0.0 if self._progress_at_s is None else time.monotonic() - self._progress_at_s

    async def hands(self) -> AsyncIterator[None]:
        """Yields after counting each hand, until the table closes."""
        hand: list[Event] = []
        async for event in self._events:
            self._tally.longest_stall_s = max(self._tally.longest_stall_s, self.stalled_s)
            self._progress_at_s = time.monotonic()
            kind = event.WhichOneof("fact")
            if kind in HAND_EVENTS:
                hand.append(event)
            if kind == "hand_ended":
                _count(self._tally, self._table, hand)
                hand = []
                yield
        self._progress_at_s, self.finished = None, True


async def count_log(tally: Tally, table: TableView, log: AsyncIterator[Event]) -> None:
    """Counts the hands of a table that has closed. Only a wait within a hand is a stall."""
    hand: list[Event] = []
    async for event in log:
        if event.WhichOneof("fact") in HAND_EVENTS:
            if hand:
                stall_s = (event.time_ms - hand[-1].time_ms) / 1000
                tally.longest_stall_s = max(tally.longest_stall_s, stall_s)
            hand.append(event)
        if event.HasField("hand_ended"):
            _count(tally, table, hand)
            hand = []


def _count(tally: Tally, table: TableView, events: list[Event]) -> None:
    end = events[-1].hand_ended
    if end.voided:
        tally.voided += 1
        return
    pots = [event.pot_awarded for event in events if event.HasField("pot_awarded")]
    shown = [result.category for result in end.results if result.category]
    tally.hands += 1
    tally.rake += end.rake
    tally.jackpot += end.jackpot_drop
    if end.jackpot_settlement:
        tally.jackpot_keys.append(f"{table.table_id}/{end.jackpot_settlement}")
    tally.showdowns += bool(shown)
    tally.side_pots += len(pots) - 1
    tally.split_pots += sum(len(pot.shares) > 1 for pot in pots)

    moves = sum(event.HasField("player_acted") for event in events)
    winners = {share.seat for pot in pots for share in pot.shares}
    interest = sum(shown) + 4 * len(winners) - 2 * max(moves - _TELLABLE_MOVES, 0)
    if tally.highlight is None or interest > tally.highlight.interest:
        tally.highlight = Highlight(table.table_id, table.config, events, interest)
