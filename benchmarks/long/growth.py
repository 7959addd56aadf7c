"""The servers' CPU for each action, as tables and table nodes are added."""

from statistics import median

from benchmarks.crowd import gathered
from benchmarks.room import local_room

NODES = (1, 2, 4)
TABLES = (200, 2000)


async def measure(repeats: int = 3, seconds: float = 10) -> dict[str, object]:
    figures: dict[str, object] = {}
    for nodes in NODES:
        costs_us = {}
        async with local_room(nodes) as room, gathered(room, 0) as crowd:
            for tables in TABLES:
                await crowd.seat(tables - len(crowd.tables))
                await crowd.play(2 * seconds)  # until the tables are spread, and out of step
                spells = [await crowd.play(seconds) for _ in range(repeats)]
                cost_s = median(spell.server_cpu_s / spell.actions for spell in spells)
                costs_us[f"{tables} tables"] = round(1e6 * cost_s)
            await room.check_books()
        figures[f"cpu_us_an_action_on_{nodes}_nodes"] = costs_us
    return figures
