"""Wires the settlement service. Its gRPC port serves only health and reflection."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greekholdem.runtime import server
from greekholdem.runtime.auth import Authenticator
from greekholdem.runtime.bus import Bus
from greekholdem.table.peers import open_peers
from greekholdem.table.settings import SettlementSettings
from greekholdem.table.settlement.poller import attempt, poll
from greekholdem.table.settlement.settler import Path, Settler
from greekholdem.table.settlement.watchman import keep_watch
from greekholdem.table.settlement.worker import Workers
from greekholdem.table.store.database import open_store
from greekholdem.table.store.outbox import Outbox


def serve() -> None:
    logging.getLogger("celery").setLevel(logging.WARNING)  # or it writes two lines for each task
    server.run("settlement", SettlementSettings.from_environment(), wire)


@asynccontextmanager
async def wire(settings: SettlementSettings, _: Authenticator) -> AsyncIterator[server.Wiring]:
    async with (
        open_store(settings.database_url) as db,
        Bus(settings.redis_url) as bus,
        open_peers(settings) as peers,
    ):
        outbox = Outbox(db)
        settler = Settler(outbox, peers)
        workers = Workers(settings.redis_url, lambda ids: attempt(settler.settle(ids, Path.CELERY)))
        workers.start()
        poller = asyncio.create_task(poll(outbox, workers, settler))
        watchman = asyncio.create_task(keep_watch(db, peers, settings.reconcile_every_s))
        try:
            yield server.Wiring(
                servicers={},
                probes={
                    "postgres": db.ping,
                    "redis": bus.ping,
                    **peers.probes,
                },
            )
        finally:
            poller.cancel()
            watchman.cancel()
            await workers.stop()
