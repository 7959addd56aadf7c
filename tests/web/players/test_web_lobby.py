"""Finding a table, the rules, and the operator's brand."""

from playwright.async_api import expect

from greekholdem.v1.game_pb2 import STRUCTURE_NO_LIMIT
from tests.support.web import button, deal_no_more, deployed_web, open_as

LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"/>'


async def test_the_lobby_is_searched_sorted_and_filtered_and_holds_still(room, page):
    await room.open_table(name="Elsewhere")
    await room.open_table(name="Πύλη A", small_blind=30, structure=STRUCTURE_NO_LIMIT)
    full = await room.game(name="Πύλη B", small_blind=3, seats=2)
    closing = await room.open_table(name="Πύλη C", small_blind=7)
    await open_as(page, player := await room.player(), "/")
    names = page.locator("#lobby tbody a")

    async def lists(letters):
        await expect(names).to_have_text([f"Πύλη {letter}" for letter in letters])

    await page.get_by_label("Search").fill("πυλη")
    await lists("ABC")
    for order in "BCA", "ACB":
        await button(page, "Blinds").click()
        await lists(order)
    await page.get_by_label("With a free seat").check()
    await lists("AC")
    await page.get_by_label("With a free seat").uncheck()
    for name, choice, found in ("structure", "No limit", "A"), ("stakes", "€0.03 / €0.06", "B"):
        await page.locator(f"[name={name}]").select_option(label=choice)
        await lists(found)
        await page.locator(f"[name={name}]").select_option("")
    await lists("ACB")

    await names.last.hover()
    await room.open_table(name="Πύλη D", small_blind=90)
    await closing.close()
    await full.call("Wait", player)
    await expect(page.get_by_role("row", name="Πύλη B")).to_contain_text("2 / 2 +1")
    await lists("ACB")
    await page.mouse.move(0, 0)
    await lists("DAB")


async def test_quick_seat_takes_the_buy_in_on_its_button_to_a_table_of_that_game(room, page):
    table = await room.open_table(small_blind=13)
    await open_as(page, await room.player(), "/")
    await button(page, "Quick seat").click()
    await page.get_by_role("dialog").get_by_label("Game").select_option("Classic · €0.13 / €0.26")
    await button(page, "Choose a buy-in").click()
    await button(page, "Buy in for €26.00").click()
    await expect(page.locator(".mine .chips")).to_have_text("€26.00")
    await expect(page).to_have_url(f"/tables/{table.id}")


async def test_a_newcomer_may_choose_to_post_as_they_buy_in(room, page):
    table = await room.open_table(allow_posting=True)
    await deal_no_more(table)
    await open_as(page, await room.player(), f"/tables/{table.id}")
    await button(page, "Take a seat").click()
    await page.get_by_label("Post €0.04").check()
    await button(page, "Buy in").click()
    await table.until(lambda state: state.seats and state.seats[0].posting)


async def test_the_rules_picture_two_plus_three_and_state_each_tables_rake(room, page):
    caps = [{"max_players": 2, "cap": 100}]
    await room.open_table(small_blind=17, rake_bps=450, rake_cap=300, rake_caps=caps)
    await page.goto("/rules")
    await expect(page.locator(".examples h3")).to_have_text(
        ["Royal flush", "High card", "Three of a kind"]
    )
    await expect(page.locator(".examples figure.two .card")).to_have_count(6)
    await expect(page.locator(".examples figure.three .card")).to_have_count(9)
    await expect(page.get_by_role("row", name="€0.17 / €0.34")).to_contain_text(
        "4.5%, at most €3.00 · at most €1.00 with up to 2 players"
    )
    await expect(page.get_by_role("heading", name="If you lose your connection")).to_be_visible()


async def test_the_operator_sets_the_name_the_logo_and_the_colours(web_stack, new_page, tmp_path):
    (logo := tmp_path / "logo.SVG").write_text(LOGO)
    brand = {"brand_name": "<b>Λέσχη</b>", "brand_logo_file": logo, "brand_color": "#036"}
    way_in = "https://www.example.com/poker"
    async with deployed_web(web_stack, **brand, brand_felt_color="802", sign_in_url=way_in) as url:
        page = await new_page(url)
        await page.goto("/sign-in")
        await expect(page).to_have_title("Sign in · <b>Λέσχη</b>")
        await expect(page.locator(".brand")).to_have_text("<b>Λέσχη</b>")
        await expect(page.locator(".brand img")).to_have_js_property("naturalWidth", 90)
        await expect(page.locator(".primary")).to_have_attribute("href", way_in)
        await expect(page.locator(".primary")).to_have_css("background-color", "rgb(0, 51, 102)")
        await expect(page.locator(".primary")).to_have_css("color", "rgb(255, 255, 255)")
        await expect(page.locator("html")).to_have_css("--felt", "#880022")
        await page.close()


async def test_the_lobby_finds_a_seat_and_a_place_in_line_from_another_device(room, page):
    seated, full = await room.open_table(name="Lido"), await room.game(name="Agora", seats=2)
    await seated.seat(player := await room.player())
    await full.call("Wait", player)
    await open_as(page, player, "/")
    for name in "Lido", "Agora":
        await expect(page.locator("#own-tables")).to_contain_text(name)
