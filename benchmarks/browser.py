"""The play of `actions` through the web gateway, with a WebSocket for each player."""

from benchmarks import actions
from benchmarks.contest import Result
from benchmarks.crowd import Path

WARM_UP_HANDS = 6  # at each table. Newcomers wait for the big blind, so the first ones are short.


async def measure(repeats: int = 5, seconds: float = 5, tables: int = 100) -> Result:
    return await actions.measure(repeats, seconds, tables, Path.SOCKETS, WARM_UP_HANDS)
