"""The supervisor, on small real processes."""

import asyncio
import os
import signal
import sys
from functools import partial

import pytest

from greekholdem.stack import StackError, supervisor
from greekholdem.stack.child import Child, Command
from greekholdem.stack.supervisor import Program, Supervised
from tests.support.stack import descendants, eventually, still_alive

# A shell that says it is ready by naming a file after its process id, and has a child.
IDLE = "sleep 600 & touch ready.$$; wait"


def supervised(folder, script):
    async def answers():
        return (folder / f"ready.{process.pid}").exists()

    launch = partial(Child, Command(["/bin/sh", "-c", script], os.environ, folder))
    process = Supervised(Program("wallet", "wallet", "127.0.0.1:1", launch, answers), folder)
    return process


async def test_a_dead_process_is_restarted_without_its_old_children(tmp_path):
    async with supervised(tmp_path, IDLE) as process:
        first, children = process.pid, descendants(process.pid)
        assert children
        os.kill(first, signal.SIGKILL)
        await eventually(lambda: process.pid != first)
        await eventually(process.answers)
        await eventually(lambda: not still_alive(children))


async def test_restarts_go_on_while_a_process_cannot_start(tmp_path):
    script = f"echo launched; test -e broken && exit 1; {IDLE}"
    async with supervised(tmp_path, script) as process:
        (tmp_path / "broken").touch()
        os.kill(process.pid, signal.SIGKILL)
        await eventually(lambda: process.log.read_text().count("launched") >= 3)
        (tmp_path / "broken").unlink()
        await eventually(process.answers)


async def test_a_failed_start_gives_the_last_line_without_control_codes(tmp_path):
    process = supervised(tmp_path, r"echo hello; printf '\033[31mno\007keys\n\n'; exit 3")
    with pytest.raises(StackError, match=r"^wallet could not start \(exit code 3\): no keys \(see"):
        await process.start()


async def test_a_failed_start_does_not_quote_an_earlier_run(tmp_path):
    (tmp_path / "wallet.log").write_text("yesterday's trouble\n")
    with pytest.raises(StackError, match="it printed nothing"):
        await supervised(tmp_path, "exit 1").start()


async def test_a_process_that_never_answers_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "START_TIMEOUT_S", 0.1)
    process = supervised(tmp_path, "sleep 600")
    with pytest.raises(StackError, match="did not answer"):
        await process.start()
    assert not still_alive([process.pid])


async def test_a_cancelled_start_leaves_nothing(tmp_path):
    before = descendants(os.getpid())
    process = supervised(tmp_path, "exec sleep 600")
    starting = asyncio.create_task(process.start())
    await eventually(lambda: process.pid)
    starting.cancel()
    await asyncio.wait([starting])
    assert not still_alive([process.pid])
    await eventually(lambda: descendants(os.getpid()) <= before)


async def test_a_frozen_process_is_woken_to_stop_gracefully(tmp_path):
    async with supervised(tmp_path, f"trap 'echo goodbye; exit' TERM; {IDLE}") as process:
        os.kill(process.pid, signal.SIGSTOP)
    assert "goodbye" in process.log.read_text()


async def test_a_process_that_will_not_stop_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "STOP_GRACE_S", 0.1)
    async with supervised(tmp_path, f"trap '' TERM; {IDLE}") as process:
        family = {process.pid, *descendants(process.pid)}
    await eventually(lambda: not still_alive(family))


async def test_killing_the_parent_ends_frozen_children_and_grandchildren(tmp_path):
    program = f"""
import os, sys, time
from greekholdem.stack.child import Child, Command
child = Child(Command(["/bin/sh", "-c", {IDLE!r}], os.environ), sys.stdout.buffer)
time.sleep(600)
"""
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", program, cwd=tmp_path)
    try:
        (ready,) = await eventually(lambda: list(tmp_path.glob("ready.*")))
        family = descendants(parent.pid)
        os.kill(int(ready.suffix[1:]), signal.SIGSTOP)
    finally:
        parent.kill()
        await parent.wait()
    assert len(family) >= 3
    await eventually(lambda: not still_alive(family))
