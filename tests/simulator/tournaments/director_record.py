"""A tournament's own log, read as it is committed: its entries, its play, and all that it pays."""

from collections import Counter

from greekholdem.tournament import ids
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.tournament_terms_pb2 import CANCEL_PAYMENT_REFUND
from tests.simulator.rare_states import Rare
from tests.simulator.record import Record
from tests.simulator.tournaments import awards
from tests.simulator.tournaments.chips import Chips
from tests.simulator.tournaments.level_clock import LevelClockRecord
from tests.simulator.tournaments.rounds import Rounds
from tests.simulator.tournaments.snapshots import Replay
from tests.simulator.tournaments.stages import Stage


class DirectorRecord(Record):
    def __init__(self, tournament_id, config, outages, reached):
        super().__init__(tournament_id)
        self.config, self.reached = config, reached
        self.chips, self.rounds = Chips(config.starting_stack, self.problems), Rounds(self.problems)
        self.entries = {}  # the players of those that are paid for, and not refunded
        self.results = {}  # places and prizes, by entry
        self.acknowledged = set()  # entries
        self.too_late = set()  # those paid after registration had closed
        self.withdrawn = Counter()  # by player: refunds before the start, with no cancel
        self.registration_open = True
        self.was_halted = False
        self.payment = 0  # of a cancel
        self._clock = LevelClockRecord(config.levels, outages, self.problems)
        self._price = config.buy_in + config.fee
        self._account = f"tournament:{tournament_id}"
        self._guarantees = f"guarantee:{config.currency}"
        self._paused = self._site_stopped = self._paying_the_rest = False
        self._prizes = self._replay = None
        self._commits = self._shortfall = 0

    @property
    def remaining(self):
        return len(self.entries) - self.rounds.out

    @property
    def is_decided(self):
        return bool(self.payment or (self._prizes is not None and self.remaining == 1))

    def stages(self):
        owing = any(role == "settlement" for role, _ in self.postings.keys() - self.posted.keys())
        paying = (owing and (self.results or self.payment)) or self._paying_the_rest
        now = self.chips.in_transit, self.rounds.in_round, paying
        return [stage for stage, is_in in zip(Stage, now, strict=True) if is_in]

    def due_for_buy_in(self, number):
        legs = {self._purse(self._intents[number].player_id): -self._price}
        return legs | {self._account: self._price} if self._price else {}

    def end_commit(self, events, snapshot):
        self._commits += 1
        self._replay = self._replay or Replay(self.table_id, events[0].table_opened.config)
        self.problems += self._replay.check(events, snapshot)
        self.reached[Rare.DIRECTORS_SNAPSHOT] += bool(snapshot and self._clock.clock.level)
        if self._clock.clock.running and (self._paused or self._site_stopped):
            self.problems.append("clock: it runs in a pause, or while the site is stopped")

    def read(self, event):
        self._clock.note_event((self.node, self.epoch), event.time_ms)
        if kind := event.tournament_event.WhichOneof("fact"):
            if reader := getattr(self, f"_on_{kind}", None):
                reader(getattr(event.tournament_event, kind))
        else:
            super().read(event)

    def _check(self, holds, problem):
        if not holds:
            self.problems.append(problem)

    def _pay(self, settlement, amounts):
        """From the tournament's account."""
        if settlement or any(amounts.values()):
            self._post("settlement", settlement, amounts | {self._account: -sum(amounts.values())})

    def _on_status_changed(self, changed, seq):
        super()._on_status_changed(changed, seq)
        self._site_stopped = changed.status == game.TABLE_STATUS_STOPPED
        self.was_halted |= changed.status == game.TABLE_STATUS_HALTED

    # Entries

    def _on_entry_requested(self, intent):
        player_id, config = intent.player_id, self.config
        earlier = [self.chips.stacks[n] for n, who in self.entries.items() if who == player_id]
        asking = any(other.player_id == player_id for other in self._intents.values())
        self._check(
            not asking and not any(stack.chips for stack in earlier),
            f"entries: {player_id} enters twice",
        )
        self._check(
            self.registration_open
            and len(earlier) <= config.re_entries
            and len(self.entries) + len(self._intents) < config.max_entrants,
            f"entries: the terms have no room for entry {intent.entry}",
        )
        self._intents[intent.entry] = intent
        self.reached[Rare.RE_ENTRY] += bool(earlier)
        self.reached[Rare.LATE_ENTRY] += bool(self._clock.clock.level and not earlier)

    def _on_entry_resolved(self, resolved):
        entry = resolved.entry
        posted = ("table", f"{self.table_id}/{entry}") in self.posted
        self._check(resolved.paid == posted, f"money: the ledger disagrees on entry {entry}")
        if resolved.paid:
            self._post("table", entry, self.due_for_buy_in(entry))
            self.entries[entry] = self._intents[entry].player_id
            self.chips.enter(entry, self.entries[entry])
            if not self.registration_open:
                self.too_late.add(entry)
                self.reached[Rare.ENTRY_TOO_LATE] += 1
        del self._intents[entry]

    def _on_entry_refunded(self, refunded):
        player_id = self.entries.pop(entry := refunded.entry)
        self._pay(refunded.settlement, {self._purse(player_id): self._price})
        self.results.pop(entry, None)
        if self.payment != CANCEL_PAYMENT_REFUND and entry not in self.too_late:
            self._check(not self._clock.clock.level, f"money: entry {entry} is refunded in play")
            self.withdrawn[player_id] += 1

    def _on_registration_closed(self, _):
        self.registration_open = False
        over = self._clock.clock.level > self.config.late_registration_levels
        self._check(over or self.payment or self.remaining == 1, "entries: they close early")

    # Play

    def _on_clock_set(self, clock):
        if not self._clock.clock.level:
            config = self.config
            least = config.min_entrants if config.starts_at_ms else config.max_entrants
            due = len(self.entries) >= least and clock.at_ms >= config.starts_at_ms
            self._check(due, "entries: it starts early, or with too few")
        self._clock.set((self.node, self.epoch), clock)
        self.reached[Rare.BREAK] += clock.on_break
        stopped = not (clock.running or self._paused or self._site_stopped or self.payment)
        self.reached[Rare.CLOCK_STOPPED] += stopped and self.remaining > 1

    def _on_pause_changed(self, changed):
        self._paused = changed.paused
        self.reached[Rare.TOURNAMENT_PAUSED] += changed.paused

    def _on_seats_drawn(self, draw):
        for entry, table in zip(draw.entries, draw.tables, strict=True):
            self.chips.send(entry, ids.table_id(self.table_id, table))

    def _on_entry_moved(self, moved):
        self.chips.send(moved.entry, ids.table_id(self.table_id, moved.table))
        self.reached[Rare.BALANCING_MOVE] += 1

    def _on_table_instructed(self, told):
        if told.level:
            clock = self._clock.clock
            held = self._paused or clock.on_break or self.payment
            self._check(told.level == clock.level and not held, "clock: it allows no such hand")
            bubble = self._prizes is not None and self.remaining == len(self._prizes) + 1
            self.rounds.allow(ids.table_id(self.table_id, told.table), self._commits, bubble)

    def _on_table_reported(self, report):
        self.rounds.report(ids.table_id(self.table_id, report.table), bool(self.payment))

    # Prizes

    def _on_prizes_fixed(self, fixed):
        config, entries = self.config, len(self.entries)
        pool = max(entries * config.buy_in, config.guarantee)
        self._check(
            self._prizes is None and not self.registration_open and not self._intents,
            "prizes: they are fixed twice, or before the field is",
        )
        self._prizes = awards.prizes_by_place(pool, entries, config.payouts_bps)
        self._shortfall = pool - entries * config.buy_in
        self._pay(fixed.settlement, {self._guarantees: -self._shortfall})
        self.reached[Rare.FREEROLL if not config.buy_in else Rare.SHORTFALL] += self._shortfall > 0

    def _on_entry_placed(self, placed):
        entry, given = placed.entry, (placed.place, placed.prize)
        if entry in self.results:
            self.problems.append(f"prizes: entry {entry} is placed and paid a second time")
        elif given != (due := self._due(entry)):
            self.problems.append(f"prizes: entry {entry} gets {given}, and is due {due}")
        tied = any(place == placed.place for place, _ in self.results.values())
        self.reached[Rare.SHARED_PRIZE] += tied and placed.prize > 0
        self.results[entry] = given
        self._pay(placed.settlement, {self._purse(self.entries[entry]): placed.prize})

    def _due(self, entry):
        """Its place and prize, or None if it cannot have them yet."""
        if self._prizes is None or self.payment == CANCEL_PAYMENT_REFUND:
            return None
        due = awards.of_knockouts(self.rounds.knockouts, len(self.entries), self._prizes)
        if entry not in due and self.is_decided and self.rounds.is_quiet:
            self._paying_the_rest = True
            stacks = {n: self.chips.stacks[n].chips for n in self.entries if n not in due}
            due = awards.of_the_rest(stacks, self._prizes)
        return due.get(entry)

    def _on_cancel_began(self, cancel):
        self.payment, started = cancel.payment, self._clock.clock.level
        if refund := cancel.payment == CANCEL_PAYMENT_REFUND:
            won = any(prize for _, prize in self.results.values())
            self._check(not won, "prizes: it is refunded after one was decided")
        state = Rare.REFUNDED_IN_PLAY if refund else Rare.PAID_OUT
        self.reached[state if started else Rare.NEVER_STARTED] += 1
        self.reached[Rare.CANCEL_IN_MOVE] += self.chips.in_transit

    def _on_ended(self, ended):
        refund, self._paying_the_rest = self.payment == CANCEL_PAYMENT_REFUND, False
        self._check(
            self.results.keys() == self.entries.keys() and not (refund and self.entries),
            "prizes: an entry ends with neither a place nor a refund",
        )
        self._check(
            not any(stack.table_id or stack.sent_to for stack in self.chips.stacks.values()),
            "chips: some are still at a table, or in transit, at the end",
        )
        fees = {f"rake:{self.config.currency}": len(self.entries) * self.config.fee}
        self._pay(ended.settlement, fees | {self._guarantees: self._shortfall if refund else 0})
        left = sum(legs.get(self._account, 0) for legs in self.postings.values())
        self._check(not left and not self._intents, f"money: its account ends with {left}")
