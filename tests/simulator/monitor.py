"""Checks the promises as a run goes: at each commit, and at each message that a client gets.

It sees the databases and the clients, and nothing inside a service. The first problem ends the run.
"""

import traceback
from collections import Counter

import structlog

from greekholdem.table.cluster.quarantine import FAILURES_TO_QUARANTINE
from greekholdem.tournament import ids
from greekholdem.v1.errors_pb2 import ErrorReason
from greekholdem.v1.events_pb2 import TableEvents
from greekholdem.wallet.ledger.postings import Scope, Settlement
from greekholdem.wallet.store.ports import LostRace
from tests.chaos.habits import CURRENCY
from tests.simulator import rare_states, seating
from tests.simulator.answers import check_answer
from tests.simulator.operator import OWN_SCOPES
from tests.simulator.rare_states import Rare
from tests.simulator.record import Record
from tests.simulator.tournaments.director_record import DirectorRecord
from tests.simulator.tournaments.table_record import TableRecord
from tests.simulator.trace import one_line

_REPEATS = {Scope.TABLE: Rare.BUY_IN_REPEATED, Scope.SETTLEMENT: Rare.SETTLEMENT_REPEATED}


class Monitor:
    def __init__(self, room, postgres, trace):
        self.records = {}
        self.tournaments = {}  # their own records, which are among those
        self.outages = []
        self.operator = None  # if one keeps the players' money
        self.problem = None
        self.reached = Counter()
        self.balances = Counter({f"player:{CURRENCY}:{p}": n for p, n in room.deposits.items()})
        self.balances[f"cashier:{CURRENCY}"] = -sum(room.deposits.values())
        self.moment_listeners = []  # for the faults that wait for one
        self._room = room
        self._postgres = postgres
        self._trace = trace

    def fail(self, problem, record=None, details=""):
        if self.problem is None:
            self.problem = f"{problem} (table {record.table_id})" if record else problem
            self._trace.note("monitor", self.problem, details)
            self._trace.scheduler.stopped = True

    def on_moment(self, moment, host):
        for listener in self.moment_listeners:
            listener(moment, host)

    def fault_began(self):
        for record in self.tournaments.values():
            self.reached.update(stage.fault for stage in record.stages())

    # The services

    def uncaught(self, process, error):
        self.fail(f"errors: {process.name} did not catch {error!r}", details=_traceback(error))

    def logged(self, process, level, fields):
        """A processor for structlog. An error is expected only at a damaged table."""
        event, error = fields.pop("event"), fields.pop("exc_info", None)
        record = self.records.get(fields.get("table_id"))
        told = "".join(f", {name} {value}" for name, value in fields.items())
        self._trace.note(process.name, f"{level}: {event}", told)
        self.reached[Rare.DRAIN_CUT_SHORT] += event == "some tables must move in mid-hand"
        if level != "warning" and not (record and record.damaged):
            self.fail(f'errors: {process.name} logged "{event}"', record, _traceback(error))
        raise structlog.DropEvent

    # The databases

    def statement(self, source, name, arguments, outcome):
        if isinstance(outcome, LostRace):
            self.reached[Rare.WALLETS_RACE] += 1
        elif not isinstance(outcome, Exception) and (check := getattr(self, f"_on_{name}", None)):
            check(source.name, outcome, *arguments)

    def unknown_outcome(self, name):
        self.reached[rare_states.UNKNOWN_OUTCOMES[name]] += 1

    def _on_create(self, host, created, table):
        self._open(host, created[0], table.first, table.tournament)

    def _on_create_many(self, host, _, firsts):
        for first in firsts:
            self._open(host, first.table_id, first)

    def _open(self, host, table_id, first, tournament=None):
        if table_id not in self.records:
            self.records[table_id] = self._new_record(table_id, tournament)
            self._add_events(host, self.records[table_id], first)

    def _new_record(self, table_id, tournament):
        if ids.is_cash(table_id):
            return Record(table_id)
        if not tournament:
            return TableRecord(table_id, self.tournaments[ids.tournament_of(table_id)])
        config = tournament.config
        for earlier in self.tournaments.values() if config.template_id else ():
            if earlier.config == config:
                self.reached[Rare.NEXT_SIT_AND_GO] += 1
                if earlier.registration_open or config.starts_at_ms:
                    self.fail("entries: its template has opened it twice", earlier)
        self.tournaments[table_id] = DirectorRecord(table_id, config, self.outages, self.reached)
        return self.tournaments[table_id]

    def _on_write(self, host, written, batch):
        for commit in batch:
            record = self.records[commit.table_id]
            if commit.table_id not in written:
                self.reached[Rare.STALE_OWNER_FENCED] += 1
                continue
            if commit.epoch > record.epoch:
                self._trace.note(host, f"owns table {record.table_id}, in epoch {commit.epoch}")
                self.reached.update(record.interrupted() if record.node != host else ())
                record.epoch, record.node = commit.epoch, host
            if commit.roster:
                record.identities |= {each.alias: each for each in commit.roster.new_identities}
            if commit.seq > commit.after_seq:
                self._add_events(host, record, commit)
            if ids.is_cash(commit.table_id) and (commit.roster or commit.money):
                for problem in seating.broken_rules(self._postgres.tables, record):
                    self.fail(problem, record)
            for entry in commit.outbox:
                record.settlements += 1
                if (number := entry.settlement.number) != record.settlements:
                    self.fail(
                        f"money: settlement {number} follows {record.settlements - 1}", record
                    )

    def _add_events(self, host, record, commit):
        events = TableEvents.FromString(commit.events).events
        self._trace.committed(host, record.table_id, commit.events, events)
        for event in events:
            record.add(event)
            if state := rare_states.shown_by(event):
                self.reached[state] += 1
            self.on_moment(event.WhichOneof("fact"), host)
        record.end_commit(events, commit.snapshot)
        for stage in record.stages():
            self.on_moment(stage, host)
        while record.problems:
            if not self._is_excused(problem := record.problems.pop(0), record):
                self.fail(problem, record)

    def _is_excused(self, problem, record):
        if problem.startswith("fairness"):
            return not self._room.outages_only
        return record.damaged and problem == "money: a settlement was refused"

    def _on_record_failure(self, host, _, table_id, failure):
        record = self.records[table_id]
        if not record.damaged:
            self.fail(f"isolation: a sound table was blamed for {failure.cause}", record)
        if self._postgres.tables.tables[table_id].failures == FAILURES_TO_QUARANTINE:
            self.reached[Rare.QUARANTINE] += 1

    def _on_renew(self, host, _, draining=False):
        self.reached[Rare.NO_NODE_TO_DRAIN_TO] += draining and not self._postgres.tables.takers()

    def _on_hand_over(self, host, _, held):
        db = self._postgres.tables
        for table_id, epoch in held:
            if db.at_epoch(table_id, epoch):
                if (record := self.records[table_id]).hand_in_play:
                    self.fail(f"moves: {host} handed a table over in mid-hand", record)
                row = db.nodes.get(host)
                self.reached[Rare.DRAINED_BETWEEN_HANDS] += bool(row and row.draining)

    def _on_claim_overdue(self, host, table_ids, _):
        self.reached[Rare.SETTLEMENT_OVERDUE] += len(table_ids)

    def _on_append(self, host, stored, new, _):
        """The dealer does nothing that the table has not committed to first."""
        if not stored:
            self.reached[Rare.DEALERS_RACE] += 1
            return
        for row in new.sealed:
            if row.key[1:] not in (record := self.records[row.key.table_id]).seal_requests:
                self.fail(f"cards: hand {row.key.hand} was sealed ahead of the log", record)
        for row in new.decided:
            if (record := self.records[row.key.table_id]).decided.get(row.key[1:], 0) != row.nonces:
                self.fail(f"cards: hand {row.key.hand} was not cut as the log says", record)
        if new.sealed or new.decided:
            self.on_moment("dealt", host)

    def _on_read_ledger(self, host, read, postings):
        for posting in postings:
            if (posting.scope, posting.key) in read[0].results and posting.scope in _REPEATS:
                self.reached[_REPEATS[posting.scope]] += 1

    def _on_write_ledger(self, host, _, postings, ledger, versions):
        if self.operator:
            self.operator.check_commit(ledger)
        for posting, result, _ in ledger.added:
            legs = {entry.holding.account.name: entry.amount for entry in result.entries}
            outcome = f"refuses {posting.key}" if result.refusal else f"posts {posting.key} {legs}"
            self._trace.note(host, f"{posting.kind}: {outcome}")
            if posting.scope in OWN_SCOPES:
                self.on_moment("paid", host)
                continue
            if not result.refusal:
                self._check_posting(posting, legs)
            for stage in self.records[posting.key.partition("/")[0]].stages():
                self.on_moment(stage, host)
            self.on_moment("settled" if isinstance(posting, Settlement) else "paid", host)

    def _check_posting(self, posting, legs):
        """The ledger moves only what the log has already said, and no account is overdrawn."""
        table_id, _, number = posting.key.partition("/")
        record, key = self.records[table_id], (posting.scope.value, posting.key)
        if posting.key in record.jackpots and isinstance(posting, Settlement):
            record.price_jackpot(posting.key, self.balances[f"jackpot:{CURRENCY}"])
        if posting.scope is Scope.TABLE and int(number) in record.open_intents:
            due = record.due_for_buy_in(int(number))
        else:
            due = record.postings.get(key) if posting.scope is Scope.SETTLEMENT else None
        if legs != due or key in record.posted:
            self.fail(f"money: the ledger posts {legs} as {key}, and the log says {due}", record)
        record.posted[key] = legs
        self.balances.update(legs)
        if any(self.balances[name] < 0 for name in legs if not name.startswith("guarantee:")):
            self.fail(f"money: {key} overdraws an account", record)

    # The clients

    def saw_event(self, player, event, due_seq):
        record = self.records[player.table_id]
        if event.seq != due_seq:
            self.fail(f"history: {player.id} got event {event.seq} in place of {due_seq}", record)
        elif event.seq > len(record.events) or event != record.events[event.seq - 1]:
            self.fail(
                f"history: {player.id} got an event {event.seq} that is not the log's", record
            )

    def saw_cards(self, player, cards):
        record = self.records[player.table_id]
        if record.player_of(cards.player_id) != player.id or player.id not in record.dealt_in.get(
            cards.hand, ()
        ):
            self.fail(f"rights: {player.id} got the cards of {cards.player_id}", record)
        elif record.hole_cards.setdefault((cards.hand, player.id), cards) != cards:
            self.fail(f"cards: those of {player.id} changed in hand {cards.hand}", record)

    def registered(self, record, player_id, entry):
        stack = record.chips.stacks.get(entry)
        if not stack or stack.player_id != player_id or entry in record.acknowledged:
            self.fail(f"answers: entry {entry} was acknowledged, and is not in the log", record)
        record.acknowledged.add(entry)

    def unregistered(self, record, player_id):
        self.reached[Rare.UNREGISTERED] += 1
        record.withdrawn[player_id] -= 1
        if player_id in record.entries.values():
            self.fail(f"answers: {player_id} has unregistered, and still has an entry", record)

    def answered(self, host, request, reply):
        record = self.records[request.message.table_id]
        self.reached[Rare.ANSWER_REPEATED] += request.answer is not None
        if state := rare_states.REFUSALS.get(reply.error.reason):
            self.reached[state] += 1
        outcome = ErrorReason.Name(reply.error.reason) if reply.error.reason else reply.seq
        asked = f" for {one_line(request.message)}" if self._trace.is_read else ""
        self._trace.note(host, f"{request.kind} of {request.player_id} gets {outcome}", asked)
        for problem in check_answer(record, request, reply):
            self.fail(problem, record)


def _traceback(error):
    lines = traceback.format_exception(error) if isinstance(error, BaseException) else []
    return "".join(["\n", *lines]).rstrip()
