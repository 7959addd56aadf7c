import time

import pytest

from tests.support.wallet_driver import running_wallet


@pytest.fixture(scope="session")
async def wallet(tmp_path_factory, new_database, redis_url):
    """A wallet that other tests use too. Names from `unique` keep them apart."""
    folder = tmp_path_factory.mktemp("wallet")
    async with running_wallet(folder, await new_database(), redis_url) as wallet:
        yield wallet


@pytest.fixture
async def own_wallet(tmp_path, new_database, redis_url):
    """A wallet on an empty database, for a test that damages it."""
    async with running_wallet(tmp_path, await new_database(), redis_url) as wallet:
        yield wallet


@pytest.fixture
async def twin(wallet, tmp_path, redis_url):
    async with running_wallet(tmp_path, wallet.database_url, redis_url) as twin:
        yield twin


class Clock:
    def __init__(self, wallet):
        self._wallet = wallet
        self.now_ms = time.time_ns() // 1_000_000

    async def advance(self, ms):
        self.now_ms += ms
        await self._wallet.set_clock(self.now_ms)


@pytest.fixture
async def clock(wallet):
    """Stops the time for `wallet` and `twin`."""
    clock = Clock(wallet)
    await clock.advance(0)
    yield clock
    await wallet.set_clock(None)
