"""Wires the settlement service. Its gRPC port serves only health and reflection."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from greekholdem.runtime import server
from greekholdem.runtime.auth.authenticator import Authenticator
from greekholdem.runtime.bus import Bus
from greekholdem.runtime.concurrency.periodic import attempt, repeat
from greekholdem.runtime.postgres.database import OUTAGES, PoolLimits
from greekholdem.runtime.task_queue import quiet_celery
from greekholdem.runtime.tracing.switch import open_tracer
from greekholdem.table.adapters.peers import open_peers
from greekholdem.table.adapters.postgres import flags, rake
from greekholdem.table.adapters.postgres.database import open_pool, open_store
from greekholdem.table.adapters.postgres.outbox import PostgresOutbox
from greekholdem.table.archive.schedule import ScheduledArchive
from greekholdem.table.integrity.scan import Scan
from greekholdem.table.settings import SettlementSettings
from greekholdem.table.settlement.announcer import announce_notices
from greekholdem.table.settlement.monitor import monitor
from greekholdem.table.settlement.poller import SLOW_POLL_S, poll
from greekholdem.table.settlement.settler import Path, Settler
from greekholdem.table.settlement.traced_settler import TracedSettler
from greekholdem.table.settlement.worker import Workers

SETTLING = PoolLimits(6, lock_timeout_ms=500)
CHECKING = PoolLimits(4, lock_timeout_ms=500)
ARCHIVING = PoolLimits(1, lock_timeout_ms=2000)
COUNT_RAKE_EVERY_S = 2


def serve() -> None:
    quiet_celery()
    server.run("settlement", SettlementSettings.from_environment(), wire)


@asynccontextmanager
async def wire(settings: SettlementSettings, _: Authenticator) -> AsyncIterator[server.Wiring]:
    async with (
        open_tracer("settlement") as tracer,
        open_store(settings.database_url, SETTLING) as db,
        open_pool(settings.database_url, CHECKING) as checks,
        open_pool(settings.database_url, ARCHIVING) as archiving,
        Bus(settings.redis_url) as bus,
        open_peers(settings, tracer) as peers,
    ):
        outbox = PostgresOutbox(db)
        ports = outbox, peers.wallet, peers.dealer
        settler = TracedSettler(*ports, tracer) if tracer else Settler(*ports)
        count_rake = partial(rake.count_new_hands, checks)
        announce = partial(announce_notices, checks, peers.wallet)
        archive = ScheduledArchive(archiving, peers.dealer, settings)
        scan = Scan(checks, peers.dealer, peers.wallet, settings.pass_through_min_amount)
        workers = Workers(
            settings.redis_url,
            lambda ids: attempt("settlement", settler.settle(ids, Path.CELERY)),
            scan.start,
            archive.start,
        )

        async def schedule_scan() -> None:
            if await flags.claim_due(checks, settings.dumping_scan_every_s):
                await workers.ask_for_scan(settings.dumping_scan_every_s)

        async def schedule_archiving() -> None:
            if await archive.claim():
                await workers.ask_for_archiving(settings.archive_every_s)

        workers.start()
        loops = (
            repeat("scheduling a scan", schedule_scan, SLOW_POLL_S),
            repeat("scheduling the archive", schedule_archiving, SLOW_POLL_S),
            repeat("adding up the rake", count_rake, COUNT_RAKE_EVERY_S, outages=OUTAGES),
            repeat("announcing events", announce, SLOW_POLL_S, outages=OUTAGES),
            poll(outbox, workers, settler),
            monitor(checks, peers.wallet, peers.dealer, settings),
        )
        tasks = [asyncio.create_task(loop) for loop in loops]
        try:
            yield server.Wiring(
                servicers={},
                probes={
                    "postgres": db.ping,
                    "redis": bus.ping,
                    "celery": workers.probe,
                    **peers.probes,
                },
            )
        finally:
            for task in tasks:
                task.cancel()
            archive.stop()
            scan.stop()
            await workers.stop()
