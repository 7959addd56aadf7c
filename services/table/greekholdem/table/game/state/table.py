"""A table, as its log has made it.

- Only `_apply` changes what the log records, and it decides nothing. Play and recovery both go
  through it.
- A seat's `stack` changes only between hands. During a hand the engine has the running figures.
- A seat that is in the deal stays taken until that hand ends or its seal is burned.
- At an anonymous table, each `player_id` in the state is an alias. `player_of` says whose.
- A tournament's director is a table with no seats. All its state is in `tournament`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from google.protobuf.message import Message

from greekholdem import engine
from greekholdem.internal.v1.ledger_pb2 import Standing
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.hand import clocks
from greekholdem.table.game.state.departures import Departure, Departures
from greekholdem.table.game.state.identities import Identity
from greekholdem.table.game.state.links import Links
from greekholdem.table.game.state.penalties import Penalties
from greekholdem.table.game.state.records import Deal, Instructions, Play, Seat
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.v1 import dealing_pb2, game_pb2
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.v1.room_pb2 import Site
from greekholdem.v1.table_pb2 import PreActRequest
from greekholdem.wire.facts import content, fact_from_message, rules_of

RECENT_HANDS = 20

_EVENT_FIELDS, _TOURNAMENT_FIELDS = (
    {
        kind.message_type.name: kind.name
        for kind in event.DESCRIPTOR.oneofs_by_name["fact"].fields
        if kind.message_type
    }
    for event in (ev.Event, log.TournamentEvent)
)
_CLOSING = (
    game_pb2.TABLE_STATUS_CLOSING,
    game_pb2.TABLE_STATUS_RETIRING,
    game_pb2.TABLE_STATUS_CLOSED,
)


class UnknownFormat(Exception):
    """A newer version wrote this table's log or snapshot, so this one must leave it alone."""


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
    waiting_list: dict[str, game_pb2.Waiter] = field(default_factory=dict)
    departures: Departures = field(default_factory=Departures)
    recent_hands: list[tuple[int, int]] = field(default_factory=list)  # pots and durations in ms
    may_show: dict[str, int] = field(default_factory=dict)  # players, with their seats
    deal: Deal | None = None
    instructions: Instructions = field(default_factory=Instructions)
    tournament: Tournament | None = None
    # The rest is not in the log.
    pre_actions: dict[int, PreActRequest] = field(default_factory=dict, compare=False, repr=False)
    last_hole_cards: Sequence[dealing_pb2.HoleCards] = field(default=(), compare=False, repr=False)
    next_config: game_pb2.TableConfig | None = field(default=None, compare=False)
    site: Site = field(default_factory=Site, compare=False)
    restrictions: Mapping[str, Standing] = field(default_factory=dict, compare=False, repr=False)
    links: Links = field(default_factory=Links, compare=False, repr=False)
    identities: dict[str, Identity] = field(default_factory=dict, compare=False, repr=False)
    outbox_status: game_pb2.TableStatus.ValueType = field(  # open, backlogged or halted
        default=game_pb2.TABLE_STATUS_OPEN, compare=False
    )
    resumed_ms: int = field(default=0, compare=False)  # when its owner loaded it
    seating_ms: int = field(default=0, compare=False)  # when anyone last came or went
    seating_seq: int = field(default=0, compare=False)  # the event by which they did
    deal_seq: int = field(default=0, compare=False)  # the last event that moved a deal on
    now_ms: int = field(default=0, compare=False)  # set by whoever asks for a decision
    emitted: list[Message] = field(default_factory=list, compare=False)  # and not yet taken
    events: ev.TableEvents = field(default_factory=ev.TableEvents, compare=False)  # that hold those
    rules: engine.Rules = field(init=False)

    def __post_init__(self) -> None:
        self.rules = rules_of(self.config)

    @property
    def play(self) -> Play | None:
        return self.deal.play if self.deal else None

    @property
    def closing(self) -> bool:
        return self.status in _CLOSING

    @property
    def all_dealt_in(self) -> bool:
        """And nobody waits for a seat, so no absence or hold can run out."""
        deal = self.deal
        return bool(deal and len(deal.commitments) == len(self.seats) and not self.waiting_list)

    def is_ready(self, seat: Seat) -> bool:
        away = seat.sitting_out or seat.leaving or seat.reality_check
        return seat.stack > self.config.ante and not away

    def ready_seats(self) -> set[int]:
        return {seat.number for seat in self.seats.values() if self.is_ready(seat)}

    def open_buy_ins(self) -> list[ev.BuyInRequested]:
        return [intent for seat in self.seats.values() for intent in seat.open_buy_ins.values()]

    def awaiting_wallet(self) -> list[ev.BuyInRequested | log.EntryRequested]:
        """The purchases that a player has asked for, and that have no answer yet."""
        entries = self.tournament.intents.values() if self.tournament else ()
        return [*(intent for intent in self.open_buy_ins() if intent.request_digest), *entries]

    def player_ids(self) -> set[str]:
        """Those whose restrictions matter here. A started tournament leaves that to its tables."""
        if self.tournament:
            return set() if self.tournament.started_at_ms else set(self.tournament.latest)
        return set(map(self.player_of, self.names()))

    def names(self) -> list[str]:
        """Of those who sit or wait here, as the log has them."""
        return [*(seat.player_id for seat in self.seats.values()), *self.waiting_list]

    def aliases(self) -> set[str]:
        """Those whose players the table needs to know."""
        return {*self.names(), *self.departures.by_player} if self.config.anonymous else set()

    def player_of(self, name: str) -> str:
        return self.identities[name].player_id if self.config.anonymous else name

    def name_of(self, player_id: str) -> str:
        """At an anonymous table it is empty, unless the player sits or waits there."""
        if not self.config.anonymous:
            return player_id
        return next((name for name in self.names() if self.player_of(name) == player_id), "")

    def alias_of(self, player_id: str) -> str:
        return self.name_of(player_id) if self.config.anonymous else ""

    def digest_of(self, intent: ev.BuyInRequested | log.EntryRequested) -> bytes:
        """Its request's."""
        if self.config.anonymous and isinstance(intent, ev.BuyInRequested):
            return self.identities[intent.player_id].mask(intent.request_digest, intent.buy_in)
        return intent.request_digest

    def free_seats(self) -> list[int]:
        """Neither taken nor held."""
        held = {waiter.seat for waiter in self.waiting_list.values()}
        return [n for n in range(1, self.config.seats + 1) if n not in self.seats and n not in held]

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

    def emit(self, fact: Message, played: engine.Fact | None = None) -> None:
        """Records a decision. `played` is the engine's fact that it was made from, if any."""
        self._apply(fact, self.now_ms, played)
        self.emitted.append(fact)
        event = self.events.events.add(seq=self.seq, time_ms=self.now_ms)
        getattr(event, _EVENT_FIELDS[type(fact).__name__]).CopyFrom(fact)

    def emit_for_tournament(self, fact: Message) -> None:
        event = log.TournamentEvent()
        getattr(event, _TOURNAMENT_FIELDS[type(fact).__name__]).CopyFrom(fact)
        self.emit(event)

    def take_emitted(self) -> tuple[list[Message], ev.TableEvents]:
        taken = self.emitted, self.events
        self.emitted, self.events = [], ev.TableEvents()
        return taken

    def apply(self, event: ev.Event) -> None:
        if event.seq != self.seq + 1:
            raise RuntimeError(f"the log of {self.table_id} goes from {self.seq} to {event.seq}")
        fact = content(event)
        self._apply(fact, event.time_ms, fact_from_message(fact))

    def _apply(self, fact: Message | None, time_ms: int, played: engine.Fact | None) -> None:
        self.seq += 1
        deal = self.deal
        if deal and (
            self._apply_play(deal.play, fact, time_ms, played)
            if deal.play
            else self._apply_dealing(deal, fact, time_ms)
        ):
            self.deal_seq = self.seq
        elif (
            self._apply_seating(fact, time_ms)
            or self._apply_lobby(fact)
            or self._apply_tournament(fact, time_ms)
        ):
            self.seating_ms, self.seating_seq = time_ms, self.seq
        elif not self._apply_oversight(fact, time_ms):
            raise UnknownFormat(f"event {self.seq} of table {self.table_id} is not understood")

    def _apply_play(
        self, play: Play, fact: Message | None, time_ms: int, played: engine.Fact | None
    ) -> bool:
        match fact:
            case game_pb2.Turn():
                play.turn, play.turns, play.clock_ms = fact, fact.turn, fact.deadline_ms - time_ms
                if fact.clock == game_pb2.CLOCK_DISCONNECT:
                    play.had_disconnect_time.add(fact.seat)
                return True
            case ev.PlayerActed():
                seat = self.seats[fact.seat]
                seat.time_bank_ms = clocks.bank_after_move(seat, play.turn, time_ms)
                play.turn, play.acted_seqs[fact.seat] = None, self.seq
                if fact.total > play.hand.round.bet:
                    play.bet_seq = self.seq
                seat.timeouts = seat.timeouts + 1 if fact.cause == ev.CAUSE_TIMED_OUT else 0
            case ev.BoardDealt():
                play.board.extend(fact.cards)
                play.street_seq = play.bet_seq = self.seq
            case ev.BlindPosted():
                play.street_seq = play.bet_seq = self.seq
            case ev.OddsShown():
                play.odds_board = len(play.board)
                return True
            case ev.CardsShown():
                play.shown[fact.seat] = list(fact.cards)
            case ev.HandEnded():
                self._end_hand(play, fact, time_ms)
                return True
        if played:
            play.hand.apply(played)
            play.facts.append(played)
        return played is not None

    def _apply_dealing(self, deal: Deal, fact: Message | None, time_ms: int) -> bool:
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
            case ev.DealAbandoned():
                self.deal = None
            case ev.HandStarted():
                self._start_hand(deal, fact, time_ms)
            case _:
                return False
        return True

    def _start_hand(self, deal: Deal, started: ev.HandStarted, time_ms: int) -> None:
        stacks = {player.seat: player.stack for player in started.seats}
        hand = engine.Hand.empty(deal.rules, stacks, started.button)
        deal.play = Play(started, self.seq, time_ms, hand)
        self.hand, self.burned_attempts = started.hand, 0
        self.lineup = engine.Lineup(tuple(stacks), started.button, deal.request.big_blind_seat)
        for seat in self.seats.values():
            missed = seat.number in deal.request.missed_blind_seats
            seat.waiting = seat.number not in stacks and (seat.waiting or missed)
            if seat.number in stacks:
                seat.posting = False
                seat.time_bank_ms = clocks.bank_for_new_hand(self.config, seat)

    def _end_hand(self, play: Play, ended: ev.HandEnded, time_ms: int) -> None:
        self.deal, self.hand_ended_ms, self.instructions.may_deal = None, time_ms, False
        self.settlement = ended.jackpot_settlement or ended.settlement
        self.may_show, self.last_hole_cards = {}, play.hole_cards
        for result in ended.results:
            seat = self.seats[result.seat]
            seat.stack, seat.idle_since_ms = result.stack, time_ms
            seat.net += result.net
            if not ended.voided and seat.number in play.hand.live and seat.number not in play.shown:
                self.may_show[seat.player_id] = seat.number
        if not ended.voided:
            latest = (sum(play.hand.contributed.values()), max(0, time_ms - play.started_ms))
            self.recent_hands = [*self.recent_hands, latest][-RECENT_HANDS:]

    def _apply_seating(self, fact: Message | None, time_ms: int) -> bool:
        match fact:
            case ev.SealRequested():
                commitments = {sealed.seat: sealed.commitment for sealed in fact.seats}
                self.deal = Deal(fact, commitments, self._rules_for(len(commitments)))
                self.deal_seq = self.seq
                for number, commitment in self.deal.commitments.items():
                    if commitment:
                        self.seats[number].commitment = b""
            case ev.NonceCommitted():
                self.seats[fact.seat].commitment = fact.commitment
            case ev.SittingOutChanged():
                seat = self.seats[fact.seat]
                if self.is_ready(seat) and self.hand_ended_ms <= seat.idle_since_ms:
                    seat.idle_since_ms = time_ms  # They were waiting, and have missed no hand.
                seat.sitting_out, seat.sitting_out_at_big_blind = (
                    fact.sitting_out,
                    fact.at_big_blind,
                )
                seat.timeouts = 0
            case ev.PostingChanged():
                self.seats[fact.seat].posting = fact.posting
            case ev.AutoTopUpChanged():
                self.seats[fact.seat].top_up_to = fact.top_up_to
            case ev.LeaveRequested():
                self.seats[fact.seat].leaving = True
            case _:
                return self._apply_chips(fact, time_ms)
        return True

    def _rules_for(self, players: int) -> engine.Rules:
        for tier in self.config.rake_caps:
            if players <= tier.max_players:
                return replace(self.rules, rake_cap=tier.cap)
        return self.rules

    def _apply_chips(self, fact: Message | None, time_ms: int) -> bool:
        match fact:
            case ev.BuyInRequested():
                newcomer = Seat(fact.seat, fact.player_id, fact.sitting, idle_since_ms=time_ms)
                newcomer.sat_ms = newcomer.checked_ms = time_ms
                newcomer.time_bank_ms = self.config.time_bank_ms
                if waiter := self.waiting_list.pop(fact.player_id, None):
                    newcomer.hold_deadline_ms = waiter.deadline_ms
                self.seats.setdefault(fact.seat, newcomer).open_buy_ins[fact.buy_in] = fact
                self.buy_in = fact.buy_in
            case ev.BuyInResolved() if fact.amount < 0:
                seat = self.seats[fact.seat]
                seat.pending_chips += fact.amount
                seat.returned += fact.amount
                seat.last_buy_in = seat.last_buy_in if seat.pending_chips else 0
            case ev.BuyInResolved():
                seat = self.seats[fact.seat]
                del seat.open_buy_ins[fact.buy_in]
                seat.pending_chips += fact.amount
                if fact.amount:
                    seat.last_buy_in, seat.hold_deadline_ms = fact.buy_in, 0
                elif fact.buy_in == seat.sitting:
                    del self.seats[fact.seat]
            case ev.ChipsAdded():
                seat = self.seats[fact.seat]
                seat.pending_chips -= fact.amount
                seat.stack += fact.amount
                seat.last_buy_in = 0
            case ev.ChipsReturned():
                self.seats[fact.seat].returned += fact.amount
                self.settlement = fact.settlement
            case ev.PlayerLeft():
                del self.seats[fact.seat]
                self.settlement = fact.settlement
                self.departures.note(fact.player_id, Departure(fact.amount, time_ms), self.config)
            case _:
                return False
        return True

    def _apply_lobby(self, fact: Message | None) -> bool:
        match fact:
            case game_pb2.Waiter():
                self.waiting_list[fact.player_id] = fact
            case ev.WaiterLeft():
                del self.waiting_list[fact.player_id]
            case ev.CardsVolunteered():
                self.may_show = {p: seat for p, seat in self.may_show.items() if seat != fact.seat}
            case ev.ConfigChanged():
                self.config, self.rules = fact.config, rules_of(fact.config)
            case ev.StatusChanged():
                self.status = fact.status
            case ev.TableOpened():
                pass
            case _:
                return False
        return True

    def _apply_tournament(self, fact: Message | None, time_ms: int) -> bool:
        match fact:
            case log.TournamentEvent():
                return self._apply_to_director(content(fact), time_ms)
            case log.InstructionTaken():
                self.instructions.through = fact.number
                if fact.deal:
                    self.instructions.deal, self.instructions.may_deal = fact.number, True
            case log.EntrySeated(stack=stack):
                seat = Seat(fact.seat, fact.player_id, stack.entry, stack.chips)
                seat.sitting_out, seat.time_bank_ms = stack.away, stack.time_bank_ms
                seat.sat_ms, seat.checked_ms = stack.sat_ms or time_ms, stack.checked_ms or time_ms
                seat.idle_since_ms, self.seats[fact.seat] = time_ms, seat
            case log.EntryUnseated():
                del self.seats[fact.seat]
            case _:
                return False
        return True

    def _apply_to_director(self, fact: Message | None, time_ms: int) -> bool:
        if isinstance(fact, log.TournamentOpened):
            self.tournament = Tournament(self.table_id, fact, last_ms=time_ms)
        elif not (self.tournament and self.tournament.apply(fact, time_ms)):
            return False
        self.buy_in = self.tournament.last_entry
        self.settlement = getattr(fact, "settlement", 0) or self.settlement
        return True

    def _apply_oversight(self, fact: Message | None, time_ms: int) -> bool:
        match fact:
            case game_pb2.RealityCheck():
                seat = self.seats[fact.seat]
                seat.reality_check, seat.idle_since_ms = fact, time_ms
            case ev.RealityCheckAcknowledged():
                seat = self.seats[fact.seat]
                seat.reality_check, seat.checked_ms = None, time_ms
            case _:
                return False
        return True
