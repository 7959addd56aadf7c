"""The parts of a table's state. Only `Table.apply` changes what the log records of them."""

from dataclasses import dataclass, field

from greekholdem import engine
from greekholdem.v1 import dealing_pb2, game_pb2
from greekholdem.v1 import events_pb2 as ev


@dataclass(slots=True)
class Seat:
    number: int
    player_id: str
    sitting: int  # in a tournament, the entry
    stack: int = 0
    pending_chips: int = 0
    open_buy_ins: dict[int, ev.BuyInRequested] = field(default_factory=dict)
    last_buy_in: int = 0  # the latest that added to `pending_chips`, while there are any
    returned: int = 0  # of its chips, those that have gone to the wallet already
    hold_deadline_ms: int = 0  # while it is reserved, if it was held for this player
    top_up_to: int = 0
    sitting_out: bool = False
    sitting_out_at_big_blind: bool = False
    waiting: bool = True  # for the big blind
    posting: bool = False  # a big blind, rather than wait for it
    leaving: bool = False
    commitment: bytes = b""
    timeouts: int = 0  # in a row
    time_bank_ms: int = 0
    idle_since_ms: int = 0
    sat_ms: int = 0
    checked_ms: int = 0  # when they sat down, or last acknowledged a reality check
    net: int = 0  # won in this sitting's hands
    reality_check: game_pb2.RealityCheck | None = None  # until it is acknowledged

    @property
    def reserved(self) -> bool:
        return self.sitting in self.open_buy_ins


@dataclass(slots=True)
class Instructions:
    """How far a tournament's table has come through what its director has told it."""

    through: int = 0
    deal: int = 0  # the last that allowed a hand
    may_deal: bool = False  # That hand has yet to end.


@dataclass(slots=True)
class Play:
    """A hand that has been dealt."""

    started: ev.HandStarted
    first_seq: int
    started_ms: int
    hand: engine.Hand
    facts: list[engine.Fact] = field(default_factory=list)
    turns: int = 0
    turn: game_pb2.Turn | None = None
    clock_ms: int = 0  # how long that turn's clock runs
    had_disconnect_time: set[int] = field(default_factory=set)
    street_seq: int = 0  # the event that began this street
    bet_seq: int = 0  # that, or the last to change the bet since
    acted_seqs: dict[int, int] = field(default_factory=dict)  # each seat's last move
    board: list[dealing_pb2.Card] = field(default_factory=list)
    odds_board: int = 0  # the size of the board when odds were last shown
    shown: dict[int, list[dealing_pb2.Card]] = field(default_factory=dict)
    # Never in the log. After a failover the dealer is asked for them again.
    hole_cards: list[dealing_pb2.HoleCards] = field(default_factory=list, compare=False, repr=False)


@dataclass(slots=True)
class Deal:
    """One attempt to deal, from the request for its seal until it is burned or its hand ends."""

    request: ev.SealRequested
    # Of every seat in it; empty for one that takes no part in the cut.
    commitments: dict[int, bytes]
    rules: engine.Rules  # with the rake cap for this many players
    seal: dealing_pb2.Seal | None = None
    closed: ev.RevealsClosed | None = None
    play: Play | None = None
    # These are not in the log. After a failover the players reveal again, and are not blamed.
    reveals: dict[int, ev.Reveal] = field(default_factory=dict, compare=False)
    interrupted: bool = field(default=False, compare=False)
