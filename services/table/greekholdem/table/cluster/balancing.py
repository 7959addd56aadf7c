"""A node's regular look at the leases: what it has lost, what it should take, and what give up."""

import asyncio
import math

import structlog

from greekholdem.table.cluster.ownership import Ownership
from greekholdem.table.cluster.quarantine import PROBATION_MS
from greekholdem.table.game import inputs
from greekholdem.table.owner.owner import Owner
from greekholdem.table.ports import Blocked, Holding, NodePorts, Survey
from greekholdem.tournament import ids
from greekholdem.v1 import game_pb2

MAX_ADOPTIONS_PER_ROUND = 2000
TABLES_CHECKED_AT_ONCE = 100  # Then play gets a turn.

_log = structlog.get_logger()


class Balancer:
    def __init__(self, ports: NodePorts, ownership: Ownership, max_unsettled: int) -> None:
        self._ports = ports
        self._ownership = ownership
        self._owners = ownership.owners
        self._max_unsettled = max_unsettled
        self.has_successor = False  # whether the last survey found a node to take our tables

    async def run_once(self) -> None:
        surveyed = list(self._owners.values())  # one loaded during the survey may not be in it
        survey = await self._ports.leases.survey()
        for count, owner in enumerate(surveyed, 1):
            if not count % TABLES_CHECKED_AT_ONCE:
                await asyncio.sleep(0)
            self._check(owner, survey.holdings.get(owner.table.table_id))
        takers = set(survey.nodes) - survey.draining
        self.has_successor = bool(takers - {self._ports.leases.node})
        self._ownership.linger.nodes = max(1, len(takers))
        self._even_out(survey, len(takers))
        await self._ports.relay.keep_only(survey.nodes)
        for owner in list(self._owners.values()):
            try:
                await self._update_lease(owner)
            except Blocked:
                _log.warning("a table's lease is locked", table_id=owner.table.table_id)
        await self.hand_over()

    def _check(self, owner: Owner, holding: Holding | None) -> None:
        """It passes over an open table that only its hand can move on."""
        if not holding or holding.epoch != owner.epoch:
            owner.drop()
            return
        table, oldest, status = owner.table, holding.oldest_unsettled, game_pb2.TABLE_STATUS_OPEN
        unsettled = table.settlement - oldest + 1 if oldest else 0
        if holding.refused:
            status = game_pb2.TABLE_STATUS_HALTED
        elif unsettled >= self._max_unsettled and ids.is_cash(table.table_id):
            status = game_pb2.TABLE_STATUS_BACKLOGGED
        if status != table.outbox_status or table.closing or not table.all_dealt_in:
            owner.decide(inputs.OutboxChecked(status))

    def _even_out(self, survey: Survey, takers: int) -> None:
        """Takes ownerless tables up to an even share, or winds down those beyond it."""
        share = math.ceil(survey.open_tables / max(1, takers))
        if self._ownership.winding_down:
            share = 0
        kept = [o for o in self._owners.values() if o.game.dealing and not o.table.closing]
        for owner in kept[share:]:
            owner.game.dealing = False
        unloaded = sorted(survey.holdings.keys() - self._owners.keys())
        ownerless = self._ownership.adoptable(survey.ownerless)
        self._ports.random.shuffle(ownerless)  # so that nodes do not all reach for the same ones
        ownerless.sort(key=self._ownership.is_wanted, reverse=True)
        room = min(share - len(kept) - len(unloaded), MAX_ADOPTIONS_PER_ROUND)
        for table_id in (*unloaded, *ownerless[: max(0, room)]):
            self._ownership.adopt(table_id)

    async def hand_over(self) -> None:
        """All in one statement, for none of them deals until it has moved."""
        given = [
            owner
            for owner in self._owners.values()
            if not owner.game.dealing and owner.idle and not _is_closed(owner)
        ]
        for owner in given:
            owner.drop()
        if given:
            await self._ports.leases.hand_over([(o.table.table_id, o.epoch) for o in given])

    async def _update_lease(self, owner: Owner) -> None:
        table, leases, closed = owner.table, self._ports.leases, _is_closed(owner)
        if owner.suspect and self._has_recovered(owner, closed):
            await leases.clear_failures(table.table_id, owner.epoch)
            owner.suspect = False
        if closed and owner.idle and not owner.dropped:
            owner.drop()
            await leases.release(table.table_id, owner.epoch)

    def _has_recovered(self, owner: Owner, closed: bool) -> bool:
        loaded_for_ms = self._ports.clock.now_ms() - owner.table.resumed_ms
        rested = owner.idle and (closed or loaded_for_ms >= PROBATION_MS)
        return not owner.dropped and (owner.hands_committed > 0 or rested)


def _is_closed(owner: Owner) -> bool:
    return owner.table.status == game_pb2.TABLE_STATUS_CLOSED
