"""What a node counts of its tournaments."""

import asyncio

import pytest
from prometheus_client import REGISTRY

from greekholdem.table import metrics
from greekholdem.table.game.director import clock, play, results
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import all_in, fold, tournament, wait

COUNTERS = ("tournament_entries", "tournament_moves", "tournament_places", "tournaments_ended")


def value(name, **labels):
    return REGISTRY.get_sample_value(f"greekholdem_{name}", labels)


async def most_stuck(for_s=2 * metrics.STUCK_AFTER_S):
    """Both nodes share the one gauge here."""
    seen = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metrics.STUCK_TOURNAMENTS, "set", seen.append)
        await asyncio.sleep(for_s)
    return max(seen)


@in_virtual_time
async def test_a_tournament_is_counted_and_its_chips_are_no_currency():
    before = [value(f"{name}_total") for name in COUNTERS]
    async with tournament(7) as field:
        field.choose = all_in
        await field.settled()
        gained = [value(f"{name}_total") - was for name, was in zip(COUNTERS, before, strict=True)]
        assert gained == [7, field.progress.moves, 7, 1]
        assert field.progress.moves
    assert value("rake_minor_units_total", currency="") is None


@in_virtual_time
async def test_waiting_for_entrants_a_player_or_an_admin_is_not_being_stuck(monkeypatch):
    monkeypatch.setattr(metrics, "STUCK_AFTER_S", 3)
    async with tournament(max_entrants=2) as field:
        for _ in range(2):
            await field.enter()
            assert await most_stuck(8) == 0
        await field.call("PauseTournament", field.admin, reason="a test")
        field.choose = fold
        assert await most_stuck(8) == 0


@pytest.mark.parametrize(
    ("module", "step"), [(clock, "start_when_due"), (play, "deal"), (results, "end_when_paid")]
)
@in_virtual_time
async def test_a_director_that_cannot_start_deal_or_end_is_stuck(monkeypatch, module, step):
    monkeypatch.setattr(metrics, "STUCK_AFTER_S", 10)
    async with tournament(2, max_entrants=3, starts_in_s=1) as field:
        with monkeypatch.context() as broken:
            broken.setattr(module, step, lambda *_: ())
            field.choose = all_in
            assert await most_stuck(10) == 0
            assert await most_stuck(10) == 1
            field.choose = wait
        await asyncio.sleep(2)
        assert await most_stuck(2) == 0


@in_virtual_time
async def test_one_with_a_table_in_quarantine_is_stuck_though_the_others_play(monkeypatch):
    monkeypatch.setattr(metrics, "STUCK_AFTER_S", 10)
    async with tournament(6) as field:
        field.choose = fold
        assert await most_stuck(2) == 0
        rows = field.quarantine(1)
        assert await most_stuck(15) == 1
        rows.failures = rows.retry_at = 0


def test_a_message_is_overdue_until_it_is_taken(monkeypatch):
    with metrics.delivering():
        assert value("tournament_messages_overdue") == 0
        monkeypatch.setattr(metrics, "STUCK_AFTER_S", -1)
        assert value("tournament_messages_overdue") == 1
    assert value("tournament_messages_overdue") == 0
