"""The open tables, as one node knows them. Everything that needs the lobby shares this copy.

- A refresh reads only the rows that may have changed, and decodes only those that have.
- A `Listing` never changes, and a refresh that finds no change gives the same one again. So does
  a `Listed`. Whatever is worked out from either holds for as long as `is` does.
"""

import asyncio
import math
from collections.abc import Mapping
from functools import cached_property, lru_cache

import structlog
from google.protobuf.message import DecodeError

from greekholdem.runtime.concurrency.single_flight import SingleFlight
from greekholdem.runtime.concurrency.tasks import loop_time
from greekholdem.table.cluster.quarantine import as_listed
from greekholdem.table.lobby import names
from greekholdem.table.ports import Catalog, LobbyChanges, LobbyRow
from greekholdem.tournament import ids
from greekholdem.v1.lobby_pb2 import TableSummary, WatchTablesResponse

MIN_READ_GAP_S = 0.025  # so that no crowd of callers can keep the database reading
TABLES_DECODED_AT_ONCE = 200  # Then play gets a turn.

_log = structlog.get_logger()


class Listed:
    """One table. What a filter reads is copied out, since a message's fields are slow to read."""

    def __init__(self, position: int, summary: TableSummary) -> None:
        config = summary.config
        self.position = position
        self.summary = summary
        self.structure: int = config.structure
        self.template_id = config.template_id
        self.currency = config.currency
        self.small_blind = config.small_blind
        self.anonymous = config.anonymous
        self.private = ids.is_private(summary.table_id)
        self.free_seats = summary.free_seats
        self.name = names.folded(config.name)

    @cached_property
    def sortable_name(self) -> str:
        return names.sort_key(self.name)

    @cached_property
    def encoded(self) -> bytes:
        """A `WatchTablesResponse` of this table alone. Joined, several are one of them all."""
        return WatchTablesResponse(tables=[self.summary]).SerializeToString()


class Listing:
    """The open tables at one moment, by id."""

    def __init__(self, tables: Mapping[str, Listed]) -> None:
        self.tables = tables

    @cached_property
    def oldest_first(self) -> list[Listed]:
        return sorted(self.tables.values(), key=lambda table: table.position)


class ReadModel:
    def __init__(self, catalog: Catalog) -> None:
        self.latest = Listing({})
        self._catalog = catalog
        self._refresh = SingleFlight(self._read)
        self._read_at_s = -math.inf
        self._mark: object = None
        self._rows: dict[str, LobbyRow] = {}  # what `latest` was made from
        self._quarantined: frozenset[str] = frozenset()

    async def fresh(self) -> Listing:
        """It has all that any node had committed before this call."""
        return await self._refresh()

    async def _read(self) -> Listing:
        if (early_s := self._read_at_s + MIN_READ_GAP_S - loop_time()) > 0:
            await asyncio.sleep(early_s)
        try:
            await self._apply(await self._catalog.changes(self._mark))
        finally:
            self._read_at_s = loop_time()
        return self.latest

    async def _apply(self, found: LobbyChanges) -> None:
        """Stores nothing until its last wait is over, so that a failure loses no change."""
        known, quarantined = self._rows, frozenset(found.quarantined)
        toggled = sorted(quarantined ^ self._quarantined)
        changed = {table_id: known[table_id] for table_id in toggled if table_id in known}
        changed |= {row.table_id: row for row in found.rows if row != known.get(row.table_id)}
        closed: set[str] = set()
        # Every open table is now known, so any beyond their number has closed.
        if len(known) + sum(table_id not in known for table_id in changed) > found.open_tables:
            closed = (known.keys() | changed.keys()).difference(await self._catalog.open_ids())
        if changed or closed:
            tables = dict(self.latest.tables)
            for count, (table_id, position, stored) in enumerate(changed.values(), 1):
                summary = read_summary(table_id, stored)
                as_listed(summary, table_id in quarantined, paid_out=False)
                tables[table_id] = Listed(position, summary)
                if not count % TABLES_DECODED_AT_ONCE:
                    await asyncio.sleep(0)
            known.update(changed)
            for table_id in closed:
                del tables[table_id], known[table_id]
            self.latest = Listing(tables)
        self._mark, self._quarantined = found.mark, quarantined


def read_summary(table_id: str, stored: bytes) -> TableSummary:
    """A damaged one is listed by its id alone, until the table's next hand replaces it."""
    try:
        if (summary := TableSummary.FromString(stored)).table_id == table_id:
            return summary
    except DecodeError:
        pass
    _report_once(table_id)
    return TableSummary(table_id=table_id)


@lru_cache
def _report_once(table_id: str) -> None:
    _log.error("a table's summary cannot be decoded", table_id=table_id)
