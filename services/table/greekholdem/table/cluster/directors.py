"""Tells this node's tournament directors that time has passed, and whether they could play."""

from collections.abc import Mapping

from greekholdem.table.cluster.heartbeat import answers
from greekholdem.table.deals import Deals
from greekholdem.table.game.inputs import OutageChecked
from greekholdem.table.owner.owner import Owner
from greekholdem.table.ports import Leases
from greekholdem.tournament import ids

EVERY_S = 0.5
DEALER_PATIENCE_S = 2


class OutageChecks:
    def __init__(self, leases: Leases, deals: Deals, owners: Mapping[str, Owner]) -> None:
        self.held_up: set[str] = set()  # tournaments with a table that is halted or in quarantine
        self._leases = leases
        self._deals = deals
        self._owners = owners

    async def run_once(self) -> None:
        directors = {name: owner for name, owner in self._owners.items() if owner.table.tournament}
        in_play = any(map(_has_tables, directors.values()))
        held = await self._leases.held_tournament_tables() if in_play else {}
        outage = in_play and (
            await self._leases.trouble_within(2 * EVERY_S)
            or not await answers(self._deals.probe(), DEALER_PATIENCE_S)
        )
        self.held_up = set(map(ids.tournament_of, held))
        given_up = frozenset(name for name in held if held[name])
        for name, owner in directors.items():
            owner.decide(OutageChecked(outage or name in self.held_up, given_up))


def _has_tables(owner: Owner) -> bool:
    return bool(owner.table.tournament and owner.table.tournament.tables)
