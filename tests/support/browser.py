"""Real Chromium, and a stack with the web service. tests/web/conftest.py offers these fixtures."""

import os
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from greekholdem.stack.local import throwaway_stack
from tests.support.stack import PATIENCE_S

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 844}
SHORT_PHONE = {"width": 390, "height": 664}
SMALL_PHONE = {"width": 360, "height": 640}

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def found_or_skip(path, name):
    needed = os.environ.get("GREEKHOLDEM_TEST_NEEDS_BROWSER")
    return path or (pytest.fail if needed else pytest.skip)(f"there is no {name} on PATH")


@pytest.fixture(scope="session")
async def browser():
    path = found_or_skip(find_chromium(), "Chromium")
    expect.set_options(timeout=PATIENCE_S * 1000)
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield launched
        await launched.close()


@pytest.fixture(scope="session")
async def web_stack():
    """`web_stack.running.web_url` is its front page."""
    async with throwaway_stack(web=True, prometheus=True) as started:
        yield started


@pytest.fixture
async def new_page(browser):
    """`await new_page(url)` opens a browser with no cookies, where paths are relative to `url`.

    The test fails if a script throws, or the page breaks its CSP or calls another host.
    """
    contexts, faults = [], []

    async def open_page(url, viewport=DESKTOP, **options):
        def check_console(message):
            if "Content Security Policy" in message.text:
                faults.append(message.text)

        def check_request(request):
            if not request.url.startswith((f"{url}/", "blob:")):
                faults.append(f"it asked for {request.url}")

        context = await browser.new_context(base_url=url, viewport=viewport, **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_S * 1000)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", check_console)
        context.on("request", check_request)
        return await context.new_page()

    yield open_page
    for context in contexts:
        await context.close()
    assert not faults


@pytest.fixture
async def page(new_page, web_stack):
    return await new_page(web_stack.running.web_url)
