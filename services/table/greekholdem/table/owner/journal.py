"""One table's uncommitted work: its events, and the effects that wait for their commit."""

from collections.abc import Sequence
from dataclasses import dataclass

from google.protobuf.message import Message

from greekholdem.internal.v1.ledger_pb2 import Attribution
from greekholdem.internal.v1.table_storage_pb2 import PreActions, Snapshot
from greekholdem.internal.v1.tournament_pb2 import Seating
from greekholdem.money import figure
from greekholdem.table.game.decisions import Game
from greekholdem.table.game.effects import Effect, Kept, SendReply, Store
from greekholdem.table.lobby.listing import summary
from greekholdem.table.log.commit import ACK, Answer, Commit, Roster, Standings
from greekholdem.table.log.encoding import encode
from greekholdem.tournament import ids
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED, Structure, TableConfig, Waiter
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.tournament_pb2 import TournamentEntry, TournamentProgress

# Besides those that move money, the events that change how the lobby lists a table.
_LISTED_EVENTS = {ev.StatusChanged, ev.ConfigChanged, ev.SittingOutChanged, Waiter, ev.WaiterLeft}


@dataclass(slots=True)
class Draft:
    commit: Commit
    facts: Sequence[Message]
    effects: Sequence[Effect]


class Journal:
    def __init__(self, game: Game, epoch: int) -> None:
        self.effects: list[Effect] = []
        self.applicants: list[str] = []  # with reservations, whose requests have been judged
        self._game = game
        self._epoch = epoch
        self._listed_events = {*_LISTED_EVENTS, *game.format.money_events}
        self._drafted_seq = game.table.seq
        # As of the last fact drafted. The table may already have its next hand's.
        self._stakes = _stakes(game.table.config)
        self._has_roster = ids.is_cash(game.table.table_id)
        self._roster: tuple[list[str], list[str]] | None = None  # as last drafted
        self._seating_seq: int | None = None
        self._aliases = set(game.table.identities)  # likewise

    def take_draft(self) -> Draft:
        """All that has been decided since the last draft."""
        table = self._game.table
        facts, events = table.take_emitted()
        commit = Commit(table.table_id, self._epoch, self._drafted_seq, table.seq)
        commit.events, commit.closed = encode(events), table.status == TABLE_STATUS_CLOSED
        for at, fact in enumerate(facts):
            if type(fact) in self._listed_events:
                commit.currency = table.config.currency
                commit.summary = commit.summary or summary(table).SerializeToString()
                commit.money |= isinstance(fact, self._game.format.money_events)
                commit.outbox += tuple(self._game.format.outbox_entries(table, fact))
                if isinstance(fact, ev.HandEnded):
                    commit.hand_ends += (events.events[at],)
                    commit.identities = table.identities.copy() if table.identities else None
                    if fact.rake or fact.jackpot_drop:
                        paid = {each.sitting: each.rake for each in fact.results if each.rake}
                        told = Attribution(stakes=self._stakes, rake=paid)
                        commit.attributions += ((fact.settlement, told),)
                elif isinstance(fact, ev.ConfigChanged):
                    self._stakes = _stakes(fact.config)
        if self._has_roster and (self.applicants or table.seating_seq != self._seating_seq):
            self._add_roster(commit)
        effects, self.effects, self._drafted_seq = self.effects, [], table.seq
        for effect in effects:
            if type(effect) is SendReply:
                _keep_reply(commit, effect)
            elif type(effect) is Store:
                _keep_record(commit, effect)
        return Draft(commit, facts, effects)

    def _add_roster(self, commit: Commit) -> None:
        table = self._game.table
        seated = [table.player_of(seat.player_id) for seat in table.seats.values()]
        new = [each for alias, each in table.identities.items() if alias not in self._aliases]
        waiting = [table.player_of(name) for name in table.waiting_list]
        if new or self.applicants or (seated, waiting) != self._roster:
            commit.roster = Roster(seated, self.applicants, new, waiting)
        self.applicants, self._roster, self._seating_seq = [], (seated, waiting), table.seating_seq
        if table.identities:
            self._aliases = table.aliases()
            table.identities = {alias: table.identities[alias] for alias in self._aliases}


def _stakes(config: TableConfig) -> str:
    """Reports group by these words, so they must not change."""
    structure = Structure.Name(config.structure).removeprefix("STRUCTURE_").replace("_", "-")
    blinds = (figure(times * config.small_blind, config.currency) for times in (1, 2))
    return f"{structure.lower()} {'/'.join(blinds)}"


def _keep_reply(commit: Commit, sent: SendReply) -> None:
    if sent.kept is Kept.IN_LOG:
        commit.acks += ACK.pack(sent.key, sent.fingerprint, sent.reply.seq)
    elif sent.kept is Kept.IN_ANSWERS:
        commit.answers += (Answer(sent.key, sent.fingerprint, sent.reply),)


def _keep_record(commit: Commit, store: Store) -> None:
    match record := store.record:
        case Snapshot():
            commit.snapshot = record
        case PreActions():
            commit.pre_actions = record
        case StaffAction():
            commit.staff_actions += (record,)
        case TournamentProgress():
            commit.summary = record.SerializeToString()
        case TournamentEntry():
            commit.standings = commit.standings or Standings()
            commit.standings.entries[record.entry] = record
        case Seating():
            commit.standings = commit.standings or Standings()
            commit.standings.seatings[record.table] = record
