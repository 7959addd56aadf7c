"""`greekholdem up`, as a terminal or a script runs it."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from greekholdem.client import Refusal
from greekholdem.stack import RunningStack, StackError
from greekholdem.stack.external import drop_external_databases
from greekholdem.stack.services import is_serving
from greekholdem.stack.watchdog import watchdog
from greekholdem.v1.game_pb2 import MOVE_BET, MOVE_CALL, MOVE_CHECK
from greekholdem.web.console.monitoring.prometheus import open_prometheus
from tests.support.guards import GUARDS
from tests.support.room import enter
from tests.support.sdk_room import SdkRoom
from tests.support.stack import descendants, eventually, in_session, still_alive

DASHBOARDS = Path(__file__).parents[2] / "deploy/grafana/dashboards"


class Up:
    def __init__(self, data, flags, output):
        self._stack_json = data / "stack.json"
        self._output = output
        self.process = subprocess.Popen(
            [sys.executable, "-m", "greekholdem", "up", "--data", data, *map(str, flags)],
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def printed(self):
        return os.pread(self._output.fileno(), 1 << 20, 0).decode()

    def described(self):
        assert self.process.poll() is None, self.printed()
        return self._stack_json.exists() and json.loads(self._stack_json.read_text())

    async def ready(self):
        """Its processes, by name."""
        return {each["name"]: each for each in (await eventually(self.described))["processes"]}

    async def exit_code(self):
        return await asyncio.to_thread(self.process.wait, 60)

    async def end(self, number, whole_group=False):
        """Signal it, see everything that it started go, and return its exit code."""
        family = descendants(self.process.pid)
        (os.killpg if whole_group else os.kill)(self.process.pid, number)
        code = await self.exit_code()
        await eventually(lambda: not still_alive(family) and not in_session(self.process.pid))
        assert not self._stack_json.exists()
        assert "Traceback" not in self.printed()
        return code


@pytest.fixture(scope="module")
async def data(tmp_path_factory):
    """One folder for all these tests, so that each also starts from what the last one left."""
    folder = tmp_path_factory.mktemp("up") / "η λέσχη"
    yield folder
    await drop_external_databases(folder)
    shutil.rmtree(folder / "postgres", ignore_errors=True)


@pytest.fixture
def up(data):
    with contextlib.ExitStack() as exits:

        def start(*flags):
            started = Up(data, flags, exits.enter_context(tempfile.TemporaryFile()))
            # In a session of its own, it would outlive a test run that is killed.
            guard = exits.enter_context(watchdog('kill "$1"', str(started.process.pid)))
            exits.callback(guard.kill)
            exits.callback(started.process.wait)
            exits.callback(started.process.terminate)
            return started

        yield start


def addresses(processes):
    return {name: process["address"] for name, process in processes.items()}


@pytest.mark.parametrize(
    ("moment", "number"), [("logs", signal.SIGINT), ("logs/dealer.log", signal.SIGTERM)]
)
async def test_a_signal_during_start_up_leaves_nothing(up, data, moment, number):
    shutil.rmtree(data / "logs", ignore_errors=True)
    stack = up()
    await eventually((data / moment).exists)
    assert await stack.end(number, whole_group=True) == 0


async def test_it_describes_itself_refuses_a_twin_and_stops_on_ctrl_c(up, data):
    stack = up("--table-nodes", 2)
    processes = await stack.ready()
    described = stack.described()
    assert stat.S_IMODE((data / "stack.json").stat().st_mode) == 0o600
    assert described["console_url"] == f"http://{processes['web']['address']}/console/"
    assert described["prometheus_url"] == f"http://{processes['prometheus']['address']}"
    assert described["database_urls"].keys() == {"dealer", "table", "wallet"}
    assert await asyncio.to_thread(Path(described["dealer_public_key"]).read_bytes)
    for name in ("table-1", "table-2", "dealer", "wallet", "settlement"):
        assert processes[name].keys() == {"kind", "name", "pid", "address", "metrics_url"}
        assert processes[name]["kind"] == name.partition("-")[0]
        assert await is_serving(processes[name]["address"])

    twin = up()
    assert await twin.exit_code() == 1
    assert "already running" in twin.printed()
    assert stack.described() == described

    assert await stack.end(signal.SIGINT, whole_group=True) == 0
    assert processes["table-2"]["address"] in stack.printed()


async def test_guards_in_its_environment_bind_its_services(up, data, monkeypatch):
    for name, value in GUARDS.items():
        monkeypatch.setenv(name, value)
    stack = up()
    await stack.ready()
    async with contextlib.AsyncExitStack() as exits:
        room = SdkRoom(SimpleNamespace(running=RunningStack.read(data)), exits)
        with pytest.raises(Refusal, match="registered"):
            await room.funded()
        with pytest.raises(Refusal, match="in this room, rake_bps"):
            await room.table(rake_bps=1001)
    assert await stack.end(signal.SIGTERM) == 0


async def test_every_killed_process_comes_back_on_its_port(up):
    stack = up()
    before = await stack.ready()
    killed = {process["pid"] for process in before.values()}
    for pid in killed:
        os.kill(pid, signal.SIGKILL)

    async def all_are_back():
        now = await stack.ready()
        services = [p["address"] for p in now.values() if p["metrics_url"] and p["kind"] != "web"]
        replaced = killed.isdisjoint(process["pid"] for process in now.values())
        return replaced and all([await is_serving(address) for address in services])

    await eventually(all_are_back)
    assert addresses(await stack.ready()) == addresses(before)
    assert await stack.end(signal.SIGTERM) == 0


async def test_a_killed_supervisor_leaves_nothing_and_starts_again_on_its_ports(up, data):
    stack = up()
    before = await stack.ready()
    await stack.end(signal.SIGKILL)
    with pytest.raises(StackError, match="no stack is running"):
        RunningStack.read(data)
    again = up()
    assert addresses(await again.ready()) == addresses(before)
    assert await again.end(signal.SIGTERM) == 0


async def test_a_taken_base_port_is_one_clear_error(up):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        stack = up("--base-port", port)
        assert await stack.exit_code() == 1
    assert f"port {port} is in use" in stack.printed()
    assert "Traceback" not in stack.printed()


async def test_with_bots_every_grafana_query_has_data(up, data):
    queries = {
        target["expr"].replace("$__rate_interval", "1m").replace("$__interval", "15s")
        for file in DASHBOARDS.glob("*.json")
        for panel in json.loads(file.read_text())["panels"]
        for target in panel.get("targets", ())  # A row has none.
    }
    assert len(queries) >= 20
    assert [query for query in queries if re.search(r"vector\(|\bor\b", query)] == []
    shutil.rmtree(data / "prometheus", ignore_errors=True)  # Earlier runs' samples must not count.
    stack = up("--bots", 12)
    processes = await stack.ready()
    async with open_prometheus(stack.described()["prometheus_url"]) as prometheus:

        async def numbers(query):
            now = int(time.time())
            found = await prometheus.over(query, range(now, now + 1))
            return [value for series in found for value in series.values.values()]

        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(120):
                while queries := {query for query in queries if not await numbers(query)}:  # noqa: ASYNC110
                    await asyncio.sleep(1)
        assert not queries
        assert await numbers("up") == [1] * sum(bool(p["metrics_url"]) for p in processes.values())
        assert (await numbers("sum(greekholdem_actions_total)"))[0] > 0
    assert await stack.end(signal.SIGTERM) == 0
    assert "bots failed" not in stack.printed()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
async def test_a_hand_goes_on_after_the_stack_is_stopped_and_started_again(up, data, number):
    async def moment(table):
        state = await table.state()
        state.seq = state.turn.deadline_ms = 0
        players = table.players.values()
        return state, [((await table.view(p)).hole_cards, await p.balance()) for p in players]

    first = up()
    await first.ready()
    async with enter(SimpleNamespace(running=RunningStack.read(data))) as room:
        table = await room.game()
        await table.act(MOVE_CALL)
        await table.act(MOVE_CHECK)
        await table.act(MOVE_BET, raise_to=2)
        before = await moment(table)
        await first.end(number)

        await up().ready()
        assert await moment(table) == before
        await table.check_down()
        await table.close()
        assert sum([await player.settled() for player in table.players.values()]) == 20_000
        assert not (await room.reconcile()).problems
