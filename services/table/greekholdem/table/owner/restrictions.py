"""Caches which of the players at this node's tables are barred, and who wants reality checks.

No deal waits for the wallet, so while it is down play goes on with its last answer.
"""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress

from greekholdem.internal.v1.ledger_pb2 import Standing
from greekholdem.runtime.concurrency.single_flight import SingleFlight
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.runtime.errors import Refusal
from greekholdem.table.game.state.table import Table
from greekholdem.table.ports import Wallet

MAX_PLAYERS_PER_CALL = 1000
LOAD_PATIENCE_S = 0.5  # what a silent wallet can add to a failover
APPLICANT_PATIENCE_S = 1  # and to joining a waiting list, or coming back in a tournament


class PlayerRestrictions:
    def __init__(self, wallet: Wallet, on_change: Callable[[str], None]) -> None:
        """`on_change` is told the id of a table one of whose players has new restrictions."""
        self._wallet = wallet
        self._on_change = on_change
        self._rosters: dict[str, _Roster] = {}
        self._asked: set[str] = set()
        self._applicants: Counter[str] = Counter()
        self._silent = False
        self._found: dict[str, Standing] = {}
        self._version: int | None = None
        self._shared_read = SingleFlight(self._read)

    async def follow(self, table: Table) -> None:
        """For a table just loaded, so that it does not deal to one whom its last owner barred."""
        self._rosters[table.table_id] = roster = _Roster(table)
        table.restrictions = self._found
        if not self._asked.issuperset(roster.players()):
            with suppress(TimeoutError):
                await within(LOAD_PATIENCE_S, self.refresh())

    @asynccontextmanager
    async def of(self, player_ids: Collection[str]) -> AsyncIterator[None]:
        """Within the block, tables also know these players, as the wallet does now."""
        self._applicants.update(player_ids)
        try:
            if player_ids and not self._silent:
                try:
                    await within(APPLICANT_PATIENCE_S, self.refresh())
                except TimeoutError:
                    self._silent = True  # Moves queue behind this, so it waits only once.
            yield
        finally:
            self._applicants -= Counter(player_ids)

    def forget(self, table_id: str) -> None:
        self._rosters.pop(table_id, None)

    async def refresh(self) -> None:
        with suppress(Refusal):  # The adapter has logged it.
            await self._shared_read()

    async def _read(self) -> None:
        wanted = set(self._applicants).union(*[each.players() for each in self._rosters.values()])
        for gone in self._asked - wanted:
            self._asked.remove(gone)
            self._found.pop(gone, None)
        if not self._asked:
            self._version = None  # No change that has passed meanwhile concerns us.
        new, more = sorted(wanted - self._asked), bool(wanted)
        while more:
            named, new = new[:MAX_PLAYERS_PER_CALL], new[MAX_PLAYERS_PER_CALL:]
            read = await self._wallet.restrictions(named, self._version)
            self._version, self._silent = read.version, False
            self._asked.update(named)
            self._take({s.player_id: s for s in read.standings if s.player_id in self._asked})
            more = bool(new or read.standings)

    def _take(self, changed: dict[str, Standing]) -> None:
        self._found.update(changed)
        for table_id, roster in list(self._rosters.items()) if changed else ():
            if not changed.keys().isdisjoint(roster.players()):
                self._on_change(table_id)


class _Roster:
    """Who sits or waits at a table. It is asked for every second, and seldom changes."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._seq: int | None = None
        self._players: set[str] = set()

    def players(self) -> set[str]:
        table = self._table
        if self._seq != table.seating_seq:
            self._seq = table.seating_seq
            self._players = table.player_ids()
        return self._players
