"""More servers: a web service without the development login, and another site."""

import asyncio
import contextlib
from dataclasses import dataclass, field

from greekholdem.stack.folder import DataFolder
from greekholdem.web.main import serving
from greekholdem.web.settings import WebSettings


def web_settings(stack, **changes):
    running = stack.running
    settings = {
        "listen": "127.0.0.1:0",
        "jwt_issuer": running.issuer.issuer,
        "jwt_audience": running.issuer.audience,
        "jwt_public_key_file": DataFolder(stack.data_dir).issuer_public_key,
        "table_address": ",".join(running.table_addresses),
        "wallet_address": ",".join(running.wallet_addresses),
    }
    return WebSettings(**settings | changes)


@contextlib.asynccontextmanager
async def deployed_web(stack, **changes):
    """The web service as an operator runs it, inside the test's process. Yields its URL."""
    async with serving(web_settings(stack, **changes)) as address:
        yield f"http://{address}"


@dataclass
class OtherSite:
    url: str = ""
    requests: list = field(default_factory=list)


@contextlib.asynccontextmanager
async def other_site():
    """An empty page on another port: another origin, whose requests still carry our cookies."""
    site = OtherSite()

    async def answer(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, OSError):
            site.requests.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
            writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<body></body>")

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    with contextlib.closing(server):
        site.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield site


async def sign_in(page, token):
    await page.goto("/sign-in")
    await page.locator("[name=token]").fill(token)
    await page.locator("[name=token]").press("Enter")
    await page.wait_for_url("/")


async def open_as(page, player, path):
    """Signs in as the operator's site does, and goes to `path`."""
    origin = (await page.request.get("/healthz")).url.removesuffix("/healthz")
    form = {"token": player.token}
    await page.request.post("/sign-in", form=form, headers={"origin": origin}, max_redirects=0)
    await page.goto(path)


async def heads_up(room, buy_in=5000, **config):
    """The first hand of no limit at 0.50/1.00, with the player who is to act and the other."""
    terms = {"small_blind": 50, "structure": "STRUCTURE_NO_LIMIT"} | config
    table = await room.game(buy_in=buy_in, **terms)
    first = (await table.turn()).seat
    return table, table.players[first], table.players[3 - first]


async def deal_no_more(table):
    await table.call("PauseTable", table.admin, reason="one hand is enough")


def button(page, name):
    return page.get_by_role("button", name=name)
