"""A Redis that answers, but will not carry our events: a replica, or a user with too few rights."""

import asyncio
import secrets
from urllib.parse import urlsplit

import pytest
from prometheus_client import REGISTRY
from redis.exceptions import RedisError
from structlog.testing import capture_logs

from greekholdem.doctor.bus import check_redis
from greekholdem.runtime import bus as bus_module
from greekholdem.runtime.bus import Bus, redis_client
from greekholdem.runtime.bus_channels import WALLET_CHANNEL
from greekholdem.runtime.concurrency import tasks
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.table.settlement.worker import Workers
from tests.support.manual import blocks
from tests.support.own_servers import PASSWORD, own_redis
from tests.support.relay_proxy import relay_to
from tests.support.stack import eventually


@pytest.fixture(scope="module")
async def primary(tmp_path_factory):
    async with own_redis(tmp_path_factory.mktemp("primary")) as (_, url):
        yield url


@pytest.fixture
async def user(primary):
    """`await user(*rules)` gives the URL of one with the manual's rights, changed by the rules."""
    name, rights = secrets.token_hex(4), blocks("operations.md", "text")[0].split()[5:]
    async with redis_client(primary) as redis:

        async def set_user(*rules):
            await redis.execute_command("ACL", "SETUSER", name, "on", ">pw", *rights, *rules)
            return primary.replace(f":{PASSWORD}@", f"{name}:pw@")

        yield set_user


async def faults(url, *services):
    found = await (check_redis(url, services) if services else check_redis(url))
    return " ".join(f"{f.status}: {f.detail}" for f in found if f.status != "ok")


def count(name):
    return REGISTRY.get_sample_value(f"greekholdem_bus_{name}_total")


async def test_the_manual_s_user_passes_and_carries_events_and_tasks(user, primary):
    url, heard, settled = await user(), [], asyncio.Queue()
    assert await faults(url) == ""
    workers = Workers(url.replace("/0?", "/5?"), settled.put, print, print)
    workers.start()
    try:
        await workers.hand_over(["table"], 60)
        assert await within(60, settled.get()) == ["table"]
    finally:
        await workers.stop()
    async with Bus(url) as bus, redis_client(primary) as redis:
        await bus.ping()
        bus.listen(WALLET_CHANNEL, heard.append)
        await eventually(lambda: heard or bus.publish(WALLET_CHANNEL, b"news"))
        # The client announces its version, and does not mind being refused.
        assert {entry["object"] for entry in await redis.acl_log()} <= {"client|setinfo"}


@pytest.mark.parametrize(
    ("rules", "service", "complaint"),
    [
        (["-eval"], "dealer", "'eval'"),
        (["-publish"], "wallet", "PUBLISH greekholdem:wallet"),
        (["-subscribe"], "table", "SUBSCRIBE greekholdem:site"),
        (["resetchannels", "&greekholdem:doctor"], "dealer", "PUBLISH greekholdem:dealer"),
        (["resetkeys"], "settlement", "LPUSH greekholdem.settlement"),
        (["-brpop"], "settlement", "BRPOP"),
    ],
)
async def test_doctor_fails_a_user_who_lacks_what_the_service_uses(user, rules, service, complaint):
    said = await faults(await user("+@all", *rules), service)
    assert said.startswith("failed")
    assert complaint in said


async def test_doctor_asks_for_no_right_that_the_service_does_not_use(user):
    url = await user("resetkeys", "resetchannels", "&greekholdem:dealer", "-subscribe", "-time")
    assert await faults(url, "dealer") == "warning: not checked, since its user may not run TIME"


async def test_doctor_names_a_missing_authority_file(primary):
    assert "ca.crt.gone, which is its ssl_ca_certs" in await faults(f"{primary}.gone")


async def test_a_replica_fails_doctor_and_the_probe_until_its_address_leads_to_the_primary(
    tmp_path,
):
    async with own_redis(tmp_path / "a") as (primary, _):
        follows = f"replicaof 127.0.0.1 {urlsplit(primary).port}", f"masterauth {PASSWORD}"
        async with (
            own_redis(tmp_path / "b", *follows) as (replica, _),
            relay_to(replica) as address,
            Bus(address.url.partition("?")[0]) as bus,
        ):
            said = await faults(replica)
            assert said.startswith("failed: cannot use GREEKHOLDEM_REDIS_URL: it is a replica")
            with pytest.raises(RedisError, match="replica"):
                await bus.ping()
            address.lead_to(primary)
            await bus.ping()


async def test_lost_events_are_all_counted_and_seldom_logged(user, monkeypatch):
    monkeypatch.setattr(bus_module, "RECONNECT_DELAY_S", 0.02)
    monkeypatch.setattr(tasks, "CANCEL_AGAIN_S", 0.05)
    dropped, failures = count("dropped_messages"), count("subscription_failures")
    with capture_logs() as logs:
        async with Bus(await user("-eval", "-subscribe")) as bus:
            with pytest.raises(RedisError, match="eval"):
                await bus.ping()
            bus.listen(WALLET_CHANNEL, print)

            async def drop(total):
                bus.publish(WALLET_CHANNEL, b"news")
                await eventually(lambda: count("dropped_messages") >= dropped + total)

            for total in range(1, 6):
                await drop(total)
            await eventually(lambda: count("subscription_failures") >= failures + 5)
            said = {line["event"]: line for line in logs}
            assert len(logs) == len(said) == 2
            assert "'eval'" in said["events were dropped"]["error"]
            assert "'subscribe'" in said["cannot subscribe to events"]["error"]
            monkeypatch.setattr(bus_module, "LOG_EVERY_S", 0)
            await drop(6)
    assert [line["count"] for line in logs if line["event"] == "events were dropped"] == [1, 5]
