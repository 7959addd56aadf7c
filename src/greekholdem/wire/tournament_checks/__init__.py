"""Checks of a tournament's public log. They share the rules with its director, and no state."""

from greekholdem.wire.tournament_checks.log import LogCheck
from greekholdem.wire.tournament_checks.seats import check_seed
from greekholdem.wire.tournament_checks.tables import ReportedHand

__all__ = ["LogCheck", "ReportedHand", "check_seed"]
