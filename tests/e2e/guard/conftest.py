import pytest

from greekholdem.stack.local import throwaway_stack
from tests.support.reflected import reflected
from tests.support.room import enter


@pytest.fixture(scope="package")
async def abused():
    """A stack of the package's own, whose books nonsense may spoil."""
    async with throwaway_stack() as started:
        yield started


@pytest.fixture
async def room(abused):
    async with enter(abused) as entered:
        yield entered


@pytest.fixture
async def rpcs(abused):
    async with reflected(abused) as (found, _):
        yield found
