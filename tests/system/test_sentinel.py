"""The bus and Celery under real sentinels, with TLS and a password for each kind of server."""

import asyncio
import secrets
from contextlib import suppress

import pytest
from redis.exceptions import RedisError

from greekholdem.doctor.bus import check_redis
from greekholdem.runtime.bus import Bus
from greekholdem.table.settlement.worker import Workers
from tests.support.sentinels import NAME, watched_redis
from tests.support.stack import eventually, suspended


@pytest.fixture(scope="module")
async def watched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sentinels")
    async with watched_redis(folder, folder, tls=True) as started:
        yield started


async def faults(url):
    found = await check_redis(url)
    return "\n".join(f"{f.check} {f.status}: {f.detail}" for f in found if f.status != "ok")


async def test_doctor_passes_sentinels_that_can_fail_over(watched):
    found = await check_redis(watched.url)
    assert {f.check: f.status for f in found} == dict.fromkeys(
        ("connection", "clock", "sentinels"), "ok"
    )


async def test_doctor_names_what_is_wrong_and_no_password(watched):
    url, first = watched.url, next(iter(watched.sentinels))
    plain = f"rediss://:{watched.sentinel_password}@127.0.0.1:{first}?{url.rpartition('&')[2]}"
    for wrong, complaint in (
        (url.replace(f"/{NAME}/", "/mymaster/"), f"watches only {NAME}"),
        (url.replace("sentinel_password=", "sentinel_password=x"), "sentinel_password"),
        (url.replace(f"sentinel_password={watched.sentinel_password}&", ""), "sentinel_password"),
        (url.replace("://:", "://:x"), "invalid username-password"),
        (url.partition("&ssl_ca_certs")[0], "CERTIFICATE_VERIFY_FAILED"),
        (f"{url}.gone", "which is its ssl_ca_certs"),
        (plain, "it is a sentinel: use redis+sentinel://"),
    ):
        said = await faults(wrong)
        assert said.startswith("connection failed")
        assert complaint in said
        assert watched.password not in said
        assert watched.sentinel_password not in said


async def test_events_and_tasks_follow_each_new_primary(watched):
    heard, settled = set(), asyncio.Queue()
    workers = Workers(watched.url, settled.put, print, print)
    async with Bus(watched.url) as speaker, Bus(watched.url) as listener:

        async def carries_both():
            word = secrets.token_hex(4)

            async def event_arrived():
                for bus in (speaker, listener):  # as each service's health check does
                    with suppress(RedisError):
                        await bus.ping()
                speaker.publish("news", word.encode())
                return word.encode() in heard

            async def task_arrived():
                with suppress(ConnectionError):
                    await workers.hand_over([word], 60)
                return [word] in [settled.get_nowait() for _ in range(settled.qsize())]

            await eventually(event_arrived, every_s=0.1)
            await eventually(task_arrived, every_s=0.1)

        listener.listen("news", heard.add)
        workers.start()
        try:
            await carries_both()

            old = await watched.ready()
            watched.servers[old].kill()
            await watched.primary(other_than=old)
            await carries_both()
            await watched.servers[old].start()

            # Its host runs the first sentinel too.
            old, (port, sentinel) = await watched.ready(), next(iter(watched.sentinels.items()))
            with suspended(watched.servers[old].pid), suspended(sentinel.pid):
                await watched.primary(other_than=old)
                await carries_both()
                assert f"sentinels warning: 127.0.0.1:{port} cannot" in await faults(watched.url)
        finally:
            await workers.stop()


async def test_a_subscriber_leaves_a_replaced_primary_that_still_answers(tmp_path):
    async with watched_redis(tmp_path, tmp_path) as watched, Bus(watched.url) as bus:
        old, heard = await watched.primary(), []
        (new,) = watched.servers.keys() - {old}
        await bus.ping()
        bus.listen("news", heard.append)
        await eventually(lambda: heard or bus.publish("news", b"before"))
        async with watched.client(old) as server, watched.client(new) as promoted:
            # The sentinels can neither turn it into a replica, nor close its connections.
            await server.execute_command("ACL SETUSER default -slaveof -replicaof -client|kill")
            async with watched.client(list(watched.sentinels)[-1]) as sentinel:
                await sentinel.sentinel_failover(NAME)

            async def moved():
                with suppress(RedisError):
                    await bus.ping()
                return (await server.role())[0] == (await promoted.role())[0] == b"master" and (
                    await promoted.publish("news", b"after")
                )

            await eventually(moved, every_s=0.1)
        await eventually(lambda: b"after" in heard)
