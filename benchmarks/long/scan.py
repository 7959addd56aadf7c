"""What the search for cheats costs: for each hand by itself, and at a table node beside it."""

import asyncio
from collections import Counter
from functools import partial

from benchmarks.contest import Unsound
from benchmarks.crowd import Crowd, Run, gathered
from benchmarks.room import PATIENCE_S, Room, local_room

TARGET_MS_A_HAND = 2
TARGET_NODE_RISE = 0.05
SCAN_EVERY_S = 1  # while it is on

_NEVER = {"GREEKHOLDEM_DUMPING_SCAN_EVERY_S": "1000000"}
_BEHIND = "SELECT count(*) FROM tables.hands, tables.integrity_scan AS s WHERE position > s.hand"


async def measure(tables: int = 250, repeats: int = 4, seconds: float = 10) -> dict[str, object]:
    """With as many tables as a step has hands, few players come twice in one, as in a real room."""
    async with local_room(settlement=_NEVER) as room, gathered(room, tables) as crowd:
        await crowd.play(seconds)  # until the tables are out of step
        off, on, alone, hands = [], [], Counter[str](), 0
        for _ in range(repeats):
            off.append(await crowd.play(seconds))
            hands += await room.value("table", _BEHIND)
            alone += await _catch_up(room)
            on.append(await crowd.play(partial(_scanning, crowd, seconds)))
            await _catch_up(room)
        if not await room.value("table", "SELECT count(*) FROM tables.profiles"):
            raise Unsound("the scan has learnt nothing")
    without, beside = (Run.total(r).cpu_s["table"] / Run.total(r).actions for r in (off, on))
    return {
        "hands": hands,
        "cpu_ms_a_hand": round(1000 * alone.total() / hands, 2),
        "by_process": {kind: round(1000 * cpu_s / hands, 2) for kind, cpu_s in alone.items()},
        "target_ms_a_hand": TARGET_MS_A_HAND,
        "node_us_an_action": {"off": round(1e6 * without), "on": round(1e6 * beside)},
        "node_rise": round(beside / without - 1, 3),
        "target_node_rise": TARGET_NODE_RISE,
    }


async def _ask_for_scan(room: Room) -> None:
    await room.value("table", "UPDATE tables.dumping_scan SET began_at = '-infinity'")


async def _scanning(crowd: Crowd, seconds: float) -> None:
    playing = asyncio.create_task(asyncio.sleep(seconds))
    while not playing.done():
        await _ask_for_scan(crowd.room)
        await asyncio.wait([playing], timeout=SCAN_EVERY_S)
    await playing


async def _catch_up(room: Room) -> Counter[str]:
    """The CPU that it takes, with whatever its processes do when idle."""
    before = room.cpu_s()
    async with asyncio.timeout(5 * PATIENCE_S):
        while await room.value("table", _BEHIND):
            await _ask_for_scan(room)
            await asyncio.sleep(SCAN_EVERY_S)
    used = room.cpu_s() - before
    return Counter({kind: used[kind] for kind in ("settlement", "dealer", "wallet", "postgres")})
