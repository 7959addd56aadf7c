"""Among players who think: what an action costs, and how soon the other seats see it.

The time runs from when the action is due. Several rooms take turns, and each gets its own figures.
"""

import asyncio
import gc
import random
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from statistics import quantiles

from benchmarks.contest import Unsound
from benchmarks.crowd import Crowd, Run, gathered
from benchmarks.players import SEATS
from benchmarks.room import PATIENCE_S, POLL_S, Room, local_room

PLAYERS = 10_000
THINK_S = (1, 5)
IDLE_THINK_S = (0.05, 0.15)  # One table, so that no action ever meets another.
WARM_UP_SHARE = 0.2  # of a turn


@dataclass
class Survey:
    """All that is measured in one room."""

    crowd: Crowd
    idle: list[Run] = field(default_factory=list)
    busy: list[Run] = field(default_factory=list)
    resting_cpu_s: float = 0  # during the other rooms' busy turns
    resting_s: float = 0
    grown_bytes: int = 0

    def figures(self) -> dict[str, object]:
        busy = Run.total(self.busy)
        idle_ms = percentiles_ms(Run.total(self.idle).latencies_s)
        busy_ms = percentiles_ms(busy.latencies_s)
        figures = {
            "players": self.crowd.seated,
            "idle_ms": idle_ms,
            "busy_ms": [percentiles_ms(run.latencies_s) for run in self.busy],
            "all_busy_ms": busy_ms,
            "p99_over_idle": round(busy_ms["p99"] / idle_ms["p99"], 1),
            "idle_next_turn_ms": percentiles_ms(Run.total(self.idle).turn_waits_s),
            "busy_next_turn_ms": percentiles_ms(busy.turn_waits_s),
            "actions_a_second": [round(run.rate) for run in self.busy],
            "actions_a_hand": round(busy.actions / busy.hands, 1) if busy.hands else None,
            "cpu_us_an_action": {k: round(1e6 * s / busy.actions) for k, s in busy.cpu_s.items()},
            "server_kib_a_player": round(self.grown_bytes / 1024 / self.crowd.seated, 1),
        }
        if self.resting_s:
            figures["cores_between_turns"] = round(self.resting_cpu_s / self.resting_s, 3)
        return figures


async def measure(
    players: int = PLAYERS, repeats: int = 3, seconds: float = 20
) -> dict[str, object]:
    async with local_room() as room:
        (ours,) = await survey([room], players, repeats, seconds)
    return ours.figures()


async def survey(rooms: Sequence[Room], players: int, repeats: int, seconds: float) -> list[Survey]:
    """Each room has `repeats` turns with one table, and as many, twice as long, with `players`."""
    async with AsyncExitStack() as exits:
        surveys = [
            Survey(await exits.enter_async_context(one_table(room, seconds))) for room in rooms
        ]
        for each in repeats * surveys:
            each.idle.append(await each.crowd.play(partial(each.crowd.until_timed, seconds / 2)))
        for each in surveys:
            empty = each.crowd.room.memory_bytes()
            await fill(each.crowd, players)
            await each.crowd.play(WARM_UP_SHARE * seconds)
            each.grown_bytes = (each.crowd.room.memory_bytes() - empty).total()
        for each in repeats * surveys:
            await _busy_turn(each, [other for other in surveys if other is not each], seconds)
        for each in surveys:
            await each.crowd.check_nothing_lost()
    return surveys


@asynccontextmanager
async def one_table(room: Room, seconds: float) -> AsyncIterator[Crowd]:
    """A crowd of six, warmed up for turns of so many seconds."""
    async with gathered(room, 0, think_s=partial(random.uniform, *IDLE_THINK_S)) as crowd:
        crowd.floor.on_schedule = False  # At this pace, one stall would make several moves late.
        await crowd.add_tables_out_of_step(1)
        await crowd.play(WARM_UP_SHARE * seconds)
        yield crowd


async def fill(crowd: Crowd, players: int) -> None:
    """Until it has at least that many, who all think as people do."""
    crowd.floor.think_s, crowd.floor.on_schedule = partial(random.uniform, *THINK_S), True
    await crowd.add_tables_out_of_step(-(-players // SEATS) - len(crowd.tables))
    gc.freeze()  # Or a collection of all our players would count as the servers' delay.


async def _busy_turn(playing: Survey, resting: list[Survey], seconds: float) -> None:
    before_s = [each.crowd.room.server_cpu_s() for each in resting]
    playing.busy.append(
        run := await playing.crowd.play(partial(_until_costed, playing.crowd, seconds))
    )
    for each, cpu_s in zip(resting, before_s, strict=True):
        each.resting_cpu_s += each.crowd.room.server_cpu_s() - cpu_s
        each.resting_s += run.seconds


async def _until_costed(crowd: Crowd, seconds: float) -> None:
    """CPU time is counted in ticks of 10 ms, so a short turn can seem to have cost nothing."""
    before = crowd.room.cpu_s()
    await crowd.until_timed(seconds)
    async with asyncio.timeout(PATIENCE_S):
        while not (crowd.room.cpu_s() - before).keys() >= {"table", "postgres", "players"}:  # noqa: ASYNC110
            await asyncio.sleep(POLL_S)


def percentiles_ms(latencies_s: Sequence[float]) -> dict[str, float]:
    if len(latencies_s) < 2:
        raise Unsound("too little was timed to give percentiles")
    cuts = quantiles(latencies_s, n=1000, method="inclusive")
    return {f"p{at / 10:g}": round(1000 * cuts[at - 1], 1) for at in (500, 990, 999)}
