"""The pages warn before a step that costs, and say why things happen."""

import re
import time

from playwright.async_api import expect

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1.game_pb2 import MOVE_FOLD
from tests.support.hands import client_for
from tests.support.staged_tournament import staged_tournament
from tests.support.web import button, deal_no_more, heads_up, open_as

# The second tap comes the moment that the buttons have changed, however slow the machine is.
DOUBLE_TAP = """(pressed) => new Promise((resolve) => {
  const [next, aside] = ["#next-step", "#sitting .row"].map((name) => document.querySelector(name));
  new MutationObserver((_, observer) => {
    observer.disconnect();
    resolve([...next.children, ...aside.children].filter((each) => {
      const { x, y, width, height } = each.getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2) === each;
    }).map((each) => each.textContent));
  }).observe(aside, { childList: true });
  pressed.click();
})"""

# No deal can be chosen on a real table, so these tables are made of events.
DRAW = """async ([events, agoMs]) => {
  const load = (name) => import(`/static/play/${name}.js`);
  const [{ Table }, { drawFelt }, { drawStatus }] =
    await Promise.all(["live/state", "table/felt", "table/status"].map(load));
  const stacks = [100, 300, 900];
  const seats = stacks.map((stack, at) => ({ seat: at + 1, player_id: `p${at + 1}`, stack }));
  const config = { currency: "EUR", seats: 3, ante: 0 };
  const state = { config, seats, waiting_list: [], board: [], pot: 0, status: "TABLE_STATUS_OPEN" };
  const table = new Table(state, []);
  table.apply({ events, hole_cards: [] });
  if (table.dealing) table.dealing.sinceMs -= agoMs;
  const [felt, status] = [document.createElement("div"), document.createElement("div")];
  [felt.className, status.id] = ["felt", "status"];
  document.querySelector("main").replaceChildren(felt, status);
  drawFelt(felt, table);
  drawStatus(status, table, true);
}"""
DIMMED = "(cards) => cards.map((card) => getComputedStyle(card).filter !== 'none')"
STARTED = {"hand_started": {"hand": 1, "button": 1, "seats": [{"seat": n} for n in (1, 2, 3)]}}


def cards(texts):
    return [{"text": text} for text in texts.split()]


async def test_leaving_a_live_hand_asks_first_and_the_result_does_not_linger(room, page):
    table, player, _ = await heads_up(room, name="Lido")
    await deal_no_more(table)
    await open_as(page, player, f"/tables/{table.id}")
    await button(page, "Leave").click()
    await expect(page.get_by_role("dialog")).to_contain_text(
        "you lose what you have put in the pot"
    )
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("dialog")).to_have_count(0)
    await button(page, "Call").click()
    await table.until(lambda state: state.pot == 200)
    assert not await table.facts("leave_requested")

    await table.act(MOVE_FOLD)
    await expect(page.locator(".won")).to_have_text("You win €2.00")
    await page.clock.set_fixed_time(time.time() + 13)
    await expect(page.locator(".won")).to_have_count(0)
    await button(page, "Leave").click()
    await expect(page.get_by_role("alert")).to_contain_text("€51.00 goes back to your wallet")


async def test_time_outs_are_explained_and_a_double_tap_does_not_undo_coming_back(room, page):
    table = await room.open_table(action_timeout_ms=1000, name="Lido")
    await table.seat(player := await room.player())
    await open_as(page, player, f"/tables/{table.id}")
    await expect(page.locator(".mine")).to_be_visible()
    await table.seat(other := await room.player())

    def sat_out(state):
        return state.seats[0].sitting_out and not state.pot

    while not sat_out(await table.until(lambda s: sat_out(s) or s.seats[1].sitting_out)):
        await table.call("SitOut", other, come_back=True)
    await expect(page.get_by_role("alert")).to_contain_text("Your time ran out at \u2068Lido")
    await expect(page.locator("#status")).to_contain_text("because your time ran out. Your seat")

    await deal_no_more(table)
    assert await button(page, "back").evaluate(DOUBLE_TAP) == []
    await button(page, "Sit out").hover()  # It can be pressed again.
    state = await table.state()
    assert not state.seats[0].sitting_out


async def test_a_stall_names_its_cause(page):
    def turn(clock):
        return [STARTED, {"turn_started": {"seat": 2, "clock": clock, "deadline_ms": 0}}]

    await page.goto("/verify")
    for events, cause in (
        (turn("CLOCK_TIME_BANK"), "is using their time bank"),
        (turn("CLOCK_DISCONNECT"), "is disconnected"),
        ([{"seal_requested": {"attempt": 1}}], "Waiting for the dealer"),
        ([{"decks_sealed": {}}], "help cut the deck"),
        ([{"reveals_closed": {"missing_seats": [2]}}], "shuffled again"),
        ([{"status_changed": {"status": "TABLE_STATUS_BACKLOGGED"}}], "have been paid"),
        ([{"status_changed": {"status": "TABLE_STATUS_HALTED"}}], "staff have checked"),
        ([{"status_changed": {"status": "TABLE_STATUS_STOPPED"}}], "stopped all play"),
        (
            [{"sitting_out_changed": {"seat": seat, "sitting_out": True}} for seat in (1, 2)],
            "Waiting for players",
        ),
    ):
        await page.evaluate(DRAW, [events, 2000])
        await expect(page.locator("#status")).to_contain_text(cause)


async def test_the_pot_is_always_the_whole_and_no_winner_is_dimmed(page):
    bets = {1: 100, 2: 300, 3: 300}
    events = [STARTED]
    events += ({"player_acted": {"seat": seat, "amount": bet}} for seat, bet in bets.items())
    events.append({"board_dealt": {"cards": cards("Ah Kd 9c 5s 3h")}})
    await page.goto("/verify")
    await page.evaluate(DRAW, [events, 0])
    pots = ["Pot €7.00", "Main pot €3.00", "Side pot €4.00"]
    await expect(page.locator(".pots > span")).to_have_text(pots)

    hands = {1: "As Ad Ah Kd 9c", 2: "5d 5c 5s Ah Kd", 3: "7c 2d Ah Kd 9c"}
    events += ({"cards_shown": {"seat": n, "cards": cards(five[:5])}} for n, five in hands.items())
    for seat, amount in (1, 300), (2, 400):
        shares = [{"seat": seat, "amount": amount}]
        events.append({"pot_awarded": {"amount": amount, "shares": shares}})
    results = [
        {"seat": seat, "player_id": "p", "stack": 1, "category": "", "best_five": five.split()}
        for seat, five in hands.items()
    ]
    await page.evaluate(DRAW, [[*events, {"hand_ended": {"results": results}}], 0])
    await expect(page.locator(".pots > span")).to_have_text(pots)
    assert await page.locator(".hole .card").evaluate_all(DIMMED) == [False] * 4 + [True] * 2
    assert await page.locator(".board .card").evaluate_all(DIMMED) == [False] * 4 + [True]


async def test_a_barred_player_is_told_why_until_when_and_where_to_get_help(web_stack, room, page):
    table, player = await room.game(seats=2, name="Lido"), await room.player()
    await table.call("Wait", player)
    await open_as(page, player, f"/tables/{table.id}")
    await expect(page.locator("#status")).to_contain_text("number 1 on the waiting list")
    async with client_for(web_stack, Role.PLAYER, player.id) as client:
        await client.wallet.protection.self_exclude(3000 * 86_400_000)
    await expect(page.get_by_role("alert")).to_contain_text("no longer on the waiting list")
    for _ in range(2):
        await expect(page.locator("#bar")).to_contain_text(
            re.compile(r"You are self-excluded until \w+ \d+, 20\d\d")
        )
        await expect(page.get_by_role("link", name="Get help with gambling")).to_be_visible()
        await page.goto("/tournaments")

    await deal_no_more(table)
    await table.act(MOVE_FOLD)
    await open_as(page, seated := table.players[1], f"/tables/{table.id}")
    await expect(page.locator(".mine")).to_be_visible()
    async with client_for(web_stack, Role.PLAYER, seated.id) as client:
        await client.wallet.protection.time_out(3_600_000)
    await expect(page.locator("#bar")).to_contain_text("You are on a time-out until")
    await expect(page.locator(".mine")).to_have_count(0)


async def test_a_player_is_offered_no_play_until_their_bar_ends(room, admin, page):
    table, player = await room.open_table(), await room.player()
    drawn = page.locator("#lobby tbody tr, #felt .free, #figures *")
    await page.clock.install()
    async with staged_tournament(room, max_entrants=2) as staged:
        for path, offer in (
            ("/", "Quick seat"),
            (f"/tables/{table.id}", "Take a seat"),
            (f"/tables/{table.id}", "Sit here"),
            (f"/tournaments/{staged.id}", "Register"),
        ):
            await open_as(page, player, path)
            await expect(button(page, offer).first).to_be_visible()
            await admin.wallet.protection.suspend(player.id, "a check")
            await page.reload()
            await expect(page.locator("#bar")).to_contain_text("You cannot play")
            await expect(drawn.first).to_be_visible()
            await expect(button(page, offer)).to_have_count(0)

            await admin.wallet.protection.lift_suspension(player.id, "it is done")
            await page.clock.fast_forward(30_000)
            await expect(button(page, offer).first).to_be_visible()
            await expect(page.locator("#bar")).to_be_empty()


async def test_a_greek_time_that_ends_a_sentence_leaves_one_full_stop(page):
    await page.goto("/verify?lang=el")
    said = await page.evaluate("""async () => {
      const { say } = await import("/static/play/frame/page.js");
      return ["9:05 μ.μ.", "21:05"].map((time) => say("{time}. {time}", { time }));
    }""")
    assert said == ["9:05 μ.μ. 9:05 μ.μ.", "21:05. 21:05"]


async def test_a_seat_offer_shows_on_any_page_and_in_the_title_and_so_does_its_lapse(room, page):
    player, tables = await room.player(), {}
    for name, hold_ms in ("Brief", 1000), ("Lido", 600_000):
        table = tables[name] = await room.open_table(seats=2, name=name, seat_hold_ms=hold_ms)
        await deal_no_more(table)
        for _ in range(2):
            await table.seat(await room.player())
        await table.call("Wait", player)
        await open_as(page, player, f"/tables/{table.id}")
        await expect(button(page, "Leave the waiting list")).to_be_visible()
    await page.goto("/rules")
    queues = ["BriefWaiting: no. 1", "LidoWaiting: no. 1"]
    await expect(page.locator("#own-tables a")).to_have_text(queues)

    for table in tables.values():
        await table.call("Leave", table.players[1])
    await expect(page.get_by_role("alert")).to_contain_text("Brief\u2069 was not taken in time")
    await expect(page.locator("#offers")).to_contain_text(re.compile(r"Lido.* for [45]\d\d s"))
    await expect(page).to_have_title(re.compile(r"^\([45]\d\d\) Seat ready · Rules"))
    await page.get_by_role("link", name="Go there").click()
    await button(page, "Take a seat").click()
    await button(page, "Buy in").click()
    await expect(page.locator("#offers")).to_be_empty()
    await expect(page).to_have_title(re.compile("^Lido"))
