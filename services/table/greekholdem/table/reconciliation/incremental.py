"""Checks only what is new since the last sound check, and whatever is still known to be wrong.

- The wallet checks the transactions since the last one checked, and names their tables.
- Those tables, and any whose log or outbox has changed, are compared from their checkpoints.
- A table that seems wrong is compared from its start, so its problems are those of a full check.
- A problem is stored before any place moves, and is looked at again until it is gone.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from greekholdem.internal.v1 import ledger_pb2
from greekholdem.internal.v1.ledger_pb2 import Discrepancy, TableBooks
from greekholdem.runtime.archive.store import ArchiveUnavailable
from greekholdem.table.adapters.postgres import reconciled
from greekholdem.table.adapters.postgres.books import mark_tables
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.reconciled import Progress, Stretch
from greekholdem.table.ports import Closings, Ledger, OldWallet
from greekholdem.table.reconciliation import books
from greekholdem.table.reconciliation.comparison import Mark, Verdict
from greekholdem.v1.books_pb2 import ReconcileResponse

MAX_BUY_INS_NAMED = 500  # for one table. With more, it is compared from its start.


class _OtherLedger(Exception):
    """The last transaction checked is not there any more, as after a restore."""


async def reconcile_new(
    db: Database, wallet: Ledger, dealer: Closings | None = None
) -> ReconcileResponse:
    try:
        return await _reconcile_new(db, wallet, dealer)
    except (OldWallet, _OtherLedger):
        return await books.reconcile(db, wallet, dealer)


async def _reconcile_new(
    db: Database, wallet: Ledger, dealer: Closings | None
) -> ReconcileResponse:
    began = await reconciled.progress(db)
    found, buy_ins, end = await _check_new_postings(db, wallet, began)
    if books.WHOLE_LEDGER in began.faults:  # It has the same problems, in its own words.
        found = await _check_whole_ledger(db, wallet, began) or found
    else:
        found += await _check_faults(db, wallet, began)
    outcome = books.Outcome({each.problem: each for each in found}.values())
    await reconciled.enrol_new_tables(db)
    for table_ids in books.in_batches(await reconciled.changed_tables(db) | buy_ins.keys()):
        await outcome.add(db, await _check_tables(db, wallet, dealer, table_ids, buy_ins))
    await reconciled.move_in_ledger(db, began, end.through, end.through_ms)
    return await outcome.conclude(db, wallet, began)


async def _check_new_postings(
    db: Database, wallet: Ledger, began: Progress
) -> tuple[list[Discrepancy], dict[str, list[int]], ledger_pb2.CheckLedgerResponse]:
    """What is wrong, the new buy-ins of each table that has any new posting, and the end."""
    found: list[Discrepancy] = []
    buy_ins: dict[str, list[int]] = defaultdict(list)
    after, after_ms = began.ledger_through, began.ledger_ms
    while True:
        checked = await books.check_stretch(
            db, wallet, Stretch(ledger_pb2.LEDGER_PART_POSTINGS, after)
        )
        if checked.after_ms != after_ms:
            raise _OtherLedger
        found += checked.discrepancies
        for table in checked.tables:
            buy_ins[table.table_id] += table.buy_ins
        if not checked.more:
            return found, dict(buy_ins), checked
        after, after_ms = checked.through, checked.through_ms


async def _check_faults(db: Database, wallet: Ledger, began: Progress) -> list[Discrepancy]:
    found: list[Discrepancy] = []
    for stretch in began.faults:
        if wrong := (await books.check_stretch(db, wallet, stretch)).discrepancies:
            found += wrong
        else:
            await reconciled.clear_faults(db, [stretch], began)
    return found


async def _check_whole_ledger(db: Database, wallet: Ledger, began: Progress) -> list[Discrepancy]:
    found = [each async for piece in wallet.read_books() for each in piece.discrepancies]
    await books.record_whole_ledger(db, began, found)
    return found


async def _check_tables(
    db: Database,
    wallet: Ledger,
    dealer: Closings | None,
    table_ids: Sequence[str],
    buy_ins: Mapping[str, Sequence[int]],
) -> list[Verdict]:
    marks = await mark_tables(db, table_ids)
    asked = {
        table_id: _since(table_id, mark, buy_ins.get(table_id, ()))
        for table_id, mark in marks.items()
        if mark.can_resume and len(buy_ins.get(table_id, ())) <= MAX_BUY_INS_NAMED
    }
    ledger: dict[str, TableBooks] = defaultdict(TableBooks)
    async for part in wallet.read_new_books(list(asked.values())):
        ledger[part.table_id].MergeFrom(part)
    verdicts = []
    for table_id in table_ids:
        verdict = None
        if table_id in asked:
            mark = marks[table_id]
            verdict = await books.judge(
                PostgresLog(db), table_id, mark, ledger[table_id], dealer, mark.tally
            )
        if verdict is None or verdict.found or verdict.mark.faulty:
            mark = marks.get(table_id, Mark())
            verdict = await _check_whole(
                db, wallet, dealer, verdict or Verdict(table_id, mark, [], mark.tally)
            )
        verdicts.append(verdict)
    return verdicts


async def _check_whole(
    db: Database, wallet: Ledger, dealer: Closings | None, of_new: Verdict
) -> Verdict:
    """If the archive fails it, what was found from the checkpoint still stands."""
    if of_new.found:
        of_new.tally = of_new.mark.tally
    try:
        whole = await books.judge_whole_table(db, wallet, of_new.table_id, dealer)
    except ArchiveUnavailable as outage:
        return books.without_archive(of_new, outage)
    if not whole.lacks_archive:
        return whole
    return replace(of_new, found=of_new.found + whole.found, lacks_archive=True)


def _since(table_id: str, mark: Mark, new_buy_ins: Iterable[int]) -> ledger_pb2.BooksSince:
    tally = mark.tally
    # The wallet's own search stops at a buy-in that has no result yet, so those known are named.
    known = range(tally.buy_in + 1, tally.latest_buy_in + 1)[:MAX_BUY_INS_NAMED]
    return ledger_pb2.BooksSince(
        table_id=table_id,
        settlement=tally.settlement,
        buy_in=tally.buy_in + len(known),
        buy_ins=[*new_buy_ins, *known, *(intent.buy_in for intent in tally.open_buy_ins)],
        sittings=tally.chips.keys(),
    )
