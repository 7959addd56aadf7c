"""Cancelling, with a refund or a pay-out."""

import asyncio

import pytest

from greekholdem.runtime.errors import Reason
from greekholdem.tournament.places import pay_out
from greekholdem.v1.tournament_terms_pb2 import (
    CANCEL_PAYMENT_PAY_OUT,
    CANCEL_PAYMENT_REFUND,
    TOURNAMENT_STATUS_CANCELLED,
)
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import fold, tournament, two_all_in, wait
from tests.support.services import refused
from tests.support.stack import eventually


@in_virtual_time
async def test_a_refund_voids_the_hands_in_play_and_gives_the_house_its_shortfall_back():
    async with tournament(5, guarantee=8000) as field:
        await eventually(lambda: len(field.table_events("turn_started")) == 2)
        assert field.progress.shortfall == 3000
        await field.cancel(CANCEL_PAYMENT_REFUND)
        await field.settled()
        ends = [event.hand_ended.voided for _, event in field.table_events("hand_ended")]
        wallet = field.cluster.wallet
        assert (ends, field.gains(), wallet.rake, wallet.guaranteed) == ([True] * 2, [0] * 5, 0, 0)
        assert all(field.cluster.db.tables[name].closed for name in field.table_ids())


@in_virtual_time
async def test_a_refund_reaches_those_who_are_out_with_nothing():
    async with tournament(6, seats=6) as field:
        field.choose = two_all_in
        await field.until(lambda now: now.remaining < 6)
        field.choose = wait
        await field.cancel(CANCEL_PAYMENT_REFUND)
        await field.settled()
        assert field.gains() == [0] * 6


@in_virtual_time
async def test_once_a_prize_is_decided_the_rest_can_only_be_paid_out():
    async with tournament(4, seats=4, payouts_bps=[4000, 3000, 2000, 1000]) as field:
        field.choose = two_all_in
        await field.until(lambda now: now.remaining == 3)
        field.choose = wait
        with refused(Reason.TOURNAMENT_CONFLICT, "a prize is decided"):
            await field.cancel(CANCEL_PAYMENT_REFUND)
        stacks = {entry.entry: entry.chips for entry in await field.standings() if entry.chips}
        await field.cancel(CANCEL_PAYMENT_PAY_OUT)
        *left, out = await field.settled()
        expected = pay_out(stacks, [1600, 1200, 800, 400])
        assert [(each.entry, each.place, each.prize) for each in left] == expected
        assert (out.place, out.prize, field.cluster.wallet.rake) == (4, 400, 400)
        assert field.progress.status == TOURNAMENT_STATUS_CANCELLED
        with refused(Reason.TOURNAMENT_CONFLICT, "is cancelled"):
            await field.cancel(CANCEL_PAYMENT_PAY_OUT)


@in_virtual_time
async def test_there_is_no_pay_out_before_the_start():
    async with tournament(1, max_entrants=2) as field:
        with refused(Reason.TOURNAMENT_CONFLICT, "has not started"):
            await field.cancel(CANCEL_PAYMENT_PAY_OUT)


@in_virtual_time
async def test_a_paused_one_can_be_cancelled_and_the_staff_log_has_both():
    async with tournament(4) as field:
        field.choose = fold
        await field.call("PauseTournament", field.admin, reason="a fault")
        await field.cancel(CANCEL_PAYMENT_PAY_OUT)
        assert sum(entry.prize for entry in await field.settled()) == 4000
        logged = [action for action in field.cluster.db.staff_log if action.target == field.id]
        assert [action.reason for action in logged] == ["", "a fault", "a test"]


@pytest.mark.parametrize("payment", [CANCEL_PAYMENT_REFUND, CANCEL_PAYMENT_PAY_OUT])
@in_virtual_time
async def test_it_pays_by_the_last_report_of_a_table_that_staff_have_given_up(payment):
    async with tournament(6, payouts_bps=[10_000]) as field:
        field.choose = fold
        await eventually(lambda: len(field.table_events("hand_ended")) > 3)
        field.choose = wait
        await asyncio.sleep(1)
        stacks = {entry.entry: entry.chips for entry in await field.standings()}
        rows = field.quarantine(1)
        await field.cancel(payment)
        await asyncio.sleep(10)
        assert field.gains() == [-1100] * 6
        rows.closed = rows.paid_out = True
        await field.settled()
        by_chips = [stacks[number] - 1100 for number in sorted(stacks)]
        assert field.gains() == ([0] * 6 if payment == CANCEL_PAYMENT_REFUND else by_chips)
