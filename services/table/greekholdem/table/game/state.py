"""A table, as its log has made it.

- Only `apply` changes what the log records, and it decides nothing. Play and recovery both go
  through it.
- A seat's `stack` changes only between hands. During a hand the engine has the running figures.
- A seat that is in the deal stays taken until that hand ends or its seal is burned.
"""

from dataclasses import dataclass, field

from google.protobuf.message import Message

from greekholdem import engine
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.penalties import Penalties
from greekholdem.v1 import dealing_pb2, game_pb2
from greekholdem.v1 import events_pb2 as ev
from greekholdem.wire.facts import content, fact_from_message, rules_of

_EVENT_FIELDS = {
    kind.message_type.name: kind.name
    for kind in ev.Event.DESCRIPTOR.oneofs_by_name["fact"].fields
    if kind.message_type
}
_CLOSING = (
    game_pb2.TABLE_STATUS_CLOSING,
    game_pb2.TABLE_STATUS_RETIRING,
    game_pb2.TABLE_STATUS_CLOSED,
)


class UnknownFormat(Exception):
    """A newer version wrote this table's log or snapshot, so this one must leave it alone."""


@dataclass(slots=True)
class Seat:
    number: int
    player_id: str
    sitting: int
    stack: int = 0
    pending_chips: int = 0
    open_buy_ins: dict[int, ev.BuyInRequested] = field(default_factory=dict)
    sitting_out: bool = False
    waiting: bool = True  # for the big blind
    leaving: bool = False
    commitment: bytes = b""
    timeouts: int = 0  # in a row

    @property
    def reserved(self) -> bool:
        return self.sitting in self.open_buy_ins


@dataclass(slots=True)
class Deal:
    """One attempt to deal, from the request for its seal until it is burned or its hand ends."""

    request: ev.SealRequested
    seats: frozenset[int]
    seal: dealing_pb2.Seal | None = None
    closed: ev.RevealsClosed | None = None
    play: "Play | None" = None
    # These two are not in the log. After a failover the players reveal again, and are not blamed.
    reveals: dict[int, ev.Reveal] = field(default_factory=dict, compare=False)
    interrupted: bool = field(default=False, compare=False)


@dataclass(slots=True)
class Play:
    """A hand that has been dealt."""

    started: ev.HandStarted
    first_seq: int
    hand: engine.Hand
    facts: list[engine.Fact] = field(default_factory=list)
    turns: int = 0
    turn: game_pb2.Turn | None = None
    board: list[dealing_pb2.Card] = field(default_factory=list)
    shown: dict[int, list[dealing_pb2.Card]] = field(default_factory=dict)
    # Never in the log. After a failover the dealer is asked for them again.
    hole_cards: list[dealing_pb2.HoleCards] = field(default_factory=list, compare=False, repr=False)


@dataclass(slots=True)
class Table:
    table_id: str
    config: game_pb2.TableConfig
    seq: int = 0
    status: game_pb2.TableStatus.ValueType = game_pb2.TABLE_STATUS_OPEN
    seats: dict[int, Seat] = field(default_factory=dict)
    hand: int = 0  # the number of the latest to be dealt
    lineup: engine.Lineup | None = None  # that hand's
    hand_ended_ms: int = 0
    burned_attempts: int = 0  # at the next hand
    buy_in: int = 0
    settlement: int = 0
    penalties: Penalties = field(default_factory=Penalties)
    deal: Deal | None = None
    deal_seq: int = field(default=0, compare=False)  # the last event that moved a deal on
    now_ms: int = field(default=0, compare=False)  # set by whoever asks for a decision
    emitted: list[ev.Event] = field(default_factory=list, compare=False)  # and not yet taken
    rules: engine.Rules = field(init=False)

    def __post_init__(self) -> None:
        self.rules = rules_of(self.config)

    @property
    def play(self) -> Play | None:
        return self.deal.play if self.deal else None

    @property
    def closing(self) -> bool:
        return self.status in _CLOSING

    def find_seat(self, player_id: str) -> Seat | None:
        for seat in self.seats.values():
            if seat.player_id == player_id:
                return seat
        return None

    def seat_of(self, player_id: str) -> Seat:
        seat = self.find_seat(player_id)
        if seat is None:
            raise Refusal(Reason.NOT_SEATED, "you have no seat at this table")
        return seat

    def emit(self, fact: Message) -> None:
        """Records a decision."""
        kind = {_EVENT_FIELDS[type(fact).__name__]: fact}
        event = ev.Event(seq=self.seq + 1, time_ms=self.now_ms, **kind)  # type: ignore[arg-type]
        self.apply(event)
        self.emitted.append(event)

    def apply(self, event: ev.Event) -> None:
        if event.seq != self.seq + 1:
            raise RuntimeError(f"the log of {self.table_id} goes from {self.seq} to {event.seq}")
        self.seq = event.seq
        fact, deal = content(event), self.deal
        if deal and (
            self._apply_play(deal.play, fact, event.time_ms)
            if deal.play
            else self._apply_dealing(deal, fact)
        ):
            self.deal_seq = event.seq
        elif not self._apply_seating(fact):
            raise UnknownFormat(f"event {event.seq} of table {self.table_id} is not understood")

    def _apply_play(self, play: Play, fact: Message | None, time_ms: int) -> bool:
        match fact:
            case game_pb2.Turn():
                play.turn, play.turns = fact, fact.turn
                return True
            case ev.PlayerActed():
                play.turn = None
                seat = self.seats[fact.seat]
                seat.timeouts = seat.timeouts + 1 if fact.cause == ev.CAUSE_TIMED_OUT else 0
            case ev.BoardDealt():
                play.board.extend(fact.cards)
            case ev.CardsShown():
                play.shown[fact.seat] = list(fact.cards)
            case ev.HandEnded():
                for result in fact.results:
                    self.seats[result.seat].stack = result.stack
                self.deal, self.settlement, self.hand_ended_ms = None, fact.settlement, time_ms
                return True
        if engine_fact := fact_from_message(fact):
            play.hand.apply(engine_fact)
            play.facts.append(engine_fact)
        return engine_fact is not None

    def _apply_dealing(self, deal: Deal, fact: Message | None) -> bool:
        match fact:
            case ev.DecksSealed():
                deal.seal = fact.seal
            case ev.RevealsClosed():
                deal.closed = fact
                for reveal in fact.reveals:
                    if reveal.next_commitment:
                        self.seats[reveal.seat].commitment = reveal.next_commitment
                for number in fact.missing_seats if fact.blamed else ():
                    self.penalties.blame(self.seats[number].player_id, deal.request.hand)
            case ev.SealBurned():
                self.deal, self.burned_attempts = None, deal.request.attempt
            case ev.HandStarted():
                self._start_hand(deal, fact)
            case _:
                return False
        return True

    def _start_hand(self, deal: Deal, started: ev.HandStarted) -> None:
        stacks = {player.seat: player.stack for player in started.seats}
        deal.play = Play(started, self.seq, engine.Hand.empty(self.rules, stacks, started.button))
        self.hand, self.burned_attempts = started.hand, 0
        self.lineup = engine.Lineup(tuple(stacks), started.button, deal.request.big_blind_seat)
        for seat in self.seats.values():
            missed = seat.number in deal.request.missed_blind_seats
            seat.waiting = seat.number not in stacks and (seat.waiting or missed)

    def _apply_seating(self, fact: Message | None) -> bool:
        match fact:
            case ev.SealRequested():
                self.deal = Deal(fact, frozenset(sealed.seat for sealed in fact.seats))
                self.deal_seq = self.seq
                for sealed in fact.seats:
                    if sealed.commitment:
                        self.seats[sealed.seat].commitment = b""
            case ev.NonceCommitted():
                self.seats[fact.seat].commitment = fact.commitment
            case ev.BuyInRequested():
                newcomer = Seat(fact.seat, fact.player_id, fact.sitting)
                self.seats.setdefault(fact.seat, newcomer).open_buy_ins[fact.buy_in] = fact
                self.buy_in = fact.buy_in
            case ev.BuyInResolved():
                seat = self.seats[fact.seat]
                del seat.open_buy_ins[fact.buy_in]
                seat.pending_chips += fact.amount
                if not fact.amount and fact.buy_in == seat.sitting:
                    del self.seats[fact.seat]
            case ev.ChipsAdded():
                self.seats[fact.seat].pending_chips -= fact.amount
                self.seats[fact.seat].stack += fact.amount
            case ev.SittingOutChanged():
                self.seats[fact.seat].sitting_out = fact.sitting_out
                self.seats[fact.seat].timeouts = 0
            case ev.LeaveRequested():
                self.seats[fact.seat].leaving = True
            case ev.PlayerLeft():
                del self.seats[fact.seat]
                self.settlement = fact.settlement
            case ev.StatusChanged():
                self.status = fact.status
            case ev.TableOpened():
                pass
            case _:
                return False
        return True
