"""These tests start or break whole stacks."""

import pytest

from greekholdem.stack.local import throwaway_stack


@pytest.fixture(scope="module")
async def cluster():
    """A stack of the module's own to break: two table nodes, short leases and a short backlog."""
    settings = {"GREEKHOLDEM_LEASE_S": "2", "GREEKHOLDEM_MAX_UNSETTLED": "4"}
    async with throwaway_stack(table_nodes=2, extra_env={"table": settings}) as started:
        yield started
