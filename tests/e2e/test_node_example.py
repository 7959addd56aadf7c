"""examples/node, run as its README says."""

import asyncio
import contextlib
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.production import program
from tests.support.relay_proxy import relay_to
from tests.support.sdk_room import SdkRoom

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not (shutil.which("node") and shutil.which("npm")), reason="there is no Node")
async def test_the_node_client_plays_through_broken_connections_and_cashes_out(stack, tmp_path):
    example = ROOT / "examples/node"
    assert "://" not in (example / "package-lock.json").read_text()
    shutil.copytree(example, tmp_path / "examples/node", ignore=lambda *_: ["node_modules"])
    (tmp_path / "proto").symlink_to(ROOT / "proto")
    (tmp_path / "room").symlink_to(stack.data_dir)
    async with contextlib.AsyncExitStack() as exits:
        room = SdkRoom(stack, exits)
        relay = await exits.enter_async_context(relay_to(f"//{room.running.table_addresses[0]}"))
        table_id = await room.table(max_buy_in=2000)
        rival = await room.seat(table_id)

        async def call_and_cut_the_line():
            async for turn in rival.turns():
                if rival.table.hand == 2 and len(rival.table.board) == 3:
                    relay.cut()
                await turn.call()

        exits.callback(asyncio.create_task(call_and_cut_the_line()).cancel)
        (script,) = re.findall(r"```sh\n(.*?)```", (example / "README.md").read_text(), re.S)
        script = script.replace("127.0.0.1:7000", re.search(r"127[\d.:]+", relay.url)[0])
        script = script.replace("127.0.0.1:7001", room.running.wallet_addresses[0])
        script = "cd $0\n" + re.sub(r"\bann\b", "node-ann", script)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = {"PATH": path, "TABLE_ID": table_id, "no_grpc_proxy": "127.0.0.1"}
        printed = await program("bash", "-euc", script, tmp_path, env=env)

        assert "reconnected in mid-hand" in printed
        assert "the stream broke; resuming" in printed
        for hand in (1, 2, 3):
            assert printed.count(f"hand {hand}: dealt") == printed.count(f"hand {hand}: net") == 1
            assert printed.count(f"hand {hand}: MOVE_") == 4
        withdrawn = int(re.search(r"withdrew (\d+)", printed)[1])
        assert withdrawn + await rival.leave() == 4000
