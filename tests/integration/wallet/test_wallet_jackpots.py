"""Named jackpots, and the house's money in them."""

from datetime import UTC, datetime

import pytest

from greekholdem.client import day_csv
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import wallet_pb2 as pb
from tests.support.services import refused
from tests.support.wallet_driver import hand, jackpot, unique


@pytest.fixture
def wallet(own_wallet):
    return own_wallet


@pytest.fixture
def seed(wallet):
    accounting = wallet.sdk(Role.FINANCE).accounting

    def call(pool, amount, key=None, currency="EUR"):
        return accounting.seed_jackpot(currency, amount, "launch", key=key or unique(), pool=pool)

    return call


async def pools(wallet, role=Role.FINANCE):
    house = await wallet.sdk(role).house_balance("EUR")
    return house.jackpot, [(p.pool, p.balance, p.seeded) for p in house.pools]


async def test_a_pool_pays_only_what_it_was_fed_and_seeded(wallet, seed):
    table, ann, _ = await wallet.seated_pair()
    assert await seed("high", 500, "once") == await seed("high", 500, "once")
    await seed("", 1, currency="EURO")
    fed = [hand(table, 1, {1: -7}, drop=7), hand(table, 2, {1: -20}, drop=20, pool="micro")]
    assert await wallet.settle(*fed, jackpot(table, 3, {ann: 5000}, pool="micro")) == [None] * 3
    assert await pools(wallet) == (7, [("", 7, 0), ("high", 500, 500), ("micro", 10, 0)])
    assert (await pools(wallet, Role.PLAYER))[1][1] == ("high", 500, 0)
    problems, books = await wallet.books()
    assert (problems, list(books), books[table].jackpot_drop) == ({}, [table], 27)
    legs = (await wallet.look_up("once", "jackpot_seed")).transaction.legs
    assert [(leg.account.kind, leg.account.owner, leg.account.pool) for leg in legs] == [
        (pb.ACCOUNT_KIND_JACKPOT_SEED, "", "high"),
        (pb.ACCOUNT_KIND_JACKPOT, "", "high"),
    ]


async def test_the_house_takes_back_its_seed_and_never_the_players_money(wallet, seed):
    table, _, _ = await wallet.seated_pair()
    await wallet.settle(hand(table, 1, {1: -20}, drop=20, pool="high"))
    await seed("high", 500)
    await seed("micro", 500)
    with refused(Reason.INSUFFICIENT_FUNDS, "put in 5.00 EUR, and cannot take back 5.01 EUR"):
        await seed("high", -501)
    assert (await seed("high", -500)).balance == 20
    with refused(Reason.INVALID_FIELD, "pool must be"):
        await seed("High stakes", 1)


async def test_the_staff_log_tells_a_refused_seed_from_a_posted_one(wallet, seed):
    await seed("logged", 500, "in")
    with refused(Reason.INSUFFICIENT_FUNDS):
        await seed("logged", -501, "out")
    log = wallet.sdk(Role.AUDITOR).accounting.staff_log(target="logged")
    out, put_in = [line.details async for line in log]
    assert put_in == "in: +5.00 EUR"
    assert out.startswith("out: -5.01 EUR, refused: ")
    assert out.endswith("cannot take back 5.01 EUR")


async def test_a_seed_keeps_both_of_the_days_sums_and_every_column_in_its_place(wallet, seed):
    moment = datetime(2026, 5, 1, 12, tzinfo=UTC)
    await wallet.set_clock(int(moment.timestamp()) * 1000)
    await wallet.deposit("ann", 30)
    await seed("high", 500)
    report = await wallet.sdk(Role.FINANCE).accounting.day_report(moment.date())
    (day,) = report.currencies
    assert day.closing.total == day.closing.available + day.closing.jackpot == 530
    assert (day.deposits, day.transfers, day.jackpot_seeds, day.jackpot_drops) == (30, 500, 500, 0)
    headings, figures = day_csv(report).splitlines()
    assert headings.split(",")[28:30] == ["closing_total", "jackpot_seeds"]
    assert figures.split(",")[28:30] == ["530", "500"]
