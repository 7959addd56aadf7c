"""Redis, which carries events and Celery's queue."""

import os
from collections.abc import Iterable
from contextlib import aclosing, suppress
from urllib.parse import parse_qsl

from redis.asyncio import Redis
from redis.exceptions import NoPermissionError, RedisError

from greekholdem.doctor.findings import Finding, Subject, check_clock
from greekholdem.runtime.bus import (
    check_publishing,
    redis_client,
    server_facts,
)
from greekholdem.runtime.bus_channels import (
    DEALER_CHANNEL,
    SITE_CHANNEL,
    WALLET_CHANNEL,
    table_channel,
)
from greekholdem.runtime.config.urls import SENTINEL_FORM, SentinelUrl, sentinel_url, split_url
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.sentinel import Sentinels, problems
from greekholdem.stack.redis_server import OLDEST_MAJOR
from greekholdem.table.settlement.worker import QUEUE

_REDIS = Subject("redis")

_TABLE_CHANNELS = (table_channel("ID"), SITE_CHANNEL)
# What each service asks of Redis, besides the script that publishes.
_NEEDS: dict[str, list[tuple[str, ...]]] = {
    "dealer": [("PUBLISH", DEALER_CHANNEL, "")],
    "wallet": [("PUBLISH", WALLET_CHANNEL, ""), ("SUBSCRIBE", WALLET_CHANNEL), ("PING",)],
    "table": [
        *(("PUBLISH", channel, "") for channel in _TABLE_CHANNELS),
        *(("SUBSCRIBE", each) for each in (*_TABLE_CHANNELS, DEALER_CHANNEL, WALLET_CHANNEL)),
        ("UNSUBSCRIBE",),
        ("PING",),
    ],
    "settlement": [
        ("LPUSH", QUEUE, ""),
        ("BRPOP", QUEUE, "1"),
        ("LLEN", f"{QUEUE}\x06\x163"),  # Celery has a list for each priority.
        ("SADD", f"_kombu.binding.{QUEUE}", ""),
        ("SADD", f"_kombu.binding_permanent.{QUEUE}", ""),
        ("HSET", "unacked", "", ""),
        ("HDEL", "unacked", ""),
        ("ZADD", "unacked_index", "0", ""),
        ("ZREM", "unacked_index", ""),
        ("SET", "unacked_mutex", ""),
        ("MULTI",),
        ("EXEC",),
        ("PING",),
    ],
}
# It asks without doing, since a real message or task would reach a running room.
_MAY = "return redis.acl_check_cmd(unpack(ARGV)) and 1 or 0"


async def check_redis(url: str, services: Iterable[str] = tuple(_NEEDS)) -> list[Finding]:
    findings = await _check_primary(url, services)
    with suppress(SetupError, OSError):  # reported already
        if watched := sentinel_url(url):
            _check_files(url)
            findings.append(await _check_sentinels(watched))
    return findings


async def _check_sentinels(url: SentinelUrl) -> Finding:
    async with aclosing(Sentinels(url)) as sentinels:
        answers = await sentinels.ask_all()
    if not (states := [answer.state for answer in answers if answer.state]):
        return _REDIS.failed("sentinels", problems(answers))
    count = min(int(state["num-other-sentinels"]) for state in states) + 1
    quorum = max(int(state["quorum"]) for state in states)
    risks = {
        problems(answers): len(states) < len(answers),
        "they name different primaries": len({(s["ip"], s["port"]) for s in states}) > 1,
        "they know of no replica to promote": not all(int(s["num-slaves"]) for s in states),
        f"{count} with a quorum of {quorum} cannot fail over without one of them": (
            count - 1 < max(quorum, count // 2 + 1)
        ),
    }
    if found := [risk for risk, applies in risks.items() if applies]:
        return _REDIS.warning("sentinels", "; ".join(found))
    return _REDIS.ok("sentinels", f"{count} watch {url.name}, with a quorum of {quorum}")


async def _check_primary(url: str, services: Iterable[str]) -> list[Finding]:
    try:
        async with redis_client(url) as redis:
            _check_files(url)
            facts = await server_facts(redis)
            if facts["mode"] == "sentinel":
                return [_REDIS.failed("connection", f"it is a sentinel: use {SENTINEL_FORM}")]
            version = facts["version"]
            if int(version.partition(".")[0]) < OLDEST_MAJOR:
                return [_REDIS.failed("connection", f"{version}; {OLDEST_MAJOR} is the oldest")]
            await check_publishing(redis)
            needs = dict.fromkeys(need for service in services for need in _NEEDS[service])
            if denied := [need for need in needs if not await redis.eval(_MAY, 0, *need)]:
                commands = ", ".join(" ".join(need[:2]).partition("\x06")[0] for need in denied)
                problem = f"its user lacks the command, the key or the channel of: {commands}"
                return [_REDIS.failed("connection", problem)]
            if facts["mode"] != "standalone":
                connection = _REDIS.warning("connection", f"{facts['mode']} mode is not supported")
            else:
                connection = _REDIS.ok("connection", f"Redis {version}")
            return [connection, await _check_clock(redis)]
    except SetupError as error:
        return [_REDIS.failed("connection", error)]
    except (RedisError, OSError) as error:
        return [_REDIS.failed("connection", f"cannot use GREEKHOLDEM_REDIS_URL: {error}")]


def _check_files(url: str) -> None:
    """redis-py reports a missing file as a failure to connect, and does not name it."""
    for name, file in parse_qsl(split_url(url).query):
        if name in ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile") and not os.access(file, os.R_OK):
            raise OSError(f"cannot read {file}, which is its {name}")


async def _check_clock(redis: Redis) -> Finding:
    async def now_s() -> float:
        seconds, microseconds = await redis.time()
        return seconds + microseconds / 1e6

    try:
        return await check_clock(_REDIS, now_s)
    except NoPermissionError:
        return _REDIS.warning("clock", "not checked, since its user may not run TIME")
