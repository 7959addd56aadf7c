from contextlib import AsyncExitStack

import pytest

from greekholdem.client import Client
from greekholdem.runtime.auth.roles import Role
from tests.support.commands import GREEKHOLDEM, run
from tests.support.parlour import open_parlour
from tests.support.room import enter


@pytest.fixture(scope="package")
async def parlour():
    with pytest.MonkeyPatch.context() as monkeypatch:
        async with open_parlour(monkeypatch) as opened:
            yield opened


@pytest.fixture
def clock(parlour):
    return parlour.clock


@pytest.fixture
async def client(parlour):
    """Makes an SDK client for a role, on either node."""
    running = parlour.stack.running
    async with AsyncExitStack() as clients:

        def connect(role, subject=None):
            token = running.issuer.token(subject or f"test-{role}", role)
            made = Client(
                tables=running.table_addresses, wallets=running.wallet_addresses, token=token
            )
            clients.push_async_callback(made.close)
            return made

        yield connect


@pytest.fixture
def admin(client):
    return client(Role.ADMIN)


@pytest.fixture
async def room(parlour, admin):
    """Afterwards the site is as it was, every table is retired, and the books must balance."""
    async with enter(parlour.stack) as entered:
        yield entered
        site = await admin.site.get()
        if site.stopped:
            await admin.site.restart("the test is over")
        if rules := [field.name for field, _ in site.ListFields() if field.number > 2]:
            await admin.site.set_rules("the test is over", **dict.fromkeys(rules, 0))
        async for listed in admin.tables():
            await admin.close_table(listed.table_id, "the test is over", retire=True)
        assert not (await admin.reconcile()).problems


@pytest.fixture
def command(parlour):
    """Runs `greekholdem` on the stack."""
    return lambda *words: run(*GREEKHOLDEM, *words, "--data", parlour.stack.data_dir)
