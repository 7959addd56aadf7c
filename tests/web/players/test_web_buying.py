"""Amounts as players type them, and what the pages offer to sell."""

from playwright.async_api import expect

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1.game_pb2 import MOVE_CALL, MOVE_FOLD, MOVE_RAISE
from tests.support.browser import SHORT_PHONE
from tests.support.hands import client_for
from tests.support.web import button, deal_no_more, heads_up, open_as

ASKS = "asks"
TYPED = [
    *(("EUR", text, [1250]) for text in ("12,5", "12.5", "12,50", " 12.50 ", "€12,5", "12,5 eur")),
    ("EUR", "\uff11\uff12\uff0c\uff15", [1250]),
    ("EUR", "25,5", [2550]),
    ("EUR", "125", [12_500]),
    ("EUR", "12,", [1200]),
    ("EUR", ",5", [50]),
    ("EUR", "0,500", [50]),
    ("EUR", "0.29", [29]),
    *(("EUR", text, [123_456]) for text in ("1,234.56", "1.234,56", "1 234,56", "1'234.56")),
    ("EUR", "1.234.567", [123_456_700]),
    ("EUR", "1\u00a0250", [125_000]),
    ("EUR", "1,250", [125, 125_000, ASKS]),
    ("EUR", "1.000", [100, 100_000, ASKS]),
    ("EUR", "12,555", [1_255_500, ASKS]),
    ("IQD", "1.250", [1250, 1_250_000, ASKS]),
    ("JPY", "1,000", [1000]),
    ("", "1.000", [1000]),
    ("", "12.500", [12_500]),
    ("CHIPS", "40 chips", [40]),
    *(("EUR", text, [ASKS]) for text in ("", ",", "-5", "1e3", "1,2,3", "12 5", "0,125", "$5")),
    *(("EUR", text, [ASKS]) for text in ("12€50", "12€5", "1eur2", "1,23.45")),
    *(("EUR", text, [1250]) for text in (" € 12,5", "12.50€ ", "eur 12.5")),
    ("EUR", "9" * 30, [ASKS]),
    ("JPY", "12,5", [ASKS]),
]

READ = """async (cases) => {
  const { readAmount } = await import("/static/play/money/typed-amount.js");
  return cases.map(([currency, text]) => {
    const { readings, certain } = readAmount(text, currency);
    return [currency, text, certain ? readings : [...readings, "asks"]];
  });
}"""


async def test_an_amount_is_read_the_same_in_both_languages(page):
    for language in "en", "el":
        await page.goto(f"/verify?lang={language}")
        assert list(map(tuple, await page.evaluate(READ, TYPED))) == TYPED


async def test_a_player_pays_what_they_meant_and_what_the_button_says(room, page):
    table = await room.open_table(small_blind=5, min_buy_in=100, max_buy_in=200_000)
    await open_as(page, player := await room.player(150_000), f"/tables/{table.id}")
    await button(page, "Take a seat").click()
    dialog, box = page.get_by_role("dialog"), page.get_by_role("spinbutton")
    await expect(dialog).to_contain_text("From €1.00 to €1,500.00")
    for typed, complaint in (
        ("twelve", "Enter an amount such as 12.50."),
        ("1501", "Enter an amount from €1.00 to €1,500.00."),
        ("1,250", "Do you mean:€1.25€1,250.00"),
    ):
        await box.fill(typed)
        await expect(dialog.get_by_role("status")).to_have_text(complaint)
        await expect(button(page, "Buy in")).to_be_disabled()
    await button(page, "€1,250.00").click()
    await expect(button(page, "Buy in for €1,250.00")).to_be_enabled()
    await box.clear()
    await box.press_sequentially("12,5")
    await button(page, "Buy in for €12.50").click()
    await expect(page.locator(".mine .chips")).to_have_text("€12.50")
    assert (await player.balance()).at_tables == 1250


async def test_a_winner_brings_back_what_they_left_with_and_an_empty_wallet_buys_nothing(
    room, page
):
    table, _, winner = await heads_up(room, max_buy_in=5000)
    await deal_no_more(table)
    await table.act(MOVE_FOLD)
    await table.call("Leave", winner)
    await winner.settled()
    await open_as(page, winner, f"/tables/{table.id}")
    await button(page, "Take a seat").click()
    await expect(page.get_by_role("dialog")).to_contain_text("You left this table with €50.50.")
    await button(page, "Buy in for €50.50").click()
    await expect(page.locator(".mine .chips")).to_have_text("€50.50")
    await expect(button(page, "Add chips")).to_have_count(0)

    await open_as(page, await room.player(funds=1), f"/tables/{table.id}")
    await button(page, "Take a seat").click()
    dialog = page.get_by_role("dialog")
    await expect(dialog).to_contain_text("Your wallet holds €0.01, and you need at least €10.00.")
    await expect(dialog.get_by_role("button")).to_have_text(["Cancel"])


async def test_a_buy_in_fits_the_tightest_loss_limit_of_its_currency(web_stack, room, page):
    table = await room.open_table(small_blind=50, min_buy_in=1000, max_buy_in=5000)
    player = await room.player()
    async with client_for(web_stack, Role.PLAYER, player.id) as client:
        set_limit = client.wallet.protection.set_limit
        await set_limit("loss", "day", "EUR", 3000)
        await set_limit("loss", "week", "EUR", 2000)
        await set_limit("loss", "day", "USD", 1)
        await set_limit("deposit", "day", "EUR", 1)
        await open_as(page, player, f"/tables/{table.id}")
        await button(page, "Take a seat").click()
        await expect(dialog := page.get_by_role("dialog")).to_contain_text("From €10.00 to €20.00")
        await expect(button(page, "Buy in for €20.00")).to_be_enabled()
        await page.keyboard.press("Escape")

        await set_limit("loss", "month", "EUR", 999)
    await button(page, "Take a seat").click()
    await expect(dialog).to_contain_text("leaves you €9.99 for now. You need at least €10.00.")
    await expect(dialog.locator("a, button")).to_have_text(["Cancel"])


async def test_an_automatic_top_up_needs_something_left_of_the_limit(web_stack, room, page):
    table, player, _ = await heads_up(room, buy_in=1000)
    await deal_no_more(table)
    await table.act(MOVE_FOLD)
    async with client_for(web_stack, Role.PLAYER, player.id) as client:
        await client.wallet.protection.set_limit("loss", "day", "EUR", 1000)
    await open_as(page, player, f"/tables/{table.id}")
    await expect(page.locator(".mine .chips")).to_have_text("€9.50")
    await button(page, "Automatic top-up").click()
    await expect(page.get_by_role("dialog")).to_contain_text(
        "€0.00 for now. You need at least €0.50."
    )


async def test_a_freeze_that_began_after_the_page_loaded_opens_no_purchase(room, admin, page):
    table, player = await room.open_table(), await room.player()
    async with page.expect_response("**/api/protection?*"):
        await open_as(page, player, f"/tables/{table.id}")
    await admin.wallet.protection.freeze(player.id, "a check")
    await button(page, "Take a seat").click()
    await expect(page.locator("#bar")).to_contain_text("frozen your account")
    await expect(page.locator("#next-step button, #felt button, dialog[open]")).to_have_count(0)

    await (full := await room.game(seats=2)).call("Wait", waiter := await room.player())
    await admin.wallet.protection.freeze(waiter.id, "a check")
    await open_as(page, waiter, f"/tables/{full.id}")
    await expect(page.locator("#bar")).to_contain_text("frozen your account")
    await expect(page.locator("#next-step button")).to_have_text(["Leave the waiting list"])


async def test_a_purchase_that_finds_a_freeze_brings_the_reason_into_view(room, admin, page):
    table, player, _ = await heads_up(room, max_buy_in=8000)
    await page.set_viewport_size(SHORT_PHONE)
    async with page.expect_response("**/api/protection?*"):
        await open_as(page, player, f"/tables/{table.id}")
    await admin.wallet.protection.freeze(player.id, "a check")
    await button(page, "Add chips").click()
    await expect(page.locator("#bar .notice")).to_be_in_viewport(ratio=1)


async def test_chips_bought_in_mid_hand_fit_the_maximum_and_show_until_they_come(room, page):
    table, player, _ = await heads_up(room, max_buy_in=8000)
    await deal_no_more(table)
    await open_as(page, player, f"/tables/{table.id}")
    await page.get_by_role("spinbutton").fill("25,5")
    await button(page, "Raise to €25.50").click()
    await expect(page.locator(".mine .chips")).to_have_text("€24.50")
    await button(page, "Add chips").click()
    await expect(page.get_by_role("dialog")).to_contain_text("From €1.00 to €30.00")
    await page.get_by_role("spinbutton").fill("5")
    await button(page, "Add €5.00").click()
    await expect(page.locator(".mine .coming")).to_have_text("+€5.00")
    await table.act(MOVE_FOLD)
    await expect(page.locator(".mine .chips")).to_have_text("€56.00")
    await expect(page.locator(".coming")).to_have_count(0)

    await button(page, "Automatic top-up").click()
    await page.get_by_role("spinbutton").fill("50")
    await expect(button(page, "Keep my stack at €50.00")).to_be_enabled()
    await page.get_by_role("spinbutton").fill("70")
    await button(page, "Add €14.00, and keep my stack at €70.00").click()
    await expect(page.locator(".mine .chips")).to_have_text("€70.00")
    await button(page, "Stop topping up to €70.00").click()
    await table.until(lambda state: not any(seat.top_up_to for seat in state.seats))


async def test_an_automatic_top_up_fits_the_wallet_and_says_why_it_stopped(room, page):
    table = await room.open_table(small_blind=50, max_buy_in=20_000)
    await table.seat(player := await room.player(6000), 5000)
    await open_as(page, player, f"/tables/{table.id}")
    await expect(page.locator(".purse b")).to_have_text("€10.00")
    await button(page, "Automatic top-up").click()
    await expect(page.get_by_role("dialog")).to_contain_text("to €60.00")
    await page.keyboard.press("Escape")

    await table.call("SetAutoTopUp", player, top_up_to=10_000)
    await expect(page.get_by_role("alert")).to_contain_text("your wallet or a limit")


async def test_one_who_is_all_in_is_not_told_that_signing_out_folds(room, page):
    table, player, _ = await heads_up(room)
    await deal_no_more(table)
    await table.act(MOVE_RAISE, raise_to=5000)
    await open_as(page, player, f"/tables/{table.id}")
    await button(page, "Sign out").click()
    await expect(page.get_by_role("dialog")).to_contain_text("You have a seat")
    await expect(page.get_by_role("dialog")).not_to_contain_text("it is folded")


async def test_a_rebuy_is_at_least_the_tables_minimum(room, page):
    broke = None
    while not broke:  # The pot may be split.
        table, *_ = await heads_up(room)
        await deal_no_more(table)
        await table.act(MOVE_RAISE, raise_to=5000)
        await table.act(MOVE_CALL)
        seats = (await table.until(lambda state: not state.pot)).seats
        broke = next((table.players[seat.seat] for seat in seats if not seat.stack), None)
    await open_as(page, broke, f"/tables/{table.id}")
    await page.locator("#next-step").get_by_role("button", name="Add chips").click()
    await expect(page.get_by_role("dialog")).to_contain_text("From €10.00 to €50.00")
    await expect(button(page, "Add €50.00")).to_be_visible()
