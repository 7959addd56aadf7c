"""The ledger as a feed: every transaction that moved money, in the order of their ids."""

from greekholdem.runtime.postgres.database import Connection, Pool
from greekholdem.runtime.postgres.feeds import Feed
from greekholdem.wallet.store.statements import Transaction, as_transactions

# Every field is bounded, so these keep a page under gRPC's 4 MiB.
MAX_PAGE_TRANSACTIONS = 500
MAX_PAGE_LEGS = 2000

# OFFSET 0 keeps each join a look-up by key, whatever the tables' sizes were when it was planned.
_PAGE = """
    SELECT key, id, scope, page.kind, posted_ms, posted_by, leg.*
    FROM (
        SELECT *, sum(legs) OVER (ORDER BY id) - legs AS legs_before
        FROM transactions WHERE id > $1 AND id <= $2 AND legs > 0 ORDER BY id LIMIT $3
    ) page, LATERAL (
        SELECT amount, name, kind, owner, currency, player_id
        FROM entries, LATERAL (SELECT * FROM accounts WHERE id = account_id OFFSET 0) account
        WHERE transaction_id = page.id OFFSET 0
    ) leg
    WHERE legs_before < $4 ORDER BY id, amount, name
"""


def feed(pool: Pool) -> Feed:
    return Feed(pool, "SELECT max(id) FROM transactions", "transaction_ids")


async def read(connection: Connection, after: int, through: int) -> tuple[list[Transaction], int]:
    rows = await connection.fetch(_PAGE, after, through, MAX_PAGE_TRANSACTIONS, MAX_PAGE_LEGS)
    found = as_transactions(rows)
    return found, found[-1].id if found else through
