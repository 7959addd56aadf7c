"""Playing in real Chromium. The browser has seat 2, and the test moves for seat 1."""

import base64
import contextlib
import json
import re

import pytest
from playwright.async_api import expect

from greekholdem.fairness import PublicKeys
from greekholdem.receipts.reader import read_receipt
from greekholdem.receipts.verifier import Verdict, verify
from greekholdem.runtime.errors import Refusal
from greekholdem.v1 import game_pb2 as game
from tests.support.browser import PHONE
from tests.support.stack import eventually, restart
from tests.support.web import sign_in

CALL = re.compile("^(Check|Call)")


@pytest.fixture
async def table(room):
    opened = await room.open_table(small_blind=50, structure=game.STRUCTURE_NO_LIMIT)
    await opened.seat(await room.player(), 10_000)
    return opened


async def sit_down(page, table):
    """Returns in the first hand, after which the table deals no more."""
    player, origin = await table.room.player(), {"origin": table.room.stack.running.web_url}
    await page.request.post("/sign-in", form={"token": player.token}, headers=origin)
    await page.goto(f"/tables/{table.id}")
    await page.get_by_role("button", name="Take a seat").click()
    await page.get_by_role("spinbutton").fill("45.67")
    await page.get_by_role("button", name="Buy in").click()
    await table.turn()
    await table.call("PauseTable", table.admin, reason="one hand is enough")
    return player


async def check_and_call(page, table, until=lambda state: False):
    while not until(state := await table.until(lambda s: s.turn.seat or not s.pot)) and state.pot:
        turn = state.turn
        if turn.seat == 1:
            await table.act(game.MOVE_CALL if turn.call else game.MOVE_CHECK, turn)
        else:
            await page.locator("#moves").get_by_role("button", name=CALL).click()
            await table.until(lambda now, turn=turn: now.turn.turn != turn.turn)


async def fold(page, table):
    """The quickest way to a receipt."""
    await check_and_call(page, table, until=lambda state: state.turn.seat == 2)
    await page.get_by_role("button", name="Fold").click()


async def cards(page, selector):
    faces = await page.locator(f"{selector} .card").all_text_contents()
    suits = str.maketrans("♣♦♥♠", "cdhs", "\ufe0e")
    return [face.replace("10", "T").translate(suits) for face in faces]


async def save_receipt(page):
    async with page.expect_download() as download:
        await page.get_by_role("button", name="Receipt").click()
    return await (await download.value).path()


async def test_a_hand_is_played_across_a_reload_to_showdown_and_verified(web_stack, table, page):
    player = await sit_down(page, table)
    await check_and_call(page, table, until=lambda state: state.board and state.turn.seat == 2)
    await page.reload()
    view = await table.view(player)
    await expect(page.locator(".mine .clock")).to_have_text(re.compile(r"^\d+$"))
    assert await cards(page, ".mine") == [card.text for card in view.hole_cards.cards]
    assert await cards(page, ".board") == [card.text for card in view.state.board]
    await expect(page.locator("#moves .choices button")).to_have_text(
        ["Fold", "Check", "Bet €1.00"]
    )

    await page.get_by_role("spinbutton").fill("2.35")
    await page.get_by_role("button", name="Bet €2.35").click()
    await expect(page.locator(".pots")).to_have_text("Pot €4.35")
    await check_and_call(page, table)

    await expect(page.locator("#hands .badge")).to_have_text("Verified fair")
    [ended], [pot] = await table.facts("hand_ended"), await table.facts("pot_awarded")
    two, three = await cards(page, ".seat.plays"), await cards(page, ".slot.plays")
    assert (len(two), len(three)) == (2, 3)
    assert set(two + three) == set(ended.results[pot.shares[0].seat - 1].best_five)
    await expect(page.locator(".mine .chips")).to_have_text(f"€{ended.results[1].stack / 100:.2f}")

    keys = PublicKeys.from_pem(web_stack.running.dealer_public_key.read_text())
    assert verify(read_receipt((await save_receipt(page)).read_bytes()), keys) is Verdict.FAIR
    await page.get_by_role("button", name="Leave").click()
    await expect(page.locator(".purse b")).to_have_text(f"€{100 + ended.results[1].net / 100:.2f}")


async def test_a_newcomer_may_post_and_may_think_better_of_it(room, page):
    table = await room.game(3, 10_000, small_blind=50, allow_posting=True)
    await sit_down(page, table)
    for button, posting, line in (
        ("Post a big blind", True, "You post €1.00"),
        ("Wait for the big blind", False, "when the big blind reaches you"),
    ):
        await page.get_by_role("button", name=button).click()
        await expect(page.locator("#status")).to_contain_text(line)
        assert (await table.state()).seats[3].posting == posting


async def test_a_tampered_receipt_is_rejected_at_the_table_and_as_a_file(table, page, tmp_path):
    async def tamper(route):
        response = await route.fetch()
        body = (await response.text()).replace('"stack": 4567', '"stack": 4568')
        await route.fulfill(response=response, body=body)

    await page.route("**/api/receipt?*", tamper)
    await sit_down(page, table)
    await fold(page, table)
    await expect(page.locator("#hands .badge")).to_have_text("Rejected")
    await expect(page.get_by_role("alert")).to_contain_text("fails the record check")

    tampered = (await save_receipt(page)).read_text()
    true = tampered.replace('"stack": 4568', '"stack": 4567')
    await page.goto("/verify")
    for number, (content, verdict) in enumerate(
        [
            (tampered.encode(), "Rejected"),
            (b"\xff\x00\x00", "Rejected"),
            *((true.encode(each), "Verified fair") for each in ("utf-8-sig", "utf-16", "utf-32")),
        ]
    ):
        (file := tmp_path / f"{number}.json").write_bytes(content)
        await page.locator("[name=receipt]").set_input_files(file)
        await page.get_by_role("button", name="Verify").click()
        await expect(page.locator("#verdict .badge")).to_have_text(verdict)


async def test_a_true_receipt_of_another_hand_is_rejected(url, room, table, page):
    other = await room.game()
    await other.act(game.MOVE_FOLD)

    async def swap(route):
        await route.fulfill(
            response=await route.fetch(url=route.request.url.replace(table.id, other.id))
        )

    await page.route("**/api/receipt?*", swap)
    await sit_down(page, table)
    await fold(page, table)
    await expect(page.locator("#hands .badge")).to_have_text("Rejected")


async def test_a_result_that_the_receipt_does_not_bear_out_is_rejected(table, page):
    def relay(socket):
        server = socket.connect_to_server()
        server.on_message(lambda text: socket.send(re.sub(r'"net":"-?\d+"', '"net":"999"', text)))

    await page.route_web_socket("**/v1/play", relay)
    await sit_down(page, table)
    await fold(page, table)
    await expect(page.get_by_role("alert")).to_contain_text(
        "its result is not the one that you saw"
    )


async def test_a_move_into_a_dead_socket_is_made_on_a_new_one(table, page):
    sockets = []

    def relay(socket):
        server, first = socket.connect_to_server(), not sockets
        sockets.append(socket)

        def from_page(frame):
            nonlocal dead
            dead = dead or (first and '"act"' in frame)
            if not dead:
                server.send(frame)

        dead = False
        socket.on_message(from_page)
        server.on_message(lambda frame: dead or socket.send(frame))

    await page.clock.install()
    await sit_down(page, table)
    await page.route_web_socket("**/v1/play", relay)
    await page.reload()
    await fold(page, table)
    await page.clock.run_for(15_000)
    await table.until(lambda state: not state.pot)
    assert (await table.facts("player_acted"))[-1].move == game.MOVE_FOLD
    assert len(sockets) > 1


async def test_a_waiting_player_is_offered_the_seat_that_comes_free(room, page):
    table, player = await room.open_table(seats=2), await room.player()
    await table.call("PauseTable", table.admin, reason="so that a player can leave at once")
    for _ in range(2):
        await table.seat(await room.player())
    await sign_in(page, player.token)
    await page.goto(f"/tables/{table.id}")
    await page.get_by_role("button", name="Join the waiting list").click()
    await expect(page.get_by_role("button", name="Leave the waiting list")).to_be_visible()
    await table.call("Leave", table.players[2])
    await page.get_by_role("button", name="Sit here").click()
    await page.get_by_role("spinbutton").fill("1")
    await page.get_by_role("button", name="Buy in").click()

    await page.get_by_role("button", name="Add chips").click()
    await page.get_by_role("spinbutton").fill("0.29")
    await page.get_by_role("spinbutton").press("Enter")
    await expect(page.locator(".mine .chips")).to_have_text("€1.29")
    await page.get_by_role("button", name="Sit out").click()
    await expect(page.locator(".mine .tag")).to_have_text("Sitting out")
    await page.get_by_role("button", name="back").click()
    await expect(page.locator(".mine .tag")).to_have_count(0)


async def test_a_nonce_answers_one_seal_even_across_a_reload(table, page):
    """After the true seal, the house shows another that holds the same commitment."""
    reveals, false_seals = [], []

    def relay(socket):
        server = socket.connect_to_server()

        def from_page(frame):
            commands = json.loads(frame).get("commands", [])
            reveals.extend(each for each in commands if "reveal_nonce" in each)
            server.send(frame)

        def from_server(text):
            frame = json.loads(text)
            for update in (each["update"] for each in frame.get("updates", [])):
                if "state" in update and false_seals:
                    update["state"]["open_seal"] = false_seals[0]
                for event in update["events"]:
                    if seal := event.get("decks_sealed", {}).get("seal"):
                        hashes = [base64.b64encode(bytes(32)).decode()] * 2
                        false_seals.append(seal | {"deck_hashes": hashes})
            socket.send(json.dumps(frame))

        socket.on_message(from_page)
        server.on_message(from_server)

    await page.route_web_socket("**/v1/play", relay)
    await sit_down(page, table)
    await page.reload()
    await expect(page.get_by_role("alert")).to_contain_text("This browser did not answer it")
    assert len(reveals) == 1


async def test_a_hand_goes_on_when_the_web_service_restarts(web_stack, table, page):
    await sit_down(page, table)
    await expect(page.locator(".mine .card")).to_have_count(2)
    await restart(web_stack, "web")
    await fold(page, table)
    await expect(page.locator("#hands .badge")).to_have_text("Verified fair")


async def test_signing_out_in_one_tab_takes_the_cards_off_the_others(table, page):
    await sit_down(page, table)
    await expect(page.locator(".mine .card")).to_have_count(2)
    other = await page.context.new_page()
    await other.goto("/verify")
    await other.get_by_role("button", name="Sign out").click()
    await other.get_by_role("button", name="Only sign out").click()
    await expect(page.locator("#felt .back")).to_have_count(4)
    await expect(page.locator(".mine")).to_have_count(0)


async def test_a_wrong_address_says_so_and_leads_back(page):
    for path, cause, way in (
        ("/nowhere", "there is no page at this address", "Back to the start"),
        ("/tables/nowhere", "There is no such table.", "See the tables"),
    ):
        await page.goto(path)
        await expect(page.get_by_role("alert")).to_have_text(cause)
        await expect(page.get_by_role("heading", name="Hands")).to_be_hidden()
        await page.get_by_role("link", name=way).click()
        await expect(page).to_have_url("/")


async def test_a_newcomer_watches_a_live_table_from_the_front_page(room, page):
    table = await room.game(players=7, seats=10, name="Ακρόπολη")
    await page.goto("/")
    await expect(page.get_by_role("row", name="Ακρόπολη")).to_contain_text("7 / 10")
    await expect(page.locator("#featured .back")).to_have_count(4)
    await table.act(game.MOVE_CALL)
    await table.act(game.MOVE_CHECK)
    await expect(page.locator("#featured .board .card")).to_have_count(3)
    assert await page.context.cookies() == []


async def test_one_click_on_a_greek_phone_deals_a_guest_in_against_bots(url, room, admin, new_page):
    page = await new_page(url, PHONE, locale="el-GR", has_touch=True, is_mobile=True)
    await page.goto("/")
    await page.get_by_role("button", name="Παίξε τώρα").tap()
    await expect(page.locator(".mine .card")).to_have_count(2)
    await expect(page.locator(".name", has_text="(bot)")).to_have_count(3)
    await expect(page.locator(".purse b")).to_have_text("900,00 €")
    fold = page.get_by_role("button", name="Πάσο")
    await expect(fold).to_be_in_viewport(ratio=1)
    assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    await page.get_by_role("link", name="English").tap()
    await page.wait_for_url("**?lang=en")
    await page.goto(page.url.partition("?")[0])
    await page.get_by_role("button", name="Leave").tap()
    await page.get_by_role("button", name="Fold and leave").tap()
    table_id = page.url.rpartition("/")[2]

    async def is_closing():
        status = (await admin.table(table_id)).status
        return status in (game.TABLE_STATUS_CLOSING, game.TABLE_STATUS_CLOSED)

    with contextlib.suppress(Refusal):  # It may be over already.
        await admin.void_hand(table_id, 1, "the bots need not play it out")
    await eventually(is_closing)
