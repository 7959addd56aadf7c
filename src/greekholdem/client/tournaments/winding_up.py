"""Ends a tournament at whatever stage it is."""

from greekholdem.client.tournaments.calls import Tournaments
from greekholdem.runtime.errors import Reason, Refusal


async def wind_up(tournaments: Tournaments, tournament_id: str, reason: str) -> None:
    """Cancels it with a pay-out, or with refunds if it has not started, unless it is ending."""
    for payment in ("pay-out", "refund"):
        try:
            return await tournaments.cancel(tournament_id, reason, payment)
        except Refusal as refusal:
            if refusal.reason not in (Reason.TOURNAMENT_CONFLICT, Reason.TABLE_CLOSED):
                raise
    return None
