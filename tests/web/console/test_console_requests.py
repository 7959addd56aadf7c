"""Who may do what in the console, and what it says when something is wrong."""

import asyncio
import re

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.events_pb2 import TableEvents
from greekholdem.web.console import PAGES
from tests.support.commands import GREEKHOLDEM, run
from tests.support.room import new_id
from tests.support.stack import PATIENCE_S, stopped

ROUTES = [(method, page.path) for page in PAGES for method in page.methods]


def form(verb, **changes):
    return {"do": verb, "reason": "a test", "request_id": new_id()} | changes


async def test_no_page_opens_for_a_player(staff):
    player = await staff(Role.PLAYER)
    for method, path in ROUTES:
        response = await player.request(method, "/console" + re.sub(r"{\w+}", "1", path))
        assert response.status_code == 401, path


async def test_no_page_opens_once_the_token_is_revoked_and_it_signs_nobody_in(staff, room):
    browser, token = await staff(Role.PLAYER), room.token(Role.ADMIN, subject := new_id())
    signing_in = {"token": token, "next": "/console/"}
    await browser.post("/sign-in", data=signing_in)
    assert (await browser.get("/console/alerts")).is_success
    words = ("site", "revoke-tokens", subject, "--reason", "a test", "--data", room.stack.data_dir)
    await run(*GREEKHOLDEM, *words)
    for method, path in ROUTES:
        response = await browser.request(method, "/console" + re.sub(r"{\w+}", "1", path))
        assert response.status_code == 401, path
    assert (await browser.post("/sign-in", data=signing_in)).status_code == 401


async def test_support_sees_the_floor_but_not_the_money_and_stops_nothing(staff, room):
    support, table = await staff(Role.SUPPORT), await room.open_table()
    here = f"/console/tables/{table.id}"
    for path in ("/console/", here):
        page = await support.get(path)
        assert page.is_success
        assert "do=" not in page.text
    for path in ("books", "charts/money", "staff-log/tables", f"incidents/halts/{table.id}"):
        assert (await support.get(f"/console/{path}")).status_code == 403
    for path, verb in ((here, "close"), ("/console/site", "stop"), ("/console/books", "")):
        assert (await support.post(path, data=form(verb))).status_code == 403
    assert (await table.state()).status == game.TABLE_STATUS_OPEN
    await table.close()


async def test_only_our_own_page_gives_an_order_and_one_sent_twice_acts_once(staff, room):
    admin, table = await staff(Role.ADMIN), await room.open_table()
    here, pause = f"/console/tables/{table.id}", form("pause")
    foreign = await admin.post(here, data=pause, headers={"Origin": "https://other.example"})
    assert foreign.status_code == 403
    for bad in (form("pause", reason=" "), form("burn"), form("pause", request_id="")):
        assert (await admin.post(here, data=bad)).status_code == 400
    assert (await table.state()).status == game.TABLE_STATUS_OPEN
    for order in (pause, form("resume"), pause):
        assert (await admin.post(here, data=order)).status_code == 303
    assert (await table.state()).status == game.TABLE_STATUS_OPEN
    await table.close()


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("tables/nowhere", 404),
        ("tables/nowhere/hands/1", 404),
        ("tables/nowhere/hands/-1", 400),
        (f"tables/nowhere/hands/{2**64}", 400),
        ("charts/weather", 404),
        ("charts/games?period=1m])", 400),
        ("players?id=%00", 400),
        ("staff-log/tables?page=%FF", 400),
    ],
)
async def test_a_bad_address_is_refused_with_its_cause(staff, path, status):
    response = await (await staff(Role.ADMIN)).get(f"/console/{path}")
    assert response.status_code == status
    assert response.json()["error"]["message"]


async def test_a_voided_hand_is_replayed_and_a_live_one_is_not(staff, room):
    auditor, table = await staff(Role.AUDITOR), await room.game()
    first = f"/console/tables/{table.id}/hands/1"
    assert "once it is over and settled" in (await auditor.get(first)).text
    await table.call("VoidHand", table.admin, hand=1, reason="a test")
    await table.close()
    await table.settled()
    replay = (await auditor.get(first)).text
    assert "every bet goes back" in replay
    assert 'role="img"' not in replay  # No card was shown.


async def test_a_hand_that_was_changed_in_the_log_is_not_replayed(staff, room):
    support, table = await staff(Role.SUPPORT), await room.game()
    await table.close()
    await table.settled()
    seq = next(event.seq for event in await table.log() if event.HasField("hand_started"))

    async def change_a_stack(by):
        async with room.database("table") as db, db.transaction():
            row = "SELECT min(seq) FROM log WHERE table_id = $1 AND seq >= $2"
            where = f"table_id = $1 AND seq = ({row})"
            batch = TableEvents.FromString(
                await db.fetchval(f"SELECT events FROM log WHERE {where}", table.id, seq)
            )
            next(e for e in batch.events if e.seq == seq).hand_started.seats[0].stack += by
            await db.execute("ALTER TABLE log DISABLE TRIGGER append_only")
            await db.execute(
                f"UPDATE log SET events = $3 WHERE {where}",
                table.id,
                seq,
                batch.SerializeToString(),
            )
            await db.execute("ALTER TABLE log ENABLE TRIGGER append_only")

    await change_a_stack(1)
    page = await support.get(f"/console/tables/{table.id}/hands/1")
    await change_a_stack(-1)
    assert "receipt fails its record check" in page.text


async def test_stopping_the_wallet_fires_the_settlement_alert(staff, room):
    support, table = await staff(Role.SUPPORT), await room.game()

    async def overview_until(firing):
        async with asyncio.timeout(PATIENCE_S):
            while ("OldSettlement" in (await support.get("/console/")).text) != firing:  # noqa: ASYNC110
                await asyncio.sleep(0.5)

    await overview_until(firing=False)
    async with stopped(room.stack, "wallet"), room.database("table") as db:
        await table.act(game.MOVE_FOLD)
        # It cannot be settled, so turning its clock spares the test the rule's 20 s.
        older = "UPDATE outbox SET created_at = created_at - interval '20 s' WHERE table_id = $1"
        assert await db.execute(older, table.id) != "UPDATE 0"
        await overview_until(firing=True)
        alerts = (await support.get("/console/alerts")).text
        assert re.search(r"firing</span>.{,90}OldSettlement.{,60}has waited \d+ s", alerts, re.S)
    await overview_until(firing=False)
    await table.close()


async def test_without_prometheus_the_floor_says_so_and_still_shows_the_tables(staff, room):
    admin, table = await staff(Role.ADMIN), await room.open_table()
    async with stopped(room.stack, "prometheus"):
        for path in ("charts/games", "alerts", ""):
            page = await admin.get(f"/console/{path}")
            assert "Prometheus does not answer" in page.text
        assert table.id in page.text
    await table.close()
