"""Compares a tournament's own log with the ledger, where its account is sitting 0."""

from google.protobuf.message import Message

from greekholdem.internal.v1.ledger_pb2 import Discrepancy, TableBooks
from greekholdem.internal.v1.table_storage_pb2 import Tally
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.table.reconciliation.comparison import Mark, Reconciliation
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.wire.facts import content


class DirectorReconciliation(Reconciliation):
    def __init__(
        self, table: Table, tournament: Tournament, mark: Mark, books: TableBooks, since: Tally
    ) -> None:
        super().__init__(table, mark, books, since)
        self._tournament = tournament
        self._from_start = not since.seq
        self._placed: set[int] = set()

    def finish(self) -> list[Discrepancy]:
        for number, entry in self._tournament.entries.items() if self._from_start else ():
            if entry.place and number not in self._placed:
                self._report(f"entry {number} has place {entry.place}, which the log does not give")
        return super().finish()

    def _take(self, fact: Message | None, marked: bool) -> None:
        match told := content(fact) if isinstance(fact, log.TournamentEvent) else None:
            case log.EntryRequested():
                self._buy_in_requested(ev.BuyInRequested(buy_in=told.entry, amount=told.amount))
            case log.EntryResolved():
                paid = self._intents.get(told.entry, ev.BuyInRequested()).amount if told.paid else 0
                self._buy_in_resolved(ev.BuyInResolved(buy_in=told.entry, amount=paid), marked)
            case log.EntryPlaced():
                self._entry_placed(told)

    def _entry_placed(self, placed: log.EntryPlaced) -> None:
        entry = self._tournament.entries.get(placed.entry)  # None once it is refunded
        result = placed.player_id, placed.place, placed.prize
        if placed.entry in self._placed:
            self._report(f"entry {placed.entry} is placed twice", placed.prize)
        elif entry and (entry.player_id, entry.place, entry.prize) != result:
            self._report(f"entry {placed.entry} does not have the result that the log gives it")
        self._placed.add(placed.entry)

    def _held(self) -> dict[int, int]:
        tournament, config = self._tournament, self._tournament.config
        paid = len(tournament.entries) * (config.buy_in + config.fee)
        shortfall = tournament.fixed.shortfall if tournament.fixed else 0
        return {0: 0 if tournament.ended_at_ms else paid + shortfall - tournament.won}

    def _holder(self, sitting: int) -> str:
        return super()._holder(sitting) if sitting else "the tournament's account"
