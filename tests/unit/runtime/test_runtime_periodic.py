"""Repeated work ends only when its own task is cancelled."""

import asyncio

import grpc
from grpc_health.v1 import health_pb2_grpc

from greekholdem.runtime.concurrency.periodic import repeat
from greekholdem.runtime.rpc.health import ask_health
from tests.support.stack import eventually


class SilentHealth(health_pb2_grpc.HealthServicer):
    def __init__(self):
        self.asked = 0

    async def Check(self, request, context):
        self.asked += 1
        await asyncio.Event().wait()


async def test_it_outlives_a_channel_that_is_closed_under_its_call():
    """As a node closes the link to one whose lease has lapsed, while it is probing it."""
    server, health, channels = grpc.aio.server(), SilentHealth(), []
    health_pb2_grpc.add_HealthServicer_to_server(health, server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()

    async def probe():
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
            channels.append(channel)
            await ask_health(channel)

    probing = asyncio.create_task(repeat("probing", probe, 0))
    try:
        await eventually(lambda: health.asked)
        await channels[0].close()
        await eventually(lambda: health.asked == 2 or probing.done())
        assert not probing.done()
    finally:
        probing.cancel()
        await asyncio.wait([probing])
        await server.stop(None)
    assert probing.cancelled()
