"""Large flows of chips between players, the flags raised on them, and how far the scan has come."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from asyncpg import Record

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres import staff_log
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.links import with_player
from greekholdem.table.adapters.postgres.staff_log import Change
from greekholdem.v1.oversight_pb2 import Flag, JudgeFlagRequest


class Pair(NamedTuple):
    first: str
    second: str
    currency: str


class Flow(NamedTuple):
    pair: Pair
    position: int
    table_id: str
    hand: int
    ended_ms: int
    amount: int  # from the first player to the second


_SAME_PAIR = "(first_id, second_id, currency) = (pair.first, pair.second, pair.currency)"
_UNFLAGGED = f"""
SELECT pair.*, latest.*
FROM unnest($1::text[], $2::text[], $3::text[]) AS pair (first, second, currency), LATERAL (
    SELECT position, table_id, hand, ended_ms, amount FROM chip_flows
    WHERE {_SAME_PAIR}
        AND position > (SELECT coalesce(max(through), 0) FROM flags WHERE {_SAME_PAIR})
    ORDER BY position DESC LIMIT $4
) AS latest ORDER BY position
"""
_ADVANCE = """
WITH moved AS (
    UPDATE dumping_scan SET position = $2 WHERE position = $1 RETURNING position
), flowed AS (
    INSERT INTO chip_flows SELECT new.* FROM moved, unnest(
        $3::text[], $4::text[], $5::text[], $6::bigint[],
        $7::text[], $8::bigint[], $9::bigint[], $10::bigint[]
    ) AS new
), flagged AS (
    INSERT INTO flags (first_id, second_id, currency, through, flag) SELECT new.*
    FROM moved, unnest($11::text[], $12::text[], $13::text[], $14::bigint[], $15::bytea[]) AS new
    RETURNING flag_id
), noticed AS (
    INSERT INTO notices (type, subject) SELECT 'flag.raised', flag_id FROM flagged
)
SELECT FROM moved
"""


async def claim_due(db: Database, every_s: float) -> bool:
    """True for one caller in each period, however many settlement processes ask."""
    claim = """
        UPDATE dumping_scan SET began_at = now()
        WHERE began_at < now() - make_interval(secs => $1) RETURNING position
    """
    return bool(await db.fetch(claim, every_s))


async def scanned_through(db: Database) -> int:
    position: int = await db.value("SELECT position FROM dumping_scan")
    return position


async def unflagged(db: Database, pairs: Collection[Pair], each: int) -> dict[Pair, list[Flow]]:
    """Each pair's latest flows since its last flag, oldest first."""
    found: dict[Pair, list[Flow]] = {}
    for first, second, currency, *rest in await db.fetch(_UNFLAGGED, *columns_of(pairs, 3), each):
        pair = Pair(first, second, currency)
        found.setdefault(pair, []).append(Flow(pair, *rest))
    return found


async def advance(
    db: Database,
    after: int,
    reached: int,
    flows: Sequence[Flow],
    raised: Sequence[tuple[Flow, Flag]],
) -> bool:
    """Each flag comes with its last flow. False if another scan got there first."""
    flowed = ((*flow.pair, *flow[1:]) for flow in flows)
    flagged = ((*last.pair, last.position, flag.SerializeToString()) for last, flag in raised)
    return bool(
        await db.fetch(_ADVANCE, after, reached, *columns_of(flowed, 8), *columns_of(flagged, 5))
    )


async def page(
    db: Database, player_id: str, include_judged: bool, before: int | None, count: int
) -> list[tuple[int, Flag]]:
    theirs = with_player("flags", player_id, "$1 IN (first_id, second_id)")
    query = f"""
        SELECT * FROM {theirs} AS flags
        WHERE {"true" if include_judged else "verdict IS NULL"} AND flag_id < $2
        ORDER BY flag_id DESC LIMIT $3
    """
    rows = await db.fetch(query, player_id, 2**63 - 1 if before is None else before, count)
    return [(row["flag_id"], _flag(row)) for row in rows]


async def raised_after(db: Database, flag_id: int, count: int) -> list[Flag]:
    """Oldest first. They are committed in that order, since each moves the one scan's place."""
    query = "SELECT * FROM flags WHERE flag_id > $1 ORDER BY flag_id LIMIT $2"
    return [_flag(row) for row in await db.fetch(query, flag_id, count)]


async def find(db: Database, flag_id: int) -> Flag | None:
    rows = await db.fetch("SELECT * FROM flags WHERE flag_id = $1", flag_id)
    return _flag(rows[0]) if rows else None


async def judge(db: Database, change: Change, asked: JudgeFlagRequest, staff_id: str) -> bool:
    """False if the flag has another request's verdict."""
    request = change.key + change.fingerprint
    await db.fetch(
        f"""
        WITH judged AS (
            UPDATE flags SET verdict = $2, judged_by = $3, reason = $4, request = $5
            WHERE flag_id = $1 AND verdict IS NULL RETURNING flag_id
        ), {staff_log.clause("judged", 6)}
        SELECT
        """,
        *(asked.flag_id, asked.verdict, staff_id, asked.reason, request),
        *staff_log.columns(change.action),
    )
    first: bytes = await db.value("SELECT request FROM flags WHERE flag_id = $1", asked.flag_id)
    return first == request


def _flag(row: Record) -> Flag:
    flag = Flag(**{name: row[name] for name in ("flag_id", "verdict", "judged_by", "reason")})
    flag.MergeFromString(row["flag"])
    return flag
