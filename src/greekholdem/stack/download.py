"""`python -m greekholdem.stack.download SPEC PREFIX`: the process that `conda.py` installs with."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def download(spec: str, prefix: Path) -> None:
    # Nothing is reused, so nothing that an interrupted download left can spoil this one.
    with tempfile.TemporaryDirectory(dir=prefix) as scratch:
        records = await solve(
            ["conda-forge"],
            [spec],
            gateway=Gateway(cache_dir=Path(scratch, "index")),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(records, prefix, cache_dir=Path(scratch, "packages"), show_progress=False)


def main(spec: str, folder: str) -> int:
    prefix = Path(folder)
    try:
        prefix.mkdir()
        asyncio.run(download(spec, prefix))
    except Exception as error:  # rattler's errors share no base class.
        sys.stderr.write(" ".join(str(error).split()) + "\n")
        return 1
    return 0


if __name__ == "__main__":
    # rattler's threads outlive its calls, and may call into an interpreter that is shutting down.
    os._exit(main(*sys.argv[1:]))
