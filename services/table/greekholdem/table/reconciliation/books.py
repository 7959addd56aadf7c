"""Gathers both sides of the books, in the order that makes them comparable.

The `dealer` is asked only about a tournament's table, whose hands leave no trace in the ledger.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from greekholdem.internal.v1.ledger_pb2 import (
    LEDGER_PART_UNSPECIFIED,
    CheckLedgerResponse,
    Discrepancy,
    TableBooks,
)
from greekholdem.internal.v1.table_storage_pb2 import Tally
from greekholdem.runtime.archive.store import DamagedArchive
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.adapters.postgres import last_reconciliation, reconciled
from greekholdem.table.adapters.postgres.books import mark_tables
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.reconciled import Progress, Stretch
from greekholdem.table.game.state.table import Table
from greekholdem.table.log import reading
from greekholdem.table.ports import Closings, Ledger, Log, OldWallet
from greekholdem.table.reconciliation import field
from greekholdem.table.reconciliation.comparison import Mark, Reconciliation, Verdict
from greekholdem.table.reconciliation.difference import differences
from greekholdem.table.reconciliation.director import DirectorReconciliation
from greekholdem.table.reconciliation.tournament_table import ChipReconciliation
from greekholdem.table.requests import no_such_table
from greekholdem.tournament import ids
from greekholdem.v1 import books_pb2 as pb

MAX_PROBLEMS_LISTED = 1000
TABLES_PER_BATCH = 200
WHOLE_LEDGER = Stretch(LEDGER_PART_UNSPECIFIED)


class Outcome:
    """Stores the tables' verdicts and adds them up, after the ledger's check of itself."""

    def __init__(self, in_ledger: Iterable[Discrepancy]) -> None:
        self._found = list(in_ledger)
        self._ledger_is_sound = not self._found
        self._counts = pb.ReconcileResponse()

    async def add(self, db: Database, verdicts: Sequence[Verdict]) -> None:
        await reconciled.record(db, verdicts, advance=self._ledger_is_sound)
        for verdict in verdicts:
            self._found += verdict.found
            self._counts.tables += 1
            self._counts.hands += verdict.hands
            self._counts.settlements += verdict.settlements
            self._counts.unsettled += len(verdict.mark.outbox)

    async def conclude(self, db: Database, wallet: Ledger, began: Progress) -> pb.ReconcileResponse:
        await self._add_money_in_flight(wallet)
        response = self._response()
        await last_reconciliation.store(db, began.at, response)
        return response

    async def _add_money_in_flight(self, wallet: Ledger) -> None:
        """It is checked whole each time, so no fault in it needs to be stored."""
        with suppress(OldWallet):
            checked = await wallet.check_in_flight()
            self._found += checked.discrepancies
            self._counts.owed_to_operators.update(checked.outgoing)
            self._counts.pending_operator_debits.update(checked.incoming)

    def _response(self) -> pb.ReconcileResponse:
        sizes = differences(self._found)
        response = pb.ReconcileResponse(
            differences={code: min(size, 2**63 - 1) for code, size in sizes.items()},
            difference=min(sizes.total(), 2**63 - 1),
            problems=in_words(self._found),
        )
        response.MergeFrom(self._counts)
        return response


async def reconcile(
    db: Database, wallet: Ledger, dealer: Closings | None = None
) -> pb.ReconcileResponse:
    """Checks everything, and leaves what an incremental check needs to go on from here."""
    began, end = await reconciled.progress(db), None
    with suppress(Refusal):  # Then the next incremental check has more to read.
        end = await wallet.check_ledger(LEDGER_PART_UNSPECIFIED, 0, 0)
    await reconciled.enrol_new_tables(db)
    marks = await mark_tables(db)
    found: list[Discrepancy] = []
    ledger: dict[str, TableBooks] = {}
    async for piece in wallet.read_books():
        found.extend(piece.discrepancies)
        for books in piece.tables:
            ledger.setdefault(books.table_id, TableBooks()).MergeFrom(books)
    await record_whole_ledger(db, began, found)
    outcome, log = Outcome(found), PostgresLog(db, checks_files=True)
    for table_ids in in_batches(marks.keys() | ledger.keys()):
        verdicts = [
            await judge(log, each, marks.get(each, Mark()), ledger.get(each, TableBooks()), dealer)
            for each in table_ids
        ]
        await outcome.add(db, verdicts)
    if end:
        await reconciled.move_in_ledger(db, began, end.through, end.through_ms)
    await reconciled.note_full_check(db, began)
    return await outcome.conclude(db, wallet, began)


def in_batches(table_ids: Iterable[str]) -> Iterator[list[str]]:
    ordered = sorted(table_ids)
    for start in range(0, len(ordered), TABLES_PER_BATCH):
        yield ordered[start : start + TABLES_PER_BATCH]


async def record_whole_ledger(db: Database, began: Progress, found: list[Discrepancy]) -> None:
    if found:
        await reconciled.record_fault(db, WHOLE_LEDGER)
    else:
        await reconciled.clear_faults(db, began.faults, began)


async def check_stretch(db: Database, wallet: Ledger, stretch: Stretch) -> CheckLedgerResponse:
    """Has the wallet check it, and notes it if it is wrong. With no end, it is the next one."""
    checked = await wallet.check_ledger(*stretch)
    if checked.discrepancies:
        await reconciled.record_fault(db, stretch._replace(through=checked.through))
    return checked


async def read_one(db: Database, wallet: Ledger, table_id: str) -> tuple[Mark, TableBooks]:
    """Reads in the order that reconciling does, so play and settlement may go on meanwhile."""
    mark = (await mark_tables(db, [table_id])).get(table_id)
    if mark is None:
        raise no_such_table(table_id)
    return mark, await _read_books(wallet, table_id)


async def judge_whole_table(
    db: Database, wallet: Ledger, table_id: str, dealer: Closings | None = None
) -> Verdict:
    mark = (await mark_tables(db, [table_id])).get(table_id, Mark())
    log = PostgresLog(db, checks_files=True)
    return await judge(log, table_id, mark, await _read_books(wallet, table_id), dealer)


async def _read_books(wallet: Ledger, table_id: str) -> TableBooks:
    books = TableBooks()
    async for piece in wallet.read_books(table_id):
        for part in piece.tables:
            if part.table_id == table_id:
                books.MergeFrom(part)
    return books


async def check_table(
    log: Log, table_id: str, mark: Mark, books: TableBooks, dealer: Closings | None = None
) -> list[Discrepancy]:
    return (await judge(log, table_id, mark, books, dealer)).found


async def unclosed_hands(dealer: Closings | None, table_id: str) -> Sequence[int]:
    return await dealer.unclosed(table_id) if dealer and ids.is_tournament_table(table_id) else ()


async def judge(
    log: Log,
    table_id: str,
    mark: Mark,
    books: TableBooks,
    dealer: Closings | None,
    since: Tally | None = None,
) -> Verdict:
    """Whatever is wrong with this table is a problem to list. Only an outage raises."""
    since = since or Tally()
    settlements = max(0, books.settled_through - since.settlement)
    verdict = Verdict(table_id, mark, [], mark.tally, settlements)
    verdict.finished = mark.closed and not mark.outbox
    if mark.paid_out:
        verdict.found = _check_paid_out(table_id, mark, books)
        return verdict
    if not (mark.seq or mark.outbox or books.table_id):  # Neither side has it any more.
        verdict.finished = True
        return verdict
    try:
        table = await reading.load(log, table_id)
        reconciliation = await _reconciliation(table, mark, books, dealer, since)
        async for event in reading.money_events_of(log, table, table.seq, since.seq):
            reconciliation.read(event)
        verdict.found, verdict.hands = reconciliation.finish(), reconciliation.hands
        verdict.tally = reconciliation.tally()
        for problem in await field.problems(log, table):
            verdict.found.append(Discrepancy(problem=f"table {table_id}: {problem}"))
        return verdict
    except OSError:
        raise
    except DamagedArchive as damage:
        return without_archive(Verdict(table_id, mark, [], mark.tally), damage)
    except reading.DamagedLog as damage:
        cause = damage.problem
    except Refusal as refusal:
        if refusal.reason in (Reason.LIMIT_EXCEEDED, Reason.UNAVAILABLE):
            raise
        cause = refusal.message
    except Exception as error:
        cause = repr(error)
    problem = f"table {table_id}: its log cannot be read: {cause}"
    verdict.found = [Discrepancy(problem=problem, amount=sum(books.sittings.values()))]
    return verdict


async def _reconciliation(
    table: Table, mark: Mark, books: TableBooks, dealer: Closings | None, since: Tally
) -> Reconciliation:
    if table.tournament:
        return DirectorReconciliation(table, table.tournament, mark, books, since)
    if ids.is_cash(table.table_id):
        return Reconciliation(table, mark, books, since)
    unclosed = await unclosed_hands(dealer, table.table_id)
    return ChipReconciliation(table, mark, books, since, unclosed)


def without_archive(verdict: Verdict, cause: Refusal) -> Verdict:
    problem = f"table {verdict.table_id}: its log cannot be read from its start: {cause.message}"
    return replace(
        verdict, found=[*verdict.found, Discrepancy(problem=problem)], lacks_archive=True
    )


def _check_paid_out(table_id: str, mark: Mark, books: TableBooks) -> list[Discrepancy]:
    """Its log no longer counts. All that the ledger holds for it must be on its way to players."""
    if mark.refusal:
        problem = f"table {table_id}: halted by a refused settlement: {mark.refusal}"
        return [Discrepancy(problem=problem)]
    paying = {entry.settlement.cash_out.sitting for entry in mark.outbox.values()}
    return [
        Discrepancy(
            problem=f"table {table_id}: sitting {sitting} still holds money; pay it out again",
            amount=amount,
        )
        for sitting, amount in sorted(books.sittings.items())
        if sitting not in paying
    ]


def in_words(found: list[Discrepancy]) -> list[str]:
    problems = [discrepancy.problem for discrepancy in found[:MAX_PROBLEMS_LISTED]]
    if len(found) > len(problems):
        problems.append(f"and {len(found) - len(problems)} more problems")
    return problems
