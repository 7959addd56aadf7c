"""Paper tables whose logs go to a real database, and whose money to a real wallet."""

import secrets
from contextlib import suppress

from greekholdem.runtime.errors import Refusal
from greekholdem.table.adapters.postgres.catalog import PostgresCatalog
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.outbox import PostgresOutbox
from greekholdem.table.game.cash.money import MONEY_EVENTS, buy_in_of, outbox_entries
from greekholdem.table.game.state.snapshot import take_snapshot
from greekholdem.table.log.commit import Commit
from greekholdem.table.log.encoding import encode
from greekholdem.table.ports import NewTable
from greekholdem.v1 import events_pb2 as ev
from tests.support.paper_table import PaperTable

STEPS_PER_COMMIT = 20


class LoggedTable:
    def __init__(self, db, wallet, seed):
        self.id = secrets.token_hex(8)
        self.paper = PaperTable(seed, self.id)
        self.paper.between_hands = self._keep_snapshot
        self.hands = 0
        self._db = db
        self._wallet = wallet
        self._intents = {}
        self._snapshot = take_snapshot(self.paper.table)
        self._seq = 0

    async def open(self):
        for number in range(self.paper.table.config.seats + 3):
            await self._wallet.deposit(f"p{number}", 10**6)
        first = await self._draft()
        await PostgresCatalog(self._db).create(NewTable(first, "", self.id.encode(), b"", None))
        return self

    async def play(self, hands, settle=True):
        """Plays at least so many, and says how many."""
        before = self.hands
        while self.hands < before + hands:
            for _ in range(STEPS_PER_COMMIT):
                with suppress(Refusal):
                    self.paper.something_happens()
                self.paper.advance()
            assert await PostgresLog(self._db).write([await self._draft()])
        if settle:
            await self.settle()
        return self.hands - before

    async def settle(self):
        outbox = PostgresOutbox(self._db)
        due = [entry.settlement for entry in await outbox.oldest([self.id], 2000)]
        assert not any(await self._wallet.settle(*due))
        await outbox.remove(due)

    def _keep_snapshot(self):
        self._snapshot = take_snapshot(self.paper.table)

    async def _draft(self):
        table = self.paper.table
        facts, events = table.take_emitted()
        commit = Commit(self.id, 0, self._seq, table.seq, "EUR", summary=b"", events=encode(events))
        commit.snapshot, self._seq = self._snapshot, table.seq
        for fact, event in zip(facts, events.events, strict=True):
            commit.money |= isinstance(fact, MONEY_EVENTS)
            commit.outbox += tuple(outbox_entries(self.id, "EUR", fact))
            if isinstance(fact, ev.HandEnded):
                commit.hand_ends += (event,)
                self.hands += 1
            elif isinstance(fact, ev.BuyInRequested):
                self._intents[fact.buy_in] = buy_in_of(self.id, "EUR", fact)
            elif isinstance(fact, ev.BuyInResolved) and fact.amount >= 0:
                asked = self._intents.pop(fact.buy_in)
                asked.player_id = asked.player_id if fact.amount else "penniless"
                assert bool(fact.amount) == (await self._wallet.fund(asked) == [None])
        return commit
