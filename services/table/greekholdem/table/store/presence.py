"""Who is connected to which table. A dead node's rows count for nothing, so its players are not."""

from greekholdem.table.store.database import Database


class Presence:
    def __init__(self, db: Database, node: str) -> None:
        self._db = db
        self._node = node
        self._stored: set[tuple[str, str]] | None = None  # None while that is not known

    async def report(self, watching: set[tuple[str, str]]) -> None:
        """Stores the tables and players of this node's streams, writing only what has changed."""
        stored, self._stored = self._stored, None
        if stored is None:
            await self._db.fetch(
                "DELETE FROM presence WHERE node = $1 OR node NOT IN (SELECT address FROM nodes)",
                self._node,
            )
        came, went = watching - (stored or set()), (stored or set()) - watching
        if came or went:
            await self._db.fetch(
                """
                WITH came AS (
                    INSERT INTO presence SELECT *, $1 FROM unnest($2::text[], $3::text[]) AS new
                    ON CONFLICT DO NOTHING
                )
                DELETE FROM presence WHERE node = $1
                    AND (table_id, player_id) IN (SELECT * FROM unnest($4::text[], $5::text[]))
                """,
                self._node,
                *([pair[side] for pair in pairs] for pairs in (came, went) for side in (0, 1)),
            )
        self._stored = watching

    async def connected(self, table_id: str, player_id: str) -> bool:
        found: bool = await self._db.value(
            """
            SELECT EXISTS (
                SELECT FROM presence JOIN nodes ON address = node
                WHERE table_id = $1 AND player_id = $2 AND expires_at > now()
            )
            """,
            table_id,
            player_id,
        )
        return found
