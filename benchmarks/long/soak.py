"""What time does to a stack: its memory, its disk, and its speed with ten times the history."""

import asyncio
import os
import signal
import time
from statistics import median

from benchmarks.crowd import Crowd, gathered
from benchmarks.room import POLL_S, local_room
from greekholdem.stack.services import is_serving

TABLES = 200
SPELLS = 40
RESTARTS = 3
MIB = 2**20


async def measure(seconds: float = 1200) -> dict[str, object]:
    async with local_room() as room, gathered(room, TABLES) as crowd:
        early = [await crowd.play(seconds / SPELLS) for _ in range(SPELLS // 10)]
        young = {"hands": crowd.hands, "recovery_s": await _recovery_s(crowd)}
        spells, memory = [], []
        for _ in range(SPELLS):
            spells.append(await crowd.play(seconds / SPELLS))
            memory.append(room.memory_bytes())
        old = {"hands": crowd.hands, "recovery_s": await _recovery_s(crowd)}
        stored = await room.stored_bytes()
        await room.settled()
    for figures, its_spells in (young, early[1:]), (old, spells[-len(early[1:]) :]):
        figures["actions_a_second"] = round(median(spell.rate for spell in its_spells))
    return {
        "young": young,
        "old": old,
        "bytes_a_hand": {owner: size // crowd.hands for owner, size in stored.items()},
        "spell_s": seconds / SPELLS,
        "actions_a_second": [round(spell.rate) for spell in spells],
        "memory_mib": {kind: [used[kind] // MIB for used in memory] for kind in memory[0]},
    }


async def _recovery_s(crowd: Crowd) -> float:
    """From when a killed node answers again, until its players are back and every table moves."""
    node, times_s = crowd.room.processes["table-1"], []
    for _ in range(RESTARTS):
        await crowd.hang_up()
        os.kill(killed := node.pid, signal.SIGKILL)
        while node.pid == killed or not await is_serving(node.program.address):  # noqa: ASYNC110
            await asyncio.sleep(POLL_S)
        started = time.perf_counter()
        await crowd.reconnect()
        await crowd.play(0)
        times_s.append(time.perf_counter() - started)
    return round(median(times_s), 2)
