"""The grpcurl walk-through in docs/api.md, run as it is printed."""

import asyncio
import os
import re
import sys
from pathlib import Path

from tools.pinned import pinned

DOC = Path(__file__).parents[2] / "docs" / "api.md"


async def test_the_first_hand_with_grpcurl_plays_and_settles(stack, tmp_path):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", DOC.read_text(), re.DOTALL))
    script = script.replace("127.0.0.1:7000", stack.running.table_addresses[0])
    script = script.replace("127.0.0.1:7001", stack.running.wallet_addresses[0])
    # The stack is shared, and the SDK's walk-through has players of these names too.
    script = re.sub(r"\b(ann|bob)\b", r"grpcurl-\1", script)
    (tmp_path / "room").symlink_to(stack.data_dir)
    programs = [Path(sys.executable).parent, (await pinned("grpcurl")).parent, os.environ["PATH"]]
    shell = await asyncio.create_subprocess_exec(
        *("bash", "-euc", script),
        cwd=tmp_path,
        env=os.environ | {"PATH": os.pathsep.join(map(str, programs))},
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        printed = (await shell.communicate())[0].decode()
    finally:
        if shell.returncode is None:
            shell.kill()
    assert shell.returncode == 0
    assert '"category": "CATEGORY_' in printed
    assert re.findall(r'"available": "(\d+)"', printed)[-1] in ("4900", "5000", "5100")
