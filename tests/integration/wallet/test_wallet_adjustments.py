"""Adjustments, and the staff log."""

from functools import partial

import pytest

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import accounting_pb2 as pb
from greekholdem.wallet.protection.rules import DAY_MS, HOUR_MS
from tests.support.relay_proxy import relay_to
from tests.support.services import refused
from tests.support.wallet_driver import attempt, race, running_wallet, unique

pytestmark = pytest.mark.usefixtures("unhurried")


@pytest.fixture
def sue(wallet):
    return wallet.sdk(Role.SUPPORT, "sue").accounting


@pytest.fixture
def fay(wallet):
    return wallet.sdk(Role.FINANCE, "fay").accounting


async def logged(wallet, **filters):
    return [each async for each in wallet.sdk(Role.AUDITOR).accounting.staff_log(**filters)]


async def test_an_adjustment_moves_money_once_and_only_when_another_approves(wallet, twin, fay):
    ann, key = unique(), unique()
    for _ in range(2):
        proposed = await fay.propose_adjustment(ann, "EUR", 25, "a lost deposit", key=key)
    assert proposed.status == pb.ADJUSTMENT_STATUS_PENDING
    for role in Role.FINANCE, Role.ADMIN:
        with refused(Reason.SECOND_APPROVER_NEEDED, "second person"):
            await wallet.sdk(role, "fay").accounting.approve_adjustment(key)
    assert await wallet.balance(ann) == (0, 0)
    approvers = (each.sdk(Role.ADMIN, "ada").accounting for each in (wallet, twin))
    one, two = await race(wallet, *(each.approve_adjustment(key) for each in approvers))
    assert one == two
    assert (one.status, one.decided_by) == (pb.ADJUSTMENT_STATUS_POSTED, "ada")
    posted = (await wallet.look_up(key, "adjustment")).transaction
    assert one.transaction_id == posted.transaction_id
    with refused(Reason.ALREADY_DECIDED, "approved"):
        await fay.reject_adjustment(key, "too late")
    assert await wallet.balance(ann) == (25, 0)


async def test_a_rejected_adjustment_can_never_be_posted(wallet, sue, fay):
    ann = unique()
    key = (await sue.propose_adjustment(ann, "EUR", 25, "goodwill", key=unique())).adjustment_id
    with refused(Reason.FORBIDDEN, "another's"):
        await wallet.sdk(Role.SUPPORT, "sam").accounting.reject_adjustment(key, "no")
    for _ in range(2):
        rejected = await sue.reject_adjustment(key, "the wrong player")
        assert (rejected.status, rejected.decided_by) == (pb.ADJUSTMENT_STATUS_REJECTED, "sue")
    with refused(Reason.ALREADY_DECIDED, "rejected"):
        await fay.approve_adjustment(key)
    assert await wallet.balance(ann) == (0, 0)


async def test_an_approval_and_a_rejection_that_race_have_one_winner(wallet, twin, sue, fay):
    ann, ada = unique(), twin.sdk(Role.ADMIN, "ada").accounting
    key = (await sue.propose_adjustment(ann, "EUR", 25, "goodwill", key=unique())).adjustment_id
    approved, rejected = await race(
        wallet, attempt(fay.approve_adjustment(key)), attempt(ada.reject_adjustment(key, "no"))
    )
    assert {approved, rejected} == {None, Reason.ALREADY_DECIDED}
    assert await wallet.balance(ann) == (0 if approved else 25, 0)
    assert len(await logged(wallet, target=ann)) == 2


async def test_an_adjustment_never_overdraws_and_a_failed_one_stays_failed(
    wallet, sue, fay, monkeypatch
):
    monkeypatch.setattr(fields, "DEFAULT_PAGE_SIZE", 2)
    ann = unique()
    await wallet.deposit(ann, 10)
    too_much, enough, waiting = [
        (await sue.propose_adjustment(ann, "EUR", amount, "paid twice", key=unique())).adjustment_id
        for amount in (-11, -10, 1)
    ]
    for _ in range(2):
        with refused(Reason.INSUFFICIENT_FUNDS):
            await fay.approve_adjustment(too_much)
        await wallet.deposit(ann, 1)
    await fay.approve_adjustment(enough)
    assert await wallet.balance(ann) == (2, 0)
    assert [each.status async for each in sue.adjustments(ann)] == [
        pb.ADJUSTMENT_STATUS_PENDING,
        pb.ADJUSTMENT_STATUS_POSTED,
        pb.ADJUSTMENT_STATUS_FAILED,
    ]
    assert [each.adjustment_id async for each in sue.adjustments(ann, pending_only=True)] == [
        waiting
    ]


async def test_a_wrong_adjustment_is_refused_by_name(wallet, sue, fay):
    ann, key = unique(), unique()
    await sue.propose_adjustment("fay", "EUR", 5, "a favour", key=key)
    propose = partial(sue.propose_adjustment, key=unique())
    for call, reason, words in [
        (fay.approve_adjustment(key), Reason.FORBIDDEN, "own account"),
        (propose("sue", "EUR", 5, "mine"), Reason.FORBIDDEN, "own account"),
        (propose(ann, "EUR", 5, " "), Reason.INVALID_FIELD, "reason"),
        (propose(ann, "eur", 5, "why"), Reason.INVALID_FIELD, "currency"),
        (propose(ann, "EUR", 0, "why"), Reason.INVALID_AMOUNT, "amount"),
        (sue.propose_adjustment(ann, "EUR", 5, "why", key=key), Reason.REQUEST_ID_REUSED, ""),
        (sue.reject_adjustment(key, ""), Reason.INVALID_FIELD, "reason"),
        (fay.approve_adjustment(unique()), Reason.NOT_FOUND, "no adjustment"),
    ]:
        with refused(reason, words):
            await call
    assert not await logged(wallet, target=ann)


async def test_every_change_by_staff_is_logged_once_with_who_when_and_why(
    wallet, clock, sue, fay, monkeypatch
):
    monkeypatch.setattr(fields, "DEFAULT_PAGE_SIZE", 3)
    ann, deposit, late, start = unique(), unique(), unique(), clock.now_ms
    support, cashier = wallet.sdk(Role.SUPPORT, "sue").protection, wallet.sdk(Role.CASHIER).cashier
    await wallet.deposit(ann, 10, deposit)
    await wallet.sdk(Role.PLAYER, ann).protection.time_out(HOUR_MS)
    await support.time_out(DAY_MS, ann, "one")
    await support.self_exclude(0, ann, "two", permanent=True)
    await support.set_limit("loss", "day", "EUR", 5, ann, "three")
    await support.set_reality_check(HOUR_MS, ann, "four")
    await support.suspend(ann, "five")
    await clock.advance(1)
    for _ in range(2):
        await cashier.reverse(deposit, "six")
        await cashier.reverse(late, "early")
        await sue.propose_adjustment(ann, "EUR", 7, "seven", key=f"{ann}-a")
        await fay.approve_adjustment(f"{ann}-a", "eight")
    found = await logged(wallet, target=ann)
    assert [
        (a.time_ms - start, a.staff_id, a.action, a.reason, a.details) for a in found[::-1]
    ] == [
        (0, "sue", "TakeTimeOut", "one", "for 1 d"),
        (0, "sue", "SelfExclude", "two", "permanently"),
        (0, "sue", "SetLimit", "three", "loss limit of 0.05 EUR a day"),
        (0, "sue", "SetRealityCheck", "four", "every 1 h"),
        (0, "sue", "SetSuspension", "five", "suspended"),
        (1, "test-cashier", "ReverseDeposit", "six", f"{deposit}: 0.10 EUR"),
        (1, "sue", "ProposeAdjustment", "seven", f"{ann}-a: +0.07 EUR"),
        (1, "fay", "ApproveAdjustment", "eight", f"{ann}-a: +0.07 EUR"),
    ]
    assert [each.reason for each in await logged(wallet, target=late)] == ["early"]
    assert await logged(wallet, target=ann, since_ms=start + 1) == found[:3]
    assert await logged(wallet, target=ann, until_ms=start + 1) == found[3:]
    assert await logged(wallet, target=ann, staff_id="fay") == found[:1]


async def test_a_change_and_its_log_line_survive_a_crash_together(wallet, tmp_path, redis_url):
    ann, key = unique(), unique()
    async with (
        relay_to(wallet.database_url) as relay,
        running_wallet(tmp_path, relay.url, redis_url) as behind,
    ):
        sue, fay = behind.sdk(Role.SUPPORT, "sue"), behind.sdk(Role.FINANCE, "fay")
        for lines, step in enumerate(
            [
                lambda: sue.accounting.propose_adjustment(ann, "EUR", 7, "why", key=key),
                lambda: fay.accounting.approve_adjustment(key),
            ],
            1,
        ):
            relay.lose_reply_to = b"COMMIT\0"
            with refused(Reason.UNAVAILABLE):
                await step()
            assert len(await logged(wallet, target=ann)) == lines
            await step()
    assert (await wallet.balance(ann), len(await logged(wallet, target=ann))) == ((7, 0), 2)
