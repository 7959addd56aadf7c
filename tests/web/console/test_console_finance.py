"""Finance's work, in Chromium."""

import re
import time
from decimal import Decimal

from playwright.async_api import expect

from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.local import throwaway_stack
from greekholdem.web.console import figures
from tests.support.console import (
    FORMULA,
    confirm,
    fill,
    follow,
    order,
    press,
    reviewed,
    rows,
    search,
    sign_in,
    spreadsheet,
)
from tests.support.hands import client_for
from tests.support.operator_server import running_operator
from tests.support.room import Player, enter, new_id


async def test_an_adjustment_goes_from_support_through_the_queue_to_the_statement(desk, room):
    player, support, finance = (
        await room.player(),
        await desk(Role.SUPPORT),
        await desk(Role.FINANCE),
    )
    await support.goto(f"/console/players?id={player.id}")
    review = await reviewed(
        support, "Propose an adjustment", {"Amount": "1,000", "Reason": FORMULA}
    )
    await expect(support.get_by_role("alert")).to_contain_text("write 1000 or 1")
    await fill(support, {"Amount": "125"})
    await press(support, "Review")
    await fill(support, {"Amount": "12,5"})  # after the review, so it must be reviewed again
    await press(support, "Confirm")
    await expect(review).to_contain_text("100.00 EUR available, which would become 112.50 EUR")
    await confirm(support, "waits for another person")
    await expect(rows(support, "Adjustments").get_by_role("link", name="Approve")).to_have_count(0)

    await follow(finance, "All queues")
    waiting = rows(finance, "Adjustments to approve", player.id)
    await order(finance, "Approve", "", waiting)
    await expect(finance.locator("#done")).to_have_text("The adjustment of +12.50 EUR is posted.")
    await expect(waiting).to_have_count(0)
    assert (await player.balance()).available == 11_250
    await follow(finance, "Adjustments")
    [line] = [
        each for each in await spreadsheet(finance, "Adjustments") if each["Player"] == player.id
    ]
    assert (line["Amount"], line["Currency"], line["Reason"]) == ("12.50", "EUR", f"'{FORMULA}")

    async with client_for(room.stack, Role.CASHIER) as cashier:
        await cashier.wallet.cashier.hold(player.id, "EUR", 700, key=(key := new_id()))
        await follow(finance, "Held withdrawals")
        await expect(rows(finance, "Held withdrawals", key)).to_contain_text("7.00 EUR")
        await cashier.wallet.cashier.cancel(key)
    await search(finance, key)
    await expect(rows(finance, "Transactions")).to_have_text(
        [re.compile("hold"), re.compile("release")]
    )


async def test_reports_and_their_csv_have_the_ledgers_own_amounts_in_each_currencys_units(
    desk, room
):
    table = await room.open_table(currency="ISK", small_blind=100, rake_bps=500)  # ours alone
    for _ in range(2):
        await table.seat(await room.player(10_000, "ISK"), 5000)
    await table.check_down()
    await table.close()
    await table.settled()
    settled_ms = time.time_ns() // 1_000_000
    page = await desk(Role.FINANCE)
    await follow(page, "Balances report")
    await fill(page, {"Day or month": "tomorrow"})
    await press(page, "Show")
    await expect(page.get_by_text("“Day or month” must be a day")).to_be_visible()
    await fill(page, {"Day or month": month_of(settled_ms), "Time zone": "UTC"})
    await press(page, "Show")
    async with client_for(room.stack, Role.FINANCE) as finance:
        report = await finance.wallet.accounting.day_report(month_of(settled_ms))
    [kronur] = [each for each in report.currencies if each.currency == "ISK"]
    held = {
        line["Money"]: Decimal(line["Closing"]) for line in await spreadsheet(page, "Held, ISK")
    }
    assert (held["Total"], held["Rake and fees kept"]) == (
        kronur.closing.total,
        kronur.closing.rake,
    )
    assert sum(held.values()) == 2 * held["Total"]  # No line is a part of another.
    *flows, closing = await spreadsheet(page, "In and out, ISK")
    assert sum(Decimal(line["Amount"]) for line in flows) == Decimal(closing["Amount"]) == 20_000
    assert (closing["Day or month"], closing["Time zone"]) == (month_of(settled_ms), "UTC")
    await fill(page, {"Time zone": "Athens"})
    await press(page, "Show")
    await expect(page.get_by_label("Time zone")).to_have_accessible_description(
        re.compile("must be a name")
    )
    await follow(page, "Revenue report")
    await fill(
        page, {"Day or month": "2020-01", "Through": f"{int(month_of(settled_ms)[:4]) + 1}-01"}
    )
    await press(page, "Show")
    await expect(rows(page, "Totals, ISK", "Net revenue")).to_contain_text("20 ISK")
    await expect(rows(page, "By stakes", "ISK")).to_contain_text("classic 100/200")
    await follow(page, "Rake by player")
    await fill(page, {"Currency": "isk", "From": "2020-01-01"})
    await press(page, "Show")
    assert [line["Rake"] for line in await spreadsheet(page, "Players")] == ["10", "10"]


def month_of(time_ms):
    return figures.moment(time_ms, "%Y-%m")


async def test_jackpots_rakeback_and_promotions_show_what_will_change(desk, room):
    page, player, name = await desk(Role.FINANCE), await room.player(), new_id()
    await follow(page, "Jackpots")
    seed = {"Currency": "EUR", "Pool": name, "Amount": "500", "Reason": "launch"}
    review = await reviewed(page, "Seed a pool", seed)
    await expect(review).to_contain_text("holds 0.00 EUR, which would become 500.00 EUR")
    await confirm(page, "The pool holds 500.00 EUR")

    await follow(page, "Rakeback")
    plan = {
        "Paid each": "week",
        "Default rate, in percent": "10",
        "Tiers": "gold 30%",
        "Reason": "launch",
    }
    await reviewed(page, "Change the plan", plan)
    await confirm(page, "The plan is saved")
    await reviewed(page, "Change the plan", {"Reason": "again"})
    await expect(page.get_by_role("alert")).to_have_text("nothing would change.")
    await fill(page, {"Default rate, in percent": "12,5"})
    await press(page, "Review")
    await expect(review.locator("tbody tr")).to_have_text([re.compile(r"10%\s*12.5%")])
    await confirm(page, "The plan is saved")
    await page.goto(f"/console/players/rakeback?id={player.id}")
    await reviewed(page, "Set their rakeback", {"They get": "the tier gold", "Reason": "a regular"})
    await expect(review).to_contain_text(re.compile(r"12.5%\s*30%"))
    await confirm(page, "Their rakeback is saved")
    await expect(page.locator(".facts")).to_contain_text("gold")

    await follow(page, "Promotions")
    await reviewed(
        page,
        "Change a budget",
        {"Promotion": name, "Currency": "EUR", "Amount": "20", "Reason": "launch"},
    )
    await confirm(page, "The budget holds 20.00 EUR")
    support = await desk(Role.SUPPORT)
    await support.goto(f"/console/players?id={player.id}")
    await reviewed(
        support,
        "Give a credit",
        {"Promotion": f"{name}, in EUR", "Amount": "20", "Reason": "sorry"},
    )
    async with support.expect_request(lambda request: request.method == "POST") as sent:
        await confirm(support, "They have been given 20.00 EUR")
    again = await sent.value  # as after a lost answer, though the budget is now empty
    headers = {"Origin": room.stack.running.web_url}
    answer = await support.request.post(
        again.url, form=again.post_data_json, headers=headers, max_redirects=0
    )
    assert (answer.status, (await player.balance()).available) == (303, 12_000)


async def test_a_stuck_credit_is_sent_again_and_the_operators_file_is_compared(new_page, tmp_path):
    async with (
        running_operator() as operator,
        throwaway_stack(web=True, operator_wallet=operator.wallet_url) as stack,
        enter(stack) as room,
    ):
        operator.secret = stack.running.operator_secret
        table = await room.open_table()
        await table.seat(Player(room, "ann"), 250)
        operator.behave = operator.failing
        await table.close()
        page = await sign_in(await new_page(stack.running.web_url), room, Role.FINANCE)
        await follow(page, "Stuck credits")
        stuck = rows(page, "Stuck credits")
        await expect(stuck).to_contain_text(re.compile("ann.*2.50.*the database is down", re.S))
        await follow(page, "Operators")
        await order(page, "Hold credits", "a restore")
        await expect(rows(page, "Positions")).to_contain_text("credits held")
        await follow(page, "Stuck credits")
        await order(page, "Send again", "their database is back")
        await expect(page.locator("#done")).to_contain_text("being sent again: 1")
        operator.behave = operator.properly
        await follow(page, "Operators")
        await order(page, "Release credits", "all is well")
        await follow(page, "Stuck credits")
        await expect(stuck).to_have_count(0)

        await page.goto("/console/operators/statement?operator=house&first=2020-01&last=2100-01")
        debit, credit = (line["Id"] for line in await spreadsheet(page, "Calls"))
        await follow(page, "Compare with their file")
        for text, said in (
            (f"transaction_id;amount\n{debit};2,50\n", "line 2: the amount '2,50' is not in whole"),
            (
                f"\ufefftransaction_id;amount\r\n{debit};250\r\n{credit};25\r\n",
                "they have 0.25 EUR",
            ),
        ):
            (file := tmp_path / "theirs.csv").write_bytes(text.encode())
            await page.get_by_label("Their CSV").set_input_files(file)
            await press(page, "Compare with their file")
            await expect(page.get_by_text(said)).to_be_visible()
        await page.close()
