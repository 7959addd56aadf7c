"""Mozilla's own Firefox, which Playwright cannot drive, by the standard WebDriver BiDi."""

import asyncio
import json
import shutil
from contextlib import asynccontextmanager, suppress

from websockets.asyncio.client import connect

from tests.support.browser import found_or_skip
from tests.support.stack import eventually

TAB, ENTER = "\ue004", "\ue007"
# The middle of the first that has this text, if nothing covers it.
_MIDDLE = """(selector, text) => {
  const found = [...document.querySelectorAll(selector)].find((it) => it.innerText.includes(text));
  if (!found) return null;
  found.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = found.getBoundingClientRect();
  const at = { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
  return found.contains(document.elementFromPoint(at.x, at.y)) ? JSON.stringify(at) : null;
}"""


class Refused(Exception):
    pass


class Firefox:
    def __init__(self, socket):
        self._socket, self.tab = socket, None

    async def ask(self, method, **params):
        await self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(await self._socket.recv())
        if answer["type"] != "success":
            raise Refused(answer)
        return answer["result"]

    async def goto(self, url):
        await self.ask("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    async def see(self, selector, text=""):
        """Waits for it, and gives its place."""
        call = {
            "expression": f"({_MIDDLE})(...{json.dumps([selector, text])})",
            "awaitPromise": False,
        }

        async def place():
            with suppress(Refused):  # as it may be while a page loads
                found = await self.ask("script.evaluate", target={"context": self.tab}, **call)
                return found.get("result", {}).get("value")

        return json.loads(await eventually(place, every_s=0.1))

    async def click(self, selector, text=""):
        move = {"type": "pointerMove", **await self.see(selector, text)}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        await self._perform("pointer", [move, *press])

    async def type(self, text):
        kinds = "keyDown", "keyUp"
        await self._perform("key", [{"type": kind, "value": key} for key in text for kind in kinds])

    async def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        await self.ask("input.performActions", context=self.tab, actions=[source])


@asynccontextmanager
async def firefox(profile):
    path = found_or_skip(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    flags = "--headless", "--remote-debugging-port=0", "--profile", profile
    process = await asyncio.create_subprocess_exec(path, *flags)
    try:
        file = profile / "WebDriverBiDiServer.json"
        port = json.loads(await eventually(lambda: file.exists() and file.read_text()))["ws_port"]
        async with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:
            driver = Firefox(socket)
            await driver.ask("session.new", capabilities={})
            driver.tab = (await driver.ask("browsingContext.create", type="tab"))["context"]
            yield driver
    finally:
        process.terminate()
        await process.wait()
