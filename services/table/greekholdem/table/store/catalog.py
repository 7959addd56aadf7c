"""Which tables there are."""

from greekholdem.table.game.snapshot import take_snapshot
from greekholdem.table.game.state import Table
from greekholdem.table.store import log
from greekholdem.table.store.database import Database
from greekholdem.table.store.leases import LEAST_BUSY_NODE
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.table_pb2 import TableSummary


async def create(db: Database, table: Table, key: bytes, fingerprint: bytes) -> tuple[str, bytes]:
    """Stores a new table, unless `key` has opened one. Gives that key's table and fingerprint."""
    await db.fetch(
        f"""
        WITH created AS (
            INSERT INTO tables (table_id, config, request, fingerprint) VALUES ($1, $2, $3, $4)
            ON CONFLICT (request) DO NOTHING
            RETURNING table_id
        ), leased AS (
            INSERT INTO leases (table_id, node, seq, status)
            SELECT table_id, {LEAST_BUSY_NODE}, $5, $6 FROM created
        ), logged AS (
            INSERT INTO log SELECT table_id, $5, false, $7 FROM created
        )
        INSERT INTO snapshots SELECT table_id, $8 FROM created
        """,
        table.table_id,
        table.config.SerializeToString(),
        key,
        fingerprint,
        table.seq,
        table.status,
        log.encode(table.emitted),
        take_snapshot(table).SerializeToString(),
    )
    (row,) = await db.fetch("SELECT table_id, fingerprint FROM tables WHERE request = $1", key)
    return row["table_id"], row["fingerprint"]


async def page(
    db: Database, after: int, size: int, include_closed: bool
) -> list[tuple[int, TableSummary]]:
    """Tables in the order in which they were opened, each with its position in that order."""
    rows = await db.fetch(
        f"""
        SELECT position, table_id, config, status, players FROM tables JOIN leases USING (table_id)
        WHERE position > $1 {"" if include_closed else "AND NOT closed"}
        ORDER BY position LIMIT $2
        """,
        after,
        size,
    )
    return [
        (
            row["position"],
            TableSummary(
                table_id=row["table_id"],
                config=TableConfig.FromString(row["config"]),
                status=row["status"],
                players=row["players"],
            ),
        )
        for row in rows
    ]
