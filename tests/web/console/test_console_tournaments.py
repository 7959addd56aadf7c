"""Tournaments in the console: an admin's walk in Chromium, and what each other role gets."""

import re

from playwright.async_api import expect

from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from tests.support.browser import PHONE
from tests.support.room import new_id
from tests.support.stack import eventually
from tests.support.staged_tournament import StagedTournament, staged_tournament
from tests.web.console.test_console_pages import MARKUP, follow, order
from tests.web.console.test_console_requests import form


async def test_an_admin_creates_pauses_and_pays_out_a_tournament(console, room):
    await follow(console, "Tournaments")
    await follow(console, "New tournament")
    for label, text in (("Name", MARKUP), ("Most entries", "2"), ("Levels", "50 0 10\n25 0 10")):
        await console.get_by_label(label, exact=True).fill(text)
    submit, levels = console.get_by_role("button", name="Open it"), console.get_by_label("Levels")
    await submit.click()
    await expect(levels).to_have_accessible_description(
        re.compile("small blind of level 2 falls from 50 to 25")
    )
    await expect(levels).to_be_focused()
    await expect(levels).to_have_value("50 0 10\n25 0 10")
    await levels.fill("50 0 10")
    await submit.click()
    await expect(console.get_by_role("heading", level=1)).to_have_text(MARKUP)
    staged = StagedTournament(room, console.url.rpartition("/")[2])
    try:
        await walk_through(console, staged)
    finally:
        await staged.end()


async def walk_through(console, staged):
    here, badge = console.url, console.locator("#live .badge").first
    player = await staged.enter(2)
    await expect(badge).to_have_text("running")  # with no reload
    await follow(console, "Table 1 2/9")
    await expect(console.locator(".pot")).to_have_text("Pot 150 chips")
    await expect(console.locator("main")).not_to_contain_text("EUR")
    await expect(console.get_by_role("button", name="the table")).to_have_count(0)

    async def has_a_receipt():
        if (await staged.state(f"{staged.id}-1")).hand == 1:
            await staged.move(f"{staged.id}-1")
        return (await console.request.get(f"{console.url}/hands/1")).ok

    await eventually(has_a_receipt)
    await console.reload()
    await follow(console, "Hand 1")
    await expect(console.get_by_text("receipt checked")).to_be_visible()
    await expect(console.get_by_role("heading", name="Result, in chips")).to_be_visible()

    await console.goto(here)
    for words, stage in (("Pause", "paused"), ("Resume", "running")):
        await order(console, words, "a test")
        await expect(badge).to_have_text(stage)
    await order(console, "Cancel and pay out", MARKUP)
    await expect(console.get_by_text("The ledger has every payment")).to_be_visible()
    await expect(console.get_by_text(f"Cancelled with a pay-out: {MARKUP}")).to_be_visible()
    await console.set_viewport_size(PHONE)
    assert await console.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    [own] = [each for each in await staged.standings() if each.player_id == player.id]
    await follow(console, player.id)
    await expect(console.get_by_role("row", name="entry")).to_contain_text("\N{MINUS SIGN}11.00")
    await expect(console.get_by_role("row", name="prize")).to_contain_text(f"{own.prize / 100:.2f}")
    await expect(console.get_by_role("row", name="Hand 1")).to_contain_text("50 chips")
    await follow(console, "Staff log")
    await expect(console.get_by_role("article").first).to_contain_text("CancelTournament")


async def test_only_an_admin_changes_a_tournament_and_a_refusal_keeps_the_reason(staff, room):
    async with staged_tournament(room, max_entrants=2) as staged:
        here, new = f"/console/tournaments/{staged.id}", "/console/tournaments/new"
        for role in set(BACK_OFFICE) - {Role.ADMIN}:
            client = await staff(role)
            listing, page = await client.get("/console/tournaments"), await client.get(here)
            assert (staged.id in listing.text, new in listing.text) == (True, False)
            assert (page.status_code, "<dialog" in page.text) == (200, False)
            assert ("Fees, EUR" in page.text) == (role in (Role.FINANCE, Role.AUDITOR))
            for method, path in (("GET", new), ("POST", new), ("POST", here)):
                assert (await client.request(method, path, data=form("refund"))).status_code == 403
        admin = await staff(Role.ADMIN)
        refused = await admin.post(here, data=form("pay-out", reason=(reason := new_id())))
        assert refused.status_code == 409
        assert "it has not started, so it can only be refunded" in refused.text
        assert f'value="{reason}"' in refused.text
        assert not (await staged.get()).progress.cancel_payment
        assert (await admin.get(f"/console/tables/{staged.id}")).headers["location"] == here
