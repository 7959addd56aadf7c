"""Each release, installed from its commit with its own dependencies."""

import sys
from pathlib import Path

from tests.support.production import program

ROOT = Path(__file__).parents[2]
RELEASES = {"0.1.0": "a61b851"}


async def install(version, folder):
    """Gives the `bin` folder of its virtual environment."""
    await program("git", "-C", ROOT, "archive", "-o", folder / "tar", RELEASES[version])
    await program("tar", "-xf", folder / "tar", "-C", folder)
    uv, pins = (sys.executable, "-m", "uv", "--quiet"), folder / "deploy/requirements.txt"
    await program(*uv, "venv", "--python", sys.executable, folder / "venv")
    await program(*uv, "pip", "install", "--python", folder / "venv", "-r", pins, folder)
    return folder / "venv/bin"
