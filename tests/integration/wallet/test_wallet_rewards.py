"""Rakeback, promotions, and the revenue report that accounts for them."""

import asyncio
from collections import Counter
from datetime import datetime

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import wallet_pb2 as pb
from greekholdem.wallet.protection.rules import DAY_MS
from tests.support.services import as_role, refused
from tests.support.stack import eventually
from tests.support.wallet_driver import (
    cash_out,
    entry,
    hand,
    new_tournament,
    pay,
    running_wallet,
    settlement,
    unique,
)

pytestmark = pytest.mark.usefixtures("unhurried")
ADMIN = as_role(Role.ADMIN)


def at(time):
    return int(datetime.fromisoformat(f"2026-{time}+03:00").timestamp()) * 1000  # as in Athens


def raked(table, number, rake, stakes="no-limit 0.01/0.02", drop=0):
    """Sitting 1 loses only what the house keeps."""
    result = hand(
        table, number, {1: -sum(rake.values()) - drop, 2: 0}, sum(rake.values()), drop=drop
    )
    result.hand.attribution.stakes = stakes
    result.hand.attribution.rake.update(rake)
    return result


async def play_tournament(wallet, ann, bob):
    """Ann enters twice, and Bob twice with one refund. Each entry has a fee of 10."""
    name = new_tournament()
    await wallet.fund(*(entry(name, n, who, 60) for n, who in enumerate((ann, ann, bob, bob), 1)))
    settled = await wallet.settle(
        pay(name, 1, "refund", bob, 60),
        settlement(name, 2, shortfall={"amount": 7}),
        pay(name, 3, "prize", bob, 157),
        settlement(name, 4, tournament_end={"fees": 30}),
    )
    assert settled == [None] * 4


async def paid(wallet, player_id, count):
    async def posted():
        payments = (await wallet.sdk(Role.PLAYER, player_id).rewards.rakeback()).payments
        return len(payments) >= count and all(each.posted for each in payments) and payments

    return [(p.start_ms, p.rake, p.fees, p.bps, p.amount) for p in await eventually(posted)]


async def test_each_period_is_paid_once_at_each_players_rate(
    own_wallet, tmp_path, redis_url, monkeypatch
):
    monkeypatch.setattr("greekholdem.wallet.operators.background.LOOK_S", 0.1)
    wallet, finance = own_wallet, own_wallet.sdk(Role.FINANCE).rewards
    await wallet.set_clock(at("06-03T10:00"))
    table, ann, bob = await wallet.seated_pair()
    await wallet.settle(raked(table, 1, {1: 9}))  # before there is a plan
    terms = {"time_zone": "Europe/Athens", "default_bps": 1000, "tiers": {"gold": 5000}}
    plan = await finance.put_plan("week", "a test", **terms)
    assert (plan.period_start_ms, plan.period_end_ms) == (at("06-03T10:00"), at("06-08T00:00"))
    await finance.set_rakeback(ann, "a regular", tier="gold")
    await wallet.set_clock(at("06-07T23:59:59"))
    await wallet.settle(raked(table, 2, {1: 11, 2: 19}))
    await play_tournament(wallet, ann, bob)
    async with running_wallet(tmp_path, wallet.database_url, redis_url):
        await wallet.set_clock(at("06-08T00:00"))
        await wallet.settle(raked(table, 3, {1: 4}))
        first = [(at("06-03T10:00"), 11, 20, 5000, 15)], [(at("06-03T10:00"), 19, 10, 1000, 2)]
        assert (await paid(wallet, ann, 1), await paid(wallet, bob, 1)) == first
        await finance.set_rakeback(ann, "her own", bps=2500)
        async with wallet.sql() as sql:  # as if a wallet had died before it could note them
            await sql.execute("UPDATE rakeback_payments SET posted = false")
        await wallet.set_clock(at("07-01T00:00"))
        assert await paid(wallet, ann, 2) == [(at("06-08T00:00"), 4, 0, 2500, 1), *first[0]]
        assert await paid(wallet, bob, 1) == first[1]
    assert ((await wallet.balance(ann))[0], (await wallet.balance(bob))[0]) == (796, 999)
    assert (await wallet.books())[0] == {}


async def test_a_plan_keeps_the_tiers_that_are_in_use(own_wallet):
    finance = own_wallet.sdk(Role.FINANCE).rewards
    with refused(Reason.NOT_FOUND, "put one first"):
        await finance.set_rakeback("ann", "a test", bps=5)
    await finance.put_plan("day", "a test", tiers={"gold": 1})
    with refused(Reason.NOT_FOUND, "it has gold"):
        await finance.set_rakeback("ann", "a test", tier="glod")
    with refused(Reason.INVALID_FIELD, "100%"):
        await finance.set_rakeback("ann", "a test", bps=10_001)
    await finance.set_rakeback("ann", "a test", tier="gold")
    with refused(Reason.INVALID_FIELD, "must keep gold"):
        await finance.put_plan("day", "a test")
    await finance.set_rakeback("ann", "a test")
    assert not (await finance.put_plan("day", "a test")).tiers


async def test_a_promotion_keeps_to_its_budget_and_spares_the_barred(wallet, twin):
    name, ann, bob = unique("promo"), unique("ann"), unique("bob")
    finance, support = wallet.sdk(Role.FINANCE).rewards, wallet.sdk(Role.SUPPORT).rewards
    assert (await finance.fund(name, "EUR", 100, "the spring", key=unique())).left == 100
    with refused(Reason.NOT_FOUND, "registered"):
        await support.grant(name, ann, "EUR", 5, "welcome", key=unique())
    for player_id in (ann, bob):
        await wallet.sdk(Role.SUPPORT).register_player(player_id)
    await wallet.sdk(Role.PLAYER, bob).protection.time_out(DAY_MS)
    with refused(Reason.PLAYER_BARRED):
        await support.grant(name, bob, "EUR", 5, "welcome", key=unique())
    grants = (
        each.sdk(Role.SUPPORT).rewards.grant(name, ann, "EUR", 40, "welcome", key=f"{name}-{n}")
        for n in range(4)
        for each in (wallet, twin)
    )
    results = await asyncio.gather(*grants, return_exceptions=True)
    assert Counter(getattr(r, "reason", None) for r in results) == {
        None: 4,
        Reason.INSUFFICIENT_FUNDS: 4,
    }
    with refused(Reason.INSUFFICIENT_FUNDS):
        await finance.fund(name, "EUR", -21, "it is over", key=unique())
    await finance.fund(name, "EUR", -20, "it is over", key=unique())
    assert [(p.given, p.left) for p in await finance.promotions() if p.name == name] == [(80, 0)]
    assert await wallet.balance(ann) == (80, 0)
    log = wallet.sdk(Role.AUDITOR).accounting.staff_log(target=ann)
    assert {(each.action, each.reason) async for each in log} == {("GrantPromotion", "welcome")}


async def test_a_months_revenue_is_by_stakes_and_is_the_sum_of_its_days(own_wallet):
    wallet, finance = own_wallet, own_wallet.sdk(Role.FINANCE)
    await wallet.set_clock(at("05-31T23:59:59"))
    table, ann, bob = await wallet.seated_pair()
    await wallet.settle(raked(table, 1, {1: 1}))
    await wallet.set_clock(at("06-01T00:00"))
    misfit = raked(table, 5, {1: 3})
    misfit.hand.attribution.rake[9] = 1
    batch = raked(table, 2, {1: 2, 2: 3}, drop=4), raked(table, 3, {1: 6}, "limit 0.02/0.04")
    await wallet.settle(*batch, hand(table, 4, {1: -8, 2: 0}, rake=8), misfit)
    await wallet.set_clock(at("06-30T23:59:59"))
    await play_tournament(wallet, ann, bob)
    await finance.accounting.seed_jackpot("EUR", 2, "a test", key=unique())
    await finance.rewards.fund("spring", "EUR", 50, "a test", key=unique())
    await wallet.sdk(Role.SUPPORT).rewards.grant("spring", ann, "EUR", 5, "a test", key=unique())
    await wallet.set_clock(at("07-01T00:00"))
    await wallet.settle(raked(table, 6, {1: 1}), cash_out(table, 7, 2, bob, 100))
    report = await finance.accounting.revenue_report("2026-06", time_zone="Europe/Athens")
    lines = {
        n.stakes: {f.name: v for f, v in n.ListFields() if type(v) is int} for n in report.lines
    }
    costs = {"jackpot_seeds": 2, "shortfalls": 7, "promotions": 5, "net_revenue": -14}
    assert (report.final, lines) == (
        True,
        {
            "": costs | {"players_net": -22 - 4 - 30 + 7 + 5},
            "limit 0.02/0.04": {"rake": 6, "net_revenue": 6},
            "no-limit 0.01/0.02": {"rake": 5, "jackpot_drops": 4, "net_revenue": 5},
            "tournament 0.50+0.10": {"fees": 30, "net_revenue": 30},
            "unknown": {"rake": 11, "net_revenue": 11},
        },
    )
    reports = [
        await finance.accounting.day_report(f"2026-06-{n}", "Europe/Athens") for n in ("01", "30")
    ]
    days = [each.currencies[0] for each in reports]
    assert (sum(day.rake for day in days), days[1].promotions) == (52, 5)
    for day in days:
        assert day.closing.total == day.opening.total + day.deposits + day.transfers


async def test_a_players_data_is_exported_and_then_erased_but_for_the_books(wallet):
    table, ann, bob = await wallet.seated_pair()
    await wallet.sdk(Role.PLAYER, ann).register_player()
    await wallet.sdk(Role.PLAYER, ann).protection.self_exclude(permanent=True)
    erase = pb.EraseWalletDataRequest(player_id=ann, reason="she asked")

    async def exported():
        pieces = wallet.api.ExportWalletData(
            pb.ExportWalletDataRequest(player_id=ann), metadata=ADMIN
        )
        records = [record async for piece in pieces for record in piece.records]
        assert not any(bob in record.json for record in records)
        return Counter(record.kind for record in records)

    with refused(Reason.PLAYER_NOT_ERASABLE, "has money"):
        await wallet.api.EraseWalletData(erase, metadata=ADMIN)
    await wallet.settle(cash_out(table, 1, 1, ann, 100))
    await wallet.withdraw(ann, 1000)
    kept = {"account": 2, "ledger_entry": 6, "protection": 1, "protection_change": 1}
    assert await exported() == kept | {"registration": 1}
    await wallet.api.EraseWalletData(erase, metadata=ADMIN)
    assert await exported() == kept | {"wallet_staff_action": 1}


async def test_an_erasure_waits_for_the_rakeback_on_tournament_fees(own_wallet, monkeypatch):
    monkeypatch.setattr("greekholdem.wallet.operators.background.LOOK_S", 0.1)
    wallet, finance = own_wallet, own_wallet.sdk(Role.FINANCE).rewards
    await wallet.set_clock(at("06-03T10:00"))
    ann, bob = unique("ann"), unique("bob")
    for player_id in (ann, bob):
        await wallet.deposit(player_id, 120)
    await finance.put_plan("day", "a test", time_zone="Europe/Athens")
    await finance.set_rakeback(ann, "a regular", bps=5000)
    await play_tournament(wallet, ann, bob)
    await wallet.withdraw(bob, 217)

    def erase(player_id):
        request = pb.EraseWalletDataRequest(player_id=player_id, reason="they asked")
        return wallet.api.EraseWalletData(request, metadata=ADMIN)

    await erase(bob)  # His rate is nothing.
    with refused(Reason.PLAYER_NOT_ERASABLE, "may be due rakeback"):
        await erase(ann)
    await wallet.set_clock(at("06-04T00:00"))
    assert await paid(wallet, ann, 1) == [(at("06-03T10:00"), 0, 20, 5000, 10)]
    await wallet.withdraw(ann, 10)
    await erase(ann)
