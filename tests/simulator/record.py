"""One table's log, read as it is committed, with the chaos run's own reader."""

from collections import Counter
from dataclasses import dataclass, field

from greekholdem.v1 import events_pb2 as ev
from tests.chaos.history import History
from tests.simulator.rare_states import Rare
from tests.simulator.seating import unmasked


@dataclass
class Record(History):
    events: list = field(default_factory=list)
    epoch: int = 0  # of the latest commit
    node: str = ""
    settlements: int = 0  # that have been queued
    locked_s: float = 0  # by faults, in all
    damaged: bool = False  # The database has refused some of its rows, or long kept them locked.
    stage: str = "hand_ended"  # the latest event that moved a deal on
    seal_requests: set = field(default_factory=set)  # by hand and attempt
    decided: dict = field(default_factory=dict)  # likewise: the nonces of a cut, or None for a burn
    purchases_by_request: dict = field(default_factory=dict)  # None until the wallet has answered
    actors: dict = field(default_factory=dict)  # by hand and turn
    hole_cards: dict = field(default_factory=dict)  # as their players got them, by hand and player
    posted: dict = field(default_factory=dict)  # what the ledger has, as `postings` has it
    moved_ahead: Counter = field(default_factory=Counter)  # by player, with no turn offered
    identities: dict = field(default_factory=dict)  # by alias, at an anonymous table
    sitters: dict = field(default_factory=dict)  # by sitting
    _attempt: tuple = ()
    _turn_is_open: bool = False

    def add(self, event):
        self.events.append(event)
        if event.seq != len(self.events):
            self.problems.append(f"history: event {event.seq} follows event {len(self.events) - 1}")
            return
        if self.closed:
            self.problems.append(f"history: event {event.seq} follows the table's closing")
        if self.identities and b"player-" in event.SerializeToString():
            self.problems.append(f"rights: event {event.seq} names a player")
        try:
            self.read(unmasked(event, self.identities) if self.identities else event)
        except LookupError:
            self.problems.append(f"history: event {event.seq} makes no sense")
        if (kind := event.WhichOneof("fact")) in _STAGES:
            self.stage = kind

    def player_of(self, name):
        return self.identities[name].player_id if self.identities else name

    @property
    def open_intents(self):
        return self._intents

    @property
    def hand_in_play(self):
        return self._hand if self.stage in ("hand_started", "turn_started") else 0

    def due_for_buy_in(self, number):
        intent = self._intents[number]
        wallet, sitting = self._purse(intent.player_id), self._sitting(intent.sitting)
        return {wallet: -intent.amount, sitting: intent.amount}

    def end_commit(self, events, snapshot):
        """After the events of one commit have been added."""

    def stages(self):
        """Those that its tournament is in, if it has one."""
        return []

    def is_owed_cards(self, hand, player_id):
        return True

    def interrupted(self):
        """The rare states that a takeover at this moment would reach."""
        if self.stage in _TAKEOVERS:
            yield _TAKEOVERS[self.stage]
        yield from (stage.takeover for stage in self.stages())
        for number in self._intents:
            paid = ("table", f"{self.table_id}/{number}") in self.posted
            yield from [Rare.TAKEOVER_UNDER_ALIAS] * bool(self.identities)
            yield Rare.TAKEOVER_AFTER_PAYMENT if paid else Rare.TAKEOVER_BEFORE_PAYMENT

    def _on_buy_in_requested(self, intent, seq):
        super()._on_buy_in_requested(intent, seq)
        self.sitters[intent.sitting] = intent.player_id
        if intent.request_digest in self.purchases_by_request:
            self.problems.append(f"answers: a request buys chips a second time, at event {seq}")
        elif intent.request_digest:
            self.purchases_by_request[intent.request_digest] = None

    def _on_buy_in_resolved(self, resolved, seq):
        if not resolved.amount:
            self.sitters.pop(resolved.buy_in, None)
        if resolved.amount >= 0:
            if digest := self._intents[resolved.buy_in].request_digest:
                self.purchases_by_request[digest] = resolved.amount
            if bool(resolved.amount) != (
                ("table", f"{self.table_id}/{resolved.buy_in}") in self.posted
            ):
                self.problems.append(f"money: the ledger disagrees on buy-in {resolved.buy_in}")
        super()._on_buy_in_resolved(resolved, seq)

    def _on_player_left(self, left, seq):
        super()._on_player_left(left, seq)
        del self.sitters[left.sitting]

    def _on_leave_requested(self, request, seq):
        super()._on_leave_requested(request, seq)
        self.departures[self._players[request.seat]] -= request.absent

    def _on_seal_requested(self, request, _):
        self._attempt = request.hand, request.attempt
        self.seal_requests.add(self._attempt)

    def _on_reveals_closed(self, closed, seq):
        super()._on_reveals_closed(closed, seq)
        nonces = tuple(reveal.nonce for reveal in closed.reveals)
        self.decided[self._attempt] = None if closed.missing_seats else nonces

    def _on_player_acted(self, acted, seq):
        offered, self._turn_is_open = self._turn_is_open, False
        if acted.cause == ev.CAUSE_CHOSEN and not offered:
            self.moved_ahead[self._players[acted.seat]] += 1
            return
        super()._on_player_acted(acted, seq)
        if acted.cause == ev.CAUSE_CHOSEN:
            self.actors[self._turn.hand, self._turn.turn] = self._players[acted.seat]

    def _on_turn_started(self, turn, seq):
        super()._on_turn_started(turn, seq)
        self._turn_is_open = True

    def _on_hand_started(self, started, seq):
        super()._on_hand_started(started, seq)
        self._turn_is_open = False


_TAKEOVERS = {
    "seal_requested": Rare.TAKEOVER_WHILE_SEALING,
    "decks_sealed": Rare.TAKEOVER_DURING_REVEALS,
    "reveals_closed": Rare.TAKEOVER_DURING_CUT,
    "turn_started": Rare.TAKEOVER_DURING_TURN,
}
_STAGES = {*_TAKEOVERS, "hand_started", "hand_ended", "seal_burned"}
