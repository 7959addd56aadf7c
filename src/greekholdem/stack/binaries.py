"""Asking the servers on PATH which version they are."""

import os
import pwd
import re
import shutil
from pathlib import Path

from greekholdem.stack.child import Command, run
from greekholdem.stack.errors import StackError


def server_environment() -> dict[str, str]:
    """Little of the user's: PGDATA, PGPORT or a missing locale would change or stop a server."""
    kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    return kept | {"LC_ALL": "C", "TZ": "UTC"}


def on_path(name: str) -> list[Path]:
    """Every program of that name on PATH, in order, with links followed."""
    found = (shutil.which(name, path=folder) for folder in os.get_exec_path())
    return list(dict.fromkeys(Path(program).resolve() for program in found if program))


async def major_version(program: Path, account: pwd.struct_passwd | None = None) -> int:
    """The program's major version, or 0 if the account cannot run it."""
    command = Command([program, "--version"], server_environment(), Path("/"), account)
    try:
        code, output = await run(command)
    except StackError:
        return 0
    version = re.search(r"(?:\(PostgreSQL\) | v=)(\d+)", output)
    return int(version[1]) if version and not code else 0
