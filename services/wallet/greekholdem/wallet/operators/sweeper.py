"""Credits out money that has waited with us: from before the switch, in a freeze, or in a hold."""

import asyncio
from collections.abc import Callable, Iterable

from greekholdem.wallet.ledger import calls
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.operators.sender import POSTED_BY
from greekholdem.wallet.store.group_commit import GroupCommitter
from greekholdem.wallet.store.operators import OperatorStore

PLAYERS_PER_COMMIT = 100
REST_PER_PAGE_S = 0.1


class Sweeper:
    def __init__(
        self, store: OperatorStore, committer: GroupCommitter, operators: Callable[[], Operators]
    ) -> None:
        self._store = store
        self._committer = committer
        self._operators = operators
        self._version: int | None = None

    async def sweep_all(self) -> None:
        if self._version is None:  # Or a freeze that ends during this pass could be missed.
            await self.sweep_changed()
        after = ""
        while self._operators().with_wallet:
            found, after = await self._store.wallets_with_money(after)
            await self._sweep(found)
            if not after:
                return
            await asyncio.sleep(REST_PER_PAGE_S)

    async def sweep_changed(self) -> None:
        """For players whose protection has changed, since a freeze may have ended."""
        found, version = await self._store.changed_with_money(self._version)
        await self._sweep(found)
        self._version = version

    async def _sweep(self, wallets: Iterable[tuple[str, str]]) -> None:
        operators = self._operators()
        due = [calls.sweep(*wallet) for wallet in wallets if operators.keep_money_of(wallet[0])]
        for at in range(0, len(due), PLAYERS_PER_COMMIT):
            some = due[at : at + PLAYERS_PER_COMMIT]
            await asyncio.gather(*(self._committer.post([each], POSTED_BY) for each in some))
