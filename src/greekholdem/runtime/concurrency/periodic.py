"""Work that is done again and again, and outlives any failure."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

import structlog

from greekholdem.runtime.errors import Refusal

Errors = tuple[type[Exception], ...]

_log = structlog.get_logger()


async def attempt(what: str, work: Awaitable[object], outages: Errors = ()) -> bool:
    """Logs a failure: as a warning if it is a refusal, an I/O error or one of `outages`."""
    foreseen: Errors = (OSError, Refusal, *outages)
    try:
        await work
    except foreseen as error:
        _log.warning(f"{what} must wait", error=repr(error))
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) is None or task.cancelling():
            raise
        # Closing a gRPC channel raises this in every task that awaits a call on it.
        _log.warning(f"{what} must wait", error="what it awaited was cancelled")
    except Exception:
        _log.exception(f"{what} failed")
    else:
        return True
    return False


async def repeat(
    what: str,
    work: Callable[[], Awaitable[object]],
    every_s: float,
    *,
    outages: Errors = (),
    retry_s: float | None = None,
    wake: asyncio.Event | None = None,
) -> NoReturn:
    """Rests `every_s` after each run, or `retry_s` after a failed one. `wake` ends a rest."""
    wake = wake or asyncio.Event()
    while True:
        wake.clear()
        succeeded = await attempt(what, work(), outages)
        with suppress(TimeoutError):
            async with asyncio.timeout(every_s if succeeded else retry_s or every_s):
                await wake.wait()
