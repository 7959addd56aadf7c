"""`greekholdem demo`, as a newcomer runs it."""

import json
import os
import signal
import tempfile
from pathlib import Path

import pytest

from tests.support.commands import GREEKHOLDEM, ended, started
from tests.support.stack import descendants, eventually, in_session, still_alive


@pytest.fixture
def temporary():
    """An empty TMPDIR, which an unprivileged PostgreSQL can reach even if the tests are root."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def demo(temporary, *flags):
    return started(*GREEKHOLDEM, "demo", *flags, env={"TMPDIR": str(temporary)})


def left_behind(temporary):
    return [path.name for path in temporary.glob("greekholdem-*") if path.is_dir()]


async def test_json_is_one_flat_object_that_adds_up(temporary):
    flags = ("--tables", 3, "--players", 10, "--hands", 150, "--structure", "pot-limit", "--json")
    async with demo(temporary, *flags) as process:
        result = await ended(process)
    assert result.code == 0, result.err
    figures = json.loads(result.out)
    assert figures["hands"] >= 150
    assert figures["deposited"] == figures["final_balances"] + figures["rake"] + figures["jackpot"]
    assert [figures[name] for name in ("difference", "unsettled", "voided")] == [0, 0, 0]
    assert figures["problems"] == []
    assert not left_behind(temporary)
    assert not in_session(process.pid)


async def test_people_see_a_hand_and_the_balanced_books(temporary):
    async with demo(temporary, "--hands", 30) as process:
        result = await ended(process)
    assert result.code == 0, result.err
    for words in ("Pre-flop", " wins ", "accounted for.", "The books balance"):
        assert words in result.out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_leaves_no_process_and_no_folder(temporary, number):
    async with demo(temporary, "--hands", 10**9) as process:
        await eventually(lambda: list(temporary.glob("*/stack.json")))
        family = descendants(process.pid)
        os.killpg(process.pid, number)
        result = await ended(process)
    assert result.code == 128 + number
    assert "Traceback" not in result.err
    assert family
    assert not still_alive(family)
    assert not left_behind(temporary)
