"""The wallet's `LedgerStore` and `RestrictionStore` ports, in dictionaries.

PostgreSQL locks what a commit has read. This takes no locks, and fails the commit with `LostRace`
if any of that has changed. It keeps bars, but no limits or debts.
"""

import itertools
from contextlib import asynccontextmanager
from dataclasses import replace

from greekholdem.wallet.ledger.needs import Needs
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.policy import Policy
from greekholdem.wallet.ledger.postings import Scope, Settlement
from greekholdem.wallet.ledger.rules import Result
from greekholdem.wallet.protection.rules import Protection
from greekholdem.wallet.store.ports import LostRace
from tests.support.memory.calls import MemoryCalls
from tests.support.memory.services import START_MS
from tests.support.memory.timing import now, round_trip


class MemoryBooks:
    """The database's side."""

    def __init__(self, operators=None):
        self.operators, self.calls = operators or Operators(), MemoryCalls()
        self.holdings, self.results, self.settled_through, self.protections = {}, {}, {}, {}
        self._ids = itertools.count(1)
        self._version = 0

    def suspend(self, player_id, suspended):
        self._version += 1
        self.protections[player_id] = Protection(player_id, self._version, suspended=suspended)

    async def restrictions(self, player_ids, after_version):
        await round_trip()
        since = self._version if after_version is None else after_version
        known = self.protections.values()
        return [p for p in known if p.player_id in player_ids or p.version > since], self._version

    async def read_ledger(self, postings):
        """With the versions of all that it holds."""
        await round_trip()
        needs = Needs(postings, self.operators)
        keys = [(scope, key) for key in needs.keys() for scope in Scope]  # noqa: SIM118
        results = {key: self.results[key] for key in keys if key in self.results}
        new = needs.undecided(results)
        names = list(needs.accounts(new))
        ledger = needs.ledger(
            {name: replace(self.holdings[name]) for name in names if name in self.holdings},
            results,
            self._fronts(postings),
            iter([next(self._ids) for _ in range(needs.transactions(new))]),
            START_MS + round(1000 * now()),
            Policy(),
            lambda: f"call-{next(self._ids)}",
        )
        ledger.protections = dict(self.protections)
        return ledger, (names, self._versions(postings, names))

    async def write_ledger(self, postings, ledger, read):
        await round_trip()
        names, versions = read
        taken = any((posting.scope, posting.key) in self.results for posting, _, _ in ledger.added)
        if taken or versions != self._versions(postings, names):
            raise LostRace
        for posting, result, _ in ledger.added:
            kept = Result(result.transaction_id, result.fingerprint, result.refusal)
            self.results[posting.scope, posting.key] = kept
        self.holdings |= {name: replace(holding) for name, holding in ledger.holdings.items()}
        self.settled_through |= ledger.settled_through
        self.calls.write(ledger)

    def _fronts(self, postings):
        tables = [posting.table_id for posting in postings if isinstance(posting, Settlement)]
        return {table_id: self.settled_through.get(table_id, 0) for table_id in tables}

    def _versions(self, postings, names):
        held = map(self.holdings.get, names)
        return [each and each.version for each in held], self._fronts(postings), self._version


class MemoryLedger:
    """A wallet process's side."""

    def __init__(self, books):
        self._books = books

    @asynccontextmanager
    async def locked(self, postings, timeout_ms):
        ledger, versions = await self._books.read_ledger(postings)
        yield ledger
        if ledger.added:
            await self._books.write_ledger(postings, ledger, versions)

    async def write_nothing(self):
        await self._books.read_ledger(())

    async def locks_on(self, rows):
        return {}
