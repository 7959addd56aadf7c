"""Runs a pinned development tool from conda-forge: `python tools/pinned.py buf lint proto`."""

import asyncio
import os
import sys
from pathlib import Path

from greekholdem.stack import StackError, conda

VERSIONS = {"buf": "1.66.0", "grpcurl": "1.9.3"}


async def pinned(tool: str) -> Path:
    """The tool's program, installed on first use."""
    return await conda.installed(tool, VERSIONS[tool]) / tool


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] not in VERSIONS:
        sys.exit(f"usage: pinned.py {'|'.join(VERSIONS)} [ARGUMENT...]")
    try:
        os.execv(asyncio.run(pinned(arguments[0])), arguments)
    except StackError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
