"""Redis, which carries events and Celery's queue."""

from redis.exceptions import RedisError

from greekholdem.doctor.findings import Finding, Subject, check_clock
from greekholdem.runtime.bus import redis_client
from greekholdem.runtime.errors import SetupError
from greekholdem.stack.redis_server import OLDEST_MAJOR

_REDIS = Subject("redis")


async def check_redis(url: str) -> list[Finding]:
    try:
        async with redis_client(url) as redis:

            async def now_s() -> float:
                seconds, microseconds = await redis.time()
                return seconds + microseconds / 1e6

            version = str((await redis.info("server"))["redis_version"])
            if int(version.partition(".")[0]) < OLDEST_MAJOR:
                return [_REDIS.failed("connection", f"{version}; {OLDEST_MAJOR} is the oldest")]
            # A new Redis user may use no channel, though it can do all else. Nobody listens here.
            await redis.publish("greekholdem:doctor", b"")
            return [_REDIS.ok("connection", f"Redis {version}"), await check_clock(_REDIS, now_s)]
    except SetupError as error:
        return [_REDIS.failed("connection", error)]
    except (RedisError, OSError) as error:
        return [_REDIS.failed("connection", f"cannot use GREEKHOLDEM_REDIS_URL: {error}")]
