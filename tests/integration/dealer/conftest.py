import asyncpg
import pytest

from greekholdem.dealer.keys import ensure_keys
from greekholdem.fairness import PublicKeys
from tests.support.dealers import Steps, running_dealer


@pytest.fixture(scope="module")
async def database_url(new_database):
    return await new_database()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dealer")


@pytest.fixture(scope="module")
async def dealer(folder, database_url, redis_url):
    async with running_dealer(folder, database_url, redis_url) as client:
        yield client


@pytest.fixture(scope="module")
async def rival(folder, database_url, redis_url):
    """A second dealer, on the same database and keys."""
    async with running_dealer(folder, database_url, redis_url) as client:
        yield client


@pytest.fixture(scope="module")
async def sql(dealer, database_url):
    connection = await asyncpg.connect(database_url, server_settings={"search_path": "dealer"})
    yield connection
    await connection.close()


@pytest.fixture
def keys(folder):
    return PublicKeys.from_pem(ensure_keys(folder / "keys").read_text())


@pytest.fixture
def table():
    return Steps()
