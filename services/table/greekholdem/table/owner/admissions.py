"""Finds out what a table must know before it judges a request for a seat."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from greekholdem.runtime.concurrency.single_flight import SingleFlight
from greekholdem.runtime.concurrency.tasks import together
from greekholdem.table.game.state.identities import SECRET_BYTES
from greekholdem.table.game.state.links import Links
from greekholdem.table.game.state.table import Table
from greekholdem.table.ports import Blocked, Catalog, Randomness
from greekholdem.table.requests import Request
from greekholdem.tournament import ids
from greekholdem.v1.table_pb2 import SitRequest, WaitRequest

RESERVATION_S = 30  # longer than any commit can take
RETRY_DELAY_S = 0.25


class Admissions:
    def __init__(self, catalog: Catalog, random: Randomness) -> None:
        self.links = Links()  # every group in the room
        self.read_links = SingleFlight(self._read_links)
        self._catalog = catalog
        self._random = random

    async def prepare(self, table: Table, requests: Sequence[Request]) -> None:
        """Afterwards the table knows every link and invitation that came before these requests."""
        if table.config.private:
            await self._find_guests(table, requests)
        if applications := [request for request in requests if request.asks_for_seat]:
            with suppress(Blocked):  # Moves queue behind this, so the last reading must do.
                await self.read_links()
            for request in applications if table.config.anonymous else ():
                request.secret = self._random.randbytes(SECRET_BYTES)
            if table.site.max_tables and ids.is_cash(table.table_id):
                sits = (each for each in applications if isinstance(each.message, SitRequest))
                await together(*(self._reserve(table, request) for request in sits))

    async def _find_guests(self, table: Table, requests: Sequence[Request]) -> None:
        asking = [each for each in requests if isinstance(each.message, SitRequest | WaitRequest)]
        while wanted := {(table.table_id, request.subject) for request in asking}:
            with suppress(Blocked):
                guests = await self._catalog.guests(wanted, or_seated=False)
                for request in asking:
                    request.invited = (table.table_id, request.subject) in guests
                return
            await asyncio.sleep(RETRY_DELAY_S)

    async def _reserve(self, table: Table, request: Request) -> None:
        while most := table.site.max_tables:
            with suppress(Blocked):
                asked = table.table_id, request.subject, most, RESERVATION_S
                request.reserved = await self._catalog.reserve_seat(*asked)
                return
            await asyncio.sleep(RETRY_DELAY_S)

    async def _read_links(self) -> None:
        links = self.links
        while (read := await self._catalog.link_changes(links.version)).latest != links.version:
            if read.latest < links.version:  # The database has been restored.
                links.clear()
                continue
            for group_id, player_ids in read.groups:
                links.put(group_id, player_ids)
            links.version = read.through
