"""Compares the log of a tournament's table with its seats, and with the dealer's closings.

Its chips are not money. So the ledger must have nothing for it, and no problem has a size.
"""

from collections.abc import Collection

from google.protobuf.message import Message

from greekholdem.internal.v1.ledger_pb2 import Discrepancy, TableBooks
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry, Tally
from greekholdem.table.game.state.table import Table
from greekholdem.table.reconciliation.comparison import Mark, Reconciliation
from greekholdem.v1 import tournament_log_pb2 as log
from greekholdem.v1.events_pb2 import HandEnded


class ChipReconciliation(Reconciliation):
    def __init__(
        self, table: Table, mark: Mark, books: TableBooks, since: Tally, unclosed: Collection[int]
    ) -> None:
        """`unclosed` is the hands that the dealer had cut and not closed, read after the mark."""
        super().__init__(table, mark, TableBooks(), since)
        self._posted.clear()
        self._in_ledger = books
        self._unclosed = set(unclosed)

    def finish(self) -> list[Discrepancy]:
        books = self._in_ledger
        if books.settled_through or books.buy_ins or books.sittings:
            self._report("the ledger has postings for it, though its chips are not money")
        return super().finish()

    def _take(self, fact: Message | None, marked: bool) -> None:
        match fact:
            case log.EntrySeated(stack=stack):
                self._chips[stack.entry] += stack.chips
            case log.EntryUnseated():
                due = self._chips.pop(fact.entry, 0)
                self._compare(self._holder(fact.entry), "its departure", fact.chips, due)
            case HandEnded():
                self._chips.update({result.sitting: result.net for result in fact.results})
                if sum(result.net for result in fact.results):
                    self._report(f"hand {fact.hand} does not conserve chips")

    def _left_outbox(self, entry: OutboxEntry) -> None:
        if (hand := entry.closing.hand) in self._unclosed:
            self._report(f"hand {hand} has no receipt: its closing is in neither outbox nor dealer")

    def _holder(self, sitting: int) -> str:
        return f"the stack of entry {sitting}"

    def _report(self, problem: str, amount: int = 0, account: str = "", total: str = "") -> None:
        super()._report(problem)
