"""The web gateway's CPU for one move that many spectators see, each on a WebSocket of their own."""

import asyncio
from collections.abc import Callable
from statistics import median

from benchmarks.crowd import gathered
from benchmarks.room import PATIENCE_S, POLL_S, local_room
from benchmarks.sockets import SocketLine
from greekholdem.v1 import table_pb2 as pb

THINK_S = 0.2  # so that each move is sent by itself


class Spectator:
    def __init__(self, line: SocketLine, table_id: str) -> None:
        self.watching = False
        self.moves = 0
        line.attach("", "", lambda _: line.watch("", table_id, self._see, self._begun))

    def _begun(self, reply: pb.Reply) -> None:
        self.watching = not reply.HasField("error")

    def _see(self, update: pb.TableUpdate) -> None:
        self.moves += sum(event.HasField("player_acted") for event in update.events[:])


async def measure(count: int = 500, repeats: int = 3, seconds: float = 8) -> dict[str, object]:
    """A move's cost includes its share of the events between hands."""
    async with local_room(web=True) as room, gathered(room, 1, think_s=lambda: THINK_S) as crowd:
        table_id, costs_ms = crowd.tables[0].table_id, []
        spectators = [Spectator(crowd.socket(), table_id) for _ in range(count)]
        await _until(lambda: all(each.watching for each in spectators))
        for _ in range(repeats):
            before_s, run = room.cpu_s()["web"], await crowd.play(seconds)
            await _until(lambda: all(each.moves == crowd.floor.actions for each in spectators))
            costs_ms.append(1000 * (room.cpu_s()["web"] - before_s) / run.actions)
    return {"spectators": count, "gateway_cpu_ms_a_move": round(median(costs_ms), 1)}


async def _until(condition: Callable[[], bool]) -> None:
    async with asyncio.timeout(PATIENCE_S):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(POLL_S)
