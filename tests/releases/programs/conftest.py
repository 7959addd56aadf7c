"""Each release's programs, and a way to run code in its Python."""

import asyncio
import json
from pathlib import Path
from textwrap import dedent

import pytest

from tests.support.releases import RELEASES, install


class OldError(Exception):
    pass


@pytest.fixture(scope="session", params=RELEASES)
async def release(request, tmp_path_factory):
    """The `bin` folder of its virtual environment."""
    return await install(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture
async def old(release):
    """`await old(code)` runs it in one process of the release, and gives its last value."""
    pipe = asyncio.subprocess.PIPE
    script = Path(__file__).with_name("interpreter.py")
    process = await asyncio.create_subprocess_exec(
        release / "python", "-I", script, stdin=pipe, stdout=pipe
    )

    async def run(code):
        process.stdin.write(json.dumps(dedent(code)).encode() + b"\n")
        answer = json.loads(await process.stdout.readline())
        if "error" in answer:
            raise OldError(answer["error"])
        return answer["value"]

    run.Error = OldError
    try:
        assert str(release.parent) in await run("import greekholdem.client as c; c.__file__")
        yield run
    finally:
        process.kill()
        await process.wait()
