"""Renews a node's lease, and reports when the node cannot serve its players.

Only a failure here is taken to mean that the database is gone. Any other query may merely be slow.
"""

import asyncio
from collections.abc import Awaitable, Callable

import structlog

from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.cluster.ownership import Ownership
from greekholdem.table.deals import Deals
from greekholdem.table.ports import NodePorts
from greekholdem.table.streams.feeds import Feeds

_NO_ANSWER = (Reason.UNAVAILABLE, Reason.LIMIT_EXCEEDED)

_log = structlog.get_logger()


class Heartbeat:
    def __init__(self, ports: NodePorts, ownership: Ownership, deals: Deals, feeds: Feeds) -> None:
        self.on_cut_off: Callable[[], None] = lambda: None
        self._ports = ports
        self._ownership = ownership
        self._deals = deals
        self._feeds = feeds
        self._checks_unrenewed = 0

    async def renew(self) -> None:
        try:
            await self._ports.leases.renew(self._ownership.winding_down)
        except OSError:
            self._ownership.drop_all()  # No action can be committed, so no clock may run on.
            raise
        self._checks_unrenewed = 0

    async def check_lease(self, checks_per_lease: int) -> None:
        """A node without its database learns of no events, and its clients must try another."""
        self._checks_unrenewed += 1
        if self._checks_unrenewed > checks_per_lease + 1:
            self._checks_unrenewed = 0
            _log.warning("the lease has run out", tables=len(self._ownership.owners))
            self._ownership.drop_all()
            self.on_cut_off()

    async def check_reach(self, timeout_s: float) -> None:
        """Players at other nodes' tables need the relays, and the dealer for their cards."""
        # One dealer can hold a player's cards up while another answers the probe.
        probes = self._ports.relay.probes() + self._feeds.cards_awaited()
        if self._feeds.remote:
            probes.append(self._deals.probe())
        if not all(await asyncio.gather(*(answers(probe, timeout_s) for probe in probes))):
            await self._ports.leases.report_trouble()


async def answers(probe: Awaitable[object], timeout_s: float) -> bool:
    try:
        await within(timeout_s, probe)
    except Refusal as refusal:  # The fault of one table must not stop the clocks of all.
        return refusal.reason not in _NO_ANSWER
    except Exception:
        return False
    return True
