"""The time that in-memory adapters read, and the time that a call to one takes."""

import asyncio
from contextvars import ContextVar

# The simulator has a network of its own in front of these adapters, and sets this to 0.
ROUND_TRIP_S = ContextVar("round_trip_s", default=0.001)


def now():
    return asyncio.get_running_loop().time()


async def round_trip():
    if delay_s := ROUND_TRIP_S.get():
        await asyncio.sleep(delay_s)
