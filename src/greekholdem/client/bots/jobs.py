"""Running jobs side by side, with one plain error if any fails."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

_T = TypeVar("_T")


async def together(*jobs: Awaitable[_T]) -> list[_T]:
    """The first failure stops the rest, and is raised as it is rather than in a group."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
