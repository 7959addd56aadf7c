"""The servers' CPU for each action, as tables and table nodes are added. Players follow hints."""

from statistics import median

from benchmarks.crowd import Path, gathered
from benchmarks.room import local_room

NODES = (1, 2, 4)
FEW, MANY = 200, 2000


async def measure(repeats: int = 5, seconds: float = 5) -> dict[str, object]:
    return {f"{nodes} table nodes": await _on(nodes, repeats, seconds) for nodes in NODES}


async def _on(nodes: int, repeats: int, seconds: float) -> dict[str, float]:
    async with (
        local_room(nodes) as small_room,
        local_room(nodes) as large_room,
        gathered(small_room, FEW, Path.ROUTED) as few,
        gathered(large_room, MANY, Path.ROUTED) as many,
    ):
        await few.play(seconds)  # until the tables are out of step
        await many.play(6 * seconds)
        turns = [(await few.play(seconds), await many.play(seconds)) for _ in range(repeats)]
        await small_room.check_books()
        await large_room.check_books()
    few_us, many_us = (
        1e6 * median(run.server_cpu_s / run.actions for run in runs)
        for runs in zip(*turns, strict=True)
    )
    return {
        f"cpu_us_an_action_at_{FEW}_tables": round(few_us),
        f"cpu_us_an_action_at_{MANY}_tables": round(many_us),
        "ratio": round(many_us / few_us, 2),
    }
