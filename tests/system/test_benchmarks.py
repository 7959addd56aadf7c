"""The benchmarks still run, and do the work that they claim. Nothing here is timed."""

from collections import Counter, defaultdict
from functools import partial

import pytest

from benchmarks import engine, ranking
from benchmarks.contest import Unsound, compare
from benchmarks.crowd import Path, Run, gathered
from benchmarks.long import capacity, console, latency, lobby, paced, tournament
from benchmarks.players import Player
from benchmarks.room import local_room
from greekholdem.runtime.auth.roles import Role
from tests.support.stack import eventually


@pytest.fixture(scope="module")
async def room():
    async with local_room(web=True) as opened:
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


async def test_one_client_plays_on_our_servers_and_the_first_releases():
    """It raises `Unsound` if either log lacks an action, or either's books are wrong.

    Turns of no length show that each goes on until it has timed enough.
    """
    figures = await paced.measure(players=60, repeats=1, seconds=0)
    for version in figures["ours_in_detail"], figures["baseline_in_detail"]:
        assert version["players"] == 60
        assert version["cpu_us_an_action"].keys() >= {"table", "postgres", "players"}


async def test_a_field_plays_the_same_hands_for_cash_and_then_to_a_winner():
    """It raises `Unsound` if an entry has no place, or the prizes or the books are wrong."""
    figures = await tournament.measure(players=18)
    for calm in figures["cash_without_all_ins"], figures["tournament_without_all_ins"]:
        assert (calm["hands"], calm["players_a_hand"]) == (3 * tournament.CALM_HANDS, 6)
    assert figures["all_tables_started_s"] <= figures["start_to_winner_s"]
    assert figures["moves"]


@pytest.mark.parametrize(
    ("p99s_ms", "holds"),
    [([9, 9], True), ([11, 11], False), ([11, 9, 9], True), ([9, 11, 11], False)],
)
async def test_two_turns_of_three_decide_whether_a_crowd_is_held(p99s_ms, holds):
    turns = [Run(1, 1, 1, Counter(), [ms / 1000] * 5) for ms in p99s_ms]

    async def play(each=iter(turns)):  # noqa: B008
        return next(each)

    assert await capacity.judge(play, limit_ms=10) == (holds, turns)


async def test_tables_start_full_and_out_of_step_and_a_stop_keeps_their_timetables(room):
    async with gathered(room, 0, think_s=lambda: 1) as crowd:
        await latency.fill(crowd, 72)
        async with room.venue.client(Role.ADMIN, 60) as admin:
            views = [await admin.table(table.table_id) for table in crowd.tables]
        assert [seat.dealt_in for view in views for seat in view.seats.values()] == [True] * 72
        assert len({view.hand for view in views}) > 1

        def timetable():
            return [table.due_s for table in crowd.tables]

        async def note():
            noted.append(timetable())

        noted = []
        for _ in range(2):
            await crowd.play(note)  # which never yields, so no timer fires
        assert noted[0] == noted[1]
        assert None not in noted[0]
    await room.check_books()


async def test_a_run_times_each_action_at_five_seats_and_nothing_that_comes_after_it(room):
    async with latency.one_table(room, seconds=0) as crowd:
        actions = crowd.floor.actions
        run = await crowd.play(partial(eventually, lambda: crowd.floor.actions > actions + 3))
        await latency.fill(crowd, 36)
    assert len(run.latencies_s) == 5 * run.actions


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


async def test_no_page_of_the_console_reads_a_large_table_whole():
    """It raises `Unsound` otherwise."""
    figures = await console.measure(players=100_000)
    assert figures["pages"]["large_tables"] > 20
