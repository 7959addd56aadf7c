"""Compares one table's log with the ledger, while both go on changing.

Three things are read, in this order:

1. the mark: where the log ended and what the outbox held;
2. a snapshot of the ledger;
3. the table, and its log up to there.

So the ledger must have whatever was logged as done by the mark, and the log must have whatever
the ledger has. Anything else is in flight.

A comparison leaves a tally, as of the last marked event before any settlement that was still in
the outbox. The next may begin there, with what the ledger has gained since.
"""

from collections import Counter
from dataclasses import dataclass, field

from google.protobuf.message import Message

from greekholdem.internal.v1.ledger_pb2 import Discrepancy, TableBooks
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry, Tally
from greekholdem.money import money
from greekholdem.table.game.formats import format_of
from greekholdem.table.game.state.table import Table
from greekholdem.v1 import events_pb2 as ev
from greekholdem.wire.facts import content


@dataclass(slots=True)
class Mark:
    """The end of a table's log, and what its outbox held at that same moment."""

    seq: int = 0
    outbox: dict[int, OutboxEntry] = field(default_factory=dict)
    refusal: str | None = None
    refused: int = 0  # the settlement that met it
    quarantine: str = ""  # its cause
    paid_out: bool = False
    closed: bool = False
    # The rest is the table's checkpoint: what earlier checks have left.
    tally: Tally = field(default_factory=Tally)
    finished: bool = False
    faulty: bool = False
    findings: int = 0

    @property
    def can_resume(self) -> bool:
        """A problem wipes the checkpoint, unless it is only that the archive cannot be read."""
        return bool(self.seq) and not self.paid_out and (not self.faulty or bool(self.tally.seq))


@dataclass(slots=True)
class Verdict:
    """What the check of one table found, and the checkpoint to keep if that is nothing."""

    table_id: str
    mark: Mark
    found: list[Discrepancy]
    tally: Tally
    settlements: int = 0
    hands: int = 0
    finished: bool = False  # Nothing more is to come.
    lacks_archive: bool = False  # So its checkpoint is the only way to check its new play.

    @property
    def moves_checkpoint(self) -> bool:
        mark = self.mark
        return mark.faulty or (self.tally, self.finished) != (mark.tally, mark.finished)


class Reconciliation:
    """Of a cash table. A tournament and its tables have subclasses."""

    def __init__(
        self, table: Table, mark: Mark, books: TableBooks, since: Tally | None = None
    ) -> None:
        """With `since`, `books` is what the ledger has gained, and only later events are read."""
        since = since or Tally()
        self.hands = 0
        self._tally: Tally | None = None
        self._table = table
        self._format = format_of(table)
        self._mark = mark
        self._books = books
        self._found: list[Discrepancy] = []
        self._intents: dict[int, ev.BuyInRequested] = {}
        tallied = range(1, since.buy_in + 1)
        still_open = {intent.buy_in for intent in since.open_buy_ins}
        self._unmatched_buy_ins = {
            number: amount
            for number, amount in books.buy_ins.items()
            if number not in tallied or number in still_open
        }
        self._unmatched_payouts = dict(books.jackpot_payouts)
        self._unmatched_outbox = dict(mark.outbox)
        self._settlement, self._buy_in = since.settlement, since.buy_in
        self._rake = self._jackpot_drop = 0
        # By sitting: what the ledger should hold, and what the table should.
        self._posted: Counter[int] = Counter(dict(since.chips))
        self._chips: Counter[int] = Counter(dict(since.chips))
        for intent in since.open_buy_ins:
            self._buy_in_requested(intent)
        if since.seq > mark.seq:
            self._report(f"its log ends at event {mark.seq}, but once reached {since.seq}")

    def read(self, event: ev.Event) -> None:
        if event.seq > self._table.seq:
            return
        marked = event.seq <= self._mark.seq
        fact = content(event)
        entries = self._format.outbox_entries(self._table, fact) if fact else []
        if self._tally is None and (
            not marked or any(entry.settlement.number in self._mark.outbox for entry in entries)
        ):
            self._tally = self._tally_at(min(event.seq - 1, self._mark.seq))
        self.hands += isinstance(fact, ev.HandEnded)
        self._take(fact, marked)
        for entry in entries:
            self._settlement_logged(entry, marked)

    def tally(self) -> Tally:
        """After the last `read`. It means nothing if `finish` finds a problem."""
        tally = self._tally or self._tally_at(self._mark.seq)
        tally.latest_buy_in = self._buy_in
        return tally

    def finish(self) -> list[Discrepancy]:
        books = self._books
        if self._mark.refusal:
            self._report(f"halted by a refused settlement: {self._mark.refusal}")
        if books.settled_through > self._settlement:
            self._report(f"the ledger has settlements up to {books.settled_through}, the log not")
        for number, amount in self._unmatched_buy_ins.items():
            self._report(f"the ledger has buy-in {number}, which the log does not", amount)
        for number, entry in self._unmatched_outbox.items():
            self._report(
                f"the outbox has settlement {number}, which the log does not", _size(entry)
            )
        for number, amount in self._unmatched_payouts.items():
            self._report(f"settlement {number} paid a jackpot that the log does not hit", amount)
        self._compare_entries("the jackpot drop", books.jackpot_drop, self._jackpot_drop)
        self._compare_entries("the rake", books.rake, self._rake)
        for sitting in sorted(books.sittings.keys() | self._posted.keys()):
            balance, due = books.sittings.get(sitting, 0), self._posted[sitting]
            account = self._account(sitting)
            self._compare(self._holder(sitting), "the ledger", balance, due, account=account)
        held = self._held()
        for sitting in sorted(held.keys() | self._chips.keys()):
            chips, due = held.get(sitting, 0), self._chips[sitting]
            self._compare(self._holder(sitting), "the table", chips, due)
        return self._found

    def _take(self, fact: Message | None, marked: bool) -> None:
        """Notes whatever an event does that is no settlement."""
        if isinstance(fact, ev.BuyInRequested):
            self._buy_in_requested(fact)
        elif isinstance(fact, ev.BuyInResolved) and fact.amount >= 0:  # else it is a settlement
            self._buy_in_resolved(fact, marked)

    def _held(self) -> dict[int, int]:
        """By sitting, as the loaded table has it."""
        return {
            seat.sitting: seat.stack + seat.pending_chips - seat.returned
            for seat in self._table.seats.values()
        }

    def _holder(self, sitting: int) -> str:
        return f"sitting {sitting}"

    def _account(self, sitting: int) -> str:
        """As the wallet names it in a `Discrepancy`."""
        table_id = self._table.table_id
        return f"sitting:{table_id}/{sitting}" if sitting else f"tournament:{table_id}"

    def _tally_at(self, seq: int) -> Tally:
        return Tally(
            seq=seq,
            settlement=self._settlement,
            buy_in=self._buy_in,
            chips={sitting: _fit(chips) for sitting, chips in self._chips.items() if chips},
            open_buy_ins=self._intents.values(),
        )

    def _buy_in_requested(self, intent: ev.BuyInRequested) -> None:
        self._buy_in = max(self._buy_in, intent.buy_in)
        self._intents[intent.buy_in] = intent
        if amount := self._unmatched_buy_ins.pop(intent.buy_in, 0):
            self._compare_entries(f"buy-in {intent.buy_in}", amount, intent.amount)
            self._posted[intent.sitting] += amount

    def _buy_in_resolved(self, resolved: ev.BuyInResolved, marked: bool) -> None:
        intent = self._intents.pop(resolved.buy_in, None)
        if intent is None:
            self._report(f"the log has lost the request for buy-in {resolved.buy_in}")
            return
        self._chips[intent.sitting] += resolved.amount
        posted = resolved.buy_in in self._books.buy_ins
        if posted and not resolved.amount:
            self._report(f"buy-in {resolved.buy_in} was refused, yet is posted", intent.amount)
        elif resolved.amount and marked and not posted:
            self._report(f"buy-in {resolved.buy_in} is missing from the ledger", intent.amount)

    def _settlement_logged(self, entry: OutboxEntry, marked: bool) -> None:
        number = entry.settlement.number
        if number != self._settlement + 1:
            self._report(f"the log goes from settlement {self._settlement} to {number}")
        self._settlement = number
        self._chips.update(_nets(entry))
        posted = number <= self._books.settled_through
        if posted:
            self._posted.update(_nets(entry))
            self._rake += entry.settlement.hand.rake + entry.settlement.tournament_end.fees
            self._jackpot_drop += entry.settlement.hand.jackpot_drop
            if entry.settlement.HasField("jackpot"):
                self._unmatched_payouts.pop(number, None)
        queued = self._unmatched_outbox.pop(number, None)
        if queued and queued != entry:
            self._report(f"settlement {number} in the outbox is not the log's", _size(entry))
        elif marked and not queued and not posted:
            self._left_outbox(entry)

    def _left_outbox(self, entry: OutboxEntry) -> None:
        """Without reaching the ledger."""
        number = entry.settlement.number
        self._report(f"settlement {number} is in neither outbox nor ledger", _size(entry))

    def _compare_entries(self, what: str, posted: int, due: int) -> None:
        self._compare(what, "the ledger", posted, due, total="logs")

    def _compare(
        self, what: str, where: str, actual: int, due: int, account: str = "", total: str = ""
    ) -> None:
        if actual != due:
            held, logged = (money(each, self._table.config.currency) for each in (actual, due))
            problem = f"{what} is {held} in {where}, but {logged} by the log"
            self._report(problem, abs(actual - due), account, total)

    def _report(self, problem: str, amount: int = 0, account: str = "", total: str = "") -> None:
        problem = f"table {self._table.table_id}: {problem}"
        size, currency = _fit(amount), self._table.config.currency
        self._found.append(
            Discrepancy(
                problem=problem, amount=size, currency=currency, account=account, total=total
            )
        )


def _fit(amount: int) -> int:
    """Sums over a damaged log can pass 64 bits."""
    return max(-(2**63), min(amount, 2**63 - 1))


def _nets(entry: OutboxEntry) -> dict[int, int]:
    settlement = entry.settlement
    match settlement.WhichOneof("kind"):
        case "cash_out":
            return {settlement.cash_out.sitting: -settlement.cash_out.amount}
        case "prize" | "refund":
            return {0: -settlement.prize.amount - settlement.refund.amount}
        case "shortfall":
            return {0: settlement.shortfall.amount}
        case "tournament_end":
            end = settlement.tournament_end
            return {0: -end.fees - end.returned_shortfall}
    return {share.sitting: share.net for share in settlement.hand.nets}


def _size(entry: OutboxEntry) -> int:
    """The money that a settlement moves."""
    paid = -sum(net for net in _nets(entry).values() if net < 0)
    return paid + entry.settlement.shortfall.amount
