"""Runs the archiver of the tables and of the dealer, and kills it just after a chosen step.

Each line of input is one run's JSON, and each line of output is how that run ended. A run is a
fork of this process, which has done the imports.
"""

import asyncio
import functools
import json
import os
import re
import signal
import sys

import pyarrow.parquet  # noqa: F401

from greekholdem.dealer.archive import Archive
from greekholdem.dealer.archive_store import ArchiveStore
from greekholdem.runtime.archive.store import ArchiveFile
from greekholdem.runtime.postgres import database
from greekholdem.table.adapters.postgres.database import open_pool
from greekholdem.table.archive.archiver import archive_segments
from greekholdem.table.archive.packer import pack_hands

LIMITS = database.PoolLimits(1)


def _kill_after(step):
    taken = 0

    def counted(method, is_step=lambda *_: True):
        @functools.wraps(method)
        async def run(self, *arguments, **named):
            nonlocal taken
            result = await method(self, *arguments, **named)
            taken += bool(is_step(*arguments))
            if taken == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return run

    def writes(query, *_):
        return re.search("INSERT|UPDATE", query)

    database.Database.fetch = counted(database.Database.fetch, writes)
    ArchiveFile.write, ArchiveFile.read = counted(ArchiveFile.write), counted(ArchiveFile.read)


async def _archive(urls, location, before_ms, step):
    _kill_after(step)
    async with (
        open_pool(urls["table"], LIMITS) as tables,
        database.open_pool(urls["dealer"], "dealer", LIMITS) as deals,
    ):
        dealer = Archive(ArchiveStore(deals), None, is_deployed=False)
        assert not await pack_hands(tables, dealer, before_ms, whole_segments=False)
        async for done in archive_segments(tables, dealer, location, before_ms):
            assert not done.problems


if __name__ == "__main__":
    for line in sys.stdin:
        if not (child := os.fork()):
            asyncio.run(_archive(**json.loads(line)))
            os._exit(0)
        os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
