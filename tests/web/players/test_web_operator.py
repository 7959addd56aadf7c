"""The example operator, from its sign-in page to its statement."""

import asyncio
import json
import sqlite3
import urllib.request
from contextlib import asynccontextmanager, closing
from functools import partial

import pytest
from playwright.async_api import expect

from greekholdem.client import TournamentConfig
from greekholdem.client.bots import Plan, play, play_tournament
from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.local import throwaway_stack
from greekholdem.stack.services import answers_http
from tests.support.commands import GREEKHOLDEM, run, started
from tests.support.hands import client_for, venue_of
from tests.support.manual import ROOT
from tests.support.production import settled_books
from tests.support.room import enter
from tests.support.servers import free_port
from tests.support.stack import eventually

PLAY_MONEY = 1_000_000
LEVELS = [{"small_blind": 100, "duration_ms": 10_000}]


class Example:
    def __init__(self, stack, port, folder):
        self.stack, self.port, self.url = stack, port, f"http://127.0.0.1:{port}"
        self.file = folder / "operator.sqlite"

    @asynccontextmanager
    async def running(self):
        flags = "--stack", self.stack.data_dir, "--database", self.file, "--port", self.port
        async with started(ROOT / "examples/operator/app.py", *flags):
            await eventually(partial(answers_http, f"127.0.0.1:{self.port}", "/"))
            yield

    def rows(self, query):
        with closing(sqlite3.connect(self.file)) as db:
            return db.execute(query).fetchall()

    async def statement(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return await asyncio.to_thread(lambda: opener.open(f"{self.url}/statement.csv").read())

    async def command(self, *words):
        ended = await run(*GREEKHOLDEM, *words, "--data", self.stack.data_dir, "--json")
        assert ended.out, ended.err
        return ended.code, json.loads(ended.out)


@pytest.fixture(scope="module")
async def example(tmp_path_factory):
    with free_port() as port:
        url = f"http://127.0.0.1:{port}"
        urls = {"operator_wallet": f"{url}/wallet", "operator_webhooks": f"{url}/webhooks"}
        async with throwaway_stack(web=True, **urls) as stack:
            yield Example(stack, port, tmp_path_factory.mktemp("operator"))


async def test_its_balances_are_right_after_cash_games_and_a_tournament(example, tmp_path):
    venue = venue_of(example.stack)
    terms = {"currency": "EUR", "structure": "no-limit", "seats": 6, "starting_stack": 500}
    config = TournamentConfig(**terms, buy_in=1000, fee=100, max_entrants=6, levels=LEVELS)
    async with example.running():
        cash, tournament = await asyncio.gather(
            play(venue, Plan(tables=2, players=3, hands=20, rake_bps=500)),
            play_tournament(venue, config, 6),
        )
        books = await settled_books(venue)
        results = "SELECT data FROM events WHERE type = 'tournament.finished'"
        await eventually(lambda: len(example.rows(results)) == 6, every_s=0.1)
        (theirs := tmp_path / "theirs.csv").write_bytes(await example.statement())

    assert (cash.unaccounted, cash.rake > 0, tournament.fees) == (0, True, 600)
    assert (books.difference, list(books.problems), dict(books.owed_to_operators)) == (0, [], {})
    balances = dict(example.rows("SELECT player_id, balance FROM balances"))
    assert sum(balances.values()) == 12 * PLAY_MONEY - cash.rake - 600
    told = {each["player_id"]: each for each in (json.loads(r[0]) for r in example.rows(results))}
    for entry in tournament.places:
        assert balances[entry.player_id] == PLAY_MONEY - 1100 + entry.prize
        assert [told[entry.player_id][key] for key in ("place", "prize")] == [
            entry.place,
            entry.prize,
        ]

    [(today,)] = example.rows("SELECT date('now')")
    compare = partial(example.command, "operator", "compare", "house", "2020-01", "--to", today)
    code, compared = await compare(theirs)
    assert (code, compared["differences"], compared["ours"]) == (0, [], compared["theirs"])
    *kept, last = theirs.read_text().splitlines()
    theirs.write_text("\n".join(kept))
    code, compared = await compare(theirs)
    assert (code, [d["transaction_id"] for d in compared["differences"]]) == (1, [last[:36]])


async def test_it_keeps_every_promise_and_blocks_a_player_who_excludes_themselves(example):
    async with example.running(), client_for(example.stack, Role.PLAYER, "cy") as cy:
        await cy.wallet.protection.self_exclude(200 * 86_400_000)
        await eventually(lambda: example.rows("SELECT * FROM blocked") == [("cy",)], every_s=0.1)
        players = "--player", "tester", "--blocked-player", "cy"
        code, found = await example.command("operator", "check", f"{example.url}/wallet", *players)
    assert (code, found["broken"]) == (0, [])
    assert example.rows("SELECT balance FROM balances WHERE player_id = 'tester'") == [
        (PLAY_MONEY,)
    ]


async def test_a_page_shows_the_operators_balance_or_that_it_cannot_be_had(example, browser):
    url = example.stack.running.web_url
    async with enter(example.stack) as room, await browser.new_context() as context:
        table, page = await room.open_table(small_blind=50), await context.new_page()
        async with example.running():
            await page.goto(example.url)
            await page.get_by_label("Your name").fill("Ελένη <b>")
            await page.get_by_role("button", name="Sign in").click()
            await page.get_by_role("button", name="Play poker").click()
            await page.wait_for_url(f"{url}/**")
            await page.goto(f"{url}/tables/{table.id}")
            await expect(page.locator(".purse b")).to_have_text("€10,000.00")
            await page.get_by_role("button", name="Take a seat").click()
            await page.get_by_role("spinbutton").fill("45.67")
            await page.get_by_role("button", name="Buy in").click()
            await expect(page.locator(".purse b")).to_have_text("€9,954.33")
        await page.reload()
        await expect(page.locator(".purse b")).to_have_text("not available now")
