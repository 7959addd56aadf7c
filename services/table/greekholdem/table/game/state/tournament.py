"""A tournament, as its director's log has made it.

- Only `apply` changes what the log records, and it decides nothing.
- An entry has its seat here from the moment that it is drawn or moved. It is seated at that table
  only once its old one is known to have let it go, so its chips are never at two.
- No event takes longer in a larger field, but for a draw in which many take part.
"""

from collections import OrderedDict, deque
from dataclasses import dataclass, field

from google.protobuf.message import Message

from greekholdem import engine
from greekholdem.tournament import ids
from greekholdem.tournament.balancing import Tables
from greekholdem.tournament.levels import Level
from greekholdem.tournament.prizes import prizes_of
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1 import tournament_terms_pb2 as terms

Knockout = dict[int, int]  # entries that went out together, with the chips that each began with


@dataclass(slots=True)
class Entry:
    number: int
    player_id: str
    chips: int
    time_bank_ms: int
    re_entries: int = 0
    status: pb.EntryStatus.ValueType = pb.ENTRY_STATUS_REGISTERED
    away: bool = False
    sat_ms: int = 0
    checked_ms: int = 0
    table: int = 0
    seat: int = 0
    seated_by: int = 0  # an instruction to that table; 0 while the entry is on its way
    from_table: int = 0  # one that may still have it
    place: int = 0
    prize: int = 0

    def stack(self) -> log.EntryStack:
        return log.EntryStack(
            entry=self.number,
            chips=self.chips,
            away=self.away,
            time_bank_ms=self.time_bank_ms,
            sat_ms=self.sat_ms,
            checked_ms=self.checked_ms,
        )

    def take(self, stack: log.EntryStack) -> None:
        self.chips, self.away, self.time_bank_ms = stack.chips, stack.away, stack.time_bank_ms
        self.sat_ms, self.checked_ms = stack.sat_ms, stack.checked_ms


@dataclass(slots=True)
class KnownTable:
    """What the director knows of one of its tables."""

    number: int
    seats: dict[int, Entry] = field(default_factory=dict)
    instructed: int = 0
    unconfirmed: list[log.TableInstruction] = field(default_factory=list)
    dealing: int = 0  # the instruction whose hand it has yet to report
    hand: int = 0  # the last that it has reported
    lineup: engine.Lineup | None = None  # that hand's
    reported_through: int = 0  # the instructions that it had by then
    reported_seq: int = 0  # its latest event, when it last said who is away
    departures: list[log.EntryUnseated] = field(default_factory=list)  # that it must be told of
    stopped: bool = False
    closed: bool = False

    @property
    def awaits_players(self) -> bool:
        return any(entry.from_table for entry in self.seats.values())

    def arrivals(self) -> list[Entry]:
        """Those whom it can now be told to seat."""
        return [e for e in self.seats.values() if not e.seated_by and not e.from_table]

    def take_lineup(self, report: log.TableReport) -> None:
        self.hand = report.hand
        self.reported_through, self.reported_seq = report.through, report.seq
        if report.hand:
            seats = tuple(report.hand_seats)
            self.lineup = engine.Lineup(seats, report.button, report.big_blind_seat)

    def last_report(self) -> log.TableReport:
        """What `take_lineup` has kept of it."""
        report = log.TableReport(table=self.number, hand=self.hand)
        report.through, report.seq = self.reported_through, self.reported_seq
        if lineup := self.lineup:
            report.hand_seats.extend(lineup.seats)
            report.button, report.big_blind_seat = lineup.button, lineup.big_blind
        return report


@dataclass(slots=True)
class Tournament:
    tournament_id: str
    opened: log.TournamentOpened
    status: terms.TournamentStatus.ValueType = terms.TOURNAMENT_STATUS_REGISTERING
    registration_open: bool = True
    paused: bool = False
    clock: terms.LevelClock = field(default_factory=terms.LevelClock)
    cancel: log.CancelBegan = field(default_factory=log.CancelBegan)
    fixed: log.PrizesFixed | None = None
    entries: dict[int, Entry] = field(default_factory=dict)  # paid for, and not refunded
    intents: dict[int, log.EntryRequested] = field(default_factory=dict)
    tables: dict[int, KnownTable] = field(default_factory=dict)  # until known to have closed
    knockouts: deque[Knockout] = field(default_factory=deque)  # with no places yet, oldest first
    round: Knockout | None = None  # during a round of hand-for-hand play
    last_entry: int = 0
    last_table: int = 0
    last_draw: int = 0
    moves: int = 0
    started_at_ms: int = 0
    ended_at_ms: int = 0
    last_ms: int = 0  # the time of the last event
    # The rest follows from that, and is kept so that no decision has to search.
    prizes: list[int] = field(default_factory=list)
    remaining: int = 0
    placed: int = 0
    won: int = 0
    moving: int = 0  # entries that an old table may still have
    latest: dict[str, Entry] = field(default_factory=dict)  # by player
    applicants: set[str] = field(default_factory=set)  # the players of `intents`
    unseated: dict[int, Entry] = field(default_factory=dict)
    # With players, and no hand to play. A plain dict slows as its first keys are removed.
    idle: OrderedDict[int, KnownTable] = field(default_factory=OrderedDict, compare=False)
    to_instruct: OrderedDict[int, KnownTable] = field(default_factory=OrderedDict, compare=False)
    sizes: Tables = field(init=False, compare=False)
    config: terms.TournamentConfig = field(init=False, compare=False)
    levels: list[Level] = field(init=False, compare=False)
    # Since they were last stored for readers.
    changed_entries: dict[int, Entry] = field(default_factory=dict, compare=False)
    changed_tables: dict[int, KnownTable] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        self.config = config = self.opened.config
        self.sizes = Tables(config.seats)
        self.levels = [
            Level(n.small_blind, n.ante, n.duration_ms, n.break_ms) for n in config.levels
        ]

    @property
    def running(self) -> bool:
        return self.status == terms.TOURNAMENT_STATUS_RUNNING

    @property
    def all_idle(self) -> bool:
        """No hand is in play, and no player is between tables."""
        return len(self.idle) == len(self.sizes) and not self.moving

    def apply(self, fact: Message | None, time_ms: int) -> bool:
        """False for a fact that this version does not know."""
        self.last_ms = time_ms
        return self._apply_tables(fact) or self._apply_entries(fact) or self._apply_stage(fact)

    def index(self, entry: Entry) -> None:
        """Counts a new or a restored entry."""
        self.entries[entry.number] = self.latest[entry.player_id] = entry
        if entry.status == pb.ENTRY_STATUS_REGISTERED:
            self.unseated[entry.number] = entry
        self.remaining += entry.status in (pb.ENTRY_STATUS_REGISTERED, pb.ENTRY_STATUS_PLAYING)
        self.moving += bool(entry.from_table)
        self.placed += bool(entry.place)
        self.won += entry.prize

    def take_seat(self, entry: Entry) -> None:
        """Likewise, for the seat that it names."""
        if (table := self.tables.get(entry.table)) is None:
            table = self.tables[entry.table] = KnownTable(entry.table)
            self.last_table = max(self.last_table, entry.table)
        if entry.seat in table.seats:
            raise RuntimeError(f"seat {entry.seat} of table {table.number} is given twice")
        if not table.seats:
            self.sizes.open(table.number)
            if not table.dealing:
                self.idle[table.number] = table
        self.sizes.change(table.number, 1)
        table.seats[entry.seat] = entry
        if not entry.seated_by and not entry.from_table:
            self.to_instruct[table.number] = table

    def fix(self, fixed: log.PrizesFixed) -> None:
        self.fixed = fixed
        self.prizes = prizes_of(fixed.pool, fixed.entries, self.config.payouts_bps)

    def _apply_entries(self, fact: Message | None) -> bool:
        match fact:
            case log.EntryRequested():
                self.intents[fact.entry], self.last_entry = fact, fact.entry
                self.applicants.add(fact.player_id)
            case log.EntryResolved():
                player_id = self.intents.pop(fact.entry).player_id
                self.applicants.remove(player_id)
                if fact.paid:
                    self._enter(fact.entry, player_id)
            case log.EntryRefunded():
                entry = self.entries.pop(fact.entry)
                self._take_out(entry, pb.ENTRY_STATUS_REFUNDED)
                self.placed -= bool(entry.place)
                entry.place = entry.chips = 0
                self.latest.pop(entry.player_id, None)
            case log.EntryPlaced():
                entry = self.entries[fact.entry]
                if entry.status == pb.ENTRY_STATUS_OUT:
                    del self.knockouts[0][entry.number]
                    if not self.knockouts[0]:
                        self.knockouts.popleft()
                self._take_out(entry, pb.ENTRY_STATUS_PLACED)
                entry.place, entry.prize = fact.place, fact.prize
                self.placed += 1
                self.won += fact.prize
            case _:
                return False
        return True

    def _apply_stage(self, fact: Message | None) -> bool:
        match fact:
            case terms.LevelClock():
                self.clock = fact
                if not self.started_at_ms:
                    self.status, self.started_at_ms = terms.TOURNAMENT_STATUS_RUNNING, self.last_ms
            case log.PauseChanged():
                self.paused = fact.paused
            case log.RegistrationClosed():
                self.registration_open = False
            case log.PrizesFixed():
                self.fix(fact)
            case log.RoundChanged():
                if self.round:
                    self.knockouts.append(self.round)
                self.round = {} if fact.in_round else None
            case log.CancelBegan():
                self.status, self.cancel = terms.TOURNAMENT_STATUS_CANCELLING, fact
            case log.TournamentEnded():
                played_out = terms.TOURNAMENT_STATUS_FINISHED
                self.status = played_out if self.running else terms.TOURNAMENT_STATUS_CANCELLED
                self.ended_at_ms = self.last_ms
            case _:
                return False
        return True

    def _apply_tables(self, fact: Message | None) -> bool:
        match fact:
            case log.TableReport():
                self._take_report(self.tables[fact.table], fact)
            case log.AwayReported():
                self.tables[fact.table].reported_seq = fact.seq
                for number in (*fact.away, *fact.present):
                    self.entries[number].away = number in fact.away
            case log.TableInstruction():
                self._note_instruction(self.tables[fact.table], fact)
            case log.InstructionsConfirmed():
                self._confirm(self.tables[fact.table], fact.through)
            case log.EntryMoved():
                self._assign(self.entries[fact.entry], fact.table, fact.seat)
            case terms.SeatDraw():
                self.last_draw = fact.number
                for number, table, seat in zip(fact.entries, fact.tables, fact.seats, strict=True):
                    self._assign(self.entries[number], table, seat)
            case _:
                return False
        return True

    def _enter(self, number: int, player_id: str) -> None:
        entry = Entry(number, player_id, self.config.starting_stack, self.config.time_bank_ms)
        if earlier := self.latest.get(player_id):
            entry.re_entries = earlier.re_entries + 1
        self.index(entry)
        self.changed_entries[number] = entry

    def _assign(self, entry: Entry, table: int, seat: int) -> None:
        if moved := entry.table:
            old, to_table_id = self.tables[entry.table], ids.table_id(self.tournament_id, table)
            leaves = log.EntryUnseated(seat=entry.seat, entry=entry.number, to_table_id=to_table_id)
            old.departures.append(leaves)
            self._leave_seat(entry)
            self.to_instruct[old.number], entry.from_table = old, old.number
            self.moves += 1
            self.moving += 1
        else:
            del self.unseated[entry.number]
        entry.status, entry.table, entry.seat = pb.ENTRY_STATUS_PLAYING, table, seat
        self.take_seat(entry)
        if moved:  # Others are stored once their table is told, so no commit has the whole field.
            self.changed_entries[entry.number] = entry
            self.changed_tables[table] = self.tables[table]

    def _leave_seat(self, entry: Entry) -> None:
        table = self.changed_tables[entry.table] = self.tables[entry.table]
        del table.seats[entry.seat]
        entry.table = entry.seat = entry.seated_by = 0
        self.sizes.change(table.number, -1)
        if not table.seats:
            self.sizes.close(table.number)
            self.idle.pop(table.number, None)
            self.to_instruct[table.number] = table

    def _take_out(self, entry: Entry, status: pb.EntryStatus.ValueType) -> None:
        if entry.table:
            self._leave_seat(entry)
            self.remaining -= 1
        elif self.unseated.pop(entry.number, None):
            self.remaining -= 1
        entry.status, self.changed_entries[entry.number] = status, entry

    def _note_instruction(self, table: KnownTable, instruction: log.TableInstruction) -> None:
        table.instructed, table.departures = instruction.number, []
        table.unconfirmed.append(instruction)
        table.stopped |= instruction.stop
        table.closed = instruction.close
        self.to_instruct.pop(table.number, None)
        for arrival in instruction.arrivals:
            entry = self.changed_entries[arrival.stack.entry] = table.seats[arrival.seat]
            entry.seated_by, self.changed_tables[table.number] = instruction.number, table
        if instruction.level:
            table.dealing = instruction.number
            del self.idle[table.number]

    def _confirm(self, table: KnownTable, through: int) -> None:
        while table.unconfirmed and table.unconfirmed[0].number <= through:
            for departure in table.unconfirmed.pop(0).departures:
                entry = self.entries[departure.entry]
                entry.from_table, self.to_instruct[entry.table] = 0, self.tables[entry.table]
                self.moving -= 1
        if table.closed and not table.unconfirmed:
            del self.tables[table.number]

    def _take_report(self, table: KnownTable, report: log.TableReport) -> None:
        self._confirm(table, report.through)
        table.dealing = 0
        table.take_lineup(report)
        self.idle[table.number] = self.changed_tables[table.number] = table
        stacks = {stack.entry: stack for stack in report.stacks}
        there = [e for e in table.seats.values() if 0 < e.seated_by <= report.through]
        before, out = sum([entry.chips for entry in there]), {}
        for entry in there:
            if stack := stacks.pop(entry.number, None):
                entry.take(stack)
            else:
                out[entry.number], entry.chips = entry.chips, 0
                self._take_out(entry, pb.ENTRY_STATUS_OUT)
        if stacks or sum([entry.chips for entry in there]) != before:
            raise RuntimeError(f"table {table.number} does not have the chips that it was given")
        if self.round is not None:
            self.round |= out
        elif out:
            self.knockouts.append(out)
