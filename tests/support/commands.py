"""Runs a program as a user would, without blocking the loop that supervises the stack."""

import asyncio
import contextlib
import os
import sys
from dataclasses import dataclass

GREEKHOLDEM = ("-m", "greekholdem")


@dataclass
class Ended:
    code: int
    out: str
    err: str


@contextlib.asynccontextmanager
async def started(*arguments, cwd=None, env=None):
    """Python with these arguments, in a session of its own. It does not outlast the block."""
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        *map(str, arguments),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        cwd=cwd,
        env=os.environ | (env or {}),
        start_new_session=True,
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
            await process.communicate()


async def ended(process):
    out, err = await process.communicate()
    return Ended(process.returncode, out.decode(), err.decode())


async def run(*arguments, **options):
    async with started(*arguments, **options) as process:
        return await ended(process)
