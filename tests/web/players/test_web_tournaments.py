"""Tournaments in real Chromium."""

import asyncio
import re
import time

from playwright.async_api import expect

from greekholdem.client.bots import CardRoom, run_house_sit_and_go
from greekholdem.client.bots.house_sit_and_go import TEMPLATE_ID, TERMS
from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.web.players.tournaments import PAGE_SIZE
from tests.support.browser import PHONE
from tests.support.stack import eventually
from tests.support.staged_tournament import StagedTournament, staged_tournament
from tests.support.web import sign_in

MARKUP = "<img src=x onerror=alert(1)> Κυριακή"
CASH_ONLY = re.compile("Sit here|Take a seat|Add chips|Leave|Sit out|waiting list|big blind")

# In the page, because a turn that the test waited for could pass before its click.
_PRESS = """(choose) => {
  const controls = document.querySelector("#moves fieldset:enabled");
  if (choose === "all in") controls?.querySelector(".sizes > :last-child")?.click();
  controls?.querySelector(choose === "fold" ? ".MOVE_FOLD" : ".choices > :last-child").click();
}"""


def figure(page, label):
    return page.locator("#figures > div", has_text=label).locator("dd")


async def fits_a_phone(page):
    return await page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


async def test_a_guest_plays_the_sit_and_go_against_bots_to_a_prize(web_stack, room, admin, page):
    """As `up` offers it, but with no waiting, and so small that every place is paid."""
    running = web_stack.running
    card_room = CardRoom(running.table_addresses, running.wallet_addresses, running.issuer)
    bots = asyncio.create_task(
        run_house_sit_and_go(card_room, None, max_entrants=3, starting_stack=200, hand_pause_ms=0)
    )
    try:
        await page.goto("/")
        await page.get_by_role("link", name="Tournaments").click()
        listed = page.get_by_role("article").filter(has_text=TERMS["name"])
        await expect(listed).to_contain_text("Buy-in€5.00 + €0.50Prize pool€10.00Entries2 / 3")
        await listed.get_by_role("link").click()
        await expect(page.locator("#prizes tbody tr")).to_have_text(["1€7.50", "2€4.50", "3€3.00"])
        await page.get_by_role("button", name="Register for €5.50").click()
        await page.wait_for_url("/tables/*-1")
        await expect(page.locator(".name", has_text="(bot)").first).to_be_visible()

        async def play_on():
            await page.evaluate(_PRESS, "all in")
            return await page.get_by_text("You finished").count()

        await eventually(play_on, every_s=0.1)
        result = await page.locator("#own-lot").inner_text()
        place, prize = re.search(r"(?s)place (\d) of 3.*prize is €([\d.]+)\.", result).groups()
        await expect(page.locator("#hands .badge").first).to_have_text(re.compile("fair|Consist"))

        staged = StagedTournament(room, page.url.rpartition("/")[2].removesuffix("-1"))
        [own] = [each for each in await staged.standings() if each.player_id.startswith("guest")]
        assert (own.place, f"{own.prize / 100:.2f}") == (int(place), prize)
        await page.get_by_role("link", name="See the standings").click()
        await expect(page.locator("#standings .marked")).to_have_text(f"{place}You€{prize}")
        await expect(page.locator("#purse")).to_contain_text(f"{994.50 + own.prize / 100:,.2f}")
    finally:
        await stop(bots)
        await admin.tournaments.retire_template(TEMPLATE_ID)
        for each in [each async for each in admin.tournaments.list()]:
            await StagedTournament(room, each.tournament_id).end()


async def test_an_entry_from_another_device_is_shown_and_signing_out_warns_of_it(room, page):
    async with staged_tournament(room, name="Delphi", seats=2, max_entrants=2) as staged:
        await sign_in(page, (player := await staged.enter()).token)
        await page.get_by_role("button", name="Sign out").click()
        await expect(page.get_by_role("dialog")).to_contain_text("registered for \u2068Delphi")

        await staged.enter()
        await staged.table_of(player)
        await page.goto("/rules")
        await expect(page.locator("#own-entries")).to_contain_text("playing in \u2068Delphi")
        await page.get_by_role("button", name="Sign out").click()
        await expect(page.get_by_role("dialog")).to_contain_text("You still post blinds")
        await page.keyboard.press("Escape")
        await page.locator("#own-entries").get_by_role("link").click()
        await expect(page).to_have_url(f"/tournaments/{staged.id}")

        await page.get_by_role("link", name="Go to your table").click()
        await page.route("**/api/tournaments?own=1", lambda route: route.abort())
        await expect(page.locator(".mine")).to_be_visible()
        await page.get_by_role("button", name="Sign out").click()
        await expect(page.get_by_role("dialog")).to_contain_text("You still post blinds")
        await expect(page.get_by_role("dialog")).not_to_contain_text("playing in")


async def test_a_barred_player_reads_what_becomes_of_their_entry(room, admin, page):
    async with staged_tournament(room, seats=2, max_entrants=2) as staged:
        await sign_in(page, (player := await staged.enter()).token)
        await staged.enter()
        await page.goto(f"/tables/{(table_id := await staged.table_of(player))}")
        await expect(page.locator(".mine")).to_be_visible()
        await admin.wallet.protection.suspend(player.id, "a check")

        async def is_away():  # The hand in play finishes first.
            await staged.move(table_id)
            return any(seat.sitting_out for seat in (await staged.state(table_id)).seats)

        await eventually(is_away, every_s=0.1)
        await expect(page.locator("#bar")).to_contain_text("that entry is not returned")
        await expect(page.locator("#own-lot")).to_contain_text("You still post blinds")
        await expect(page.locator("#own-lot button")).to_have_count(0)


async def test_a_player_who_steps_away_is_not_warned_of_each_cut_that_they_miss(room, page):
    async with staged_tournament(room, seats=2, max_entrants=2) as staged:
        await sign_in(page, (player := await staged.enter()).token)
        await staged.enter()
        await page.goto(f"/tables/{(table_id := await staged.table_of(player))}")
        await page.get_by_role("button", name="Step away").click()
        await expect(page.locator("#own-lot")).to_contain_text("You still post blinds")
        await page.evaluate("document.querySelector('#notices').replaceChildren()")

        async def has_missed_three():
            await staged.move(table_id)
            return await page.locator("#hands li").count() > 3

        await eventually(has_missed_three, every_s=0.1)
        assert "cut" not in await page.locator("#notices").inner_text()


async def test_a_player_is_taken_to_their_table_and_follows_a_move_into_its_cut(room, page):
    terms = {"seats": 3, "max_entrants": 4, "payouts_bps": [5000, 3000, 2000]}
    async with staged_tournament(room, reveal_timeout_ms=2000, **terms) as staged:
        await sign_in(page, (player := await room.player()).token)
        await page.goto(f"/tournaments/{staged.id}")
        for button, wallet in (
            ("Register for €11.00", "€89.00"),
            ("Unregister, and get €11.00 back", "€100.00"),
            ("Register for €11.00", "€89.00"),
        ):
            await page.get_by_role("button", name=button).click()
            await expect(page.locator("#purse")).to_have_text(f"Wallet: {wallet}")
        await page.get_by_role("link", name="Tables").click()
        await staged.enter(3)
        await page.wait_for_url(f"/tables/{(first := await staged.table_of(player))}")
        await expect(page.locator("#hold-up")).to_contain_text("Hand for hand")
        await expect(page.locator("#heading")).to_contain_text("10 / 20 chips")
        await expect(figure(page, "Your rank")).to_have_text("1 of 4")
        await expect(figure(page, "Next blinds")).to_have_text("20 / 40")
        await expect(page.get_by_role("button", name=CASH_ONLY)).to_have_count(0)
        for part in ("#felt", "#moves", "#heading"):
            await expect(page.locator(part)).not_to_contain_text("€")

        [other] = {entry.table_id for entry in await staged.standings()} - {first}

        async def play_until_the_move():
            await staged.move(other, all_in=True)
            await staged.move(first)
            if moved := await staged.table_of(player) != first:
                return moved
            return await page.evaluate(
                f"location.pathname.endsWith('{first}') && ({_PRESS})('fold')"
            )

        await eventually(play_until_the_move, every_s=0.1)
        await expect(page).to_have_url(f"/tables/{(final := f'{staged.id}-3')}")
        await expect(page.get_by_role("alert")).to_have_text("You have been moved to table 3.")
        await expect(page.locator(".plate")).to_have_count(3)
        await expect(page.locator("#hold-up")).to_be_empty()
        hands = page.locator("#hands li")
        earlier = await hands.count()
        await expect(hands.locator(".badge")).to_have_text([re.compile("fair|Consist")] * earlier)

        async def fold_until_a_fair_hand():
            await staged.move(final)
            await page.evaluate(_PRESS, "fold")
            verdicts = await hands.locator(".badge").all_text_contents()
            return "Verified fair" in verdicts[:-earlier]

        await eventually(fold_until_a_fair_hand, every_s=0.1)


async def test_a_greek_phone_shows_a_break_being_away_a_pause_and_the_result(url, room, new_page):
    page = await new_page(url, PHONE, locale="el-GR", has_touch=True, is_mobile=True)
    levels = [
        {"small_blind": 10, "duration_ms": 1, "break_ms": 600_000},
        {"small_blind": 500, "ante": 50, "duration_ms": 600_000},
    ]
    async with staged_tournament(room, name=MARKUP, max_entrants=2, levels=levels) as staged:
        await sign_in(page, (await staged.enter(2)).token)
        await page.goto("/tournaments")
        await expect(page.get_by_role("article")).to_contain_text("Σε διάλειμμα")
        assert await fits_a_phone(page)
        await page.get_by_role("link", name=MARKUP).tap()
        await expect(page.locator("#structure .marked")).to_contain_text("Διάλειμμα")
        await expect(page.locator("#standings th")).to_have_count(4)  # Nobody has a prize yet.
        assert await page.locator("#standings").evaluate("e => e.scrollWidth <= e.clientWidth")
        assert await fits_a_phone(page)
        await page.get_by_role("link", name="Πήγαινε στο τραπέζι").tap()
        await expect(page.locator("#hold-up")).to_contain_text("Διάλειμμα")
        await expect(figure(page, "Διάλειμμα")).to_have_text(re.compile(r"^[89]:\d\d$"))
        await expect(figure(page, "Επόμενα blinds")).to_have_text("500 / 1.000 · Ante 50")
        assert await fits_a_phone(page)

        await page.get_by_role("button", name="Λείπω").tap()
        await expect(page.locator("#own-lot")).to_contain_text("Λείπεις από το τραπέζι.")
        await page.get_by_role("button", name="Επιστροφή").tap()
        await expect(page.locator("#own-lot")).to_be_empty()
        await staged.call("PauseTournament", reason="a test")
        await expect(page.locator("#hold-up")).to_contain_text("είναι σε παύση")
        await staged.call("CancelTournament", payment="CANCEL_PAYMENT_REFUND", reason=MARKUP)
        await expect(page.locator("#own-lot")).to_contain_text("Επιστρέφονται 11,00 €")
        await expect(page.locator("#own-lot")).to_contain_text(MARKUP)


async def test_one_who_is_out_enters_again_for_the_price_on_the_button(room, page):
    late = {"late_registration_levels": 1, "re_entries": 1, "max_entrants": 9, "seats": 2}
    async with staged_tournament(room, starts_at_ms=int(time.time() + 4) * 1000, **late) as staged:
        await staged.call("PauseTournament", reason="it must not start without its players")
        player = await staged.enter(4)
        await staged.call("ResumeTournament", reason="they have come")
        table_id = await staged.table_of(player)
        await page.goto(f"/tables/{table_id}")
        await expect(page.locator(".plate")).to_have_count(2)

        async def knock_out():
            await staged.move(table_id, all_in=True)
            return [each.player_id for each in await staged.standings() if not each.table_id]

        [loser] = await eventually(knock_out)
        await expect(page.locator(".tag", has_text="Out")).to_be_visible()
        await sign_in(page, staged.players[loser].token)
        await page.goto(f"/tournaments/{staged.id}")
        await page.get_by_role("button", name="Re-enter for €11.00").click()
        await expect(page.locator(".mine .name")).to_have_text("You")
        await expect(figure(page, "Prize pool")).to_have_text("€50.00")
        assert (await staged.players[loser].balance()).available == 10_000 - 2200


async def test_standings_come_in_pages_and_a_refused_entry_says_why(room, page):
    async with staged_tournament(room, max_entrants=100) as staged:
        last = await staged.enter(PAGE_SIZE + 1)
        await sign_in(page, (await room.player(funds=1099)).token)
        await page.goto(f"/tournaments/{staged.id}")
        rows = page.locator("#standings tbody tr")
        await expect(rows).to_have_count(PAGE_SIZE)
        await page.get_by_role("button", name="Next page").click()
        await expect(rows).to_have_text([f"–{last.id}"])  # noqa: RUF001
        await page.get_by_role("button", name="Previous page").click()
        await expect(rows).to_have_count(PAGE_SIZE)
        await page.get_by_role("button", name="Register").click()
        await expect(page.get_by_role("alert")).to_have_text("Your wallet does not hold that much.")
    for path, cause in (
        (f"/tournaments/t{'0' * 16}", "There is no such tournament."),
        (f"/tables/{staged.id}-7", "There is no such table."),
    ):
        await page.goto(path)
        await expect(page.get_by_role("alert")).to_have_text(cause)
