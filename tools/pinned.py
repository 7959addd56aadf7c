"""Runs a pinned development tool from conda-forge: `python tools/pinned.py buf lint proto`."""

import asyncio
import os
import sys
from pathlib import Path

from greekholdem.stack import StackError, conda

# The package that holds each program, and its version.
PACKAGES = {
    "buf": ("buf", "1.66.0"),
    "docker-compose": ("docker-compose", "5.5.1"),
    "etcd": ("etcd", "3.4.16"),
    "grpcurl": ("grpcurl", "1.9.3"),
    "helm": ("kubernetes-helm", "4.2.0"),
    "kube-apiserver": ("kubernetes-server", "1.34.3"),
    "weed": ("seaweedfs", "4.18"),
}


async def pinned(tool: str) -> Path:
    """The tool's program, installed on first use."""
    return await conda.installed(*PACKAGES[tool]) / tool


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] not in PACKAGES:
        sys.exit(f"usage: pinned.py {'|'.join(PACKAGES)} [ARGUMENT...]")
    try:
        os.execv(asyncio.run(pinned(arguments[0])), arguments)
    except StackError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
