"""An operator's walk through the console, in Chromium."""

import re

from playwright.async_api import expect

from greekholdem.client import Client
from greekholdem.v1 import game_pb2 as game
from greekholdem.web.console.monitoring.panels import DASHBOARDS
from tests.support.console import MARKUP, fill, follow, order, panel, press, rows
from tests.support.room import new_id
from tests.support.stack import eventually, stopped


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
    await follow(console, "Hand 1")  # The list of hands has kept up, with no reload.
    await expect(console.get_by_text("The receipt is checked")).to_be_visible()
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
    await follow(console, "Statement")
    await expect(rows(console, "Statement", "buy in")).to_contain_text(
        re.compile("\N{MINUS SIGN}10.00\\sEUR\\s*90.00")
    )
    await follow(console, "Hands")
    await expect(rows(console, "Hands", "Hand 1")).to_contain_text(title)
    await expect(console.locator("main img")).to_have_count(0)


async def test_a_tables_buttons_follow_it_and_the_log_has_only_real_changes_in_words(console, room):
    table, why = await room.open_table(name=(title := new_id())), new_id()
    await follow(console, "Stop or restart the site")
    await order(console, "Stop the site", why)
    await follow(console, "Floor")
    await expect(console.get_by_text("The site is stopped")).to_be_visible()
    await follow(console, "House rules")
    await order(console, "Restart the site", why)
    await console.goto(f"/console/tables/{table.id}")
    pause, resume, close = (
        console.get_by_role("link", name=f"{verb} the table")
        for verb in ("Pause", "Resume", "Close")
    )
    await expect(resume).to_have_count(0)
    for _ in range(2):  # By someone else. The second changes nothing.
        await table.call("PauseTable", table.admin, reason=why)
    await expect(pause).to_have_count(0)
    await order(console, "Resume the table", why)
    await table.call("CloseTable", table.admin, reason=why)
    await expect(console.locator("#live .badge")).to_have_text("closed")
    await expect(close).to_have_count(0)
    await follow(console, "Staff log")
    lines = rows(console, "At the tables", why)
    done = [f"{verb} a table\\s*{title}" for verb in ("Closed", "Resumed", "Paused")]
    await expect(lines).to_have_text([*map(re.compile, [*done, "Restarted the", "Stopped the"])])
    opened = rows(console, "At the tables", title).last
    await expect(opened).to_contain_text("small blind: 0.02 EUR; action timeout: 10 min")


async def test_a_refused_form_comes_back_as_it_was_typed_and_says_why_in_words(console, room):
    player = await room.player()
    await console.goto(f"/console/players?id={player.id}")
    await follow(console, "Propose an adjustment")
    await fill(console, {"Amount": "12,5", "Reason": "  "})
    await press(console, "Review")
    reason, amount = console.get_by_label("Reason"), console.get_by_label("Amount")
    await expect(reason).to_have_accessible_description(re.compile("“Reason” is required"))
    await expect(reason).to_be_focused()
    await expect(amount).to_have_value("12,5")
    await fill(console, {"Reason": MARKUP})
    await press(console, "Review")
    async with stopped(room.stack, "wallet"):
        await press(console, "Confirm")
        await expect(console.get_by_role("alert")).to_have_text(
            re.compile(r"^the wallet did not answer\. Nothing was done\.")
        )
        await expect(reason).to_have_value(MARKUP)
        await console.goto(f"/console/players?id={player.id}")
        await expect(console.get_by_text("Their money is not known")).to_be_visible()
        await expect(panel(console, "Notes")).to_contain_text("None.")
        await expect(console.locator("main")).not_to_contain_text(
            re.compile("127.0.0.1|grpc", re.I)
        )
    await wallet_answers(console, player)


async def wallet_answers(console, player):
    async def answers():
        return (await console.request.get(f"/console/players/statement?id={player.id}")).ok

    await eventually(answers)


async def test_a_lost_settlement_shows_in_the_books_and_its_repair_says_that_it_worked(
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

    await follow(console, "Halted tables")
    await expect(rows(console, "Halted tables")).to_contain_text("Settlement 2 was refused")
    await follow(console, "Inspect")
    await order(console, "Repair", "a bad disk")
    await expect(console.locator("#done")).to_contain_text("The table is repaired")
    await expect(console.get_by_text("Its log, its outbox and the ledger agree")).to_be_visible()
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
    await follow(console, "All queues")
    await expect(rows(console, "Halted tables")).to_contain_text("in quarantine")
    await follow(console, table.id)
    await expect(console.get_by_text(f"table {table.id} cannot be read")).to_be_visible()
    await follow(console, "Settlements")
    await order(console, "Pay out", "its log is damaged")
    await expect(console.get_by_text("It has been paid out")).to_be_visible()
    assert [await player.settled() for player in table.players.values()] == [10_000] * 2
    await follow(console, "Halted tables")
    await expect(rows(console, "Halted tables")).to_have_count(0)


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


async def test_a_page_that_is_cut_off_says_so(console):
    warning = console.get_by_text("lost touch")
    await console.context.set_offline(True)
    await expect(warning).to_be_visible()
    await console.context.set_offline(False)
    await expect(warning).to_be_hidden()
