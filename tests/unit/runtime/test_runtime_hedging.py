import asyncio
import itertools

import pytest

from greekholdem.runtime.concurrency.hedging import LEAST_DELAY_S, MAX_COPIES, Hedger
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.timing import now


class Servers:
    """Taken in turn. Each answers after its delay, or fails after a negative one."""

    def __init__(self, *delays_s):
        self._delays_s = itertools.cycle(delays_s)
        self.calls = self.open = 0

    async def send(self):
        self.calls, self.open, delay_s = self.calls + 1, self.open + 1, next(self._delays_s)
        try:
            await asyncio.sleep(abs(delay_s))
        finally:
            self.open -= 1
        if delay_s < 0:
            raise ConnectionError
        return delay_s


@in_virtual_time
async def test_a_call_to_a_frozen_server_is_answered_by_the_next_and_then_given_up():
    servers = Servers(1000, 1000, 0.01)  # Another call has taken the sound server's turn.
    assert await Hedger().call(servers.send) == 0.01
    assert now() == pytest.approx(LEAST_DELAY_S + 0.01)
    await asyncio.sleep(0)
    assert (servers.calls, servers.open) == (3, 0)


@in_virtual_time
async def test_servers_that_are_all_slow_soon_get_no_copies():
    hedger, servers = Hedger(), Servers(1)
    for _ in range(15):
        await hedger.call(servers.send)
    before = servers.calls
    await hedger.call(servers.send)
    assert servers.calls == before + 1


@in_virtual_time
async def test_a_call_fails_only_when_all_its_copies_have():
    assert await Hedger().call(Servers(0.3, -0.01, -0.01).send) == 0.3
    for servers, calls in (Servers(-0.01), 1), (Servers(-100), MAX_COPIES):
        with pytest.raises(ConnectionError):
            await Hedger().call(servers.send)
        assert servers.calls == calls
