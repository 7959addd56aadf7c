"""The director's side of `Format`: which rule takes which input, and what follows by itself."""

from collections.abc import Iterator
from itertools import islice

from google.protobuf.message import Message

from greekholdem.internal.v1.ledger_pb2 import BuyInResult
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.internal.v1.tournament_pb2 import TournamentRequest
from greekholdem.runtime.errors import Refusal
from greekholdem.table import staff
from greekholdem.table.game import inputs
from greekholdem.table.game.director import clock, money, play, registration, results, seats
from greekholdem.table.game.director.config import table_config
from greekholdem.table.game.effects import AskWallet, Continue, Effect, Kept, Send, SendReply, Store
from greekholdem.table.game.format import Format
from greekholdem.table.game.state import tournament_view as view
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.table.requests import Request, split_digest
from greekholdem.tournament import ids
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1.table_pb2 import Reply
from greekholdem.wire.facts import content

STEPS_PER_COMMIT = 200  # Opening, paying or stopping a large field takes many commits.


class Director(Format):
    money_events = (log.TournamentEvent,)

    def __init__(self, tournament: Tournament) -> None:
        self._tournament = tournament
        self._decided_ms: int | None = None
        self._outage = False
        self._stopping: Iterator[None] | None = None
        self._paying: Iterator[None] | None = None
        self._behind = False  # No more steps are taken until `Continued`.
        self._seen_seq = 0  # the last event whose effects have been given
        self._links_version = 0  # that the entries have been checked against
        self._asked = 0  # the last entry that the wallet has been asked for
        self._effects: list[Effect] = [  # A new owner repeats whatever is not known to be taken.
            self._send(told) for known in tournament.tables.values() for told in known.unconfirmed
        ]
        tournament.changed_entries.clear()
        tournament.changed_tables.clear()

    def take(self, table: Table, cause: inputs.Input) -> list[Effect]:
        match cause:
            case Request(message=TournamentRequest() as message):
                return self._answer(table, cause, message)
            case inputs.Delivered(request):
                play.confirm(table, self._tournament, request.instruction)
            case inputs.WalletAnswered(log.EntryRequested() as intent, result):
                return [self._resolve(table, intent, result)]
            case inputs.OutageChecked(outage, given_up):
                self._outage = outage
                play.answer_for(table, self._tournament, given_up)
            case inputs.Continued():
                self._behind = False
        return []

    def enforce_restrictions(self, table: Table) -> None:
        registration.refund_barred(table, self._tournament)

    def arrange_seats(self, table: Table) -> None:
        tournament = self._tournament
        if tournament.ended_at_ms:
            return
        if tournament.started_at_ms:
            clock.run(table, tournament, self._lost_since_ms(table.now_ms), self._outage)
        elif not tournament.cancel.payment:
            if table.links.version != self._links_version and not tournament.intents:
                self._links_version = table.links.version
                registration.refund_linked(table, tournament)
            clock.start_when_due(table, tournament)
        self._decided_ms = table.now_ms
        if tournament.started_at_ms and tournament.unseated:
            seats.seat_entrants(table, tournament)
        registration.close_when_due(table, tournament)
        if (
            not self._behind
            and len([*islice(self._steps(table), STEPS_PER_COMMIT)]) == STEPS_PER_COMMIT
        ):
            self._behind = True
            self._effects.append(Continue())

    def effects(self, table: Table) -> list[Effect]:
        tournament, effects, self._effects = self._tournament, self._effects, []
        if self._asked < tournament.last_entry:  # A new owner asks again for all that are open.
            effects += self._ask_wallet()
        if not (new := min(table.seq - self._seen_seq, len(table.emitted))):
            return effects
        self._seen_seq = table.seq
        for fact in table.emitted[-new:]:
            if type(fact) is log.TournamentEvent and fact.HasField("table_instructed"):
                effects.append(self._send(fact.table_instructed))
        return effects + [Store(record) for record in view.take_changes(tournament, table.seq)]

    def outbox_entries(self, table: Table, fact: Message) -> list[OutboxEntry]:
        told = content(fact) if isinstance(fact, log.TournamentEvent) else None
        return money.outbox_entries(table.table_id, table.config.currency, told)

    def _answer(self, table: Table, request: Request, message: TournamentRequest) -> list[Effect]:
        tournament, caller, kept = self._tournament, request.subject, Kept.IN_ANSWERS
        effects: list[Effect] = []
        match asked := getattr(message, message.WhichOneof("kind") or "report"):
            case log.TableReport():
                play.take_report(table, tournament, asked)
                kept = Kept.NOWHERE
            case pb.RegisterForTournamentRequest():
                registration.register(table, tournament, caller, request.digest)
                return []  # It is answered when the wallet has.
            case pb.UnregisterFromTournamentRequest():
                registration.unregister(table, tournament, caller)
            case pb.CancelTournamentRequest():
                results.cancel(table, tournament, asked.payment, asked.reason)
                effects.append(Store(staff.action_of(asked, caller, table.now_ms, table.table_id)))
            case pb.PauseTournamentRequest() | pb.ResumeTournamentRequest():
                results.check_undecided(tournament)
                if tournament.paused != (paused := isinstance(asked, pb.PauseTournamentRequest)):
                    table.emit_for_tournament(log.PauseChanged(paused=paused))
                    action = staff.action_of(asked, caller, table.now_ms, table.table_id)
                    effects.append(Store(action))
        return [SendReply(request.key, request.fingerprint, Reply(seq=table.seq), kept), *effects]

    def _resolve(self, table: Table, intent: log.EntryRequested, result: BuyInResult) -> SendReply:
        refusal = Refusal.from_error(result.error) if result.HasField("error") else None
        refusal = registration.resolve(table, self._tournament, intent.entry, refusal)
        reply = Reply(
            seq=table.seq, seat=intent.entry, error=refusal.to_error() if refusal else None
        )
        return SendReply(*split_digest(intent.request_digest), reply, Kept.IN_ANSWERS)

    def _lost_since_ms(self, now_ms: int) -> int | None:
        if self._decided_ms is None:
            return self._tournament.last_ms
        return self._decided_ms if now_ms - self._decided_ms > clock.MAX_SILENCE_MS else None

    def _steps(self, table: Table) -> Iterator[None]:
        """All that can be done now. The caller may stop after any step."""
        tournament = self._tournament
        play.end_round(table, tournament)
        yield from results.place_knockouts(table, tournament)
        if not results.is_decided(tournament):
            yield from play.deal(table, tournament)
            yield from play.pass_on_moves(table, tournament)
            return
        self._stopping = self._stopping or play.stop_tables(table, tournament)
        yield from _resumed(self._stopping)
        yield from play.pass_on_moves(table, tournament)
        if tournament.all_idle and not tournament.intents:
            self._paying = self._paying or results.pay_the_rest(table, tournament)
            yield from _resumed(self._paying)
            yield from play.pass_on_moves(table, tournament)
            results.end_when_paid(table, tournament)

    def _ask_wallet(self) -> list[Effect]:
        tournament, asked, self._asked = self._tournament, self._asked, self._tournament.last_entry
        numbers = range(asked + 1, tournament.last_entry + 1) if asked else tournament.intents
        currency = tournament.config.currency
        return [
            AskWallet(intent, money.buy_in_of(tournament.tournament_id, currency, intent))
            for intent in map(tournament.intents.__getitem__, numbers)
        ]

    def _send(self, told: log.TableInstruction) -> Send:
        tournament = self._tournament
        table_id = ids.table_id(tournament.tournament_id, told.table)
        request = TournamentRequest(
            request_id=str(told.number), table_id=table_id, instruction=told
        )
        if told.number > 1:
            return Send(request)
        return Send(request, table_config(tournament.tournament_id, tournament.config, told.table))


def _resumed(steps: Iterator[None]) -> Iterator[None]:
    """A plain `yield from` would close them when the caller stops."""
    for _ in steps:
        yield
