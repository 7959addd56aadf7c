"""Pre-actions, the keyboard, preferences, and several tables at once."""

import re

from playwright.async_api import expect

from greekholdem.v1 import game_pb2 as game
from tests.support.stack import eventually
from tests.support.web import button, deal_no_more, heads_up, open_as

COUNT_NOTES = """window.notes = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) { window.notes++; start.call(this, at); };"""

NAME_HANDS = """async (deals) => {
  const { bestHand } = await import("/static/play/table/best-hand.js");
  return deals.map((deal) => bestHand(deal.slice(0, 2), deal.slice(2))?.category.slice(9) ?? null);
}"""
HANDS = {
    "As Ks": None,
    "As Ks Qs Js Ts": "ROYAL_FLUSH",
    "As 2d 3c 9h 4h 5s": "STRAIGHT",
    "Ah 2c Kh Qh Jh Th 3d": "HIGH_CARD",
    "7c 2d 9s 9h 9d Kc Kd": "THREE_OF_A_KIND",
}


async def tab_to(page, control):
    await expect(control).to_be_enabled()
    for _ in range(60):
        if await control.evaluate("(control) => control === document.activeElement"):
            return
        await page.keyboard.press("Tab")
    raise AssertionError("the Tab key never gets there")


async def moves_of(table, seat):
    return [each.move for each in await table.facts("player_acted") if each.seat == seat]


async def test_a_hand_is_played_by_keyboard_alone(room, page):
    table = await room.open_table(small_blind=50, structure=game.STRUCTURE_NO_LIMIT)
    await table.seat(await room.player(), 10_000)
    await open_as(page, await room.player(), f"/tables/{table.id}")
    await tab_to(page, button(page, "Take a seat"))
    await page.keyboard.press("Enter")
    await tab_to(page, page.get_by_role("spinbutton"))
    await page.keyboard.type("40\n")
    await table.turn()
    await deal_no_more(table)

    async def own_turn():
        while (turn := await table.turn()).seat == 1:
            await table.act(game.MOVE_CALL if turn.call else game.MOVE_CHECK, turn)
        await expect(page.locator(".board .card")).to_have_count(len((await table.state()).board))
        await expect(button(page, "Fold")).to_be_enabled()
        return turn

    async def press(*keys):
        turn = await own_turn()
        for key in keys:
            await (page.keyboard.press(key) if isinstance(key, str) else tab_to(page, key))
        await table.until(lambda state: state.turn.turn != turn.turn)

    # The keys are off, so F folds nothing. The arrow adds a big blind to the least raise.
    await press("f", page.get_by_role("spinbutton"), "ArrowUp", "Enter")
    await press(page.get_by_label("Keys:"), "Space", "c")
    await press("4", "r")
    await expect(page.locator(".best")).to_contain_text("You hold: ")
    await press("f")
    await expect(page.locator("#hands .badge")).to_have_text("Verified fair")
    own = [(each.move, each.total) for each in await table.facts("player_acted") if each.seat == 2]
    moves = game.MOVE_RAISE, game.MOVE_CHECK, game.MOVE_BET, game.MOVE_FOLD
    assert own == list(zip(moves, (300, 0, 600, 0), strict=True))

    deals = [deal.split() for deal in HANDS]
    assert await page.evaluate(NAME_HANDS, deals) == list(HANDS.values())


async def test_a_move_chosen_ahead_is_made_unless_the_bet_has_changed(room, page):
    table, _, player = await heads_up(room)
    await deal_no_more(table)
    seat, answered = 3 - (await table.turn()).seat, []

    def hear(frame):
        answered.extend(re.findall(r'"replies":\[\{', frame))

    async def choose(name):
        box = page.locator("#pre-actions").get_by_role("checkbox", name=name, exact=True)
        await box.hover()
        before = len(answered)
        await box.check()
        await eventually(lambda: len(answered) > before)

    await page.add_init_script(COUNT_NOTES)
    page.on("websocket", lambda socket: socket.on("framereceived", hear))
    await open_as(page, player, f"/tables/{table.id}")
    await eventually(lambda: table.facts("nonce_committed"))
    await choose("Check")
    await table.act(game.MOVE_RAISE, raise_to=300)
    await expect(page).to_have_title(re.compile(r"^\(\d+\) Your turn"))
    await page.wait_for_function("() => window.notes === 2")
    await button(page, "Call €2.00").click()
    await expect(page.locator(".board .card")).to_have_count(3)
    await button(page, "Check").click()
    await expect(page.locator("#pre-actions input")).to_have_count(2)
    await expect(page.locator("#pre-actions :checked")).to_have_count(0)
    await choose("Check / Fold")
    await table.act(game.MOVE_BET, raise_to=100)
    await table.until(lambda state: not state.pot)
    assert await moves_of(table, seat) == [game.MOVE_CALL, game.MOVE_CHECK, game.MOVE_FOLD]

    await page.get_by_label("Four-colour deck").uncheck()
    await page.goto("/rules")
    for suit, like in (".card.d", ".card.h"), (".card.c", ".card.s"):
        color = page.locator(f".two {like}").first.evaluate("(e) => getComputedStyle(e).color")
        await expect(page.locator(f".two {suit}").first).to_have_css("color", await color)


async def test_of_several_tables_the_one_that_needs_a_move_comes_to_the_front(room, page):
    player, tables = await room.player(), []
    for name in "North", "South":
        tables.append(table := await room.open_table(name=name))
        await table.seat(player)
        await table.seat(await room.player())
        if (turn := await table.turn()).seat == 1:
            await table.act(game.MOVE_CALL, turn)
        await deal_no_more(table)
    north, south = tables

    async def pass_the_turn(table):
        while (turn := await table.turn()).seat == 2:
            await table.act(game.MOVE_CALL if turn.call else game.MOVE_CHECK, turn)

    await open_as(page, player, "/")  # This browser has seen neither table.
    strip = page.locator("#own-tables")
    await expect(strip.get_by_role("link")).to_have_count(2)
    await strip.get_by_role("link", name="North Seated").click()
    await expect(strip.get_by_role("link")).to_have_count(2)
    await expect(page.get_by_role("heading", name="North")).to_be_visible()
    await page.evaluate("window.samePage = true")
    await eventually(lambda: north.facts("nonce_committed"))
    assert not await south.facts("nonce_committed")  # Another device may be playing there.

    await pass_the_turn(south)
    await expect(page).to_have_url(f"/tables/{south.id}")
    await eventually(lambda: south.facts("nonce_committed"))
    await pass_the_turn(north)
    await expect(strip.locator(".due")).to_have_count(2)
    await page.evaluate("import('/static/play/frame/notices.js').then((m) => { m.notify('Hi') })")
    tabs, notice = [await each.bounding_box() for each in (strip, page.get_by_role("alert"))]
    assert notice["y"] >= tabs["y"] + tabs["height"]
    await expect(page.get_by_role("heading", name="South")).to_be_visible()
    await button(page, "Fold").click()
    await expect(page.get_by_role("heading", name="North")).to_be_visible()
    await expect(button(page, "Fold")).to_be_enabled()
    assert (await moves_of(south, 1))[-1] == game.MOVE_FOLD
    assert game.MOVE_FOLD not in await moves_of(north, 1)

    await strip.get_by_role("link", name="South").click()
    await expect(page.locator("#hands .badge")).to_have_text("Consistent")
    await expect(page).to_have_url(f"/tables/{south.id}")
    assert await page.evaluate("window.samePage")

    await page.set_viewport_size({"width": 320, "height": 640})
    assert await strip.evaluate("(tabs) => tabs.scrollWidth <= tabs.clientWidth")
