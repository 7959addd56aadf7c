"""The most thinking players that the machine holds, with our servers and the first release's.

A crowd is held if its p99 is within ten times that of one idle table on our servers, for both.
"""

from collections.abc import Awaitable, Callable

from benchmarks import release
from benchmarks.crowd import Run
from benchmarks.long.latency import fill, one_table, percentiles_ms
from benchmarks.room import Room, local_room

MAX_TIMES_IDLE = 10
GROWTH = 1.25
IDLE_TURNS = 4
VOTES = 2  # of three turns, so that one stall of the machine does not end the search


async def measure(players: int = 3000, most: int = 30_000, seconds: float = 7) -> dict[str, object]:
    """From `players` upward. One version runs at a time, so that it has the whole machine."""
    async with local_room() as room:
        ours, limit_ms, our_figures = await _search(room, players, most, seconds)
    async with release.released_room() as room:
        old, _, old_figures = await _search(room, players, most, seconds, limit_ms)
    return {
        "limit_ms": round(limit_ms),
        "ours": ours,
        "baseline": old,
        "baseline_name": release.NAME,
        "ratio": ours / old if old else None,
        "ours_in_detail": our_figures,
        "baseline_in_detail": old_figures,
    }


async def _search(
    room: Room, players: int, most: int, seconds: float, limit_ms: float = 0
) -> tuple[int, float, dict[str, object]]:
    held, steps = 0, []
    async with one_table(room, seconds) as crowd:
        idle_ms = percentiles_ms((await crowd.play(IDLE_TURNS * seconds)).latencies_s)
        limit_ms = limit_ms or MAX_TIMES_IDLE * idle_ms["p99"]
        while held < most:
            await fill(crowd, min(players, most))
            holds, runs = await judge(lambda: crowd.play(seconds), limit_ms)
            steps.append({"players": crowd.seated, "held": holds} | _figures(runs))
            if not holds:
                break
            held, players = crowd.seated, round(GROWTH * crowd.seated)
        await crowd.check_nothing_lost()
    return held, limit_ms, {"idle_ms": idle_ms, "steps": steps, "limit_found": held < most}


async def judge(play: Callable[[], Awaitable[Run]], limit_ms: float) -> tuple[bool, list[Run]]:
    """Plays until enough turns agree on whether the p99 is within the limit."""
    runs: list[Run] = []
    within: list[bool] = []
    while max(within.count(True), within.count(False)) < VOTES:
        runs.append(await play())
        within.append(percentiles_ms(runs[-1].latencies_s)["p99"] <= limit_ms)
    return within[-1], runs


def _figures(runs: list[Run]) -> dict[str, object]:
    total = Run.total(runs)
    return {
        "p99_ms": [percentiles_ms(run.latencies_s)["p99"] for run in runs],
        "cores": {kind: round(cpu_s / total.seconds, 2) for kind, cpu_s in total.cpu_s.items()},
    }
