"""A stack's keys, databases and archive as files, and a stack started from those."""

import re
import shutil
from contextlib import asynccontextmanager

import asyncpg
import pytest

from greekholdem.stack import LocalStack
from greekholdem.stack.databases import Postgres
from greekholdem.stack.external import POSTGRES_VARIABLE, drop_external_databases
from greekholdem.stack.folder import DataFolder
from greekholdem.stack.saved_state import SavedState
from tests.support.production import postgres_programs, program

# psql's own commands, a setting that PostgreSQL 15 lacks, and comments.
_NOT_PORTABLE = re.compile(r"^(\\|SET transaction_timeout|--).*\n", re.MULTILINE)
# The databases say where each archive file is. In a dump, this stands for the stack's folder.
_FOLDER = "/DATA_FOLDER"


async def save(stack, sample):
    folder = DataFolder(stack.data_dir)
    shutil.copytree(folder.dealer_keys, sample / "data/keys/dealer")
    shutil.copy(folder.issuer_key, sample / "data/keys")
    shutil.copy(folder.saved_state, sample / "data")
    password = SavedState.load(folder).passwords["postgres"]
    address = stack.processes["postgres"].program.address
    tools = await postgres_programs(Postgres(f"postgresql://postgres:{password}@{address}"))
    for owner, url in stack.running.database_urls.items():
        dump = await program(tools / "pg_dump", "--no-owner", "--rows-per-insert=100", url)
        text = re.sub(r"\n{3,}", "\n\n", _NOT_PORTABLE.sub("", dump))
        text = text.replace(str(stack.data_dir), _FOLDER)
        (sample / f"{owner}.dump").write_text(text.strip() + "\n", "utf-8")


@asynccontextmanager
async def restored(sample, postgres, place):
    folder = DataFolder(shutil.copytree(sample / "data", place / "data"))
    memory = SavedState.load(folder)
    memory.ports.clear()
    memory.save(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(POSTGRES_VARIABLE, postgres.url)
        try:
            for owner, name in memory.database_names().items():
                url = await postgres.ensure_database(name, memory.passwords[owner])
                connection = await asyncpg.connect(url)
                dump = (sample / f"{owner}.dump").read_text("utf-8")
                await connection.execute(dump.replace(_FOLDER, str(folder.root)))
                await connection.close()
            async with LocalStack(folder.root) as started:
                yield started
        finally:
            await drop_external_databases(folder.root)
