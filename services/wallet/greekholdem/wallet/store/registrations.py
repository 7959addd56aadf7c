"""Which players the wallet knows: those who were registered, and those who have had money."""

from collections.abc import Collection

from greekholdem.runtime.fields import check_currency_taken
from greekholdem.runtime.postgres.database import Connection, Database
from greekholdem.wallet.ledger.policy import Policy, not_registered

_REGISTER = "INSERT INTO registrations VALUES ($1, $2) ON CONFLICT DO NOTHING"
_UNKNOWN = """
    SELECT named FROM unnest($1::text[]) AS named
    WHERE NOT EXISTS (SELECT FROM accounts WHERE in_use AND player_id = named COLLATE "C" OFFSET 0)
      AND NOT EXISTS (SELECT FROM registrations WHERE player_id = named COLLATE "C" OFFSET 0)
"""


async def unregistered(connection: Connection, player_ids: Collection[str]) -> set[str]:
    return {row[0] for row in await connection.fetch(_UNKNOWN, player_ids)} if player_ids else set()


class Registrations:
    def __init__(self, db: Database, policy: Policy) -> None:
        self._db = db
        self._policy = policy

    async def register(self, player_id: str, by: str) -> None:
        async with self._db.connection() as connection:
            await connection.execute(_REGISTER, player_id, by)

    async def check(self, player_id: str = "", currency: str = "") -> None:
        """Checks a request that moves no money against the policy."""
        if currency:
            check_currency_taken(currency, self._policy.currencies)
        if player_id and self._policy.registered_only:
            await self.require(player_id)

    async def require(self, player_id: str) -> None:
        async with self._db.connection() as connection:
            if await unregistered(connection, [player_id]):
                raise not_registered()
