"""A service's read replica, by the test that the service makes before each read."""

import asyncpg

from greekholdem.doctor.findings import Finding, Subject
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.postgres import replica
from greekholdem.runtime.postgres.database import PoolLimits, borrow, connect_pool

MAX_LAG_S = 1


async def check_replica(owner: str, schema: str, primary_url: str, url: str) -> list[Finding]:
    """What may pass by itself is a warning, since the primary then takes the reads."""
    subject = Subject(f"{owner} replica")
    try:
        options = replica.connect_options(url)
    except SetupError as error:
        return [subject.failed("connection", error)]
    try:
        limits = PoolLimits(waits_for_standby=False)
        pool = await connect_pool(primary_url, schema, patient=False, limits=limits)
    except SetupError:
        return []  # The database's own check says so.
    standby = None
    try:
        async with borrow(pool) as connection:
            position = await replica.primary_position(connection)
        standby = await asyncpg.connect(**options, command_timeout=replica.ANSWER_TIMEOUT_S)
        await replica.catch_up(standby, position, MAX_LAG_S)
        await standby.execute(f"SELECT FROM {schema}.migrations")
        feedback = await standby.fetchval("SHOW hot_standby_feedback")
    except (replica.Behind, *replica.FAILURES) as error:
        may_pass = isinstance(error, replica.Behind | OSError | asyncpg.CannotConnectNowError)
        is_fault = isinstance(error, replica.WrongServer) or not may_pass
        problem = f"{replica.describe(error)}; the primary takes its reads"
        return [(subject.failed if is_fault else subject.warning)("connection", problem)]
    finally:
        pool.terminate()
        if standby:
            standby.terminate()
    findings = [subject.ok("connection", "a standby that keeps up")]
    if feedback == "off":
        advice = "turn on hot_standby_feedback, or long reports are cancelled and go to the primary"
        findings.append(subject.warning("conflicts", advice))
    return findings
