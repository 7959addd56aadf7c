"""An admin's templates and house rules, in Chromium."""

import re

from playwright.async_api import expect

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1.lobby_pb2 import TableFilter
from tests.support.console import (
    MARKUP,
    confirm,
    fill,
    follow,
    order,
    press,
    reviewed,
    rows,
)
from tests.support.hands import client_for
from tests.support.room import Table, new_id
from tests.support.stack import eventually


async def test_a_template_warns_of_what_changes_under_seated_players_before_it_does(desk, room):
    page, name = await desk(Role.ADMIN), new_id()
    await follow(page, "Table templates")
    terms = {
        "Its id": name,
        "Name": name,
        "Currency": "eur",
        "Small blind": "0,05",
        "Least buy-in": "5",
    }
    rake = {"Rake, in percent": "4.5", "Caps for few players": "3 0.50", "Take part": True}
    review = await reviewed(page, "New template", terms | rake | {"Most buy-in": "2"})
    await expect(page.get_by_role("alert")).to_contain_text(
        "“Most buy-in” must be from 5.00 EUR to"
    )
    await fill(page, {"Most buy-in": ""})
    await press(page, "Review")
    await expect(review).to_contain_text(re.compile(r"Most buy-in\s*20.00 EUR"))
    await confirm(page, f"Version 1 of {name} is saved")

    async with client_for(room.stack, Role.ADMIN) as admin:

        async def its_tables():
            return [each async for each in admin.tables(TableFilter(name=name))]

        table = Table(room, (await eventually(its_tables))[0].table_id)
        await table.seat(await room.player(), 500)
        own = rows(page, "Templates", name)
        await reviewed(page, "Change", {"Rake, in percent": "5"}, own)
        await expect(review).to_contain_text(
            re.compile("the rake changes from 4.5%.* under 1 seated")
        )
        changed = [re.compile(r"4.5%\s*5%"), re.compile("open tables too")]
        await expect(review.locator("tbody tr")).to_have_text(changed)
        [first] = [each async for each in admin.lobby.templates(name)]  # Nothing has changed yet.

        first.config.ante = 1  # A colleague gets in first.
        await admin.lobby.put_template(name, first.config)
        await press(page, "Confirm")
        await expect(review).to_contain_text(re.compile(r"Ante\s*0.01 EUR\s*none"))
        await confirm(page, f"Version 3 of {name} is saved")
        *_, last = [each.config async for each in admin.lobby.templates(name)]
    assert (last.rake_bps, last.rake_caps[0].cap, last.jackpot.drop_bps) == (500, 50, 1000)
    await follow(page, "Retire", own)
    await press(page, "Retire")
    await expect(own).to_contain_text("retired")
    await table.close()


async def test_a_single_table_is_opened_and_a_house_rule_is_changed(desk, room):
    page = await desk(Role.ADMIN)
    await follow(page, "Floor")
    await reviewed(page, "Open a table", {"Name": MARKUP, "Currency": "EUR", "Small blind": "1"})
    await confirm(page, "The table is open")
    await expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    await order(page, "Close the table", "a test")

    await follow(page, "House rules")
    for most, change in (("4", r"none\s*4"), ("", r"4\s*none")):
        review = await reviewed(
            page, "Change the rules", {"Most cash tables at once": most, "Reason": "a licence"}
        )
        await expect(review.locator("tbody tr")).to_have_text([re.compile(change)])
        await confirm(page, "The rules hold")
        await expect(rows(page, "Rules", "Most cash tables")).to_contain_text(most or "none")
