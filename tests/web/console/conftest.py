from contextlib import AsyncExitStack

import httpx
import pytest

from tests.support.console import sign_in
from tests.support.room import enter


@pytest.fixture
async def room(web_stack):
    async with enter(web_stack) as entered:
        yield entered


@pytest.fixture
async def console(page):
    """A browser that has used the development login."""
    await page.goto("/console/")
    await page.get_by_role("button", name="Enter as the operator").click()
    await page.wait_for_url("/console/")
    return page


@pytest.fixture
def desk(new_page, room):
    """`await desk(role)` is another browser, of someone who has only those roles."""

    async def open_for(*roles, subject=None):
        page = await new_page(room.stack.running.web_url)
        return await sign_in(page, room, *roles, subject=subject)

    return open_for


@pytest.fixture
async def staff(room):
    """`await staff(role)` is an HTTP client that has signed in with a token of that one role."""
    url = room.stack.running.web_url
    async with AsyncExitStack() as clients:

        async def client_for(role):
            client = httpx.AsyncClient(
                base_url=url, headers={"Origin": url}, trust_env=False, timeout=None
            )
            await clients.enter_async_context(client)
            await client.post("/sign-in", data={"token": room.token(role), "next": "/console/"})
            return client

        yield client_for
