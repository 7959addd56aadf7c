"""What the house is told of its players, and the history of their protection."""

import time

import pytest

from greekholdem.internal.v1 import ledger_pb2
from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import operator_pb2 as pb
from greekholdem.wallet.ledger.calls import WEBHOOK_DEADLINE_MS
from greekholdem.wallet.protection.rules import DAY_MS
from tests.support.operator_server import running_operator
from tests.support.operator_wallet import calls_of, wallet_with
from tests.support.stack import eventually
from tests.support.wallet_driver import SETTLEMENT, cash_out, hand, jackpot, unique

pytestmark = pytest.mark.usefixtures("unhurried")
NOON_MS = 1_780_315_200_000  # on 1 June 2026


@pytest.fixture(scope="module")
async def operator():
    async with running_operator() as started:
        yield started


@pytest.fixture(scope="module")
async def hooked(tmp_path_factory, new_database, redis_url, operator):
    where = tmp_path_factory.mktemp("webhooks"), await new_database(), redis_url
    async with wallet_with(*where, operator.section(wallet=False)) as started:
        yield started


@pytest.fixture
async def wallet(hooked, operator):
    yield hooked
    operator.behave = operator.properly
    await hooked.set_clock(None)


async def told(operator, event_type, player_id, count=1):
    await eventually(lambda: len(operator.told(event_type, player_id)) >= count)
    return [
        {k: v for k, v in data.items() if k != "player_id"}
        for data in operator.told(event_type, player_id)
    ]


async def test_a_sittings_end_and_a_jackpot_are_told_once(wallet, operator):
    table, ann, bob = await wallet.seated_pair()
    batch = (
        hand(table, 1, {1: 90, 2: -100}, drop=10, pool="told"),
        jackpot(table, 2, {bob: 5000}, pool="told"),
        cash_out(table, 3, 1, ann, 40, partial=True),
        cash_out(table, 4, 1, ann, 150),
        cash_out(table, 5, 2, bob, 0),
    )
    await wallet.settle(*batch)
    await wallet.settle(*batch)
    about = {"table_id": table, "currency": "EUR"}
    assert await told(operator, "sitting.ended", ann) == [
        about | {"reference": f"{table}/4", "sitting": f"{table}/1", "amount": 150, "net": 90}
    ]
    assert (await told(operator, "sitting.ended", bob))[0]["net"] == -100
    assert await told(operator, "jackpot.won", bob) == [
        about | {"reference": f"{table}/2", "amount": 5}
    ]
    assert len(await calls_of(wallet, ann, webhooks=True)) == 1


async def test_each_change_of_protection_is_told_and_kept_with_who_and_when(wallet, operator):
    await wallet.set_clock(NOON_MS)
    ann = unique("ann")
    own, staff = wallet.sdk(Role.PLAYER, ann).protection, wallet.sdk(Role.SUPPORT, "sue").protection
    await own.set_limit("loss", "week", "EUR", 100)
    await own.set_limit("loss", "week", "EUR", 500)
    await staff.suspend(ann, "a chargeback")
    await staff.freeze(ann, "an inquiry")
    await own.time_out(DAY_MS)
    await own.self_exclude(permanent=True)
    limit = {
        "kind": "loss",
        "period": "week",
        "currency": "EUR",
        "amount": 100,
        "changed_by": "player",
    }
    assert sorted(
        await told(operator, "player.limit_changed", ann, 2), key=lambda d: bool(d["changes_at"])
    ) == [
        limit | {"next_amount": None, "changes_at": None},
        limit | {"next_amount": 500, "changes_at": "2026-06-02T12:00:00.000Z"},
    ]
    assert await told(operator, "player.suspended", ann) == [
        {"suspended": True, "changed_by": "staff"}
    ]
    assert await told(operator, "player.frozen", ann) == [{"frozen": True, "changed_by": "staff"}]
    assert (await told(operator, "player.timed_out", ann))[0]["until"] == "2026-06-02T12:00:00.000Z"
    assert await told(operator, "player.excluded", ann) == [{"until": None, "changed_by": "player"}]
    assert list(operator.events.values())[-1]["timestamp"] == "2026-06-01T12:00:00.000Z"

    async def history(protection):
        found = [each async for each in protection.history(ann)]
        assert {each.change.time_ms for each in found} == {NOON_MS}
        return [(e.change.WhichOneof("change"), e.change.changed_by, e.reason) for e in found]

    assert await history(staff) == [
        *[("excluded_until_ms", ann, ""), ("time_out_until_ms", ann, "")],
        *[("frozen", "sue", "an inquiry"), ("suspended", "sue", "a chargeback")],
        *[("limit", ann, "")] * 2,
    ]
    assert (await history(own))[2:4] == [("frozen", "", ""), ("suspended", "", "")]


async def test_a_webhook_is_given_up_after_three_days_and_can_be_sent_again(wallet, operator):
    async def in_state(state):
        return [
            c
            for c in await calls_of(wallet, ann, webhooks=True)
            if c.state == state and c.last_answer
        ]

    ann, operator.behave = unique("ann"), operator.failing
    await wallet.set_clock(now_ms := time.time_ns() // 1_000_000)
    await wallet.sdk(Role.PLAYER, ann).protection.time_out(DAY_MS)
    await eventually(lambda: in_state(pb.CALL_STATE_PENDING))
    await wallet.set_clock(now_ms + WEBHOOK_DEADLINE_MS)
    [failed] = await eventually(lambda: in_state(pb.CALL_STATE_FAILED))
    staff = wallet.sdk(Role.SUPPORT).operators
    assert (failed.last_answer, (await staff.list())[0].failed_webhooks) == (
        "500 the database is down",
        1,
    )
    operator.behave = operator.properly
    assert await staff.resend("they are back", operator="house") >= 1
    await eventually(lambda: in_state(pb.CALL_STATE_DONE))
    assert operator.events[failed.transaction_id]["type"] == "player.timed_out"


async def test_an_event_that_is_announced_twice_is_stored_once(wallet):
    event = {"id": unique(), "type": "flag.raised", "time_ms": NOON_MS, "data": "{}"}
    request = ledger_pb2.AnnounceRequest(events=[event | {"player_id": (ann := unique("ann"))}])
    for _ in range(2):
        assert (await wallet.ledger.Announce(request, metadata=SETTLEMENT)).wanted
    assert len(await calls_of(wallet, ann, webhooks=True)) == 1
