"""What to put in a table's outbox when something is wrong. Staff never choose an amount."""

from typing import NamedTuple

from greekholdem.internal.v1.ledger_pb2 import CashOut, Settlement, TableBooks
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.formats import format_of
from greekholdem.table.log import reading
from greekholdem.table.ports import Closings, Log
from greekholdem.table.reconciliation.books import unclosed_hands
from greekholdem.table.reconciliation.comparison import Mark
from greekholdem.tournament import ids
from greekholdem.v1.tournament_pb2 import TournamentProgress
from greekholdem.wire.facts import content


class Repair(NamedTuple):
    logged_through: int
    to_write: list[OutboxEntry]
    to_remove: list[int]


async def from_log(
    log: Log, dealer: Closings, table_id: str, mark: Mark, books: TableBooks, waived: int = 0
) -> Repair:
    """If settlement `waived` is the refused one, it loses its closing. The wallet must have it.

    At a tournament's table it is only a closing, so it is removed.
    """
    only_chips = ids.is_tournament_table(table_id)
    if waived > books.settled_through and not only_chips:
        problem = f"the ledger lacks settlement {waived} of table {table_id}"
        raise Refusal(Reason.INVALID_FIELD, f"{problem}, so the dealer has not refused its closing")
    table, unclosed = await reading.load(log, table_id), await unclosed_hands(dealer, table_id)
    format, unlogged, to_write, number = format_of(table), dict(mark.outbox), [], 0
    async for event in reading.money_events_of(log, table, mark.seq):
        fact = content(event)
        for entry in format.outbox_entries(table, fact) if fact else ():
            number = entry.settlement.number
            queued = unlogged.pop(number, None)
            if number == waived == mark.refused and queued == entry:
                if only_chips:
                    unlogged[number] = entry
                    continue
                entry.ClearField("closing")
            is_due = (
                entry.closing.hand in unclosed if only_chips else number > books.settled_through
            )
            if queued != entry and (queued or is_due):
                to_write.append(entry)
    return Repair(number, to_write, list(unlogged))


def check_may_give_up(table_id: str, progress: TournamentProgress) -> None:
    """For a tournament's table, which the ledger holds nothing for. Its director then pays."""
    if ids.is_tournament(table_id):
        problem = f"only the log of tournament {table_id} says whose its money is"
        raise Refusal(Reason.CASH_TABLES_ONLY, f"{problem}; repair or restore it")
    if not (progress.cancel_payment or (progress.started_at_ms and progress.remaining < 2)):
        raise Refusal(
            Reason.CASH_TABLES_ONLY,
            f"a tournament's chips are not money: repair or restore table {table_id},"
            f" or else run `tournaments cancel {ids.tournament_of(table_id)}` first",
        )


def from_ledger(
    table_id: str, mark: Mark, books: TableBooks, void_unsettled: bool = False
) -> list[OutboxEntry]:
    """A cash-out for each sitting that holds money, for a table that cannot pay its own players.

    They replace whatever the ledger has yet to take. That is an earlier pay-out's entries, or else
    finished hands, which are given up only if staff say so and the wallet has refused them.
    """
    if not (mark.quarantine or mark.refusal or mark.paid_out):
        problem = f"table {table_id} is not in quarantine, nor halted"
        raise Refusal(Reason.INVALID_FIELD, f"{problem}; close it, and it pays its players itself")
    if not mark.paid_out and any(number > books.settled_through for number in mark.outbox):
        if mark.refused <= books.settled_through:
            problem = f"table {table_id} has settlements that must reach the ledger first"
            raise Refusal(Reason.UNAVAILABLE, f"{problem}; ask again")
        if not void_unsettled:
            problem = f"the wallet refuses settlement {mark.refused} of table {table_id}"
            raise Refusal(Reason.INVALID_FIELD, f"{problem}: repair it, or set void_unsettled")
    if set(books.holders) != set(books.sittings):
        raise Refusal(Reason.UNAVAILABLE, f"upgrade the wallet before paying out table {table_id}")
    entries = []
    for number, sitting in enumerate(sorted(books.sittings), books.settled_through + 1):
        holder = books.holders[sitting]
        paid = CashOut(sitting=sitting, player_id=holder.player_id, amount=books.sittings[sitting])
        due = Settlement(table_id=table_id, number=number, currency=holder.currency, cash_out=paid)
        entries.append(OutboxEntry(settlement=due))
    return entries
