"""One player at one table, who knows only their alias and what their own stream has told them."""

import itertools
from dataclasses import replace

from greekholdem import fairness
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from tests.chaos.habits import BANKROLL, player_habits
from tests.simulator.gateway import Request

REVIEW_EVERY_S = 0.4
ERRANDS = ("leave", "top_up", "sit_out", "set_auto_top_up")


class Player:
    def __init__(self, world, gateway, player_id, table_id, config):
        self.id, self.table_id = player_id, table_id
        self.name = player_id  # what the table calls them
        self.gateway = gateway
        self.closed = False
        self.away_until = 0  # They answer nothing before then.
        self.withholds_nonce = False  # the next one
        self.seat = 0
        self.turn = game.Turn()  # the table's latest
        self.seal = None
        self._world, self._random, self._config = world, world.random, config
        self._think_s = world.room.think_s
        habits = player_habits(world.random)
        self._habits = replace(habits, folds=habits.folds * world.random.choice((0.3, 1, 1)))
        self._errand_chance = world.random.choice((0.01, 0.05, 0.1))
        self._poor = world.room.deposits[player_id] < BANKROLL
        self._request_ids = map(str, itertools.count())
        self._nonces = {}  # by commitment
        self._seen = self._left_with = 0
        self._due_seq = self._hand_seq = 1
        self._busy_until_seq = 0  # None while an errand is unanswered
        self._first_buy_ins = set()
        self._taken_seats = set()
        self._broke = self._sitting_out = self._leaving = self._queued = False

    def start(self):
        self._later(self._review, REVIEW_EVERY_S)

    def rewind(self):
        """Where to resume: sometimes at the latest deal, so that its cards are told twice."""
        self._due_seq = self._random.choice((self._hand_seq, self._seen + 1))
        return self._due_seq

    def see(self, update):
        monitor = self._world.monitor
        for event in update.events:
            monitor.saw_event(self, event, self._due_seq)
            self._due_seq += 1
            if event.seq > self._seen:
                self._seen, kind = event.seq, event.WhichOneof("fact")
                if react := getattr(self, f"_on_{kind}", None):
                    react(getattr(event, kind))
        for cards in update.hole_cards:
            monitor.saw_cards(self, cards)

    def ask(self, kind, on_answer=None, improper=False, **fields):
        fields.setdefault("request_id", next(self._request_ids))
        message = getattr(pb.Command(**{kind: {"table_id": self.table_id, **fields}}), kind)
        self.gateway.ask(Request(self.id, kind, message, on_answer, improper))

    def _later(self, action, most_s):
        away_s = max(0, self.away_until - self._world.scheduler.now)
        self.gateway.host.process.call_later(away_s + most_s * self._random.random(), action)

    # What the table says

    def _on_turn_started(self, turn):
        is_new, self.turn = (turn.hand, turn.turn) != (self.turn.hand, self.turn.turn), turn
        if is_new and turn.seat == self.seat:
            move, total = self._habits.move(self._random, turn)
            action = {"hand": turn.hand, "turn": turn.turn, "move": move, "raise_to": total}
            self._later(lambda: self.ask("act", **action), self._think_s)
        elif is_new and self.seat and self._random.random() < 0.02:
            self.ask("pre_act", seen_seq=self._seen, action=pb.PRE_ACTION_CHECK_FOLD)

    def _on_decks_sealed(self, sealed):
        self.seal = seal = sealed.seal
        own = [seat.commitment for seat in seal.seats if seat.player_id == self.name]
        if own and (nonce := self._nonces.pop(own[0], None)):
            if self.withholds_nonce:
                self.withholds_nonce = False
                return
            reveal = {"hand": seal.hand, "attempt": seal.attempt, "nonce": nonce}
            reveal["next_commitment"] = self._commitment()
            self._later(lambda: self.ask("reveal_nonce", **reveal), self._think_s / 4)

    def _on_reveals_closed(self, closed):
        if self.seat in closed.missing_seats:
            self.ask("commit_nonce", commitment=self._commitment())

    def _on_hand_started(self, _):
        self._hand_seq = self._seen

    def _on_hand_ended(self, ended):
        for result in ended.results:
            if result.player_id == self.name:
                self._broke = result.stack <= self._config.ante
                if self._random.random() < 0.05:
                    self.ask("show_cards", hand=ended.hand)

    def _on_buy_in_requested(self, asked):
        self._taken_seats.add(asked.seat)
        if asked.buy_in == asked.sitting:
            self._first_buy_ins.add(asked.buy_in)
        if self._is_own(asked.player_id):
            self.seat, self._queued, was, self.name = asked.seat, False, self.name, asked.player_id
            if self.name != was and self._habits.cuts:
                self.ask("commit_nonce", commitment=self._commitment())

    def _on_buy_in_resolved(self, resolved):
        if resolved.buy_in in self._first_buy_ins and not resolved.amount:
            self._free(resolved.seat)

    def _on_chips_added(self, added):
        self._broke &= added.seat != self.seat

    def _on_sitting_out_changed(self, changed):
        if changed.seat == self.seat:
            self._sitting_out = changed.sitting_out

    def _on_leave_requested(self, request):
        self._leaving |= request.seat == self.seat

    def _on_player_left(self, left):
        if left.seat == self.seat:
            self._left_with = left.amount
        self._free(left.seat)

    def _on_waiter_left(self, left):
        self._queued &= not self._is_own(left.player_id)

    def _on_status_changed(self, changed):
        self.closed = changed.status == game.TABLE_STATUS_CLOSED

    def _is_own(self, name):
        """A reply would tell them their alias, but it may come after the event."""
        return self._world.monitor.records[self.table_id].player_of(name) == self.id

    def _free(self, seat):
        self._taken_seats.discard(seat)
        if seat == self.seat:
            self.seat = 0
            self._broke = self._sitting_out = self._leaving = False

    # What they do between turns

    def _review(self):
        if self.closed:
            return
        self._later(self._review, 2 * REVIEW_EVERY_S)
        calm = self._world.calm
        if self._busy_until_seq is None or self._seen < self._busy_until_seq or self._leaving:
            return
        if self._poor and calm:
            if self.seat:
                self._errand("leave")
        elif not self.seat:
            self._find_seat()
        elif self._broke:
            self._errand("leave" if self._poor and self._random.random() < 0.5 else "top_up")
        elif self._sitting_out:
            self._errand("sit_out", come_back=True)
        elif not calm and self._random.random() < self._errand_chance:
            self._errand(self._random.choice(ERRANDS))

    def _find_seat(self):
        config, random = self._config, self._random
        if len(self._taken_seats) < config.seats:
            least = max(config.min_buy_in, self._left_with)
            amount = (
                least if least > config.max_buy_in else random.randint(least, config.max_buy_in)
            )
            self._left_with *= random.random() < 0.5  # The table forgets it too, after a while.
            self._errand(
                "sit",
                buy_in=amount,
                commitment=self._commitment()
                if self._habits.cuts and not config.anonymous
                else b"",
                allow_anonymous=config.anonymous,
                post_blind=config.allow_posting and random.random() < 0.5,
            )
        elif not self._queued:
            self._queued = True
            self._errand("wait", allow_anonymous=config.anonymous)

    def _errand(self, kind, **fields):
        def answered(reply):
            self._busy_until_seq = reply.seq

        config = self._config
        if kind == "top_up":
            fields["amount"] = self._random.randint(config.min_buy_in // 2, 2 * config.min_buy_in)
        elif kind == "set_auto_top_up":
            fields["top_up_to"] = self._random.choice((0, config.min_buy_in, config.max_buy_in))
        elif kind == "sit_out" and not fields:
            fields["at_big_blind"] = self._random.random() < 0.5
        self._busy_until_seq = None
        self.ask(kind, answered, **fields)

    def _commitment(self):
        nonce = self._random.randbytes(fairness.NONCE_BYTES)
        commitment = fairness.commitment(self.table_id, self.name, nonce)
        self._nonces[commitment] = nonce
        return commitment
