"""Who may pause a table or change the site's switches, and the staff log."""

import asyncio

import asyncpg
import pytest

from greekholdem.client import TableConfig
from greekholdem.client.bots.bot import Bot
from greekholdem.client.bots.style import STYLES
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.bus import Bus
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import room_pb2 as pb
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from tests.support.room import QUIET_TABLE, new_id
from tests.support.services import refused
from tests.support.stack import eventually


async def test_only_an_admin_with_a_reason_stops_anything(room, client, admin):
    table = await room.open_table()
    for caller, why, reason in [
        (client(Role.SUPPORT), "because", Reason.FORBIDDEN),
        (client(Role.PLAYER), "because", Reason.FORBIDDEN),
        (admin, " ", Reason.INVALID_FIELD),
        (admin, "two\nlines", Reason.INVALID_FIELD),
    ]:
        for attempt in (
            caller.pause_table(table.id, why),
            caller.resume_table(table.id, why),
            caller.site.stop(why),
            caller.site.restart(why),
            caller.site.set_rules(why, pre_actions_off=True),
        ):
            with refused(reason):
                await attempt
    for rules in ({}, {"reality_check_ms": 59_999}, {"reality_check_ms": -1}):
        with refused(Reason.INVALID_FIELD):
            await admin.site.set_rules("a new licence", **rules)
    await table.close()
    with refused(Reason.TABLE_CLOSED):
        await admin.pause_table(table.id, "too late")


async def test_a_late_retry_does_not_stop_the_site_again(room, admin):
    stub, metadata = RoomServiceStub(admin._channels[0]), room.as_role(Role.ADMIN)
    request = pb.StopSiteRequest(request_id=new_id(), reason=new_id())
    await stub.StopSite(request, metadata=metadata)
    await admin.site.restart("all clear")
    assert not (await stub.StopSite(request, metadata=metadata)).site.stopped
    assert [a.reason async for a in admin.site.staff_log()].count(request.reason) == 1
    request.reason = "another"
    with refused(Reason.REQUEST_ID_REUSED):
        await stub.StopSite(request, metadata=metadata)


async def test_every_staff_change_is_logged_once_and_for_good(room, client, clock):
    ada = client(Role.ADMIN, "ada")
    clock.advance(1000)
    config, request_id = TableConfig(**QUIET_TABLE), new_id()
    for _ in range(2):
        opened = await ada.open_table(config, request_id=request_id)
    template = new_id()
    await ada.lobby.put_template(template, config, retired=True)
    await ada.site.set_rules("a new licence", reality_check_ms=3_600_000)
    await ada.pause_table(opened, "a complaint")
    await ada.resume_table(opened, "unfounded")
    with refused(Reason.STALE_TURN):
        await ada.void_hand(opened, 7, "refused, so not a change")
    await ada.close_table(opened, "night")
    since_ms = clock.now_ms()
    table = await room.game()
    clock.advance(1)
    await ada.void_hand(table.id, 1, "a misdeal")

    auditor = client(Role.AUDITOR)
    logged = [a async for a in auditor.site.staff_log(since_ms) if a.staff_id == "ada"]
    assert [(a.action, a.target, a.reason, a.time_ms - since_ms) for a in reversed(logged)] == [
        ("OpenTable", opened, "", 0),
        ("PutTemplate", template, "", 0),
        ("SetHouseRules", "", "a new licence", 0),
        ("PauseTable", opened, "a complaint", 0),
        ("ResumeTable", opened, "unfounded", 0),
        ("CloseTable", opened, "night", 0),
        ("VoidHand", table.id, "a misdeal", 1),
    ]
    assert (logged[0].details, logged[4].details) == ("hand: 1", "reality check: 1 h")

    stub, paged = RoomServiceStub(auditor._channels[0]), []
    request = pb.ListRoomActionsRequest(since_ms=since_ms, page_size=3)
    while not paged or request.page_token:
        page = await stub.ListRoomActions(request, metadata=room.as_role(Role.AUDITOR))
        paged += page.actions
        request.page_token = page.next_page_token
    assert [action for action in paged if action.staff_id == "ada"] == logged
    with refused(Reason.FORBIDDEN):
        await anext(client(Role.SUPPORT).site.staff_log())
    async with room.database("table") as db:
        for change in ("DELETE FROM staff_log", "UPDATE staff_log SET at_ms = 0"):
            with pytest.raises(asyncpg.RaiseError, match="append-only"):
                await db.execute(change)


async def test_a_bot_waits_out_a_stop(room, client, admin):
    async def was_refused():
        async with room.database("table") as db:
            return await db.fetchval("SELECT count(*) FROM answers WHERE table_id = $1", table.id)

    table, player = await room.open_table(), await client(Role.PLAYER, new_id()).player()
    bot = Bot(player, client(Role.CASHIER).wallet, (await table.state()).config, STYLES[3])
    await admin.site.stop("a drill")
    sitting = asyncio.create_task(bot.sit(table.id))
    await eventually(was_refused)
    await admin.site.restart("all clear")
    assert (await sitting).state.stack >= 240


async def test_switches_keep_each_other_and_hold_once_answered_though_their_events_are_lost(
    room, admin, monkeypatch
):
    table, newcomer = await room.open_table(), await room.player()
    monkeypatch.setattr(Bus, "publish", lambda *_: None)
    await admin.site.set_rules("a new licence", pre_actions_off=True)
    await admin.site.set_rules("a new licence", auto_top_up_off=True)
    site = await admin.site.stop("the regulator says so")
    assert (site.stopped, site.pre_actions_off, site.auto_top_up_off) == (True, True, True)
    with refused(Reason.SITE_STOPPED):
        await table.seat(newcomer)
