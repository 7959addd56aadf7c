"""The log of one of a tournament's tables. It tells its director's record what happens there."""

from collections import Counter

from greekholdem.v1 import events_pb2 as ev
from tests.simulator.rare_states import Rare
from tests.simulator.record import Record

TIME_OUTS_TO_BE_AWAY = 2


class TableRecord(Record):
    def __init__(self, table_id, director):
        super().__init__(table_id, problems=director.problems)
        self.watched = set()  # hands and players. One who is absent watches none.
        self._director = director
        self._entries = {}  # by seat
        self._newcomers = set()
        self._time_outs = Counter()  # in a row, by seat

    def stages(self):
        return self._director.stages()

    def is_owed_cards(self, hand, player_id):
        return (hand, player_id) in self.watched

    def _stack(self, seat):
        return self._director.chips.stacks[self._entries[seat]]

    def _post(self, *_):
        """Chips never reach the ledger."""

    def _on_entry_seated(self, seated, _):
        self._director.chips.seat(self.table_id, seated, will_play=not self._director.payment)
        self._entries[seat := seated.seat], self._players[seat] = (
            seated.stack.entry,
            seated.player_id,
        )
        self._stacks[seat], self._time_outs[seat] = seated.stack.chips, 0
        self._newcomers.add(seat)

    def _on_entry_unseated(self, unseated, _):
        self._director.chips.unseat(unseated, may_keep_chips=self._director.is_decided)
        del self._entries[unseated.seat]

    def _on_sitting_out_changed(self, changed, _):
        """Unless they have timed out, they must have asked to leave, or be barred."""
        seat = changed.seat
        self._stack(seat).away = changed.sitting_out
        if changed.sitting_out and self._time_outs[seat] < TIME_OUTS_TO_BE_AWAY:
            self.departures[self._players[seat]] += 1
        elif changed.sitting_out:
            self._director.reached[Rare.AWAY_BY_TIME_OUTS] += 1

    def _on_seal_requested(self, request, seq):
        super()._on_seal_requested(request, seq)
        if self._entries.keys() - self._newcomers - {sealed.seat for sealed in request.seats}:
            self.problems.append(f"chips: a player is not dealt into hand {request.hand}")
        if any(sealed.commitment and self._stack(sealed.seat).away for sealed in request.seats):
            self.problems.append(f"away: hand {request.hand} waits for the nonce of one who is")

    def _on_hand_started(self, started, seq):
        super()._on_hand_started(started, seq)
        self._director.rounds.start(self.table_id)
        self._newcomers -= {each.seat for each in started.seats}
        short = any(each.stack < started.config.ante for each in started.seats)
        self._director.reached[Rare.SHORT_ANTE] += short

    def _on_player_acted(self, acted, seq):
        super()._on_player_acted(acted, seq)
        timed_out = acted.cause == ev.CAUSE_TIMED_OUT
        self._time_outs[acted.seat] = self._time_outs[acted.seat] + 1 if timed_out else 0
        if (acted.cause == ev.CAUSE_LEAVING) != self._stack(acted.seat).away:
            self.problems.append(f"away: event {seq} mistakes whether its player is")

    def _on_hand_ended(self, ended, seq):
        super()._on_hand_ended(ended, seq)
        self._director.rounds.end(self.table_id, self._director.chips.end_hand(ended))
        if ended.rake or ended.jackpot_drop:
            self.problems.append(f"chips: hand {ended.hand} was raked")

    def _on_voided(self, ended):
        self._director.reached[Rare.VOIDED_BY_CANCEL] += 1
        if not self._director.payment:
            self.problems.append(f"chips: hand {ended.hand} was voided, with no cancel")
