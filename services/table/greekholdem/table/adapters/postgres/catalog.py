"""The `Catalog` port on PostgreSQL, and the record of quick seats."""

from collections.abc import Collection, Sequence

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres import (
    guests,
    links,
    lobby_changes,
    packing,
    site,
    staff_log,
    templates,
    tournaments,
)
from greekholdem.table.adapters.postgres.database import IS_CASH, Database
from greekholdem.table.adapters.postgres.leases import LEAST_BUSY_NODE, LEAST_BUSY_NODES
from greekholdem.table.cluster.quarantine import FAILURES_TO_QUARANTINE, as_listed
from greekholdem.table.lobby.read_model import read_summary
from greekholdem.table.log.commit import Commit
from greekholdem.table.ports import LinkChanges, LobbyChanges, NewTable, TemplateInUse, Watcher
from greekholdem.v1.lobby_pb2 import TableSummary, Template
from greekholdem.v1.room_pb2 import Site
from greekholdem.v1.tournament_pb2 import Tournament

_CREATE = f"""
WITH created AS (
    INSERT INTO tables (table_id, template_id, request, fingerprint) VALUES ($1, $2, $3, $4)
    ON CONFLICT (request) DO NOTHING
    RETURNING table_id
), leased AS (
    INSERT INTO leases (table_id, node, seq, summary)
    SELECT table_id, {LEAST_BUSY_NODE}, $5, $6 FROM created
), logged AS (
    INSERT INTO log SELECT table_id, $5, false, $7 FROM created
), described AS (
    INSERT INTO tournaments (tournament_id, template_id, starts_at_ms, terms)
    SELECT table_id, $9, $10, $11 FROM created WHERE $11::bytea IS NOT NULL
), {staff_log.clause("created", 12)}
INSERT INTO snapshots SELECT table_id, $8 FROM created
"""
_CREATE_MANY = f"""
WITH created AS (
    INSERT INTO tables (table_id, request, fingerprint)
    SELECT id, convert_to(id, 'UTF8'), '' FROM unnest($1::text[]) AS id ORDER BY id
    ON CONFLICT DO NOTHING
    RETURNING table_id
), new AS (
    SELECT *, row_number() OVER () FROM created JOIN
        unnest($1, $2::bigint[], $3::bytea[], $4::bytea[], $5::bytea[])
        AS given (table_id, seq, summary, events, snapshot) USING (table_id)
), leased AS (
    INSERT INTO leases (table_id, node, seq, summary)
    SELECT table_id, address, seq, summary
    FROM new LEFT JOIN {LEAST_BUSY_NODES} AS places USING (row_number)
), logged AS (
    INSERT INTO log SELECT table_id, seq, false, events FROM new
)
INSERT INTO snapshots SELECT table_id, snapshot FROM new
"""


def _first_rows(first: Commit) -> tuple[int, bytes | None, bytes, bytes]:
    snapshot = first.snapshot.SerializeToString() if first.snapshot else b""
    return first.seq, first.summary, first.events, snapshot


class PostgresCatalog:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def create(self, table: NewTable) -> tuple[str, bytes]:
        first, tournament = table.first, table.tournament or Tournament()
        await self._db.fetch(
            _CREATE,
            *(first.table_id, table.template_id or None, table.key, table.fingerprint),
            *_first_rows(first),
            *(tournament.config.template_id or None, tournament.config.starts_at_ms),
            tournament.SerializeToString() or None,
            *staff_log.columns(table.action),
        )
        opened = "SELECT table_id, fingerprint FROM tables WHERE request = $1"
        (row,) = await self._db.fetch(opened, table.key)
        return row["table_id"], row["fingerprint"]

    async def create_many(self, firsts: Sequence[Commit]) -> None:
        rows = [(first.table_id, *_first_rows(first)) for first in firsts]
        await self._db.fetch(_CREATE_MANY, *columns_of(rows, 5))

    async def listed(
        self, after: int = 0, count: int | None = None, include_closed: bool = False
    ) -> list[tuple[int, TableSummary]]:
        rows = await self._db.fetch(
            f"""
            SELECT position, table_id, summary, failures >= {FAILURES_TO_QUARANTINE}, paid_out
            FROM tables JOIN leases USING (table_id) LEFT JOIN quarantines USING (table_id)
            WHERE position > $1 AND {IS_CASH} {"" if include_closed else "AND NOT closed"}
            ORDER BY position LIMIT $2
            """,
            after,
            count,
        )
        return [
            (position, as_listed(read_summary(table_id, stored), quarantined, paid_out))
            for position, table_id, stored, quarantined, paid_out in rows
        ]

    async def changes(self, since: object) -> LobbyChanges:
        return await lobby_changes.changes(self._db, since)

    async def open_ids(self) -> list[str]:
        return await lobby_changes.open_ids(self._db)

    async def templates(self) -> list[tuple[Template, int]]:
        return await templates.in_force(self._db)

    async def tournament_templates(self, now_ms: int) -> list[TemplateInUse]:
        return await tournaments.templates_in_use(self._db, now_ms)

    async def site(self) -> Site:
        return await site.read(self._db)

    async def report_following(self, node: str, site_version: int) -> None:
        await site.report_following(self._db, node, site_version)

    async def link_changes(self, after_version: int) -> LinkChanges:
        return await links.changes(self._db, after_version)

    async def reserve_seat(self, table_id: str, player_id: str, most: int, lasts_s: float) -> bool:
        query = "SELECT reserve_seat($1, $2, $3, $4)"
        return bool(await self._db.value(query, player_id, table_id, most, lasts_s))

    async def guests(self, wanted: Collection[Watcher], or_seated: bool) -> set[Watcher]:
        return await guests.among(self._db, wanted, or_seated)

    async def older_nodes(self) -> list[str]:
        return await packing.older_nodes(self._db)


async def quick_seat_attempt(
    db: Database, key: bytes, attempt: int, fingerprint: bytes, table_id: str | None
) -> tuple[str | None, bytes]:
    """Proposes a table for this attempt. Gives the first one proposed, with its fingerprint."""
    (row,) = await db.fetch(
        """
        INSERT INTO quick_seats VALUES ($1, $2, $3, $4)
        ON CONFLICT (request, attempt) DO UPDATE SET attempt = excluded.attempt
        RETURNING table_id, fingerprint
        """,
        key,
        attempt,
        fingerprint,
        table_id,
    )
    return row["table_id"], row["fingerprint"]
