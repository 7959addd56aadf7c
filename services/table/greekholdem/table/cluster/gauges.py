"""Counts a node's tables and players when its metrics are scraped, and not in every round."""

from collections.abc import Callable, Mapping

from greekholdem.table import metrics
from greekholdem.table.cluster.ownership import OUTBOX_STATUSES
from greekholdem.table.owner.owner import Owner


def count_when_scraped(owners: Mapping[str, Owner]) -> None:
    def total(count: Callable[[Owner], int]) -> Callable[[], float]:
        return lambda: sum(map(count, list(owners.values())))  # a copy, for another thread reads it

    metrics.TABLES.set_function(lambda: len(owners))
    metrics.SEATED.set_function(total(lambda owner: len(owner.table.seats)))
    metrics.HELD_UP.set_function(total(lambda owner: owner.table.status in OUTBOX_STATUSES))
    metrics.STALLED.set_function(total(lambda owner: owner.stalled))
