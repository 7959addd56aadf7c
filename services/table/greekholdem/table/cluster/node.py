"""One table node: the way in for every request, and the rounds that keep its tables going."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import structlog

from greekholdem.runtime.concurrency.periodic import attempt, repeat
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import Refusal, overload
from greekholdem.table import metrics
from greekholdem.table.cluster import directors
from greekholdem.table.cluster.absentees import Absentees
from greekholdem.table.cluster.balancing import Balancer
from greekholdem.table.cluster.heartbeat import Heartbeat
from greekholdem.table.cluster.load_shedding import LoadShedder
from greekholdem.table.cluster.ownership import Ownership
from greekholdem.table.cluster.stuck_tournaments import StuckTournaments
from greekholdem.table.deals import Deals
from greekholdem.table.game import inputs
from greekholdem.table.linger import Linger
from greekholdem.table.lobby import hosting
from greekholdem.table.lobby.read_model import ReadModel
from greekholdem.table.lobby.table_spawner import TableSpawner
from greekholdem.table.ports import NodePorts
from greekholdem.table.requests import EncodedRequest, Request, Respond, refusal_reply, try_again
from greekholdem.table.streams.feeds import Feeds
from greekholdem.table.tournaments.spawner import TournamentSpawner
from greekholdem.v1.table_pb2 import ActRequest, Reply, SitRequest

ROUNDS_PER_LEASE = 4
DRAIN_TIMEOUT_S = 2
HAND_OVER_EVERY_S = 0.1  # while winding down

_log = structlog.get_logger()


class NodeLimits(NamedTuple):
    lease_s: float
    max_unsettled: int  # for each table
    max_lag_ms: int


class Node:
    def __init__(
        self,
        ports: NodePorts,
        deals: Deals,
        feeds: Feeds,
        limits: NodeLimits,
        linger: Linger | None = None,
    ) -> None:
        self.ownership = Ownership(ports, deals, feeds, linger or Linger())
        self.heartbeat = Heartbeat(ports, self.ownership, deals, feeds)
        self.load = LoadShedder(limits.max_lag_ms)
        self.lobby = ReadModel(ports.catalog)
        self.tournaments = TournamentSpawner(ports.catalog, deals, ports.clock, ports.random)
        self.site_changed = asyncio.Event()
        self.restrictions_changed = asyncio.Event()
        self._balancer = Balancer(ports, self.ownership, limits.max_unsettled)
        self._ports = ports
        self._deals = deals
        self._feeds = feeds
        self._limits = limits
        self._rounds: list[asyncio.Task[None]] = []
        self._draining = False

    def submit(self, request: Request, respond: Respond, relayed: bool = False) -> None:
        """`respond` is called exactly once, and perhaps before this returns."""
        if isinstance(request.message, ActRequest) and not relayed:
            respond = metrics.timed(respond)
        if self._draining:
            respond(try_again(request.message.table_id, "this node is stopping"))
        elif self.load.overloaded and isinstance(request.message, SitRequest):
            respond(refusal_reply(overload()))
        else:
            self.ownership.route(request, respond, relayed)

    def submit_encoded(self, request: EncodedRequest, respond: Respond) -> None:
        """Decodes it only if it cannot be relayed at once, and then refuses one that is malformed.

        It raises that refusal, and does not call `respond`.
        """
        turned_away = self._draining or (self.load.overloaded and request.kind is SitRequest)
        if not (turned_away or request.table_id in self.ownership.owners):
            timed = metrics.timed(respond) if request.kind is ActRequest else respond
            if self._ports.relay.forward(request, timed):
                return
        self.submit(request.decode(), respond)

    async def ask(self, request: Request) -> Reply:
        """Like `submit`, for a caller who waits. It raises a refusal."""
        answered: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()

        def respond(reply: Reply) -> None:
            if not answered.done():  # the caller's deadline may have passed
                answered.set_result(reply)

        self.submit(request, respond)
        reply = await answered
        if reply.HasField("error"):
            raise Refusal.from_error(reply.error)
        return reply

    async def start(self) -> None:
        """Each round runs apart, so that none can hold up another or cost the node its lease."""
        ports, ownership, heartbeat = self._ports, self.ownership, self.heartbeat
        # A lease that is there already is a crashed process's, whose clients are still cut off.
        await ports.leases.report_trouble()
        await ports.leases.renew()
        await self._follow_site()
        await ownership.admissions.read_links()
        round_s = self._limits.lease_s / ROUNDS_PER_LEASE
        each_round = partial(repeat, every_s=round_s)
        spawner = TableSpawner(ports.catalog, ports.clock, ports.random)
        follow_templates = partial(spawner.run_once, self.lobby, ownership.owners)
        absentees = Absentees(ports.presence, ports.clock, ownership.owners)
        refresh = ownership.restrictions.refresh
        outages = directors.OutageChecks(ports.leases, self._deals, ownership.owners)
        stuck = StuckTournaments(ports.clock, ownership.owners, outages)
        rounds = (
            each_round("renewing the lease", heartbeat.renew),
            each_round("checking the lease", partial(heartbeat.check_lease, ROUNDS_PER_LEASE)),
            each_round("probing other services", partial(heartbeat.check_reach, round_s)),
            each_round("balancing the tables", self._balancer.run_once, wake=ownership.node_lost),
            each_round("following the templates", follow_templates),
            each_round(
                "closing deserted tables", partial(hosting.close_deserted, ownership.owners)
            ),
            each_round("looking for stuck tournaments", stuck.run_once),
            each_round("tracking presence", partial(absentees.run_once, self._feeds.watching)),
            each_round("following the site", self._follow_site, wake=self.site_changed),
            each_round("reading restrictions", refresh, wake=self.restrictions_changed),
            each_round("reading links", ownership.admissions.read_links),
            each_round("opening tournaments", self.tournaments.follow_templates),
            repeat("timing tournaments", outages.run_once, directors.EVERY_S),
            self.load.watch(ownership.committer.crowded_wait_s),
        )
        self._rounds = [asyncio.create_task(work) for work in rounds]

    async def wind_down(self, patience_s: float) -> None:
        """Hands each table over between two hands, and serves as usual meanwhile.

        It gives up after `patience_s`, or once no node is left to take them. `drain` does the rest.
        """
        if not patience_s:
            return
        ownership, balancer = self.ownership, self._balancer
        _log.info("handing the tables over", tables=len(ownership.owners), within_s=patience_s)
        ownership.stop_dealing()
        with suppress(TimeoutError):
            async with asyncio.timeout(patience_s):
                await attempt("renewing the lease", self.heartbeat.renew())
                await attempt("balancing the tables", balancer.run_once())
                while ownership.owners and balancer.has_successor:
                    await attempt("handing tables over", balancer.hand_over())
                    await asyncio.sleep(HAND_OVER_EVERY_S)
        if ownership.owners and balancer.has_successor:
            _log.warning("some tables must move in mid-hand", tables=len(ownership.owners))

    async def drain(self) -> None:
        """Commits what is decided and lets every table go. Hands in play go on elsewhere."""
        if self._draining:
            return
        self._draining = True
        for task in self._rounds:
            task.cancel()
        self.ownership.stop_adopting()
        await self.ownership.committer.flush(DRAIN_TIMEOUT_S)
        self.ownership.drop_all()
        await self._ports.relay.keep_only(())
        await attempt("giving up the leases", within(DRAIN_TIMEOUT_S, self._ports.leases.resign()))

    async def _follow_site(self) -> None:
        site = await self._ports.catalog.site()
        if site != self.ownership.site:
            self.ownership.site = site
            for owner in list(self.ownership.owners.values()):
                owner.decide(inputs.SiteChanged(site))
        await self._ports.catalog.report_following(self._ports.leases.node, site.version)
