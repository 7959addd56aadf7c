"""Celery reaches the same Redis as redis-py, checks it alike, and never fails in silence."""

import asyncio
import sys

import pytest
from kombu import transport
from redis.exceptions import RedisError

from greekholdem.runtime import task_queue
from greekholdem.runtime.bus import redis_client
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.tls.authority import issue, new_authority
from greekholdem.stack.redis_server import prepare_redis
from greekholdem.stack.supervisor import Supervised
from greekholdem.table.settlement.worker import QUEUE, Workers
from tests.support.commands import run
from tests.support.servers import free_port
from tests.support.stack import eventually


@pytest.fixture(scope="module")
async def secure_redis(tmp_path_factory):
    """Its URL, and the file of the authority that vouches for it as 127.0.0.1."""
    folder, authority = tmp_path_factory.mktemp("rediss"), new_authority()
    pair = issue(authority, ["127.0.0.1"], days=1, may_call=False)
    (folder / "redis.pem").write_bytes(pair.certificate_pem + pair.key_pem)
    (folder / "ca.crt").write_bytes(authority.certificate_pem)
    with free_port() as port, free_port() as tls_port:
        program, _ = await prepare_redis(folder / "redis.conf", port, "pass;word")
        with (folder / "redis.conf").open("a") as config:
            config.write(f"tls-port {tls_port}\ntls-auth-clients no\n")
            config.write("tls-cert-file redis.pem\ntls-key-file redis.pem\n")
        async with Supervised(program, folder):
            yield f"rediss://:pass;word@127.0.0.1:{tls_port}", folder / "ca.crt"


async def test_tasks_reach_our_redis_whatever_celery_s_own_variables_say(secure_redis, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    # A database of its own, since Celery would reuse this connection for a like URL.
    url = "{}/2?ssl_ca_certs={}".format(*secure_redis)
    await Workers(url, print, print, print).hand_over(["table"], 60)
    async with redis_client(url) as redis:
        assert await redis.llen(QUEUE) == 1


async def test_neither_trusts_an_unknown_authority_or_another_name(secure_redis):
    url, authority = secure_redis
    for untrusted in (url, f"{url.replace('127.0.0.1', 'localhost')}?ssl_ca_certs={authority}"):
        with pytest.raises(ConnectionError, match="CERTIFICATE_VERIFY_FAILED"):
            await Workers(untrusted, print, print, print).hand_over(["table"], 60)
        async with redis_client(untrusted) as redis:
            with pytest.raises(RedisError, match="CERTIFICATE_VERIFY_FAILED"):
                await redis.ping()


async def test_a_transport_that_cannot_load_stops_the_start(redis_url, monkeypatch):
    monkeypatch.setattr(transport, "_transport_cache", {})
    monkeypatch.setitem(sys.modules, "kombu.transport.redis", None)
    with pytest.raises(SetupError, match="Celery cannot use Redis"):
        Workers(redis_url, print, print, print).start()


async def test_a_worker_that_fails_is_unhealthy_and_is_started_again(secure_redis, monkeypatch):
    settled, tries = asyncio.Queue(), []
    workers = Workers("{}/3?ssl_ca_certs={}".format(*secure_redis), settled.put, print, print)
    with monkeypatch.context() as broken:
        broken.setattr(task_queue, "WorkController", lambda **_: tries.append(1) or 1 / 0)
        workers.start()
        await eventually(lambda: tries)
        with pytest.raises(ConnectionError):
            await workers.probe()
    try:
        await workers.hand_over(["table"], 60)
        assert await within(60, settled.get()) == ["table"]
        await workers.probe()
    finally:
        await workers.stop()


PUBLISH_AND_LIST_IMPORTS = """
import asyncio, sys
from greekholdem.table.settlement.worker import Workers

async def main():
    Workers._work = lambda _: None
    workers = Workers(sys.argv[1], print, print, print)
    workers.start()
    before = set(sys.modules)
    await workers.hand_over(["table"], 60)
    print([name for name in sys.modules.keys() - before if name.startswith("celery")])

asyncio.run(main())
"""


async def test_the_publisher_imports_nothing_of_celerys_beside_the_worker(secure_redis):
    """Two threads that import one circle of modules can deadlock."""
    url = "{}/4?ssl_ca_certs={}".format(*secure_redis)
    ended = await run("-c", PUBLISH_AND_LIST_IMPORTS, url)
    assert ended.out == "[]\n", ended.err
