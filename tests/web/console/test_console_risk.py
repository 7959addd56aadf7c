"""The work of those who judge cheating, in Chromium."""

import re

import pytest
from playwright.async_api import expect

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Refusal
from greekholdem.table.integrity.dumping_rule import MIN_SCORE
from greekholdem.v1 import game_pb2 as game
from tests.support.console import (
    MARKUP,
    confirm,
    fill,
    follow,
    order,
    panel,
    press,
    reviewed,
    rows,
)
from tests.support.hands import client_for
from tests.support.room import Table, new_id
from tests.support.stack import eventually


async def test_a_reported_hand_is_looked_into_judged_and_repaid(desk, room):
    table = await room.open_table(anonymous=True)
    for _ in range(2):
        await table.seat(await room.player(), allow_anonymous=True)
    turn = await table.turn()
    victim, suspect = table.players[turn.seat], table.players[3 - turn.seat]
    await table.act(game.MOVE_FOLD, turn)
    await table.close()
    await table.settled()
    async with client_for(room.stack, Role.PLAYER, victim.id) as own:
        await own.integrity.report(table.id, 1, MARKUP)

    page = await desk(Role.SUPPORT, Role.INTEGRITY)
    await follow(page, "Cases")
    await rows(page, "Open cases", suspect.id).get_by_role("link", name="Case").click()
    await expect(rows(page, "Reasons")).to_contain_text(MARKUP)
    case = page.url
    await order(page, "Show all cards", why := new_id())
    await expect(panel(page, "Hole cards").get_by_role("img")).to_have_count(4)
    await follow(page, "Hand 1")
    await expect(page.get_by_role("main")).not_to_contain_text(
        re.compile(f"{suspect.id}|Sitting|No\\.")
    )
    await order(page, "Show who played", why)
    await expect(panel(page, "Aliases")).to_contain_text(suspect.id)
    await page.goto(case)
    await order(page, "Freeze them", "while we look")
    await order(page, "Confirm", "he saw her cards")
    review = await reviewed(page, "Repay the victims", {})
    await expect(review).to_contain_text(re.compile(rf"{victim.id}\s*0.02 EUR"))
    await confirm(page, "Adjustments proposed: 1")
    await expect(rows(page, "Repayments")).to_contain_text("pending")
    await reviewed(page, "Repay the victims", {})
    await expect(page.get_by_role("alert")).to_contain_text("pending or posted")
    await follow(page, suspect.id)
    await expect(page.get_by_text("Frozen:")).to_be_visible()
    await expect(rows(page, "Cases")).to_contain_text("confirmed")

    await follow(page, "Linked players")
    linking = {"Players": f"{suspect.id}\n{victim.id}x", "Reason": "one household"}
    await reviewed(page, "Link players", linking)
    await expect(page.get_by_text(f"No account has the id “{victim.id}x”")).to_be_visible()
    await fill(page, {"Some have no account yet": True})
    await press(page, "Review")
    await confirm(page, "They are linked")
    await order(page, "Unlink", "a mistake", group := rows(page, "Link groups", suspect.id))
    await expect(group).to_have_count(0)

    auditor = await desk(Role.AUDITOR)
    await follow(auditor, "Staff log")
    looks = [re.compile("Looked up aliases"), re.compile("Looked at folded cards")]
    await expect(rows(auditor, "At the tables", why)).to_have_text(looks)


async def test_suspected_dumping_is_listed_until_it_is_judged(console, room, staff):
    table = await room.game(structure="STRUCTURE_NO_LIMIT", buy_in=2000, max_buy_in=2000)
    giver = table.players[1]
    while (turn := await table.turn()).hand <= MIN_SCORE:
        if table.players[turn.seat] is giver:
            move = (game.MOVE_FOLD, 0) if turn.call >= 10 else (game.MOVE_RAISE, 40)
        else:
            move = (game.MOVE_RAISE, 100) if turn.call >= 10 else (game.MOVE_CALL, 0)
        await table.act(move[0], turn, raise_to=move[1])
    await table.close()
    support = await staff(Role.SUPPORT)

    async def flagged():
        await db.execute("UPDATE dumping_scan SET began_at = '-infinity'")  # The next scan is due.
        return giver.id in (await support.get("/console/flags")).text

    async with room.database("table") as db:
        await eventually(flagged)
    await follow(console, "Chip dumping")
    flag = rows(console, "Open flags", giver.id)
    await expect(flag).to_contain_text(f"{0.4 * MIN_SCORE:.2f} EUR")
    await order(console, "Dismiss", "they are learning", flag)
    await expect(flag).to_have_count(0)
    await expect(rows(console, "Flags", giver.id)).to_contain_text(
        "dismissed by operator: they are"
    )


@pytest.fixture
async def chat_ends(room):
    yield
    async with client_for(room.stack, Role.ADMIN) as admin:
        await admin.site.set_rules("the test is over", chat=False)


async def test_a_private_tables_guests_are_invited_and_its_chat_is_moderated(desk, room, chat_ends):
    page, player = await desk(Role.ADMIN), await room.player()
    await follow(page, "House rules")
    await reviewed(page, "Change the rules", {"Chat": True, "Reason": "a test"})
    await confirm(page, "The rules hold")
    await follow(page, "Floor")
    await reviewed(
        page, "Open a table", {"Currency": "EUR", "Small blind": "0.02", "Private": True}
    )
    await confirm(page, "The table is open")
    here, table = page.url, Table(room, page.url.rpartition("/")[2])
    await reviewed(page, "Invite players", {"Players": player.id, "Reason": "the Friday game"})
    await confirm(page, "They are invited")
    await table.seat(player)
    async with client_for(room.stack, Role.PLAYER, player.id) as own:
        await own.chat.send(table.id, MARKUP)
        await follow(page, "Chat", page.locator(".buttons"))
        await order(page, "Remove", "abuse", said := rows(page, "Messages", MARKUP))
        await expect(said).to_contain_text("removed by test-admin")
        await order(page, "Bar from chat", "abuse")
        with pytest.raises(Refusal, match="bar"):
            await own.chat.send(table.id, "sorry")
        await order(page, "Lift the bar", "he is sorry", rows(page, "Barred from chat", player.id))
        await own.chat.send(table.id, "thanks")
    await page.goto(here)
    await order(page, "Withdraw the invitation", "he asked")
    await expect(rows(page, "Guests")).to_have_count(0)
    await table.close()
