"""The development login, other sites, and users' text."""

import re
import string

import httpx
import pytest
from playwright.async_api import expect

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import SetupError
from greekholdem.stack.folder import DataFolder
from greekholdem.v1.game_pb2 import MOVE_FOLD
from greekholdem.web.dev.login import open_dev_login
from greekholdem.web.http.language import WORDS
from greekholdem.web.http.rendering import ROOT
from tests.support.hands import client_for
from tests.support.web import deployed_web, other_site, sign_in, web_settings

MARKUP = "<img src=x onerror=alert(1)></script>{amount}"

GREET = """(url) => new Promise((resolve) => {
  const socket = new WebSocket(`${url.replace("http", "ws")}/v1/play`);
  socket.onopen = () => socket.send("{}");
  socket.onmessage = ({data}) => resolve(JSON.parse(data));
  socket.onclose = () => resolve("refused");
})"""


def http(url, **headers):
    return httpx.AsyncClient(base_url=url, headers={"origin": url} | headers, trust_env=False)


async def test_production_has_no_dev_login(web_stack, new_page):
    async with deployed_web(web_stack) as url, http(url) as client:
        for path in "/local/guest", "/local/staff":
            assert (await client.post(path)).status_code == 404
        assert (await client.get("/api/tables")).status_code == 401
        page = await new_page(url)
        await page.goto("/")
        await expect(page.get_by_text("Sign in to see the tables.")).to_be_visible()
        await expect(page.get_by_role("button")).to_have_count(0)
        await page.goto("/tables/any")
        await expect(page).to_have_url("/sign-in?next=%2Ftables%2Fany")


@pytest.mark.parametrize(
    "deployed",
    [
        {"listen": "0.0.0.0:0"},
        {"web_url": "https://poker.example.com"},
        {"table_address": "tables.example.com:7000"},
        {"wallet_address": "wallets.example.com:7000"},
        {"jwt_roles": "groups=staff:admin"},
        {"tls_by_mesh": True},
    ],
    ids=lambda deployed: next(iter(deployed)),
)
def test_a_deployment_refuses_to_start_with_the_dev_login_key(web_stack, deployed):
    key = {"local_issuer_key_file": DataFolder(web_stack.data_dir).issuer_key}
    assert open_dev_login(web_settings(web_stack, **key))
    with pytest.raises(SetupError, match="for the local stack alone"):
        open_dev_login(web_settings(web_stack, **key, **deployed))


async def test_another_site_cannot_act_with_a_players_cookie(url, room, browser):
    player = await room.player()
    async with other_site() as site, await browser.new_context(base_url=url) as context:
        page = await context.new_page()
        await sign_in(page, player.token)
        assert (await page.evaluate(GREET, url))["player_id"] == player.id
        await page.goto(site.url)
        assert await page.evaluate(GREET, url) == "refused"
        read = "(url) => fetch(url, {credentials: 'include'}).then(() => 'read', () => 'unread')"
        assert await page.evaluate(read, f"{url}/api/balance") == "unread"
        for path in "/local/guest", "/local/staff", "/sign-out", "/sign-in":
            await page.goto(site.url)
            await page.set_content(f'<form method="post" action="{url}{path}"><button>Go</button>')
            async with page.expect_navigation() as navigation:
                await page.get_by_role("button").click()
            assert (await navigation.value).status == 403
    assert (await player.balance()).available == 10_000


async def test_an_allowed_origin_signs_a_player_in_but_cannot_spend_the_cookie(
    web_stack, room, browser
):
    async with (
        other_site() as site,
        deployed_web(web_stack, allowed_origins=site.url) as url,
        await browser.new_context(base_url=url) as context,
    ):
        page = await context.new_page()
        await page.goto(site.url)
        await page.set_content(f'<form method="post" action="{url}/sign-in"><input name="token">')
        await page.get_by_role("textbox").fill(room.token(Role.PLAYER))
        await page.get_by_role("textbox").press("Enter")
        await expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        await page.goto(site.url)
        assert (await page.evaluate(GREET, url))["error"]["message"] == "sign in first"


async def test_no_other_host_name_is_answered_and_no_page_may_be_framed(url):
    async with http(url, host="rebound.example.com") as client:
        assert (await client.get("/")).status_code == 421
    async with http(url) as client:
        assert (
            "frame-ancestors 'none'" in (await client.get("/")).headers["content-security-policy"]
        )


async def test_signing_in_leads_only_to_our_own_pages(url, room):
    async with http(url) as client:
        for wanted in "//example.com", "/\\example.com", "https://example.com", "/\t/example.com":
            form = {"token": room.token(Role.PLAYER), "next": wanted}
            assert (await client.post("/sign-in", data=form)).headers["location"] == "/"


async def test_a_page_cannot_load_from_another_host(url, browser):
    load = """(url) => Promise.allSettled([
      fetch(url, {mode: "no-cors"}), import(url), Object.assign(new Image(), {src: url}).decode()
    ])"""
    async with other_site() as site, await browser.new_context() as context:
        page = await context.new_page()
        await page.goto(url)
        await page.evaluate(load, f"{site.url}/elsewhere")
        await page.goto(f"{site.url}/on-purpose")
    assert "/elsewhere" not in site.requests
    assert "/on-purpose" in site.requests


def test_no_file_names_another_host_or_writes_markup():
    files = [file for kind in ("js", "css", "html") for file in ROOT.rglob(f"*.{kind}")]
    banned = re.compile(r"https?://(?!www\.w3\.org/2000/svg)|(inner|outer|insertAdjacent)HTML")
    assert len(files) > 30
    assert [file.name for file in files if banned.search(file.read_text())] == []


async def test_names_stay_text(web_stack, room, page):
    table = await room.game(name=MARKUP)
    for player in table.players.values():
        async with client_for(web_stack, Role.PLAYER, player.id) as client:
            await client.names.set(MARKUP)
    await page.goto("/")
    await page.get_by_role("cell").get_by_role("link", name=MARKUP).click()
    await expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    await expect(page.locator(".name")).to_have_text([MARKUP, MARKUP])
    await table.call("PauseTable", table.admin, reason="to keep the result on view")
    await table.act(MOVE_FOLD)
    await expect(page.locator(".won")).to_have_text(f"\u2068{MARKUP}\u2069 wins €0.04")
    await expect(page.locator("main img")).to_have_count(0)

    await sign_in(page, room.token(Role.PLAYER, MARKUP))
    await page.goto("/tables/%3C!--%3Cimg%20src=x%3E")
    await expect(page.get_by_role("alert")).not_to_be_empty()
    await expect(page.locator("main img")).to_have_count(0)


async def test_a_bad_look_up_is_refused_by_name(url):
    async with http(url) as client:
        for path, status in (
            ("/api/receipt?table_id=x&hand=-1", 400),
            ("/api/receipt?table_id=%00&hand=1", 400),
            ("/api/names?player_id=%00", 400),
            ("/api/tables?order=luck", 400),
            ("/api/tables?small_blind=1,5", 400),
            ("/api/tables?name=%ff%00", 400),
            ("/hands/x/y", 400),
            ("/sign-in/oidc", 404),
            *((f"/api/{name}", 401) for name in ("balance", "hands", "protection", "seats")),
        ):
            response = await client.get(path)
            assert response.status_code == status, path
            assert response.json()["error"]["message"]


def test_both_languages_have_the_same_words_and_blanks():
    def blanks(words):
        parse = string.Formatter().parse
        return {key: {part[1] for part in parse(text)} - {None} for key, text in words.items()}

    assert blanks(WORDS["el"]) == blanks(WORDS["en"])
    scripts = "".join(file.read_text() for file in (ROOT / "static/play").rglob("*.js"))
    assert set(re.findall(r'say\("(\w+)"', scripts)) <= WORDS["en"].keys()
