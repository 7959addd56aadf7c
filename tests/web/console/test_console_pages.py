"""An operator's walk through the console, in Chromium."""

import re

from playwright.async_api import expect

from greekholdem.client import Client
from greekholdem.runtime.auth.roles import Role
from greekholdem.table.integrity.dumping_rule import MIN_SCORE
from greekholdem.v1 import game_pb2 as game
from greekholdem.web.console.monitoring.panels import DASHBOARDS
from tests.support.browser import PHONE
from tests.support.room import new_id
from tests.support.stack import eventually, stopped

MARKUP = "<img src=x onerror=alert(1)> Ζωή"


async def follow(page, name):
    async with page.expect_navigation():  # until it has loaded, and its buttons work
        await page.get_by_role("link", name=name, exact=True).first.click()


async def order(page, words, reason):
    await page.get_by_role("button", name=words).first.click()
    dialog = page.get_by_role("dialog", name=words)
    await dialog.get_by_label("Reason").fill(reason)
    async with page.expect_navigation():
        await dialog.get_by_role("button", name=words).click()


async def test_from_the_floor_to_a_replayed_hand_and_its_player_s_statement(console, room):
    title = f"<b>{new_id()}</b>"
    table = await room.game(name=title, small_blind=50, buy_in=1000)
    player = table.players[1]
    async with Client(tables=room.stack.running.table_addresses, token=player.token) as client:
        await client.names.set(MARKUP)
    tile = console.get_by_role("article").filter(has_text=title)
    await expect(tile).to_contain_text("Pot 1.50")  # with no reload
    await expect(tile).to_contain_text(MARKUP)
    await follow(console, title)
    await expect(console.locator(".occupant .card.back")).to_have_count(4)
    await table.act(game.MOVE_CALL)
    await expect(console.locator(".pot")).to_have_text("Pot 2.00")

    await table.check_down()
    await table.close()
    await table.settled()
    ended = (await table.facts("hand_ended"))[0]
    await console.reload()
    await follow(console, "Hand 1")
    await expect(console.get_by_text("receipt checked")).to_be_visible()
    frame, caption = console.locator(".frame:visible"), console.locator("#caption")
    await console.get_by_role("button", name="Next", exact=True).click()
    await expect(caption).to_contain_text("posts the small blind, 0.50")
    await console.keyboard.press("ArrowRight")
    await expect(frame.locator(".pot")).to_have_text("Pot 1.50")
    await console.get_by_role("button", name="Flop").click()
    await expect(frame.locator(".middle").get_by_role("img")).to_have_count(3)
    await console.get_by_role("slider").press("End")
    await expect(caption).to_contain_text("wins")
    stacks = [f"{result.stack / 100:.2f}" for result in ended.results]
    await expect(frame.locator(".chips")).to_have_text(stacks)
    marked = await frame.locator(".marked").evaluate_all("cards => cards.map(c => c.ariaLabel)")
    winners = [result for result in ended.results if result.net >= 0]
    assert set(marked) == {card for result in winners for card in result.best_five}

    await follow(console, MARKUP)
    await expect(console.get_by_role("heading", level=1)).to_have_text(MARKUP)
    await expect(console.get_by_role("row", name="buy in")).to_contain_text(
        re.compile("\N{MINUS SIGN}10.00\\s+90.00")
    )
    await expect(console.get_by_role("row", name="Hand 1")).to_contain_text(title)
    await expect(console.locator("main img")).to_have_count(0)


async def test_pausing_stopping_and_closing_ask_for_a_reason_and_log_it(console, room):
    table, why = await room.open_table(), new_id()
    await order(console, "Stop the site", why)
    await expect(console.get_by_text("The site is stopped")).to_be_visible()
    await order(console, "Restart the site", why)
    await console.goto(f"/console/tables/{table.id}")
    await console.get_by_role("button", name="Close the table").click()
    await console.get_by_role("button", name="Cancel").click()
    for words, status in (("Pause", "paused"), ("Resume", "open"), ("Close", "closed")):
        await order(console, f"{words} the table", why)
        await expect(console.locator("#live .badge")).to_have_text(status)
    assert (await table.state()).status == game.TABLE_STATUS_CLOSED
    await follow(console, "Staff log")
    actions = console.get_by_role("article").filter(has_text=why).locator("b")
    await expect(actions).to_have_text(
        ["CloseTable", "ResumeTable", "PauseTable", "RestartSite", "StopSite"]
    )


async def test_a_lost_settlement_shows_in_the_books_and_is_repaired_from_its_incident(
    console, room
):
    table = await room.game()
    async with room.database("table") as db, stopped(room.stack, "settlement"):
        await table.act(game.MOVE_FOLD)
        await table.act(game.MOVE_FOLD)
        await db.execute("DELETE FROM outbox WHERE table_id = $1 AND number = 1", table.id)
    await table.until(lambda state: state.status == game.TABLE_STATUS_HALTED)
    await follow(console, "Books")
    await console.get_by_role("button", name="Reconcile now").click()
    await expect(console.get_by_text("The books do not balance")).to_be_visible()
    await expect(console.locator(".problems")).to_contain_text(table.id)

    await follow(console, "Incidents")
    await expect(console.get_by_role("article")).to_contain_text("Settlement 2 was refused")
    await follow(console, "Inspect")
    await order(console, "Repair", "a bad disk")
    await table.until(lambda state: state.status == game.TABLE_STATUS_OPEN)
    await follow(console, "Books")
    await console.get_by_role("button", name="Reconcile now").click()
    await expect(console.get_by_text("The books balance")).to_be_visible()
    await table.close()


async def test_a_quarantined_table_is_paid_out(console, room):
    table = await room.game()
    async with room.database("table") as db:  # Its log now lacks its last event.
        lose = "UPDATE leases SET seq = seq + 1, epoch = epoch + 1 WHERE table_id = $1"
        await db.execute(lose, table.id)
        await eventually(lambda: db.fetch("SELECT FROM quarantines WHERE table_id = $1", table.id))
    await follow(console, "Incidents")
    await expect(console.get_by_role("article")).to_contain_text("in quarantine")
    await follow(console, table.id)
    await expect(console.get_by_text(f"table {table.id} cannot be read")).to_be_visible()
    await follow(console, "Settlements")
    await order(console, "Pay out", "its log is damaged")
    await expect(console.get_by_text("It has been paid out")).to_be_visible()
    assert [await player.settled() for player in table.players.values()] == [10_000] * 2
    await follow(console, "Incidents")
    await expect(console.get_by_role("article")).to_have_count(0)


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
        return giver.id in (await support.get("/console/incidents")).text

    async with room.database("table") as db:
        await eventually(flagged)
    await follow(console, "Incidents")
    flag = console.get_by_role("article").filter(has_text=giver.id)
    await expect(flag).to_contain_text(f"lost {0.4 * MIN_SCORE:.2f} EUR")
    await order(console, "Dismiss", "they are learning")
    await expect(flag).to_contain_text("dismissed by operator: they are learning")
    await follow(console, "Hide those judged")
    await expect(flag).to_have_count(0)


async def test_every_panel_of_grafana_s_is_drawn(console):
    await follow(console, "Charts")
    await expect(console.get_by_role("img", name="Hands a minute")).to_be_visible()
    for dashboard in DASHBOARDS.values():
        await follow(console, dashboard.name.capitalize())
        await expect(console.locator("dt")).to_have_text([s.title for s in dashboard.stats])
        await expect(console.locator("figure h2")).to_have_text([c.title for c in dashboard.charts])
    await follow(console, "5m")
    memory = console.locator("figure", has_text="Memory").get_by_role("listitem")
    await expect(memory.first).to_have_text(re.compile(r"dealer up to [\d.]+ MB"))


async def test_no_page_is_wider_than_a_phone_and_one_that_is_cut_off_says_so(console, room):
    table = await room.game(players=10, seats=10, name="W" * 60)
    await console.set_viewport_size(PHONE)
    pages = ["alerts", "incidents", "books", "charts/services", "staff-log/wallet", ""]
    for path in (*pages, f"players?id={table.players[1].id}", f"tables/{table.id}"):
        assert (await console.goto(f"/console/{path}")).ok
        assert await console.evaluate("document.documentElement.scrollWidth") == PHONE["width"], (
            path
        )
    warning = console.get_by_text("lost touch")
    await console.context.set_offline(True)
    await expect(warning).to_be_visible()
    await console.context.set_offline(False)
    await expect(warning).to_be_hidden()
    await table.close()
