"""The settlement service's scheduled run: it packs old hands, and archives older ones."""

import asyncio
import time

import structlog
from prometheus_client import Gauge

from greekholdem.runtime.concurrency.periodic import attempt
from greekholdem.runtime.postgres.database import OUTAGES
from greekholdem.table.adapters.postgres import packing
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.archive.archiver import archive_segments
from greekholdem.table.archive.packer import pack_hands
from greekholdem.table.archive.ports import PastDeals
from greekholdem.table.settings import SettlementSettings

_log = structlog.get_logger()
_FAILING = Gauge("greekholdem_archive_failing", "1 if the last run to pack and archive failed.")


class ScheduledArchive:
    def __init__(self, db: Database, deals: PastDeals, settings: SettlementSettings) -> None:
        self._db = db
        self._deals = deals
        self._settings = settings
        self._running: asyncio.Task[None] | None = None

    async def claim(self) -> bool:
        """Whether a run is due. None is for a while after an upgrade, which can then be undone."""
        every_s, pack_after_s = self._settings.archive_every_s, self._settings.pack_after_s
        return bool(pack_after_s) and await packing.claim_due(self._db, every_s, pack_after_s)

    async def start(self) -> None:
        """It returns at once, since settlements wait for the same Celery worker."""
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._run_and_report())

    def stop(self) -> None:
        if self._running:
            self._running.cancel()

    async def _run_and_report(self) -> None:
        problems: list[str] = []
        ended = await attempt("archiving", self._run(problems), OUTAGES)
        for problem in problems:
            _log.error("some hands cannot be archived", problem=problem)
        _FAILING.set(not ended or bool(problems))

    async def _run(self, problems: list[str]) -> None:
        settings = self._settings
        problems += await pack_hands(
            self._db, self._deals, _ago_ms(settings.pack_after_s), whole_segments=True
        )
        if location := settings.archive_url:
            before_ms = _ago_ms(settings.archive_after_s)
            async for step in archive_segments(self._db, self._deals, location, before_ms):
                problems += step.problems


def _ago_ms(seconds: float) -> int:
    return round((time.time() - seconds) * 1000)
