"""All that the group commit, the tables' calls and the sender need of the wallet's database.

A call fails as `runtime/concurrency/splitting.py` expects of a write.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from enum import StrEnum
from typing import NamedTuple, Protocol

from greekholdem.wallet.ledger.calls import Call
from greekholdem.wallet.ledger.postings import Posting
from greekholdem.wallet.ledger.rules import Ledger
from greekholdem.wallet.protection.rules import Protection


class Row(NamedTuple):
    relation: str
    name: str


class RowLock(NamedTuple):
    holder: str  # a transaction's id
    shared: bool  # The row is one of the operator's accounts, which every table may need.


class LostRace(Exception):
    """Another process got to a key or an account first. Nothing was written."""


class RowWaitTimeout(Exception):
    """A commit ran out of time while it locked these rows. Nothing was written."""

    def __init__(self, rows: Sequence[Row], delay: Exception) -> None:
        self.rows = rows
        self.delay = delay


class LedgerStore(Protocol):
    def locked(
        self, postings: Sequence[Posting], timeout_ms: int
    ) -> AbstractAsyncContextManager[Ledger]:
        """The part of the books that these postings touch.

        What the block adds is committed at its end, as if no other commit had come in between.
        """

    async def write_nothing(self) -> None:
        """Meets whatever would stop any posting, and waits for a lock on a whole table to end."""

    async def locks_on(self, rows: Sequence[Row]) -> dict[Row, RowLock]:
        """Those of the rows that some transaction holds."""


class RestrictionStore(Protocol):
    async def restrictions(
        self, player_ids: Sequence[str], after_version: int | None
    ) -> tuple[list[Protection], int]:
        """Those named and those changed, and the version to go on from."""


class Lane(StrEnum):
    """Each has its own share of an operator's calls, so those that hang delay no other lane."""

    DEBIT = "debit"
    FIRST = "first"  # try of a credit or a rollback
    RETRY = "retry"
    WEBHOOK = "webhook"


class Claimed(NamedTuple):
    lane: Lane
    call: Call
    tries: int  # with this one


class CallStore(Protocol):
    async def claim(self, room: Mapping[tuple[str, Lane], int], lease_ms: int) -> list[Claimed]:
        """At most so many of each operator's due calls, which nobody else gets for `lease_ms`.

        It leaves debits past their deadline, and credits that are held or a frozen player's.
        """

    async def postpone(self, transaction_id: str, answer: str, delay_ms: int) -> None:
        """After a failed try. A webhook that is past its deadline is given up."""

    async def finish(self, transaction_id: str, answer: str) -> None:
        """For a rollback or a webhook, which move nothing in the ledger."""

    async def overdue_debits(self, count: int) -> list[Call]:
        """Those that are pending past their deadline."""
