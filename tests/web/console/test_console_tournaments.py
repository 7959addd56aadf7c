"""Tournaments in the console: an admin's walk in Chromium, and what each other role gets."""

import re

from playwright.async_api import expect

from greekholdem.runtime.auth.roles import BACK_OFFICE, Role
from tests.support.console import (
    MARKUP,
    confirm,
    fill,
    follow,
    order,
    press,
    reviewed,
    rows,
    search,
)
from tests.support.room import new_id
from tests.support.stack import eventually
from tests.support.staged_tournament import StagedTournament, staged_tournament
from tests.web.console.test_console_requests import form


async def test_an_admin_creates_pauses_and_pays_out_a_tournament(console, room):
    await follow(console, "Tournaments")
    terms = {"Name": MARKUP, "Currency": "EUR", "Buy-in": "10", "Fee": "1", "Most entries": "2"}
    review = await reviewed(console, "New tournament", terms | {"Levels": "50 0 10\n25 0 10"})
    levels = console.get_by_label("Levels")
    await expect(levels).to_have_accessible_description(
        re.compile("small blind of level 2 falls from 50 to 25")
    )
    await expect(levels).to_be_focused()
    await expect(levels).to_have_value("50 0 10\n25 0 10")
    await fill(console, {"Levels": "50 0 10"})
    await press(console, "Review")
    await expect(review).to_contain_text("With 2 entries the prize pool is 20.00 EUR")
    await confirm(console, "It is open for registration")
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
    await follow(console, "Table 1")
    await expect(console.locator(".pot")).to_have_text("Pot 150 chips")
    await expect(console.locator("main")).not_to_contain_text("EUR")
    await expect(console.get_by_role("link", name="the table")).to_have_count(0)

    async def has_a_receipt():
        if (await staged.state(f"{staged.id}-1")).hand == 1:
            await staged.move(f"{staged.id}-1")
        return (await console.request.get(f"{console.url}/hands/1")).ok

    await eventually(has_a_receipt)
    await follow(console, "Hand 1")
    await expect(console.get_by_text("The receipt is checked")).to_be_visible()
    await expect(rows(console, "Result").first).to_contain_text("5,000 chips")

    await console.goto(here)
    for words, stage in (("Pause", "paused"), ("Resume", "running")):
        await order(console, words, "a test")
        await expect(badge).to_have_text(stage)
    await order(console, "Cancel and pay out", MARKUP)
    await expect(console.get_by_text("The ledger has every payment")).to_be_visible()
    await expect(console.get_by_text(f"Cancelled with a pay-out: {MARKUP}")).to_be_visible()
    await follow(console, "Check the seat draws")
    await press(console, "Check the seat draws")
    await expect(console.locator("#done")).to_contain_text("Draws: 1. Entries: 2.")

    [own] = [each for each in await staged.standings() if each.player_id == player.id]
    await follow(console, player.id)
    prize = f"{own.prize / 100:.2f}"
    await follow(console, "Statement")
    await expect(rows(console, "Statement", "entry")).to_contain_text("\N{MINUS SIGN}11.00")
    await expect(rows(console, "Statement", "prize")).to_contain_text(prize)
    await follow(console, "Hands")
    await expect(rows(console, "Hands", "Hand 1")).to_contain_text("50 chips")
    await follow(console, "Tournaments", console.get_by_role("navigation", name="Parts"))
    await expect(rows(console, "Tournaments", MARKUP)).to_contain_text(prize)
    await follow(console, "Staff log")
    await expect(rows(console, "At the tables").first).to_contain_text("Cancelled a tournament")
    await search(console, MARKUP[:10].upper())
    await expect(rows(console, "Tables and tournaments", staged.id)).to_contain_text("closed")


async def test_a_template_is_reviewed_changed_and_retired(console):
    name = new_id()
    await follow(console, "Tournament templates")
    terms = {
        "Its id": name,
        "Currency": "EUR",
        "Guarantee": "100",
        "Times of day": "9:30",
        "Days": "sun",
    }
    review = await reviewed(
        console, "New template", terms | {"Registration opens, in hours": "0.01"}
    )
    await expect(review).to_contain_text("of which the house adds 100.00 EUR")
    await confirm(console, f"{name} is saved")
    own = rows(console, "Templates", name)
    await expect(own).to_contain_text("Sun at 09:30, UTC")
    await reviewed(console, "Change", {"Fee": "0,5"}, own)
    await expect(review.locator("tbody tr")).to_have_text([re.compile(r"Fee\s*none\s*0.50 EUR")])
    await confirm(console, "is saved")
    await follow(console, "Retire", own)
    await press(console, "Retire")
    await expect(own).to_contain_text("retired")


async def test_only_an_admin_changes_a_tournament_and_a_refusal_keeps_the_reason(staff, room):
    async with staged_tournament(room, max_entrants=2) as staged:
        here, new = f"/console/tournaments/{staged.id}", "/console/tournaments?do=create"
        for role in set(BACK_OFFICE) - {Role.ADMIN}:
            client = await staff(role)
            listing, page = await client.get("/console/tournaments"), await client.get(here)
            assert (staged.id in listing.text, "do=create" in listing.text) == (True, False)
            assert (page.status_code, "do=" in page.text) == (200, False)
            assert ("Fees paid" in page.text) == (role in (Role.FINANCE, Role.AUDITOR))
            for method, path, verb in (
                ("GET", new, ""),
                ("POST", new, "create"),
                ("POST", here, "refund"),
            ):
                assert (await client.request(method, path, data=form(verb))).status_code == 403
        admin = await staff(Role.ADMIN)
        refused = await admin.post(here, data=form("pay-out", reason=(reason := new_id())))
        assert refused.status_code == 409
        assert "it has not started, so it can only be refunded" in refused.text
        assert f'value="{reason}"' in refused.text
        assert not (await staged.get()).progress.cancel_payment
        assert (await admin.get(f"/console/tables/{staged.id}")).headers["location"] == here
