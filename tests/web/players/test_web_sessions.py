"""Whose the browser is: signing in, staying signed in, and signing out."""

import asyncio
import contextlib
import json
import re
import time
from dataclasses import dataclass, field

import httpx
import jwt
import pytest
from playwright.async_api import expect
from websockets.asyncio.client import connect

from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.folder import DataFolder
from greekholdem.v1.game_pb2 import MOVE_FOLD
from tests.support.oidc import CLIENT_ID, CLIENT_SECRET, oidc_provider
from tests.support.stack import PATIENCE_S, eventually
from tests.support.web import button, deal_no_more, deployed_web, heads_up, open_as

STORED = "JSON.stringify(sessionStorage)"


@pytest.fixture
def ageing_token(web_stack):
    """A player's token that is due for renewal, and outlasts any wait of a test."""
    issuer, key = web_stack.running.issuer, DataFolder(web_stack.data_dir).issuer_key.read_bytes()

    def make(subject):
        claims = {"iss": issuer.issuer, "aud": issuer.audience, "sub": subject, "roles": ["player"]}
        times = {"iat": time.time() - 210, "exp": int(time.time() + 90)}
        return jwt.encode(claims | times, key, "EdDSA")

    return make


@dataclass
class RenewalSite:
    url: str = ""
    token: str = ""  # Without one, it is down.
    asked: list = field(default_factory=list)  # Each one's method and token.


@contextlib.asynccontextmanager
async def renewal_site():
    site = RenewalSite()

    async def answer(reader, writer):
        with contextlib.closing(writer):
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            site.asked += re.findall(r"^(\w+) .*Bearer (\S+)", head, re.DOTALL)
            status, body = 200 if site.token else 503, json.dumps({"token": site.token})
            writer.write(f"HTTP/1.0 {status} -\r\n\r\n{body}".encode())

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    with contextlib.closing(server):
        site.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/renew"
        yield site


async def cookie(page, name="player"):
    pattern = re.compile(rf"greekholdem-{name}-\d+")
    return next((c for c in await page.context.cookies() if pattern.fullmatch(c["name"])), {})


async def plays_on_with(token, page, table):
    """The page takes the token in mid-hand, on a new socket and with no page load."""
    await page.evaluate("window.samePage = true")

    async with page.expect_websocket():

        async def renewed():
            await page.clock.fast_forward(5000)
            return (await cookie(page))["value"] == token

        await eventually(renewed, every_s=0.5)
    await expect(page.get_by_text("about to end")).to_be_hidden()
    await button(page, "Fold").click()
    await table.until(lambda state: not state.pot)
    assert await page.evaluate("window.samePage")


async def test_signing_out_asks_about_seats_and_leaves_nothing_to_read(url, room, page):
    table, player, _ = await heads_up(room, name="Lido")
    queue = await room.game(seats=2, name="Agora")
    await deal_no_more(table)
    await queue.call("Wait", player)
    await open_as(page, player, f"/tables/{queue.id}")
    await expect(button(page, "Leave the waiting list")).to_be_visible()
    await page.goto(f"/tables/{table.id}")
    await expect(page.locator(".mine .card")).to_have_count(2)
    await expect(page.get_by_role("link", name=f"Account: {player.id}")).to_be_visible()
    card = f'\\"{(await table.view(player)).hole_cards.cards[0].text}\\"'
    assert card in await page.evaluate(STORED)

    copied = {"origin": url, "cookie": "{name}={value}".format(**await cookie(page))}
    gateway = f"{url.replace('http', 'ws')}/v1/play"
    async with (
        httpx.AsyncClient(base_url=url, headers=copied, trust_env=False) as thief,
        connect(gateway, additional_headers=copied, proxy=None) as socket,
    ):
        await socket.send("{}")
        assert json.loads(await socket.recv())["player_id"] == player.id
        assert (await thief.get("/api/balance")).status_code == 200

        await button(page, "Sign out").click()
        for words in "a seat at \u2068Lido", "waiting list of \u2068Agora", "it is folded":
            await expect(page.get_by_role("dialog")).to_contain_text(words)
        await button(page, "Leave and sign out").click()
        await expect(page.get_by_role("link", name="Sign in", exact=True)).to_be_visible()

        assert (await thief.get("/api/balance")).status_code == 401
        frames = (json.loads(frame) async for frame in socket)
        ended = await anext(frame["error"] async for frame in frames if "error" in frame)
        assert ended["message"] == "you have signed out"
    await page.wait_for_load_state()
    assert card not in await page.evaluate(STORED)
    assert not (await table.state()).pot
    assert not (await queue.state()).waiting_list

    await open_as(page, player, "/account")  # The operator may post the same token again.
    await expect(page.locator("#own-name")).to_have_text(player.id)


async def test_a_failed_sign_in_ends_the_last_players_and_says_why_in_greek(url, room, new_page):
    page, player = await new_page(url, locale="el-GR"), await room.player()
    await open_as(page, player, "/account")
    other = await page.context.new_page()
    for token, cause in (
        (room.token(Role.PLAYER, lifetime_s=-100), "Η σύνδεση απορρίφθηκε"),  # noqa: RUF001
        (room.token(Role.CASHIER), "δεν είναι λογαριασμός παίκτη"),
    ):
        await other.goto("/sign-in")
        await other.locator("[name=token]").fill(token)
        await other.locator("[name=token]").press("Enter")
        await expect(other.locator("#problem")).to_contain_text(cause)
        assert not await cookie(page)
    await expect(page).to_have_url("/sign-in?next=%2Faccount")
    await expect(page.get_by_role("alert")).to_contain_text("σύνδεσή σου έληξε")  # noqa: RUF001

    await open_as(page, player, "/account")
    await expect(other.locator("#own-name")).to_have_text(player.id)


async def test_the_operators_site_renews_a_token_in_mid_hand_and_is_told_of_a_sign_out(
    web_stack, room, new_page, ageing_token
):
    table, player, _ = await heads_up(room)
    await deal_no_more(table)
    async with renewal_site() as site, deployed_web(web_stack, token_renewal_url=site.url) as url:
        page, lasting = await new_page(url), player.token
        await page.clock.install()
        player.token = ageing_token(player.id)
        await open_as(page, player, f"/tables/{table.id}")
        await expect(page.get_by_role("alert")).to_contain_text("about to end")
        await expect(page.locator(".mine .card")).to_have_count(2)

        site.token = room.token(Role.PLAYER, "somebody-else")
        assert (await (await page.request.get("/api/session")).json())["player_id"] == player.id
        site.token = lasting
        await plays_on_with(lasting, page, table)
        assert set(site.asked) == {("POST", player.token)}
        assert (await table.facts("player_acted"))[-1].move == MOVE_FOLD

        name = (await cookie(page))["name"]
        site.token = ""  # The player is signed out even if it fails.
        await page.request.post("/sign-out", form={"next": "/"}, headers={"origin": url})
        assert (site.asked[-1], await cookie(page)) == (("DELETE", lasting), {})
        await page.close()

        site.asked.clear()
        for made_up in "made-up", room.token(Role.PLAYER, lifetime_s=-100):
            await page.context.add_cookies([{"name": name, "value": made_up, "url": url}])
            answer = await page.request.post(
                "/sign-out", form={"next": "/"}, headers={"origin": url}, max_redirects=0
            )
            assert (answer.status, await cookie(page), site.asked) == (303, {}, [])


async def test_players_and_staff_sign_in_by_openid_connect_and_stay_signed_in(
    web_stack, room, browser, ageing_token, monkeypatch
):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # The provider's own check.
    table, player, _ = await heads_up(room)
    await deal_no_more(table)
    tokens = {"boss": room.token(Role.ADMIN, "boss"), player.id: ageing_token(player.id)}

    async def sign_in_as(subject):
        await page.get_by_role("link", name="Continue with your account").click()
        await page.wait_for_url(f"{provider.issuer}/**")
        asked = page.url
        await page.get_by_label("User").fill(subject)
        await page.get_by_role("button", name="Authorize").click()
        return asked

    with oidc_provider(tokens.get) as provider:
        client = {"issuer": provider.issuer, "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
        settings = {f"{kind}oidc_{k}": v for kind in ("", "staff_") for k, v in client.items()}
        async with (
            deployed_web(web_stack, **settings) as url,
            await browser.new_context(base_url=url) as context,
        ):
            context.set_default_timeout(PATIENCE_S * 1000)
            page = await context.new_page()
            await page.clock.install()
            await page.goto(f"/tables/{table.id}")
            asked = await sign_in_as(player.id)
            assert ("code_challenge_method=S256" in asked, "prompt=" in asked) == (True, False)
            await expect(page.locator(".mine .card")).to_have_count(2)
            tokens[player.id] = player.token
            await plays_on_with(player.token, page, table)

            forged = await page.goto("/sign-in/callback?code=x&state=x")
            assert forged.status == 400
            await context.clear_cookies(name=(await cookie(page))["name"])  # It has expired.
            await page.goto("/account")
            await expect(page.locator("#own-name")).to_have_text(player.id)

            await button(page, "Sign out").click()
            await button(page, "Only sign out").click()
            await expect(page.get_by_text("Sign in to see the tables.")).to_be_visible()
            assert (await cookie(page, "player-refresh"), provider.refresh_tokens) == ({}, {})
            await page.goto("/account")
            assert "prompt=login" in await sign_in_as("boss")
            await expect(page.locator("#problem")).to_contain_text("needs the role player")

            await page.goto("/console/")
            await sign_in_as("boss")
            await expect(page.locator(".who bdi")).to_have_text("boss")
            await page.goto("/healthz")
            await context.clear_cookies(name=(await cookie(page, "staff"))["name"])
            racing = (context.request.get("/console/players") for _ in range(3))
            assert [answer.status for answer in await asyncio.gather(*racing)] == [200] * 3
            await page.goto("/console/players")
            await expect(page.locator(".who bdi")).to_have_text("boss")


async def test_signing_out_at_one_process_holds_at_another_until_a_new_sign_in(web_stack, room):
    player, stayer = await room.player(), await room.player()

    def headers(url, holder):
        return {"origin": url, "cookie": f"greekholdem-player-{httpx.URL(url).port}={holder.token}"}

    async def ask(url, method, path, holder, **form):
        async with httpx.AsyncClient(headers=headers(url, holder), trust_env=False) as http:
            return (await http.request(method, url + path, data=form)).status_code

    async def answers(url, holder, status):
        return await ask(url, "GET", "/api/session", holder) == status

    async with deployed_web(web_stack) as one, deployed_web(web_stack) as other:
        gateway = f"{other.replace('http', 'ws')}/v1/play"
        async with connect(
            gateway, additional_headers=headers(other, player), proxy=None
        ) as socket:
            await socket.send("{}")
            assert json.loads(await socket.recv())["player_id"] == player.id
            await ask(one, "POST", "/sign-out", player)
            frames = (json.loads(frame) async for frame in socket)
            ended = await anext(frame["error"] async for frame in frames if "error" in frame)
            assert ended["message"] == "you have signed out"
        await eventually(lambda: answers(other, player, 401))
        assert await answers(one, player, 401)
        assert await answers(other, stayer, 200)

        assert await ask(other, "POST", "/sign-in", player, token=player.token) == 303
        await eventually(lambda: answers(one, player, 200))
