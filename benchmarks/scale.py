"""Actions for each second of the servers' CPU, on four table nodes and on one.

Both have the same tables, and the same client: a gateway that is given one node's address, and
follows the hints from there.
"""

from functools import partial

from benchmarks.contest import Result, Unsound, compare
from benchmarks.crowd import Crowd, Path, gathered
from benchmarks.room import local_room

NODES = 4
MAX_RELAYED_PER_ACTION = 0.1


async def measure(repeats: int = 5, seconds: float = 8, tables: int = 400) -> Result:
    async with (
        local_room(1) as small_room,
        local_room(NODES) as large_room,
        gathered(small_room, tables, Path.ROUTED) as on_one,
        gathered(large_room, tables, Path.ROUTED) as on_many,
    ):
        for crowd in (on_one, on_many):
            await crowd.play(seconds)  # until all six are dealt in, and the tables are out of step

        async def rate(crowd: Crowd) -> float:
            run = await crowd.play(seconds)
            return run.actions / run.server_cpu_s

        relayed, actions = await large_room.relayed(), on_many.floor.actions
        baseline = {"one table node, both by the second of server CPU": partial(rate, on_one)}
        result = await compare(partial(rate, on_many), baseline, repeats)
        relayed, actions = await large_room.relayed() - relayed, on_many.floor.actions - actions
        if relayed > MAX_RELAYED_PER_ACTION * actions:
            raise Unsound(f"{relayed:.0f} requests were relayed during {actions} actions")
        for crowd in (on_one, on_many):
            await crowd.check_nothing_lost()
        return result
