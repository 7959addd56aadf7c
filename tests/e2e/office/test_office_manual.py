"""The staff's pages, run as they are printed."""

import asyncio
import os
import sys
from pathlib import Path

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import game_pb2 as game
from tests.support.manual import blocks, run_snippet


@pytest.fixture
def shell(parlour, tmp_path):
    """Runs a script beside the stack's folder, `room`, and gives what it printed."""
    (tmp_path / "room").symlink_to(parlour.stack.data_dir)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    async def run(script):
        process = await asyncio.create_subprocess_exec(
            *("bash", "-euc", script),
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdout=asyncio.subprocess.PIPE,
        )
        printed, _ = await process.communicate()
        assert process.returncode == 0, script
        return printed.decode()

    return run


async def test_the_rooms_page_opens_a_table_and_a_template(room, admin, shell, tmp_path):
    (tmp_path / "athens.toml").write_text(blocks("room.md", "toml")[0], encoding="utf-8")
    try:
        table_id, stored, *listed = (await shell(blocks("room.md", "sh")[0])).splitlines()
    finally:
        await admin.lobby.retire_template("athens")
    assert stored == "Stored as version 1."
    assert any(table_id in line and "no-limit 0.50/1.00 EUR" in line for line in listed), listed
    assert listed[-1].startswith("All")


async def test_the_back_offices_page_sets_rules_and_inspects_and_pays_out_a_table(
    room, admin, shell
):
    table = await room.open_table()
    *scripts, pay_out = (each.replace("TABLE", table.id) for each in blocks("back-office.md", "sh"))
    printed = await shell("".join(scripts))
    site = await admin.site.get()
    assert site.reality_check_ms == 3_600_000
    assert site.pre_actions_off
    assert site.auto_top_up_off
    assert "They agree." in printed
    assert "Entries changed: 0." in printed

    player = await room.player()
    await table.seat(player)
    async with room.database("table") as db:
        damaged = "INSERT INTO quarantines VALUES ($1, 3, 'torn', true, now(), 'infinity')"
        await db.execute(damaged, table.id)
    await shell(pay_out)
    assert await player.settled() == 10_000


async def test_the_cashiers_page_prints_a_days_report(shell):
    assert (await shell(blocks("cashier.md", "sh")[0])).startswith("date,time_zone,final,currency")


async def test_the_histories_page_replays_its_hand_as_shown(shell, tmp_path):
    (tmp_path / "hand.phh").write_text(blocks("hand-histories.md", "toml")[0])
    line, _, shown = blocks("hand-histories.md", "console")[1].partition("\n")
    assert await shell(line.removeprefix("$ ")) == shown


@pytest.mark.parametrize(("page", "index"), [("back-office.md", 0), ("cashier.md", 0)])
async def test_a_pages_reader_follows_its_feed(room, client, page, index):
    await (await room.game()).act(game.MOVE_FOLD)

    def save(*_):
        raise EOFError

    given = {"client": client(Role.FINANCE), "last_position": 0, "last_id": 0, "save": save}
    with pytest.raises(EOFError):
        await run_snippet(blocks(page, "python")[index], **given)
