"""Reads all history again, a little at a time, to find an old row that has changed.

It takes each table, then the ledger's transactions, then its accounts. It only stores what it
finds: every later check then reports that, until it is fixed. Its place and its rests are in the
database, so restarts keep them, and all settlement processes share one pass.
"""

import time

from greekholdem.internal.v1.ledger_pb2 import LEDGER_PART_ACCOUNTS, LEDGER_PART_TRANSACTIONS
from greekholdem.table.adapters.postgres import reconciled
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.reconciled import Place, Stretch
from greekholdem.table.ports import Closings, Ledger
from greekholdem.table.reconciliation import books

MAX_TABLES_PER_STEP = 50
STEP_S = 0.25  # It takes no further table after this long.


class FullPass:
    def __init__(
        self,
        db: Database,
        wallet: Ledger,
        every_s: float,
        share: float,
        dealer: Closings | None = None,
    ) -> None:
        """It begins at most once in `every_s`, and works for `share` of the time."""
        self._db = db
        self._wallet = wallet
        self._dealer = dealer
        self._every_s = every_s
        self._share = share

    async def step(self) -> bool | None:
        """Whether it found a problem. None if no step is due."""
        place = await reconciled.due_place(self._db, self._every_s)
        if place is None:
            return None
        began_s = time.monotonic()
        found, following = await (self._read_ledger if place.part else self._read_tables)(place)
        rest_s = (time.monotonic() - began_s) * (1 / self._share - 1)
        if following:
            await reconciled.move_pass(self._db, following, rest_s)
        else:
            await reconciled.end_pass(self._db, place, rest_s)
        return found

    async def _read_tables(self, place: Place) -> tuple[bool, Place]:
        stop_at_s, verdicts = time.monotonic() + STEP_S, []
        for table_id in await reconciled.tables_after(
            self._db, place.after_table, MAX_TABLES_PER_STEP
        ):
            verdict = await books.judge_whole_table(self._db, self._wallet, table_id, self._dealer)
            verdicts.append(verdict)
            if time.monotonic() > stop_at_s:
                break
        if not verdicts:
            # Later transactions are left to the incremental check, or the pass might never end.
            until = (await reconciled.progress(self._db)).ledger_through
            return False, place._replace(part=LEDGER_PART_TRANSACTIONS, until=until)
        await reconciled.record(self._db, verdicts, advance=False)
        found = any(verdict.found for verdict in verdicts)
        return found, place._replace(after_table=verdicts[-1].table_id)

    async def _read_ledger(self, place: Place) -> tuple[bool, Place | None]:
        stretch = Stretch(place.part, place.after)
        checked = await books.check_stretch(self._db, self._wallet, stretch)
        found, last_part = bool(checked.discrepancies), place.part == LEDGER_PART_ACCOUNTS
        if checked.more and (last_part or checked.through < place.until):
            return found, place._replace(after=checked.through)
        return found, None if last_part else place._replace(part=LEDGER_PART_ACCOUNTS, after=0)
