"""The benchmarks still run, and do the work that they claim. Nothing here is timed."""

from collections import defaultdict
from functools import partial

import pytest

from benchmarks import engine, ranking
from benchmarks.contest import Unsound, compare
from benchmarks.crowd import Path, gathered
from benchmarks.long import lobby
from benchmarks.players import Player
from benchmarks.room import local_room
from greekholdem.runtime.auth.roles import Role
from tests.support.stack import eventually


@pytest.fixture(scope="module")
async def room():
    async with local_room() as opened:
        yield opened


async def test_our_median_is_compared_with_the_fastest_baselines():
    def trial(*rates):
        async def rate(each=iter(rates)):  # noqa: B008
            return next(each)

        return rate

    result = await compare(trial(9, 1, 8), {"slow": trial(1, 9, 1), "fast": trial(2, 4, 5)}, 3)
    assert (result.ratio, result.baseline_name) == (2, "fast")


async def test_the_baselines_rank_and_pay_as_we_do():
    """Each raises `Unsound` otherwise."""
    assert (await ranking.measure(repeats=1, deals=500)).ratio > 0
    assert (await engine.measure(repeats=1, hands=30)).ratio > 0


async def test_a_ranking_that_disagrees_is_not_timed(monkeypatch):
    monkeypatch.setattr(ranking, "_phevaluator", lambda hole, board: sum(hole))
    with pytest.raises(Unsound):
        await ranking.measure(repeats=1, deals=100)


async def test_every_watcher_of_the_lobby_gets_the_list_and_its_changes():
    """It raises `Unsound` otherwise."""
    figures = await lobby.with_tables(3, watchers=(0, 2), repeats=1, seconds=0.2)
    assert figures["2 watchers"]["playing"]["messages_a_second"] > 0


@pytest.mark.parametrize("path", Path)
async def test_six_seats_see_each_event_and_cut_and_the_logs_actions_are_counted(
    room, path, monkeypatch
):
    see, seen = Player._see, defaultdict(list)

    def note(player, update):
        seen[player].extend(event.seq for event in update.events)
        see(player, update)

    monkeypatch.setattr(Player, "_see", note)
    async with gathered(room, 1, path) as crowd, room.venue.client(Role.ADMIN, 60) as admin:
        (table,) = crowd.tables
        run = await crowd.play(partial(eventually, lambda: table.hand > 12))
        end = (await admin.table(table.table_id)).seq
        events = []
        async for event in admin.log(table.table_id):
            events.append(event)
            if event.seq == end:
                break
        await eventually(lambda: all(seen[player][-1] == end for player in table.players))
    assert [seqs == list(range(seqs[0], end + 1)) for seqs in seen.values()] == [True] * 6
    assert run.actions == sum(event.HasField("player_acted") for event in events)
    cuts = [event.reveals_closed for event in events if event.HasField("reveals_closed")]
    assert len(cuts[-1].reveals) == 6
    assert not any(cut.missing_seats for cut in cuts)
    await room.check_books()
