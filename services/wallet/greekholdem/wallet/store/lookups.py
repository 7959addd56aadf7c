"""Staff's searches of the ledger: for players, keys and sittings."""

from collections.abc import Iterable
from typing import NamedTuple

from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.postgres.database import LAST_CHARACTER, Database
from greekholdem.wallet.ledger.accounts import Account
from greekholdem.wallet.ledger.postings import MAX_NUMBER, Kind, Scope
from greekholdem.wallet.store import refusals

_PLAYERS = f"""
    SELECT DISTINCT player_id FROM unnest($1::text[]) AS wanted (start), LATERAL (
        SELECT DISTINCT player_id FROM accounts
        WHERE in_use AND player_id >= greatest(start COLLATE "C", $2)
          AND player_id < start || {LAST_CHARACTER}
        ORDER BY player_id LIMIT $3
    ) AS found ORDER BY player_id LIMIT $3
"""
_KEYS = f"""
    SELECT key, scope, kind, posted_ms, {refusals.COLUMNS} FROM transactions
    WHERE key = $1 OR id = $2 ORDER BY id
"""
_SITTINGS = f"""
    SELECT id, owner, player_id, currency, began_ms,
           coalesce(nullif(at_risk_until_ms, {MAX_NUMBER}), 0), balance, balance - staked
    FROM accounts, LATERAL (
        SELECT (SELECT posted_ms FROM transactions WHERE id = transaction_id) FROM entries
        WHERE account_id = accounts.id AND version = 1 OFFSET 0
    ) AS first (began_ms)
"""
_OF_PLAYER = f"""{_SITTINGS}
    WHERE player_id = $1 AND kind = 'sitting' AND at_risk_until_ms >= $2 AND began_ms < $3
      AND (at_risk_until_ms, id) < (
          coalesce((SELECT at_risk_until_ms FROM accounts WHERE id = $4), {MAX_NUMBER}), $4
      )
    ORDER BY at_risk_until_ms DESC, id DESC LIMIT $5
"""


class Stored(NamedTuple):
    key: str
    scope: Scope
    kind: Kind
    time_ms: int
    refusal: Refusal | None


class Sitting(NamedTuple):
    owner: str
    player_id: str
    currency: str
    began_at_ms: int
    ended_at_ms: int
    stack: int
    net: int


class Lookups:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def players(self, starts: Iterable[str], first: str, count: int) -> list[str]:
        """The ids, from `first` on, that begin with any of `starts`."""
        return [row[0] for row in await self._db.fetch(_PLAYERS, list(starts), first, count)]

    async def stored(self, key: str, transaction_id: int) -> list[Stored]:
        rows = await self._db.fetch(_KEYS, key, transaction_id)
        return [
            Stored(key, Scope(scope), Kind(kind), time_ms, refusals.restored(*refusal))
            for key, scope, kind, time_ms, *refusal in rows
        ]

    async def sittings(
        self, player_id: str, period_ms: tuple[int, int], after: int | None, count: int
    ) -> list[tuple[int, Sitting]]:
        """Each with its account's id."""
        rows = await self._db.fetch(_OF_PLAYER, player_id, *period_ms, after or MAX_NUMBER, count)
        return [(id_, Sitting(*rest)) for id_, *rest in rows]

    async def sitting(self, account: Account) -> Sitting | None:
        rows = await self._db.fetch(f"{_SITTINGS} WHERE name = $1", account.name)
        return Sitting(*rows[0][1:]) if rows else None
