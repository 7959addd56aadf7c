"""A tournament's money: entries, prizes, refunds, the guarantee and the fees."""

import asyncio
from datetime import datetime

import pytest

from greekholdem.client.money.spreadsheet import day_csv
from greekholdem.internal.v1 import ledger_pb2
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import accounting_pb2
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.wallet.protection.rules import DAY_MS, HOUR_MS
from tests.support.wallet_driver import (
    TABLE,
    buy_in,
    cash_out,
    entry,
    hand,
    new_tournament,
    pay,
    settlement,
    unique,
)

CONFLICT, REACHED = Reason.SETTLEMENT_CONFLICT, Reason.PLAYER_LIMIT_REACHED

pytestmark = pytest.mark.usefixtures("unhurried")


def end(name, number, fees=0, returned=0):
    return settlement(name, number, tournament_end={"fees": fees, "returned_shortfall": returned})


async def funded(wallet, amount=5000):
    await wallet.deposit(player := unique("player"), amount)
    return player


async def test_each_posting_is_made_once_and_the_account_ends_at_zero(wallet, twin):
    name, ann, bob = new_tournament(), await funded(wallet), await funded(wallet)
    entries = entry(name, 1, ann, 1100), entry(name, 2, bob, 1100), entry(name, 3, bob, 1100)
    assert await asyncio.gather(wallet.fund(*entries), twin.fund(*entries)) == [[None] * 3] * 2
    due = (
        pay(name, 1, "refund", bob, 1100),
        settlement(name, 2, shortfall={"amount": 1000}),
        pay(name, 3, "prize", ann, 3000),
    )
    assert await asyncio.gather(wallet.settle(*due), twin.settle(*due)) == [[None] * 3] * 2
    books = ledger_pb2.TableBooks(
        table_id=name, settled_through=3, sittings={0: 200}, buy_ins=dict.fromkeys((1, 2, 3), 1100)
    )
    assert (await wallet.books(name))[1][name] == (await wallet.books())[1][name] == books
    asked = ledger_pb2.ReadNewBooksRequest(tables=[{"table_id": name}])
    assert [p.tables[0] async for p in wallet.ledger.ReadNewBooks(asked, metadata=TABLE)] == [books]

    for wrong in end(name, 4, 199), end(name, 4, 201), pay(name, 4, "prize", ann, 201):
        assert await wallet.settle(wrong) == [CONFLICT]
    assert await wallet.settle(pay(name, 3, "prize", bob, 3000)) == [CONFLICT]
    assert await wallet.settle(end(name, 4, 200), end(name, 4, 200)) == [None, None]
    ended = (await wallet.books(name))[1][name]
    assert (ended.rake, dict(ended.sittings)) == (200, {})
    assert [await wallet.balance(each) for each in (ann, bob)] == [(6900, 0), (3900, 0)]
    lines = wallet.sdk(Role.SUPPORT).statement("EUR", bob)
    assert [(line.kind, line.key, line.amount) async for line in lines][:2] == [
        (pb.TRANSACTION_KIND_REFUND, f"{name}/1", 1100),
        (pb.TRANSACTION_KIND_TOURNAMENT_ENTRY, f"{name}/3", -1100),
    ]


async def test_chips_and_malformed_postings_are_refused(wallet):
    name, ann = new_tournament(), await funded(wallet)
    mixed = entry(name, 1, ann, 5)
    mixed.amount = 5
    for wrong, reason in (
        (buy_in(f"{name}-1", 1, 1, ann, 5), Reason.INVALID_FIELD),
        (buy_in(name, 1, 1, ann, 5), Reason.INVALID_FIELD),
        (entry(unique(), 1, ann, 5), Reason.INVALID_FIELD),
        (mixed, Reason.INVALID_FIELD),
        (entry(name, 1, ann, -1), Reason.INVALID_AMOUNT),
        (entry(name, 1, ann, 5001), Reason.INSUFFICIENT_FUNDS),
        (entry(name, 2, ann, 5), None),
        (entry(name, 3, ann, 0, "USD"), Reason.CURRENCY_MISMATCH),
    ):
        assert await wallet.fund(wrong) == [reason]
    for wrong, reason in (
        (hand(f"{name}-1", 1, {}), Reason.INVALID_FIELD),
        (cash_out(name, 1, 0, ann, 5), Reason.INVALID_FIELD),
        (pay(name, 1, "prize", ann, 0), Reason.INVALID_AMOUNT),
        (settlement(name, 1, shortfall={"amount": -5}), Reason.INVALID_AMOUNT),
        (settlement(name, 1, shortfall={"amount": 10**17 + 1}), CONFLICT),
        (end(name, 1, 6, -1), Reason.INVALID_AMOUNT),
    ):
        assert await wallet.settle(wrong) == [reason]
    assert await wallet.balance(ann) == (4995, 0)


@pytest.mark.parametrize("bar", ["suspend", "freeze"])
async def test_a_barred_player_enters_nothing_and_keeps_a_prize_or_a_refund(wallet, bar):
    name, free, ann = new_tournament(), new_tournament(), await funded(wallet)
    assert await wallet.fund(entry(name, 1, ann, 1000), entry(free, 1, ann, 0)) == [None, None]
    assert (await wallet.look_up(f"{free}/1", "table")).transaction.legs == []
    await getattr(wallet.sdk(Role.ADMIN).protection, bar)(ann, "a test")
    refused = await wallet.fund(entry(name, 2, ann, 1000), entry(free, 2, ann, 0))
    assert refused == [Reason.PLAYER_BARRED] * 2
    paid = pay(name, 1, "prize", ann, 600), pay(name, 2, "refund", ann, 400), end(name, 3)
    assert await wallet.settle(*paid, end(free, 1)) == [None] * 4
    assert await wallet.balance(ann) == (5000, 0)


async def test_a_stake_counts_as_lost_until_a_period_after_its_tournament_ends(wallet, clock):
    name, ann, bob = new_tournament(), await funded(wallet), await funded(wallet)
    own = wallet.sdk(Role.PLAYER, ann).protection

    async def used():
        return (await own.get()).limits[0].used

    assert await wallet.fund(entry(name, 1, ann, 100), entry(name, 2, bob, 100)) == [None] * 2
    await own.set_limit("loss", "day", "EUR", 250)
    await clock.advance(3 * DAY_MS)
    again = entry(name, 3, ann, 100), entry(name, 4, ann, 100), buy_in(unique(), 1, 1, ann, 51)
    assert await wallet.fund(*again) == [None, REACHED, REACHED]
    await wallet.settle(pay(name, 1, "refund", ann, 100), pay(name, 2, "prize", ann, 30))
    assert await used() == 70
    await clock.advance(2 * DAY_MS)
    await wallet.settle(pay(name, 3, "prize", bob, 150), end(name, 4, 20))
    await clock.advance(DAY_MS - 1)
    assert await wallet.fund(entry(new_tournament(), 1, ann, 5)) == [None]
    assert await used() == 75
    await clock.advance(1)
    assert await used() == 5
    await own.set_limit("loss", "day", "EUR", 1)
    free, paid = entry(new_tournament(), 1, ann, 0), entry(new_tournament(), 1, ann, 1)
    assert await wallet.fund(free, paid) == [None, REACHED]


async def test_a_prize_makes_up_for_earlier_losses_once_its_tournament_has_ended(wallet, clock):
    lost, won, ann = new_tournament(), new_tournament(), await funded(wallet)
    own = wallet.sdk(Role.PLAYER, ann).protection
    await own.set_limit("loss", "day", "EUR", 100)
    await wallet.fund(entry(lost, 1, ann, 60), entry(won, 1, ann, 40))
    await wallet.settle(end(lost, 1, 60))
    await clock.advance(HOUR_MS)
    shortfall = settlement(won, 1, shortfall={"amount": 500})
    await wallet.settle(shortfall, pay(won, 2, "prize", ann, 530))
    assert (await own.get()).limits[0].used == 60
    await wallet.settle(end(won, 3, 10))
    await clock.advance(HOUR_MS)
    tries = (entry(new_tournament(), 1, ann, amount) for amount in (101, 100))
    assert await wallet.fund(*tries) == [REACHED, None]


async def test_the_day_report_adds_up_for_a_reader_that_knows_no_tournaments(own_wallet):
    wallet, played, cancelled, running = own_wallet, *(new_tournament() for _ in range(3))
    await wallet.set_clock(int(datetime.fromisoformat("2026-05-01T12:00Z").timestamp()) * 1000)
    ann = await funded(wallet)
    await wallet.fund(entry(played, 1, ann, 1100), entry(cancelled, 1, ann, 220))
    await wallet.settle(settlement(cancelled, 1, shortfall={"amount": 70}))
    assert await wallet.settle(end(played, 1, 1029, returned=71)) == [CONFLICT]
    await wallet.set_clock(int(datetime.fromisoformat("2026-05-02T12:00Z").timestamp()) * 1000)
    await wallet.fund(entry(running, 1, ann, 33))
    assert not any(
        await wallet.settle(
            settlement(played, 1, shortfall={"amount": 500}),
            pay(played, 2, "prize", ann, 1500),
            end(played, 3, fees=100),
            pay(cancelled, 2, "refund", ann, 220),
            end(cancelled, 3, returned=70),
        )
    )
    report = await wallet.sdk(Role.FINANCE).accounting.day_report("2026-05-02")
    (day,) = report.currencies
    assert day == accounting_pb2.CurrencyDay(
        currency="EUR",
        opening={"available": 3680, "at_tables": 1390, "in_tournaments": 1390, "total": 5070},
        closing={
            "available": 5367,
            "at_tables": 33,
            "in_tournaments": 33,
            "rake": 100,
            "total": 5500,
        },
        transfers=430,
        rake=100,
        entries=33,
        prizes=1500,
        refunds=220,
        shortfalls=430,
        tournament_fees=100,
    )
    assert day.closing.total == day.opening.total + day.transfers
    for held in day.opening, day.closing:
        assert held.total == held.available + held.at_tables + held.rake
    assert (
        day_csv(report).splitlines()[1].endswith(",5500,0,1390,33,1500,220,430,100,33" + ",0" * 6)
    )

    assert (await wallet.books())[0] == {}
    await wallet.tamper("UPDATE accounts SET balance = balance - 1 WHERE kind = 'guarantee'")
    await wallet.tamper(f"UPDATE accounts SET balance = 1 WHERE owner = '{played}'")
    for found in (await wallet.books())[0], await wallet.check_stretches("accounts"):
        assert {words.split()[1] for words in found} == {"guarantee:EUR", f"tournament:{played}"}
