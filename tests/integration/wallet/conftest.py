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
