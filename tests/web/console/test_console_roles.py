"""Every page, in Chromium, for each role: who gets it, and what it offers them."""

import re
from urllib.parse import urlsplit

import pytest
from starlette.routing import compile_path

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import game_pb2 as game
from greekholdem.web.console import PAGES
from tests.support.browser import PHONE
from tests.support.console import MARKUP
from tests.support.hands import client_for
from tests.support.room import QUIET_TABLE, enter, new_id
from tests.support.staged_tournament import staged_tournament
from tests.web.players.test_web_access import serious_faults, width_of

STAFF = {Role.SUPPORT, Role.FINANCE, Role.AUDITOR, Role.ADMIN}
MONEY = STAFF - {Role.SUPPORT}
LOGS = {Role.AUDITOR, Role.ADMIN}
WHO = {
    **dict.fromkeys(
        [
            *(
                "",
                "search?q={player}",
                "charts/games",
                "alerts",
                "runbook/ServiceDown",
                "queues",
                "adjustments",
            ),
            *("withdrawals", "stuck-credits", "incidents", "flags", "jackpots", "rakeback"),
            *("promotions", "operators", "operators/calls?operator=house", "site", "templates"),
            *("templates?id={template}", "tournaments", "tournaments/{tournament}"),
            *("tournament-templates", "tables/{table}", "tables/{table}/live"),
            *("tables/{table}/hands/1", "tables/{table}/sittings/1", "transactions/1"),
            "players?id={player}",
            *(
                f"players/{part}?id={{player}}"
                for part in (
                    "statement",
                    "sittings",
                    "hands",
                    "tournaments",
                    "protection",
                    "rakeback",
                )
            ),
        ],
        STAFF,
    ),
    **dict.fromkeys(["cases", "cases/{case}", "links"], STAFF | {Role.INTEGRITY}),
    **dict.fromkeys(["books", "charts/money", "incidents/halts/{table}"], MONEY),
    **dict.fromkeys(["reports/balances", "reports/revenue", "reports/rake"], MONEY),
    "chat?id={player}": {Role.SUPPORT, Role.ADMIN, Role.INTEGRITY},
    "operators/statement?operator=house": MONEY,
    **dict.fromkeys(["staff-log/tables", "staff-log/wallet"], LOGS),
}
NO_PAGES = {
    "/status",
    "/players/export",
    "/tables/{table_id}/hands/{hand}/receipt",
    "/incidents/flags/{flag_id}",
}
OF_EVERYONE = {"verify"}
FORMS = {
    Role.SUPPORT: {
        *("bar", "note", "adjust", "promotion", "name", "end-tokens", "limit", "reality-check"),
        *(
            "time-out",
            "exclude",
            "suspend",
            "freeze",
            "confirm",
            "dismiss",
            "link",
            "add",
            "remove",
        ),
    },
    Role.FINANCE: {
        *("note", "adjust", "freeze", "approve", "reject", "seed", "plan", "rakeback", "fund"),
        "compare",
    },
    Role.AUDITOR: {"compare"},
    Role.INTEGRITY: {"confirm", "dismiss", "link", "cards", "add", "remove", "bar"},
}


@pytest.fixture(scope="module")
async def addresses(web_stack):
    """Of a room in which every page has something to show."""
    async with (
        enter(web_stack) as room,
        client_for(web_stack, Role.ADMIN, "someone") as admin,
        client_for(web_stack, Role.FINANCE, "someone") as finance,
        staged_tournament(room, max_entrants=9) as tournament,
    ):
        table = await room.open_table(name="W" * 60)
        await table.call("PauseTable", table.admin, reason="so that three are dealt in")
        for _ in range(3):
            await table.seat(await room.player())
        await table.call("ResumeTable", table.admin, reason="a test")
        await table.check_down()
        player, other, _ = table.players.values()
        await table.close()
        await table.settled()
        await admin.names.set(MARKUP, player.id, reason="a test")
        await admin.integrity.link([player.id, other.id], MARKUP)
        await admin.wallet.accounting.propose_adjustment(player.id, "EUR", 5, MARKUP, key=new_id())
        await finance.wallet.rewards.fund("welcome", "EUR", 500, "a test", key=new_id())
        template, config = new_id(), game.TableConfig(**QUIET_TABLE)
        await admin.lobby.put_template(template, config, retired=True)
        async with client_for(web_stack, Role.PLAYER, other.id) as reporter:
            await reporter.integrity.report(table.id, 1, MARKUP)
        [case] = [each async for each in admin.integrity.cases(player.id)]
        names = {"player": player.id, "table": table.id, "case": case.case_id}
        names |= {"template": template, "tournament": tournament.id}
        yield {path: f"/console/{path.format(**names)}" for path in WHO}


def test_this_file_knows_every_page():
    paths = ["/" + re.sub("{.*?}", "1", path).partition("?")[0] for path in WHO]
    untried = {p.path for p in PAGES if not any(map(compile_path(p.path)[0].match, paths))}
    assert untried == NO_PAGES


@pytest.mark.parametrize("role", [*sorted(STAFF), Role.INTEGRITY])
async def test_a_role_gets_its_own_pages_and_forms_and_no_others(desk, addresses, role):
    page, offered = await desk(role, subject=new_id()), set()
    for path, address in addresses.items():
        response = await page.goto(address)
        allowed = role in WHO[path] or not path  # The first page leads to one that is theirs.
        assert response.status == (200 if allowed else 403), path
        assert ("needs the role" in await page.inner_text("main")) != allowed, path
        assert not await page.locator("main img").count(), path
        links = "links => links.map(link => link.getAttribute('href'))"
        offered |= {*await page.locator("#menu a, a.button[href^='/']").evaluate_all(links)}
    forms = {}
    for href in sorted(offered):
        verb = re.search("[?&]do=([a-z-]+)", href)
        forms[re.sub("[0-9a-f]{12,}|[0-9]+", "", urlsplit(href).path), verb and verb[1]] = href
    for href in forms.values():
        assert (await page.request.get(href)).status == 200, href
    verbs = {verb for _, verb in forms if verb} - OF_EVERYONE
    if role == Role.ADMIN:
        assert verbs >= FORMS[Role.SUPPORT] | FORMS[Role.FINANCE] - {"fund"} | {"stop", "erase"}
        assert verbs.isdisjoint({"fund", "cards"})
    else:
        assert verbs == FORMS[role]


async def test_every_page_fits_a_phone_and_axe_finds_nothing_serious(desk, addresses):
    page = await desk(Role.ADMIN)
    await page.set_viewport_size(PHONE)
    forms = ["/console/templates?do=new", "/console/site?do=rules"]
    for address in [*addresses.values(), *forms]:
        await page.goto(address)
        assert await width_of(page) == PHONE["width"], address
    # These have every part that the others are made of.
    kinds = "", "queues", "players?id={player}", "tables/{table}/hands/1", "reports/revenue"
    for address in [*map(addresses.get, kinds), forms[0]]:
        await page.goto(address)
        assert await serious_faults(page) == []
    await page.get_by_role("button", name="Menu").click()
    await page.get_by_role("link", name="Staff log").click()
    await page.wait_for_url("/console/staff-log/tables")
