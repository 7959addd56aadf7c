"""Players arrive who would, if all were seated, ask for twice what the stack can do."""

import asyncio
import random
from contextlib import suppress
from functools import partial

from benchmarks.contest import Unsound
from benchmarks.crowd import Crowd, gathered
from benchmarks.long.latency import percentiles_ms
from benchmarks.players import SEATS
from benchmarks.room import local_room

THINK_S = (0.1, 0.5)


async def measure(seconds: float = 60) -> dict[str, object]:
    async with local_room() as room, gathered(room, 300) as crowd:
        await crowd.play(seconds / 10)
        capacity = (await crowd.play(seconds / 4)).rate
    tables = round(2 * capacity * sum(THINK_S) / 2)
    think_s = partial(random.uniform, *THINK_S)
    async with local_room() as room, gathered(room, 0, think_s=think_s) as crowd:
        crowd.floor.on_schedule = False
        await crowd.add_tables(tables, seated=False)
        await crowd.play(partial(_arrive, crowd, seconds))
        full = await crowd.play(seconds / 2)  # It fails if any table stops short of its next turn.
        await crowd.check_nothing_lost()
    if len(crowd.refusals_s) < tables:
        raise Unsound(f"twice the capacity met only {len(crowd.refusals_s)} refusals")
    return {
        "capacity_actions_a_second": round(capacity),
        "players_offered": tables * SEATS,
        "players_seated": crowd.seated,
        "actions_a_second": round(full.rate),
        "action_ms": percentiles_ms(full.latencies_s),
        "refusals": len(crowd.refusals_s),
        "refusal_ms": percentiles_ms(crowd.refusals_s),
    }


async def _arrive(crowd: Crowd, seconds: float) -> None:
    """At an even pace, whether or not the earlier ones are seated. At the end the rest give up."""
    with suppress(TimeoutError):
        async with asyncio.timeout(1.25 * seconds), asyncio.TaskGroup() as arrivals:
            started = asyncio.get_running_loop().time()
            for number, table in enumerate(crowd.tables):
                due = started + seconds * number / len(crowd.tables)
                await asyncio.sleep(due - asyncio.get_running_loop().time())
                arrivals.create_task(crowd.seat(table))
