"""The first release, installed from its commit, as a room to measure ours against."""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.contest import Unsound
from benchmarks.room import AS_IN_PRODUCTION, Room
from greekholdem.client.bots.card_room import CardRoom
from greekholdem.stack import RunningStack
from tests.support.releases import RELEASES, install

VERSION = "0.1.0"
NAME = f"release {VERSION} ({RELEASES[VERSION]})"

# For the release's own Python. The stack lasts until its input closes, as it does if we are killed.
_RUN_STACK = """
import asyncio, json, sys
from greekholdem.stack.local import throwaway_stack

async def main():
    async with throwaway_stack(1, json.loads(sys.argv[1])) as stack:
        print(stack.data_dir, flush=True)
        await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


@asynccontextmanager
async def released_room() -> AsyncIterator[Room]:
    with tempfile.TemporaryDirectory(prefix="greekholdem-") as folder:
        python = await install(VERSION, Path(folder)) / "python"
        argv = ["-I", "-c", _RUN_STACK, json.dumps(AS_IN_PRODUCTION)]
        pipe = asyncio.subprocess.PIPE
        # In a session of its own, so that Ctrl-C stops it only through us.
        stack = await asyncio.create_subprocess_exec(
            python, *argv, stdin=pipe, stdout=pipe, start_new_session=True
        )
        try:
            if not (data_dir := stack.stdout and (await stack.stdout.readline()).strip()):
                raise Unsound(f"the stack of {NAME} did not start")
            running = RunningStack.read(data_dir.decode())
            venue = CardRoom(running.table_addresses, running.wallet_addresses, running.issuer)
            yield Room(venue, running.database_urls, {}, running.processes)
        finally:
            if stack.stdin:
                stack.stdin.close()
            await stack.wait()
