"""Players' deposits, withdrawals and entries, in the ledger's order, for the search for cheats."""

from typing import NamedTuple

from greekholdem.runtime.postgres.database import Database
from greekholdem.runtime.postgres.horizon import horizon
from greekholdem.wallet.ledger.postings import Kind

TRANSACTIONS_PER_READ = 5000

_KINDS = [Kind.DEPOSIT, Kind.WITHDRAWAL, Kind.TOURNAMENT_ENTRY, Kind.REFUND]
# OFFSET 0 keeps each join a look-up by key, whatever the tables' sizes were when it was planned.
_PAYMENTS = """
SELECT player_id, currency, paid.kind, abs(amount), posted_ms FROM transactions AS paid, LATERAL (
    SELECT amount, player_id, currency
    FROM entries, LATERAL (SELECT * FROM accounts WHERE id = account_id OFFSET 0) AS account
    WHERE transaction_id = paid.id AND kind IN ('player', 'held') OFFSET 0
) AS leg WHERE id > $1 AND id <= $2 AND paid.kind = ANY($3) ORDER BY id
"""


class Payment(NamedTuple):
    player_id: str
    currency: str
    kind: str
    amount: int
    time_ms: int


class Payments:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def end(self) -> int:
        """The transaction up to which none is still being committed."""
        async with self._db.connection() as connection:
            return await horizon(connection, "SELECT max(id) FROM transactions", "transaction_ids")

    async def read(self, after: int, through: int) -> tuple[list[Payment], int]:
        """The next, and the last transaction that was read."""
        through = min(through, after + TRANSACTIONS_PER_READ)
        rows = await self._db.fetch(_PAYMENTS, after, through, _KINDS)
        return [Payment(*row) for row in rows], through
