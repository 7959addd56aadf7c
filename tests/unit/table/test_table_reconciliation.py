"""A ledger that lags the log is in flight. One that disagrees with it is a problem."""

from collections import Counter
from contextlib import suppress

import pytest

from greekholdem.internal.v1.ledger_pb2 import TableBooks
from greekholdem.runtime.errors import Refusal
from greekholdem.table.game.cash.money import outbox_entries
from greekholdem.table.reconciliation.comparison import Mark, Reconciliation
from greekholdem.wire.facts import content
from tests.support.paper_table import TABLE_ID, PaperTable


@pytest.fixture(scope="module")
def table():
    paper = PaperTable(5)
    for _ in range(1000):
        with suppress(Refusal):
            paper.something_happens()
        paper.advance()
    return paper.table


def books_at(table, seq, lag=0):
    """The mark and the ledger when the log ended at `seq`, with `lag` settlements unposted."""
    events = table.events.events[:seq]
    entries = [entry for e in events for entry in outbox_entries(TABLE_ID, "EUR", content(e))]
    posted = entries[: max(0, len(entries) - lag)]
    sittings = {e.buy_in_requested.buy_in: e.buy_in_requested.sitting for e in events}
    paid = {r.buy_in: r.amount for e in events if (r := e.buy_in_resolved).amount > 0}
    books, held = TableBooks(settled_through=len(posted)), Counter()
    for number, amount in paid.items():
        books.buy_ins[number] = amount
        held[sittings[number]] += amount
    for entry in posted:
        books.rake += entry.settlement.hand.rake
        books.jackpot_drop += entry.settlement.hand.jackpot_drop
        held.update({share.sitting: share.net for share in entry.settlement.hand.nets})
        held[entry.settlement.cash_out.sitting] -= entry.settlement.cash_out.amount
    books.sittings.update(+held)
    return Mark(seq, {e.settlement.number: e for e in entries[len(posted) :]}), books


def reconcile(table, mark, books):
    reconciliation = Reconciliation(table, mark, books)
    for event in table.events.events:
        reconciliation.read(event)
    return [(found.problem.partition(": ")[2], found.amount) for found in reconciliation.finish()]


@pytest.mark.parametrize("lag", [0, 1, 7])
def test_money_in_flight_is_no_problem(table, lag):
    for seq in range(1, table.seq, 37):
        mark, _ = books_at(table, seq, lag)
        _, later_books = books_at(table, seq + 20, lag)
        assert reconcile(table, mark, later_books) == []


def tally_at(table, seq, lag):
    reconciliation = Reconciliation(table, *books_at(table, seq, lag))
    for event in table.events.events:
        reconciliation.read(event)
    return reconciliation.tally()


def test_a_tally_reaches_the_mark_but_no_settlement_that_is_still_in_the_outbox(table):
    assert tally_at(table, 300, lag=0).seq == 300
    mark, books = books_at(table, table.seq, lag=3)
    tally = tally_at(table, table.seq, lag=3)
    waiting = outbox_entries(TABLE_ID, "EUR", content(table.events.events[tally.seq]))
    assert min(mark.outbox) in [entry.settlement.number for entry in waiting]
    assert books.settled_through - 1 <= tally.settlement <= books.settled_through


@pytest.mark.parametrize("lag", [0, 2])
def test_going_on_from_any_tally_comes_to_the_same_as_reading_from_the_start(table, lag):
    whole = tally_at(table, table.seq, 0)
    for seq in range(1, table.seq, 23):
        since = tally_at(table, seq, lag)
        (mark, books), (_, known) = books_at(table, table.seq), books_at(table, since.seq)
        books.rake -= known.rake
        books.jackpot_drop -= known.jackpot_drop
        reconciliation = Reconciliation(table, mark, books, since)
        for event in table.events.events[since.seq :]:
            reconciliation.read(event)
        assert (reconciliation.finish(), reconciliation.tally()) == ([], whole)


def test_a_changed_sitting_or_rake_is_found_with_its_size(table):
    mark, books = books_at(table, table.seq)
    sitting, held = min(books.sittings.items())
    books.sittings[sitting] += 3
    books.rake += 2
    words = "{} is {:.2f} EUR in the ledger, but {:.2f} EUR by the log".format
    assert reconcile(table, mark, books) == [
        (words("the rake", books.rake / 100, (books.rake - 2) / 100), 2),
        (words(f"sitting {sitting}", (held + 3) / 100, held / 100), 3),
    ]


def test_a_buy_in_that_only_one_side_has_is_found(table):
    mark, books = books_at(table, table.seq)
    number, amount = min(books.buy_ins.items())
    del books.buy_ins[number]
    books.buy_ins[9999] = 5
    found = reconcile(table, mark, books)
    assert (f"buy-in {number} is missing from the ledger", amount) in found
    assert ("the ledger has buy-in 9999, which the log does not", 5) in found


def test_a_ledger_that_is_ahead_of_the_log_is_found(table):
    mark, books = books_at(table, table.seq)
    books.settled_through += 1
    ((problem, _),) = reconcile(table, mark, books)
    assert f"settlements up to {table.settlement + 1}" in problem


def test_a_wrong_drop_or_a_jackpot_that_nobody_hit_is_found(table):
    mark, books = books_at(table, table.seq)
    books.jackpot_drop += 4
    books.jackpot_payouts[1] = 900
    assert [amount for _, amount in reconcile(table, mark, books)] == [900, 4]
