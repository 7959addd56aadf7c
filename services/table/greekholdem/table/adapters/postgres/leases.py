"""The `Leases` port on PostgreSQL. Every lease is timed by the database's clock."""

from collections.abc import Sequence

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.cluster import quarantine
from greekholdem.table.ports import Claim, Failure, Holder, Holding, Survey
from greekholdem.tournament import ids

MAX_CAUSE_CHARS = 500

_LIVE_NODES = "SELECT address FROM nodes WHERE expires_at > now()"
_DRAINING = "draining_until > now()"
_OWNERLESS = f"(node IS NULL OR node NOT IN ({_LIVE_NODES}))"
_CLAIMABLE = "table_id NOT IN (SELECT table_id FROM quarantines WHERE retry_at > now())"
_HOLDER = "node, retry_at > now(), cause, damaged, coalesce(paid_out, false)"
LEAST_BUSY_NODE = f"""(
    {_LIVE_NODES}
    ORDER BY {_DRAINING}, (SELECT count(*) FROM leases WHERE node = address), random() LIMIT 1
)"""
# The same choice for each of `cardinality($1)` tables in turn, numbered by `row_number`.
LEAST_BUSY_NODES = f"""(
    WITH loads AS MATERIALIZED (
        SELECT address, {_DRAINING} AS draining,
            (SELECT count(*) FROM leases WHERE node = address) AS tables
        FROM nodes WHERE expires_at > now()
    )
    SELECT address, row_number() OVER (ORDER BY draining, tables + more, random())
    FROM loads, generate_series(1, cardinality($1)) AS more
)"""


async def count_ownerless(db: Database) -> int:
    query = f"SELECT count(*) FROM leases WHERE NOT closed AND {_OWNERLESS} AND {_CLAIMABLE}"
    count: int = await db.value(query)
    return count


class PostgresLeases:
    def __init__(
        self, db: Database, heartbeat: Database, node: str, lease_s: float, public_address: str = ""
    ) -> None:
        self._public_address = public_address
        self._db = db
        self._heartbeat = heartbeat
        self._lease_s = lease_s
        self.node = node

    async def renew(self, draining: bool = False) -> None:
        await self._heartbeat.fetch(
            """
            INSERT INTO nodes (address, expires_at, public_address, draining_until, segments_until)
            SELECT $1, until, $3, CASE WHEN $4 THEN until ELSE '-infinity' END, until
            FROM (SELECT now() + make_interval(secs => $2)) AS lease (until)
            ON CONFLICT (address) DO UPDATE SET expires_at = excluded.expires_at,
                public_address = excluded.public_address, draining_until = excluded.draining_until,
                segments_until = excluded.segments_until,
                troubled_at = CASE WHEN nodes.expires_at < now() + make_interval(secs => $2 / 2)
                    THEN now() ELSE nodes.troubled_at END
            """,
            self.node,
            self._lease_s,
            self._public_address,
            draining,
        )

    async def report_trouble(self) -> None:
        await self._db.fetch("UPDATE nodes SET troubled_at = now() WHERE address = $1", self.node)

    async def trouble_within(self, past_s: float) -> bool:
        troubled: bool = await self._db.value(
            """
            SELECT EXISTS (
                SELECT FROM nodes, (SELECT now() - make_interval(secs => $1)) AS past (since)
                WHERE troubled_at > since
                    OR expires_at BETWEEN since AND now() + make_interval(secs => $2)
            )
            """,
            past_s,
            self._lease_s / 2,
        )
        return troubled

    async def survey(self) -> Survey:
        (room,) = await self._db.fetch(
            f"""
            SELECT array({_LIVE_NODES}) AS nodes, count(*) AS open_tables,
                array({_LIVE_NODES} AND {_DRAINING}) AS draining,
                array_agg(table_id) FILTER (WHERE {_OWNERLESS}) AS ownerless,
                array(
                    SELECT (table_id, epoch, oldest.number, oldest.refusal IS NOT NULL)
                    FROM leases LEFT JOIN LATERAL (
                        SELECT number, refusal FROM outbox WHERE outbox.table_id = leases.table_id
                        ORDER BY number LIMIT 1
                    ) AS oldest ON true
                    WHERE node = $1 AND {_CLAIMABLE}
                ) AS mine
            FROM leases WHERE NOT closed AND {_CLAIMABLE}
            """,
            self.node,
        )
        holdings = {table_id: Holding(*rest) for table_id, *rest in room["mine"]}
        ownerless, draining = room["ownerless"] or [], frozenset(room["draining"])
        return Survey(room["nodes"], room["open_tables"], ownerless, holdings, draining)

    async def claim(self, table_id: str) -> Claim | None:
        rows = await self._db.fetch(
            f"""
            UPDATE leases SET node = $2, epoch = epoch + 1
            WHERE table_id = $1 AND (node = $2 OR {_OWNERLESS}) AND {_CLAIMABLE}
            -- The subquery sees the row as it was before this statement.
            RETURNING epoch, EXISTS (SELECT FROM leases WHERE table_id = $1 AND node <> $2),
                coalesce((SELECT failures FROM quarantines WHERE table_id = $1), 0)
            """,
            table_id,
            self.node,
        )
        return Claim(*rows[0]) if rows else None

    async def claim_many(self, table_ids: Sequence[str]) -> list[Claim | Holder | None]:
        rows = await self._db.fetch(
            f"""
            WITH free AS (
                SELECT table_id, node FROM leases
                WHERE table_id = ANY($1) AND (node = $2 OR {_OWNERLESS}) AND {_CLAIMABLE}
                FOR NO KEY UPDATE SKIP LOCKED
            ), claimed AS (
                UPDATE leases SET node = $2, epoch = epoch + 1
                FROM free WHERE leases.table_id = free.table_id
                RETURNING free.table_id, epoch, coalesce(free.node <> $2, false) AS failover
            )
            -- This sees the rows as they were before the statement.
            SELECT table_id, claimed.epoch, failover, coalesce(failures, 0), {_HOLDER}
            FROM leases LEFT JOIN claimed USING (table_id) LEFT JOIN quarantines USING (table_id)
            WHERE table_id = ANY($1) AND (
                claimed.epoch IS NOT NULL OR retry_at > now() OR node <> $2 AND NOT {_OWNERLESS}
            )
            """,
            table_ids,
            self.node,
        )
        found = {
            table_id: Claim(epoch, failover, failures) if epoch else _holder(*held)
            for table_id, epoch, failover, failures, *held in rows
        }
        return [found.get(table_id) for table_id in table_ids]

    async def holder(self, table_id: str) -> Holder | None:
        rows = await self._db.fetch(
            f"SELECT {_HOLDER} FROM leases LEFT JOIN quarantines USING (table_id)"
            " WHERE table_id = $1",
            table_id,
        )
        return _holder(*rows[0]) if rows else None

    async def release(self, table_id: str, epoch: int) -> None:
        await self._db.fetch(
            "UPDATE leases SET node = NULL WHERE table_id = $1 AND epoch = $2", table_id, epoch
        )

    async def hand_over(self, held: Sequence[tuple[str, int]]) -> None:
        await self._db.fetch(
            f"""
            WITH given AS (
                SELECT table_id FROM leases
                WHERE (table_id, epoch) IN (SELECT * FROM unnest($1::text[], $2::bigint[]))
                FOR NO KEY UPDATE SKIP LOCKED
            ), loads AS MATERIALIZED (
                SELECT address, (
                    SELECT count(*) FROM leases
                    WHERE node = address AND table_id NOT IN (SELECT table_id FROM given)
                ) AS tables FROM ({_LIVE_NODES} AND NOT {_DRAINING}) AS live
            ), places AS (
                SELECT address, row_number() OVER (ORDER BY tables + more, address = $3, random())
                FROM loads, generate_series(1, cardinality($1)) AS more
            )
            UPDATE leases SET node = address
            FROM (SELECT table_id, row_number() OVER () FROM given) AS numbered
                LEFT JOIN places USING (row_number)
            WHERE leases.table_id = numbered.table_id
            """,
            *columns_of(held, 2),
            self.node,
        )

    async def resign(self) -> None:
        await self._db.fetch(
            """
            WITH gone AS (
                DELETE FROM nodes WHERE address = $1 OR expires_at < now() - interval '1 day'
            )
            -- A locked one is left to name a node that is gone, which comes to the same.
            UPDATE leases SET node = NULL WHERE table_id IN (
                SELECT table_id FROM leases WHERE node = $1 FOR NO KEY UPDATE SKIP LOCKED
            )
            """,
            self.node,
        )

    async def record_failure(self, table_id: str, failure: Failure) -> None:
        counted = "SELECT failures FROM quarantines WHERE table_id = $1"
        earlier = await self._db.value(counted, table_id) or 0
        failures = quarantine.count_failure(earlier, failure)
        await self._db.fetch(
            f"""
            WITH recorded AS (
                INSERT INTO quarantines (table_id, failures, cause, damaged, retry_at)
                SELECT table_id, $3, $4, $5, now() + make_interval(secs => $6)
                FROM leases WHERE table_id = $1 AND (node = $2 OR {_OWNERLESS})
                ON CONFLICT (table_id) DO UPDATE SET (failures, cause, damaged, retry_at) =
                    (excluded.failures, excluded.cause, excluded.damaged, excluded.retry_at)
                WHERE NOT quarantines.paid_out RETURNING table_id
            )
            INSERT INTO notices (type, subject)
            SELECT 'table.halted', table_id FROM recorded WHERE $7
            """,
            *(table_id, self.node, failures, failure.cause[:MAX_CAUSE_CHARS], failure.damaged),
            quarantine.back_off_s(failures),
            earlier < quarantine.FAILURES_TO_QUARANTINE <= failures,
        )

    async def clear_failures(self, table_id: str, epoch: int) -> None:
        await self._db.fetch(
            """
            DELETE FROM quarantines WHERE table_id = $1 AND NOT paid_out
                AND EXISTS (SELECT FROM leases WHERE table_id = $1 AND epoch = $2)
            """,
            table_id,
            epoch,
        )

    async def held_tournament_tables(self) -> dict[str, bool]:
        rows = await self._db.fetch(
            f"""
            SELECT table_id, bool_or(paid_out) FROM (
                SELECT table_id, false FROM outbox WHERE refusal IS NOT NULL
                UNION ALL
                SELECT table_id, paid_out FROM quarantines
                WHERE paid_out OR failures >= {quarantine.FAILURES_TO_QUARANTINE}
            ) AS held (table_id, paid_out) GROUP BY table_id
            """
        )
        return {name: paid_out for name, paid_out in rows if ids.is_tournament_table(name)}


def _holder(
    node: str | None, backing_off: bool, cause: str, damaged: bool, paid_out: bool
) -> Holder:
    return Holder(node, Failure(cause, damaged) if backing_off else None, paid_out)
