"""Counts a node's tables and players when its metrics are scraped, and not in every round."""

from collections.abc import Callable, Mapping
from functools import partial

from greekholdem.table import metrics
from greekholdem.table.cluster.ownership import OUTBOX_STATUSES
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.table.owner.owner import Owner
from greekholdem.v1.tournament_terms_pb2 import TournamentStatus


def count_when_scraped(owners: Mapping[str, Owner]) -> None:
    def total(count: Callable[[Owner], int]) -> Callable[[], float]:
        return lambda: sum(map(count, list(owners.values())))  # a copy, for another thread reads it

    def of_tournaments(count: Callable[[Tournament], int]) -> Callable[[], float]:
        return total(lambda owner: count(each) if (each := owner.table.tournament) else 0)

    for status in ("registering", "running", "cancelling"):
        metrics.TOURNAMENTS.labels(status).set_function(of_tournaments(partial(_has, status)))
    metrics.TOURNAMENT_PLAYERS.set_function(of_tournaments(lambda each: each.remaining))
    metrics.TABLES.set_function(total(lambda owner: not owner.table.tournament))
    metrics.SEATED.set_function(total(lambda owner: len(owner.table.seats)))
    metrics.HELD_UP.set_function(total(lambda owner: owner.table.status in OUTBOX_STATUSES))
    metrics.STALLED.set_function(total(lambda owner: owner.stalled))


def _has(status: str, tournament: Tournament) -> bool:
    return tournament.status == TournamentStatus.Value(f"TOURNAMENT_STATUS_{status.upper()}")
