"""Follows a tournament's log from its start, an event at a time."""

from google.protobuf.message import Message

from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.tournament import levels
from greekholdem.tournament.prizes import pool_of, prizes_of
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.v1 import tournament_terms_pb2 as terms
from greekholdem.v1.events_pb2 import Event
from greekholdem.wire.facts import content
from greekholdem.wire.tournament_checks.places import Places
from greekholdem.wire.tournament_checks.seats import Seats
from greekholdem.wire.tournament_checks.tables import Entry, ReportedHand, SeatedPlayers


class LogCheck:
    """`seed` must have passed `check_seed`. It is empty until the tournament is over."""

    def __init__(self, config: terms.TournamentConfig, seed: bytes) -> None:
        self.seq = 0
        self.opened_ms = 0
        self.ended = False
        self.entries: dict[int, Entry] = {}  # paid for, and not refunded
        self.seats = Seats(config.seats, seed)
        self.tables = SeatedPlayers(self.entries, self.seats.chairs)
        self.places = Places(self.entries)
        self._config = config
        self._levels = [levels.Level(n.small_blind, n.ante, n.duration_ms) for n in config.levels]
        self._level = 0
        self._applicants: dict[int, str] = {}  # by entry
        self._latest: dict[str, Entry] = {}  # by player

    def add(self, event: Event) -> ReportedHand | None:
        """Raises `CheckFailed`, after which it can take no more."""
        self.seq += 1
        try:
            if event.seq != self.seq:
                raise CheckFailed(Check.CHAIN, "it is missing")
            self.opened_ms = self.opened_ms or event.time_ms
            fact = content(event.tournament_event)
            if isinstance(fact, log.TableReport):
                return self._report(fact)
            self._follow_entries(fact)
            self._follow_play(fact)
        except CheckFailed as failure:
            raise CheckFailed(failure.check, f"event {self.seq}: {failure.message}") from None
        except (KeyError, ValueError):
            problem = f"event {self.seq} does not follow from those before it"
            raise CheckFailed(Check.CHAIN, problem) from None
        return None

    def _follow_entries(self, fact: Message | None) -> None:
        config = self._config
        match fact:
            case log.TournamentOpened() if fact.config != config:
                raise CheckFailed(Check.RECORD, "it was opened on other terms than it shows")
            case log.EntryRequested():
                self._applicants[fact.entry] = fact.player_id
            case log.EntryResolved(paid=True):
                self._enter(fact.entry, self._applicants.pop(fact.entry))
            case log.EntryRefunded():
                self._latest.pop(self.entries.pop(fact.entry).player_id, None)
                self.places.given.pop(fact.entry, None)
                self.seats.remove(fact.entry)
            case log.PrizesFixed():
                entries = len(self.entries)
                pool = pool_of(entries, config.buy_in, config.fee, config.guarantee).amount
                if (fact.entries, fact.pool) != (entries, pool):
                    raise CheckFailed(Check.PLACES, f"the pool is not that of {entries:,} entries")
                self.places.prizes = prizes_of(pool, entries, config.payouts_bps)
            case log.CancelBegan():
                self.places.paying_out = fact.payment == terms.CANCEL_PAYMENT_PAY_OUT
            case log.EntryPlaced():
                self.places.give(fact)
                self.seats.remove(fact.entry)
            case log.TournamentEnded():
                self.places.check_complete()
                self.ended = True

    def _follow_play(self, fact: Message | None) -> None:
        match fact:
            case terms.LevelClock():
                self._level = fact.level
            case terms.SeatDraw():
                self.seats.draw(fact)
            case log.EntryMoved():
                if fact.entry not in self.seats.chairs:
                    raise CheckFailed(Check.SEATING, f"entry {fact.entry} has no seat to move from")
                self.seats.give(fact.entry, (fact.table, fact.seat))
            case log.TableInstruction():
                self._check_blinds(fact)
                self.tables.instruct(fact)
            case log.InstructionsConfirmed():
                self.tables.confirm(fact.table, fact.through)
            case log.RoundChanged():
                self.places.change_round(fact.in_round)

    def _enter(self, number: int, player_id: str) -> None:
        earlier = self._latest.get(player_id)
        if number in self.entries or (earlier and earlier.chips):
            raise CheckFailed(Check.SEATING, f"the player of entry {number} is in it already")
        entry = Entry(number, player_id, self._config.starting_stack)
        self.entries[number] = self._latest[player_id] = entry
        self.seats.waiting.add(number)

    def _check_blinds(self, told: log.TableInstruction) -> None:
        if told.level:
            chips = len(self.entries) * self._config.starting_stack
            due = levels.level(self._levels, self._level, chips)
            given = told.level, told.small_blind, told.ante
            if given != (self._level, due.small_blind, due.ante):
                problem = f"table {told.table} is not given the blinds of level {self._level}"
                raise CheckFailed(Check.PLAY, problem)

    def _report(self, report: log.TableReport) -> ReportedHand | None:
        if hand := self.tables.report(report):
            out = {seat.entry: seat.before for seat in hand.seats.values() if not seat.after}
            self.places.knock_out(out)
            for entry in out:
                self.seats.remove(entry)
        return hand
