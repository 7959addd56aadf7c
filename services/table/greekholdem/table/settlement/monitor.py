"""Measures what no table node can report: the books, and the tables that no node plays."""

import asyncio
import time
from contextlib import suppress

import structlog
from prometheus_client import Gauge

from greekholdem.runtime.concurrency.periodic import attempt, repeat
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.postgres.database import OUTAGES
from greekholdem.table.adapters.postgres import last_reconciliation
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.halts import count_quarantined
from greekholdem.table.adapters.postgres.leases import count_ownerless
from greekholdem.table.adapters.postgres.reconciled import covered_since_s
from greekholdem.table.ports import Closings, Ledger
from greekholdem.table.reconciliation.full_pass import FullPass
from greekholdem.table.reconciliation.incremental import reconcile_new
from greekholdem.table.settings import SettlementSettings

COUNT_EVERY_S = 1
LOOK_EVERY_S = 1  # for a step of the full pass that is due
RETRY_S = 10
RECHECK_S = 60  # while there is a problem, so that its alert clears soon after it is fixed

_log = structlog.get_logger()
_OWNERLESS = Gauge("greekholdem_tables_ownerless", "Open tables that no live node owns.")
_QUARANTINED = Gauge("greekholdem_tables_quarantined", "Tables that cannot load or commit.")
_DIFFERENCE = Gauge(
    "greekholdem_ledger_difference_minor_units", "The last reconciliation's difference."
)
_PROBLEMS = Gauge("greekholdem_ledger_problems", "Problems that the last reconciliation listed.")
_RECONCILED = Gauge(
    "greekholdem_ledger_reconciled_timestamp_seconds", "When the last reconciliation ended."
)
_COVERED = Gauge(
    "greekholdem_ledger_full_pass_timestamp_seconds",
    "When the last complete pass over all history began.",
)


async def monitor(
    db: Database, wallet: Ledger, dealer: Closings, settings: SettlementSettings
) -> None:
    every_s, began_s = settings.reconcile_every_s, time.monotonic()
    pass_every_s = settings.reconcile_full_every_s or every_s
    full_pass = FullPass(db, wallet, pass_every_s, settings.reconcile_full_share, dealer)
    news = asyncio.Event()  # There is a problem to look at.

    async def count_tables() -> None:
        _OWNERLESS.set(await count_ownerless(db))
        _QUARANTINED.set(await count_quarantined(db))

    async def measure_books() -> None:
        """By the last reconciliation, which staff may have asked a table node for."""
        last = await last_reconciliation.read(db)
        _DIFFERENCE.set(sum(last.differences.values()))
        _PROBLEMS.set(last.problem_count)
        _RECONCILED.set(last.ended_at_ms / 1000)
        if last.problem_count and time.monotonic() - began_s > RECHECK_S:
            news.set()

    async def reconcile() -> None:
        for problem in (await reconcile_new(db, wallet, dealer)).problems:
            _log.error("the books do not balance", problem=problem)

    async def reconcile_on_schedule() -> None:
        nonlocal began_s
        while True:
            began_s = time.monotonic()
            news.clear()
            if not await attempt("reconciling", reconcile(), OUTAGES):
                await asyncio.sleep(RETRY_S)
                continue
            rest_s = (time.monotonic() - began_s) * (1 / settings.reconcile_share - 1)
            await asyncio.sleep(rest_s)
            with suppress(TimeoutError):
                await within(max(0, every_s - rest_s), news.wait())

    async def go_on_with_pass() -> None:
        found: bool | None = False
        while found is not None:
            _COVERED.set(await covered_since_s(db))
            if found := await full_pass.step():
                news.set()

    await asyncio.gather(
        repeat("counting tables", count_tables, COUNT_EVERY_S),
        repeat("measuring the books", measure_books, COUNT_EVERY_S),
        reconcile_on_schedule(),
        repeat("the full pass", go_on_with_pass, LOOK_EVERY_S, outages=OUTAGES, retry_s=RETRY_S),
    )
