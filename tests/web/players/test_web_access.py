"""Small screens, Greek readers, and what axe-core can find."""

import re

import pytest
from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect

from greekholdem.v1.errors_pb2 import ErrorReason
from greekholdem.v1.game_pb2 import MOVE_CALL, MOVE_CHECK, MOVE_FOLD
from tests.support.browser import SHORT_PHONE, SMALL_PHONE
from tests.support.staged_tournament import staged_tournament
from tests.support.web import button, deal_no_more, heads_up, open_as

SCREENS = [(390, 664), (375, 553), (360, 640), (664, 390), (844, 390), (568, 320)]
NO_ENGLISH = re.compile("^[^a-z]+$")

# Of the player's cards, their seat, the board and the moves: each that is cut off or covered.
HIDDEN = """() => {
  const parts = ".mine .card, .mine .plate, .board, #moves button, #moves .typed";
  const boxes = [...document.querySelectorAll(parts)].map((e) => [e, e.getBoundingClientRect()]);
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const kind = (e) => e.closest(".mine, .board, #moves");
  return boxes.filter(([e, box]) =>
    box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight ||
    boxes.some(([other, its]) => kind(other) !== kind(e) && meet(box, its))
  ).map(([e]) => e.className);
}"""

REFUSE = """async (reasons) => {
  const { Refusal } = await import("/static/play/frame/notices.js");
  return reasons.map((reason) => new Refusal({ reason, message: "in English" }).message);
}"""


async def serious_faults(page):
    await page.wait_for_function("() => !document.getAnimations().length")
    found = (await Axe().run(page)).response["violations"]
    serious = (each for each in found if each["impact"] in ("serious", "critical"))
    return [(page.url, each["id"], node["target"]) for each in serious for node in each["nodes"]]


async def width_of(page):
    return await page.evaluate("document.documentElement.scrollWidth")


async def test_on_a_phone_the_seat_and_the_moves_are_both_in_view(url, room, new_page):
    page = await new_page(url, locale="el-GR", has_touch=True, reduced_motion="reduce")
    name = "Το μεγάλο τραπέζι της Κυριακής"  # noqa: RUF001
    table, player, _ = await heads_up(room, name=name, seats=2, rake_bps=500, rake_cap=300)
    for move in MOVE_CALL, MOVE_CHECK, MOVE_CHECK:
        await table.act(move)
    await open_as(page, player, f"/tables/{table.id}")
    await expect(page.locator("#moves .MOVE_FOLD")).to_be_enabled()
    for width, height in SCREENS:
        await page.set_viewport_size({"width": width, "height": height})
        assert (await page.evaluate(HIDDEN), await width_of(page)) == ([], width), (width, height)

    await open_as(page, await room.player(), f"/tables/{table.id}")
    for width, height in SCREENS:
        await page.set_viewport_size({"width": width, "height": height})
        await expect(button(page, "λίστα αναμονής")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("restriction", ["suspend", "freeze"])
async def test_a_restricted_player_on_a_phone_still_sees_their_hand(
    url, room, admin, new_page, restriction
):
    page = await new_page(url, SHORT_PHONE, locale="el-GR", reduced_motion="reduce")
    table, player, _ = await heads_up(room)
    await getattr(admin.wallet.protection, restriction)(player.id, "a check")
    await open_as(page, player, f"/tables/{table.id}")
    await expect(page.locator("#bar")).to_contain_text("λέσχη")
    await expect(page.locator("#moves .MOVE_FOLD")).to_be_enabled()
    assert await page.evaluate(HIDDEN) == []

    await page.locator("#moves .MOVE_FOLD").click()
    if restriction == "suspend":
        await expect(page.locator(".mine")).to_have_count(0)
        await expect(page.locator("#bar .notice")).to_be_in_viewport(ratio=1)


async def test_every_page_fits_a_greek_phone_and_has_no_serious_fault_of_access(
    url, room, new_page
):
    page = await new_page(url, SMALL_PHONE, locale="el-GR")
    table, player, _ = await heads_up(room, name="Κωνσταντινουπολίτικο", small_blind=125)
    faults = []

    async def look(path, ready):
        if path:
            await page.goto(path)
        await expect(page.locator(ready).first).to_be_visible()
        faults.extend(await serious_faults(page))
        assert await width_of(page) == 360, page.url

    await look("/", "#featured .plate")
    await look("/sign-in", "form")
    await look("/nowhere", "h1")
    await deal_no_more(table)
    await open_as(page, player, f"/tables/{table.id}")
    await look(None, "#moves .MOVE_FOLD:enabled")
    await button(page, "Αγορά μαρκών").click()
    await look(None, "dialog[open]")
    await page.keyboard.press("Escape")
    await table.act(MOVE_FOLD)
    await look(None, "#hands .badge.good")
    await look("/", "#lobby a")
    await look("/account", "#money tbody tr")
    await look("/hands", "#history a")
    await look(f"/hands/{table.id}/1", "#steps button")
    await look("/rules", "#rakes table")
    await look("/verify", "#files")
    async with staged_tournament(room, max_entrants=9) as staged:
        await look("/tournaments", "article")
        await look(f"/tournaments/{staged.id}", "#offer button")
    assert faults == []


async def test_a_greek_reader_gets_refusals_and_missing_pages_in_greek(url, new_page):
    page = await new_page(url, locale="el-GR")
    for path, status in ("/nowhere", 404), ("/api/receipt?hand=x", 400):
        assert (await page.goto(path)).status == status
        await expect(page.locator("main")).to_have_text(NO_ENGLISH)
    await page.goto("/verify")
    said = await page.evaluate(REFUSE, [*ErrorReason.keys(), "ERROR_REASON_OF_A_LATER_RELEASE"])
    assert [text for text in said if not NO_ENGLISH.match(text.replace("browser", ""))] == []
