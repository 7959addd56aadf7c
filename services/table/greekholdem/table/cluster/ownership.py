"""The tables that this node owns: claiming, loading and dropping them."""

import asyncio
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import structlog

from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.runtime.errors import Refusal
from greekholdem.table import metrics
from greekholdem.table.cluster import quarantine
from greekholdem.table.cluster.load_queue import MAX_LOADS_AT_ONCE, LoadQueue
from greekholdem.table.deals import Deals
from greekholdem.table.errors import refusal_for
from greekholdem.table.game import inputs
from greekholdem.table.game.decisions import Game
from greekholdem.table.game.formats import format_of
from greekholdem.table.game.state.table import UnknownFormat
from greekholdem.table.linger import Linger
from greekholdem.table.log.batched_reads import BatchedReads
from greekholdem.table.log.reading import DamagedLog, Recovered, recover
from greekholdem.table.owner.admissions import Admissions
from greekholdem.table.owner.group_commit import GroupCommitter
from greekholdem.table.owner.owner import Owner, OwnerDependencies
from greekholdem.table.owner.restrictions import PlayerRestrictions
from greekholdem.table.owner.sender import Sender
from greekholdem.table.ports import Blocked, Claim, Failure, Holder, NodePorts
from greekholdem.table.requests import (
    Request,
    Respond,
    no_such_table,
    paid_out,
    refusal_reply,
    try_again,
)
from greekholdem.table.streams.feeds import Feeds
from greekholdem.v1.game_pb2 import TABLE_STATUS_BACKLOGGED, TABLE_STATUS_HALTED
from greekholdem.v1.room_pb2 import Site

MAX_BUY_INS_PER_CALL = 500
MAX_QUEUED_BUY_INS = 100_000
NEWER_NODE_PATIENCE_MS = 10_000  # for one to take a table whose storage format we do not know

OUTBOX_STATUSES = (TABLE_STATUS_BACKLOGGED, TABLE_STATUS_HALTED)

_log = structlog.get_logger()


@dataclass(slots=True)
class _Search:
    """Requests that wait while the node finds out who owns their table, or takes it."""

    task: asyncio.Task[None]
    waiting: list[tuple[Request, Respond, bool]] = field(default_factory=list)


class Ownership:
    def __init__(self, ports: NodePorts, deals: Deals, feeds: Feeds, linger: Linger) -> None:
        self.owners: dict[str, Owner] = {}
        self.site = Site()
        self.winding_down = False
        self.node_lost = asyncio.Event()  # Its other tables need not wait for the next round.
        self.linger = linger
        self.committer = GroupCommitter(ports.log, linger)
        self.restrictions = PlayerRestrictions(ports.wallet, self._restrictions_changed)
        self.admissions = Admissions(ports.catalog, ports.random)
        self._ports = ports
        self._leases = ports.leases
        self._feeds = feeds
        self._searches: dict[str, _Search] = {}
        self._queue = LoadQueue()
        self._claims = Batcher(self._claim_many, MAX_LOADS_AT_ONCE, sys.maxsize)
        self._reads = BatchedReads(ports.log, MAX_LOADS_AT_ONCE)
        self._too_new: dict[str, int] = {}  # tables left to a later version, with until when
        self._stopping = False
        buy_ins = Batcher(ports.wallet.fund, MAX_BUY_INS_PER_CALL, MAX_QUEUED_BUY_INS)
        self._shared = OwnerDependencies(
            ports,
            self._reads,
            self.committer,
            deals,
            buy_ins,
            self.restrictions,
            self.admissions,
            feeds,
            Sender(ports, self._route_own),
            self._dropped,
        )

    def route(self, request: Request, respond: Respond, relayed: bool) -> None:
        """To the table's owner, here or on another node. A request is relayed only once."""
        if not self._pass_on(request, respond, relayed):
            self.adopt(request.message.table_id).waiting.append((request, respond, relayed))
            self._queue.hurry(request.message.table_id)

    def adopt(self, table_id: str, failure: Failure | None = None) -> _Search:
        """Begins to take the table, or else to learn who has it."""
        if table_id not in self._searches:
            task = asyncio.create_task(self._search(table_id, failure))
            self._searches[table_id] = _Search(task)
        return self._searches[table_id]

    def adoptable(self, ownerless: Collection[str]) -> list[str]:
        """Those that are not being left to a newer node. One that has an owner is left no more."""
        self._too_new = {
            table_id: until_ms
            for table_id, until_ms in self._too_new.items()
            if table_id in ownerless or self._is_left(table_id)
        }
        return sorted(t for t in ownerless if t not in self.owners and not self._is_left(t))

    def is_wanted(self, table_id: str) -> bool:
        """Whether a client of this node is waiting for the table."""
        search = self._searches.get(table_id)
        return bool(search and search.waiting) or self._feeds.is_watched(table_id)

    def stop_dealing(self) -> None:
        """Every table is to be handed over after its hand, and so is any that is loaded later."""
        self.winding_down = True
        for owner in self.owners.values():
            owner.game.dealing = False

    def stop_adopting(self) -> None:
        self._stopping = True
        for search in self._searches.values():
            search.task.cancel()

    def drop_all(self) -> None:
        for owner in list(self.owners.values()):
            owner.drop()

    def _route_own(self, request: Request, respond: Respond) -> None:
        if self._stopping:
            respond(try_again(request.message.table_id, "this node is stopping"))
        else:
            self.route(request, respond, relayed=False)

    def _is_left(self, table_id: str) -> bool:
        return self._ports.clock.now_ms() < self._too_new.get(table_id, 0)

    def _pass_on(self, request: Request, respond: Respond, relayed: bool) -> bool:
        if owner := self.owners.get(request.message.table_id):
            owner.submit(request, respond)
            return True
        return not relayed and self._ports.relay.forward(request.encode(), respond)

    async def _search(self, table_id: str, failure: Failure | None) -> None:
        """`failure` is the one that has just ended the table's last owner here."""
        obstacle: Failure | Refusal | None = None
        loaded = None
        try:
            if failure:
                await self._leases.record_failure(table_id, failure)
            async with self._queue.turn(table_id, self.is_wanted(table_id)):
                claim = await self._claim(table_id)
                taken = isinstance(claim, Claim) and await self._recover(table_id, claim)
            if isinstance(claim, Claim) and taken:
                loaded = await self._own(taken, claim)
            else:
                holder = claim if isinstance(claim, Holder) else await self._leases.holder(table_id)
                obstacle = self._follow(table_id, holder)
        except Exception as error:
            obstacle = refusal_for(table_id, error)
        finally:
            waiting = self._searches.pop(table_id).waiting
            if loaded:
                loaded.start()
            for request, respond, relayed in waiting:
                if isinstance(obstacle, Failure):
                    respond(refusal_reply(quarantine.refusal(request, obstacle)))
                elif obstacle:
                    respond(refusal_reply(obstacle))
                elif not self._pass_on(request, respond, relayed):
                    respond(try_again(table_id, "it is between owners"))

    async def _claim(self, table_id: str) -> Claim | Holder | None:
        """With many others, or if that fails it, alone."""
        if self._is_left(table_id):
            return None
        try:
            return await self._claims.submit(table_id) or await self._leases.claim(table_id)
        except Blocked:
            await self._leases.holder(table_id)  # This raises too if the whole relation is locked.
            await self._leases.record_failure(table_id, Failure("its lease is locked", False))
            return None

    async def _claim_many(self, table_ids: list[str]) -> Sequence[Claim | Holder | None]:
        try:
            return await self._leases.claim_many(table_ids)
        except Exception as error:
            if isinstance(error, OSError) and not isinstance(error, Blocked):
                raise
            return [None] * len(table_ids)  # One of them may be at fault.

    async def _recover(self, table_id: str, claim: Claim) -> Recovered | None:
        if claim.failover:
            metrics.FAILOVERS.inc()
            self.node_lost.set()
        try:
            return await recover(self._reads, table_id)
        except UnknownFormat as error:
            _log.error("leaving a table to a newer version", table_id=table_id, error=str(error))
            if table_id in self._too_new or claim.failures:  # None has taken it.
                cause = f"{error}: a newer version wrote it, or it is damaged"
                await self._leases.record_failure(table_id, Failure(cause, damaged=True))
            self._too_new[table_id] = self._ports.clock.now_ms() + NEWER_NODE_PATIENCE_MS
            await self._leases.release(table_id, claim.epoch)
        except DamagedLog as damage:
            _log.error("a table's log is damaged", table_id=table_id, problem=damage.problem)
            await self._leases.record_failure(table_id, Failure(damage.message, damaged=True))
        return None

    async def _own(self, recovered: Recovered, claim: Claim) -> Owner:
        table, rebuilt = recovered
        table_id = table.table_id
        await self.restrictions.follow(table)
        table.site, table.links = self.site, self.admissions.links
        if table.status in OUTBOX_STATUSES:
            table.outbox_status = table.status  # until the next survey
        metrics.count_load(table.config.currency)
        game = Game(table, format_of(table), self._ports.random.choice, needs_snapshot=rebuilt)
        game.dealing = not self.winding_down
        owner = self.owners[table_id] = Owner(game, claim.epoch, self._shared, claim.failures > 0)
        self._feeds.gained(table_id, table.seq)
        return owner

    def _follow(self, table_id: str, holder: Holder | None) -> Failure | None:
        """Routes the table to its node, or gives the cause of its quarantine."""
        if holder is None:
            raise no_such_table(table_id)
        if holder.paid_out:
            raise paid_out(table_id)
        if not holder.quarantine and holder.node and holder.node != self._leases.node:
            self._ports.relay.route(table_id, holder.node)
        return holder.quarantine

    def _dropped(self, owner: Owner, failure: Failure | None) -> None:
        table_id = owner.table.table_id
        del self.owners[table_id]
        self._feeds.lost(table_id)
        self.restrictions.forget(table_id)
        if failure and not self._stopping:
            self.adopt(table_id, failure)

    def _restrictions_changed(self, table_id: str) -> None:
        if owner := self.owners.get(table_id):
            owner.decide(inputs.Tick())
