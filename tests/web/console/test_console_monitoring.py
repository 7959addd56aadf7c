"""What staff see in Chromium when the books are wrong, or a service does not answer."""

import json
import re

import pytest
from playwright.async_api import expect

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.books_pb2 import GetLastReconciliationRequest
from greekholdem.web.console.monitoring.runbook import entries
from tests.support.commands import GREEKHOLDEM, run
from tests.support.room import persistently
from tests.support.stack import frozen
from tests.support.wrong_balance import wrong_balance

ALL_WELL = "Every service answers, and the books balance."


def figure(page, title):
    return page.locator(".figures > div").filter(has_text=title).locator("dd")


def legend(page, chart):
    return page.locator("figure").filter(has=page.get_by_role("heading", name=chart)).locator("ul")


async def beside(page, path):
    other = await page.context.new_page()
    await other.goto(path)
    return other


async def test_a_changed_balance_shows_in_euros_and_turns_the_floor_and_its_alert_red(
    console, room
):
    """The scheduled check cannot take the credit: it does not read an account that is idle."""
    floor, books = console, await beside(console, "/console/books")
    alert = (await beside(console, "/console/alerts")).get_by_role("row", name="LedgerDifference")
    await expect(floor.locator("#status")).to_have_text(ALL_WELL)
    async with wrong_balance(room, 500) as player:
        await books.get_by_role("button", name="Reconcile now").click()
        await expect(books.get_by_role("status")).to_contain_text("they differ by 5.00 EUR.")
        await expect(books.locator(".problems")).to_contain_text(player.id)
        await expect(floor.locator("#status .bad")).to_contain_text("they differ by 5.00 EUR.")
        await expect(figure(floor, "Ledger difference")).to_have_text("5.00 EUR")
        await expect(alert).to_contain_text("firing")

        command = *GREEKHOLDEM, "reconcile", "--data", room.stack.data_dir
        assert "they differ by 5.00 EUR." in (await run(*command)).out
        assert json.loads((await run(*command, "--json")).out)["difference"] == 500
        method, request = room.books.GetLastReconciliation, GetLastReconciliationRequest()
        for_support = await persistently(method, request, room.as_role(Role.SUPPORT))
        assert (for_support.problem_count, for_support.problems) == (2, [])
    await expect(floor.locator("#status")).to_have_text(ALL_WELL)
    await expect(figure(floor, "Ledger difference")).to_have_text("None")
    await expect(alert).to_contain_text("quiet")


@pytest.mark.parametrize(
    ("process", "words"),
    [
        ("table-1", "The table service does not answer."),
        ("web", "The web service does not answer, or your connection is down."),
    ],
)
async def test_the_floor_tells_of_a_frozen_service_that_it_needs_itself(
    console, room, process, words
):
    status = console.locator("#status")
    await expect(status).to_have_text(ALL_WELL)
    async with frozen(room.stack, process):
        await expect(status).to_contain_text(words)
    await expect(status).to_have_text(ALL_WELL)


async def test_a_short_outage_is_named_on_the_floor_and_stays_in_a_day_s_charts(console, room):
    table, status = await room.game(), console.locator("#status")
    await expect(status).to_have_text(ALL_WELL)
    async with frozen(room.stack, "wallet"), frozen(room.stack, "dealer"):
        async with room.database("table") as db:
            await table.act(game.MOVE_FOLD)
            older = "UPDATE outbox SET created_at = created_at - interval '2 h' WHERE table_id = $1"
            assert await db.execute(older, table.id) != "UPDATE 0"
        await expect(status).to_contain_text("The wallet service does not answer. Buy-ins")
        await expect(status).to_contain_text("The dealer service does not answer.")
        await expect(figure(console, "Oldest settlement")).to_have_text(
            re.compile(r"^2 h( \d+ min)?$")
        )
    await expect(status).to_have_text(ALL_WELL)
    await table.close()
    await expect(figure(console, "Oldest settlement")).to_have_text("0 s")
    for period in "6h", "24h":
        await console.goto(f"/console/charts/services?period={period}")
        await expect(legend(console, "did not answer")).to_contain_text("wallet up to 1")
        await console.goto(f"/console/charts/money?period={period}")
        await expect(legend(console, "Settlement age")).to_contain_text("oldest up to 2 h")


async def test_every_alert_leads_to_its_entry_in_the_runbook(console, staff):
    await console.goto("/console/alerts")
    links = console.locator("tbody").get_by_role("link")
    await expect(links.first).to_be_visible()
    paths = await links.evaluate_all("links => links.map(link => link.pathname)")
    assert set(paths) == {f"/console/runbook/{name}" for name in entries()}

    await links.filter(has_text="OldSettlement").click()
    await expect(console.locator(".runbook")).to_contain_text("No money is lost")
    await console.get_by_role("link", name="SettlementRefused").click()
    await expect(console.get_by_role("heading", level=1)).to_have_text("SettlementRefused")

    support = await staff(Role.SUPPORT)
    for path in paths:
        assert (await support.get(path)).is_success
    assert set(re.findall(r'href="([^"]*)"', "".join(entries().values()))) <= set(paths)
    assert (await support.get("/console/runbook/Weather")).status_code == 404
