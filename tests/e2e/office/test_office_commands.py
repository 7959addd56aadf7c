"""The switches, names and staff log from the command line."""

import json

from greekholdem.v1 import game_pb2 as game
from tests.support.room import new_id


async def test_switches_and_names_from_the_command_line(room, admin, command):
    table, player, why = await room.open_table(), new_id(), ("--reason", "a drill")
    await command("tables", "pause", table.id, *why)
    assert (await table.state()).status == game.TABLE_STATUS_PAUSED
    assert "The site is stopped." in (await command("site", "stop", *why)).out
    await command("tables", "resume", table.id, *why)
    assert (await table.state()).status == game.TABLE_STATUS_STOPPED
    ruled = await command("site", "rules", "--no-pre-actions", "--reality-check-minutes", 30, *why)
    assert "every 30 min\nPre-actions: off\nAutomatic top-up: on" in ruled.out
    assert "The site is running." in (await command("site", "restart", *why)).out

    await command("names", "set", player, "[bold]Ann", *why)
    assert "[bold]Ann" in (await command("names", "show", player)).out
    await command("names", "erase", player, *why)
    assert await admin.names.of([player]) == {}
    assert (await command("site", "rules", *why)).code == 2


async def test_one_command_lists_both_services_logs_in_order(room, admin, clock, command):
    table, player = await room.open_table(), await room.player()
    await admin.wallet.protection.suspend(player.id, "first")
    await admin.wallet.protection.lift_suspension(player.id, "second")
    await admin.pause_table(table.id, "=third")
    both = [
        *[action async for action in admin.site.staff_log()],
        *[action async for action in admin.wallet.accounting.staff_log()],
    ]
    printed = json.loads((await command("staff-log", "--json")).out)
    assert [(a["time_ms"], a["action"], a["reason"]) for a in printed] == [
        (a.time_ms, a.action, a.reason) for a in sorted(both, key=lambda action: -action.time_ms)
    ]
    assert {"first", "second", "=third"} <= {action["reason"] for action in printed}
    assert f",PauseTable,{table.id},'=third," in (await command("staff-log", "--csv")).out
