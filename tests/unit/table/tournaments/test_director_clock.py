"""Levels, and all that stops their clock."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from greekholdem.table.game.director.clock import NOTE_EVERY_MS
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import fold, tournament
from tests.support.stack import eventually

LEVEL_MS = 20_000
STOP_S = 60
FIRST = {"small_blind": 10, "duration_ms": LEVEL_MS}


def hands_begun(field):
    return [event.time_ms for _, event in field.table_events("seal_requested")]


@in_virtual_time
async def test_a_level_applies_from_the_next_hand_and_doubles_after_the_last():
    async with tournament(2, levels=[FIRST | {"ante": 1}]) as field:
        await field.until(lambda now: now.clock.level == 2)
        (table,) = field.tables()
        assert (table.hand, table.config.small_blind) == (1, 10)
        field.choose = fold
        await eventually(lambda: table.hand > 1)
        config = table.config
        assert (config.tournament.level, config.big_blind, config.ante) == (2, 40, 2)


@in_virtual_time
async def test_no_hand_begins_in_a_break():
    async with tournament(4, seats=2, levels=[FIRST | {"break_ms": 30_000}]) as field:
        field.choose = fold
        began_ms = (await field.until(lambda now: now.clock.on_break)).clock.at_ms
        ended_ms = (await field.until(lambda now: now.clock.level == 2)).clock.at_ms
        await eventually(lambda: hands_begun(field)[-1] >= ended_ms)
        assert ended_ms - began_ms == pytest.approx(30_000, abs=500)
        assert not [at_ms for at_ms in hands_begun(field) if began_ms + 100 < at_ms < ended_ms]


@asynccontextmanager
async def paused(field):
    await field.call("PauseTournament", field.admin, reason="a test")
    yield
    await field.call("ResumeTournament", field.admin, reason="a test")


@asynccontextmanager
async def site_stopped(field):
    await field.room.switch(stopped=True)
    yield
    await field.room.switch(stopped=False)


@asynccontextmanager
async def dealer_down(field):
    with field.cluster.dealer.stopped():
        yield


@asynccontextmanager
async def nodes_down(field):
    field.choose, chosen = lambda *_: None, field.choose
    for name in (names := list(field.cluster.processes)):
        await field.cluster.stop(name)
    yield
    for name in names:
        await field.cluster.start(name)
    field.choose = chosen


@asynccontextmanager
async def table_in_quarantine(field):
    rows = field.quarantine(1)
    yield
    rows.failures = rows.retry_at = 0


@pytest.mark.parametrize(
    "stopped", [paused, site_stopped, dealer_down, nodes_down, table_in_quarantine]
)
@in_virtual_time
async def test_a_stop_takes_nothing_from_the_level_and_makes_nobody_away(stopped):
    async with tournament(2, levels=[FIRST], action_timeout_ms=5000) as field:
        field.choose = fold
        await eventually(lambda: len(hands_begun(field)) > 3)
        async with stopped(field):
            await asyncio.sleep(1)  # of virtual time, for the hand in play
            hands = len(hands_begun(field))
            await asyncio.sleep(STOP_S)
            assert len(hands_begun(field)) == hands
        second = await field.until(lambda now: now.clock.level == 2)
        played_ms = second.clock.at_ms - second.started_at_ms - 1000 * STOP_S
        assert LEVEL_MS <= played_ms <= LEVEL_MS + NOTE_EVERY_MS
        assert len(hands_begun(field)) > hands
        assert not field.table_events("sitting_out_changed")


@in_virtual_time
async def test_one_that_is_paused_does_not_start():
    async with tournament(max_entrants=2) as field:
        async with paused(field):
            await field.enter(2)
            assert not field.progress.started_at_ms
        assert field.progress.started_at_ms
