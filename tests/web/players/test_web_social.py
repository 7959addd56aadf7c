"""Unique names, private tables and chat, on the pages and the gateway."""

import json

import pytest
from playwright.async_api import expect
from websockets.asyncio.client import connect

from greekholdem.client import Client
from greekholdem.runtime.auth.roles import Role
from tests.support.browser import SMALL_PHONE
from tests.support.room import Table, new_id
from tests.support.web import button, heads_up, open_as
from tests.web.players.test_web_access import serious_faults, width_of

MARKUP = "<img src=x onerror=alert(1)> **fold** &amp;"


@pytest.fixture(autouse=True)
async def rules(admin):
    await admin.site.set_rules("a test", unique_names=True, max_hosted_tables=1, chat=True)
    yield
    await admin.site.set_rules("it is over", unique_names=False, max_hosted_tables=0, chat=False)


def sdk_of(room, player):
    return Client(tables=room.stack.running.table_addresses, token=player.token)


async def test_a_refused_name_is_explained_in_both_languages(room, admin, page):
    await admin.names.set(taken := f"Anna {new_id()}", new_id(), "a test")
    await open_as(page, await room.player(), "/account")
    for language, name, words in [
        ("en", taken.upper(), "Another player has that name, or one that looks like it"),
        ("en", "Supp0rt", "That name is reserved"),
        ("el", taken.replace("A", "\N{GREEK CAPITAL LETTER ALPHA}"), "Άλλος παίκτης έχει αυτό"),
        ("el", "Διαχειριστής", "δεσμευμένο"),
    ]:
        await page.goto(f"/account?lang={language}")
        await page.locator("#name input").fill(name)
        await page.locator("#name input").press("Enter")
        await expect(page.locator("#notices")).to_contain_text(words)


async def test_a_player_hosts_a_table_and_a_friend_comes_by_its_link(url, room, page, new_page):
    await room.open_table(small_blind=19)
    ann, bob = await room.player(), await room.player()
    await open_as(page, ann, "/")
    await button(page, "Private table").click()
    await (
        page.get_by_role("dialog")
        .get_by_label("Game")
        .select_option("Classic · €0.19 / €0.38 · 6 seats")
    )
    await button(page, "Open the table").click()
    link = await page.get_by_label("Invitation link").input_value()
    table = Table(room, page.url.rpartition("/")[2])

    friend = await new_page(url, SMALL_PHONE, locale="el-GR")
    await friend.goto(link)
    assert "/sign-in?next=%2Finvitations" in friend.url
    await open_as(friend, bob, f"/tables/{table.id}")
    await expect(friend.locator("#notices")).to_contain_text("Δεν υπάρχει τέτοιο τραπέζι")
    await friend.goto(link)
    await button(friend, "Αποδοχή πρόσκλησης").click()
    await expect(friend.locator("#guest-list bdi")).to_have_text([ann.id, bob.id])
    await expect(friend.locator("#invite")).to_be_empty()
    await friend.goto("/")
    await expect(friend.locator("#invitations")).to_contain_text(ann.id)
    assert await width_of(friend) == SMALL_PHONE["width"]
    await friend.locator("#invitations a").click()
    await expect(friend.locator("#guests")).to_be_visible()

    await page.reload()
    await button(page, "Remove").click()
    await button(page.get_by_role("dialog"), "Remove").click()
    await expect(friend.locator("#way-out")).to_be_visible()
    await friend.goto(link)
    await button(friend, "Αποδοχή πρόσκλησης").click()
    await expect(friend.locator("#notices")).to_contain_text("δεν ισχύει πια")
    assert await serious_faults(page) == []
    await button(page, "Close the table").click()
    await button(page.get_by_role("dialog"), "Close the table").click()
    await expect(page.locator("#guests")).to_be_hidden()


async def test_players_chat_as_text_and_mute_and_no_letter_makes_a_move(
    url, room, admin, page, new_page
):
    table, ann, bob = await heads_up(room)
    await open_as(page, ann, f"/tables/{table.id}")
    onlooker = await new_page(url, SMALL_PHONE, locale="el-GR")
    await onlooker.goto(f"/tables/{table.id}")
    said, field = page.locator("#chat-log .said"), page.get_by_label("Your message")

    await page.locator("#preferences").get_by_label("Keys").check()
    await expect(page.locator("#moves .MOVE_FOLD")).to_be_enabled()
    before = await table.state()
    await field.press_sequentially("fcr 1")
    await field.press("Enter")
    async with sdk_of(room, bob) as client:
        await expect(said).to_have_text(["fcr 1"])
        rude = await client.chat.send(table.id, MARKUP)
        await client.chat.send(table.id, "ω" * 200)
    everything = ["fcr 1", MARKUP, "ω" * 200]
    await expect(said).to_have_text(everything)
    await expect(field).to_be_empty()
    assert await table.state() == before
    await expect(onlooker.locator("#chat-log .said")).to_have_text(everything)
    await expect(onlooker.locator("#chat-form")).to_be_hidden()
    assert await width_of(onlooker) == SMALL_PHONE["width"]

    await admin.chat.remove(rude, "abuse")
    await expect(said).to_have_count(2)
    assert await serious_faults(page) == []
    await button(page, "Mute").click()
    await expect(said).to_have_text(["fcr 1"])
    await page.reload()
    await page.get_by_text("Muted players").click()
    await button(page, "Unmute").click()
    await expect(said).to_have_count(2)

    await admin.chat.bar(ann.id, "spam")
    await field.fill("hello?")
    await field.press("Enter")
    await expect(page.locator("#chat-problem")).to_contain_text("barred you from chat")
    await expect(field).to_have_value("hello?")


async def test_the_gateway_carries_a_tables_chat_on_a_socket_of_its_own(url, room):
    table, private = await room.game(), await room.open_table(private=True)
    ann = table.players[1]

    async def exchange(table_id, token, frame, until):
        address = f"{url.replace('http', 'ws')}/v1/chat?table_id={table_id}"
        async with connect(address, proxy=None) as socket:
            await socket.send(json.dumps({"token": token} if token else {}))
            await socket.recv()
            if frame:
                await socket.send(json.dumps(frame))
            while until not in (heard := json.loads(await socket.recv())):
                pass
            return heard

    hello = {"id": 7, "send": {"request_id": "1", "text": "hello"}}
    sent = await exchange(table.id, ann.token, hello, "id")
    (message,) = (await exchange(table.id, ann.token, None, "update"))["update"]["messages"]
    assert (sent["id"], sent["reply"]["message_id"]) == (7, message["message_id"])
    for table_id, token, frame, reason in [
        (table.id, ann.token, {"id": 1, "send": {"request_id": "2"}}, "INVALID_FIELD"),
        (table.id, ann.token, {"id": 1, "send": 5}, "INVALID_FIELD"),
        (table.id, ann.token, {"id": 1, "shout": {}}, "INVALID_FIELD"),
        (table.id, None, hello, "FORBIDDEN"),
        (table.id, room.token(Role.CASHIER), None, "FORBIDDEN"),
        (private.id, None, None, "TABLE_NOT_FOUND"),
        (private.id, ann.token, None, "TABLE_NOT_FOUND"),
    ]:
        refusal = (await exchange(table_id, token, frame, "error"))["error"]
        assert refusal["reason"] == f"ERROR_REASON_{reason}", frame
