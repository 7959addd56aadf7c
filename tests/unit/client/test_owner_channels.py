"""Which hinted addresses may be sent a token."""

import asyncio
from contextlib import asynccontextmanager

import grpc
import pytest
from grpc_health.v1 import health, health_pb2_grpc

from greekholdem.client.connection import owner_channels
from greekholdem.client.connection.owner_channels import OwnerChannels
from greekholdem.runtime.rpc.health import ask_health
from greekholdem.runtime.tls.authority import issue, new_authority


@pytest.mark.parametrize(
    ("given", "hint", "by_mesh", "followed"),
    [
        (["localhost:1"], "127.0.0.1:2", False, True),
        (["localhost:1"], "node.example:2", False, False),
        (["room.example:1"], "127.0.0.1:2", False, False),
        (["room.example:1"], "node.example:2", False, False),
        (["room.example:1", "Node.example:1"], "node.example:2", False, True),
        (["room.example:1"], "node.example:2", True, True),
        *((["localhost:1"], bad, True, False) for bad in ("node", "unix:/tmp/a:1", "a:1,b:2")),
    ],
)
def test_with_no_tls_a_token_goes_no_further_than_it_would_have(
    monkeypatch, given, hint, by_mesh, followed
):
    monkeypatch.setattr(owner_channels, "open_channel", lambda addresses: addresses)
    channel = OwnerChannels(given, None, tls_by_mesh=by_mesh).acquire(hint)
    assert channel == ([hint] if followed else None)


@asynccontextmanager
async def serving(pair):
    server, servicer = grpc.aio.server(), health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(servicer, server)
    if pair:
        tls = grpc.ssl_server_credentials([(pair.key_pem, pair.certificate_pem)])
    port = (
        server.add_secure_port("127.0.0.1:0", tls)
        if pair
        else server.add_insecure_port("127.0.0.1:0")
    )
    await server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        await server.stop(None)


@pytest.mark.parametrize(
    ("given", "server_name", "certified", "trusted"),
    [
        (["room.example:443"], None, "room.example", True),
        (["room.example:443"], None, "127.0.0.1", False),
        (["room.example:443"], None, "room.example by another authority", False),
        (["room.example:443"], None, None, False),
        (["room.example:443", "127.0.0.1:443"], None, "127.0.0.1", True),
        (["room.example:443"], "api.example", "api.example", True),
        (["127.0.0.1:443"], "api.example", "127.0.0.1", False),
    ],
)
async def test_with_tls_a_hinted_server_must_prove_a_name_that_the_client_was_given(
    given, server_name, certified, trusted
):
    authority = new_authority()
    name, _, other = (certified or "").partition(" ")
    pair = name and issue(new_authority() if other else authority, [name], 1, may_call=False)
    tls = grpc.ssl_channel_credentials(authority.certificate_pem)
    channels = OwnerChannels(given, tls, server_name)
    async with serving(pair) as address:
        asking = ask_health(channels.acquire(address))
        (outcome,) = await asyncio.gather(asking, return_exceptions=True)
        await channels.close()
    assert outcome is None if trusted else outcome.code() is grpc.StatusCode.UNAVAILABLE


async def test_streams_share_a_channel_until_the_last_lets_it_go():
    async with serving(None) as address:
        channels = OwnerChannels([address], None)
        channel = channels.acquire(address)
        assert channels.acquire(address) is channel
        channels.release(address)
        await ask_health(channel)
        channels.release(address)
        assert channels.acquire(address) is not channel
        await channels.close()
        with pytest.raises(grpc.aio.UsageError):
            await ask_health(channel)
