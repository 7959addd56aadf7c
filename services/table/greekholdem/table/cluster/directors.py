"""Tells this node's tournament directors that time has passed, and whether the room could play."""

from collections.abc import Mapping

from greekholdem.table.cluster.heartbeat import answers
from greekholdem.table.deals import Deals
from greekholdem.table.game.inputs import OutageChecked
from greekholdem.table.owner.owner import Owner
from greekholdem.table.ports import Leases

EVERY_S = 0.5
DEALER_PATIENCE_S = 2


async def check_for_outage(leases: Leases, deals: Deals, owners: Mapping[str, Owner]) -> None:
    directors = {owner: each for owner in owners.values() if (each := owner.table.tournament)}
    outage = any(tournament.running for tournament in directors.values()) and (
        await leases.trouble_within(2 * EVERY_S)
        or not await answers(deals.probe(), DEALER_PATIENCE_S)
    )
    for owner in directors:
        owner.decide(OutageChecked(outage))
