"""What is ready to be packed, and the one statement that packs it."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from greekholdem.internal.v1.segments_pb2 import LogRow, StoredAnswer
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.hands import HOUR_MS
from greekholdem.table.adapters.postgres.segments import LATEST
from greekholdem.table.log.segment import short_key

MAX_ANSWERS = 5000  # in one segment


class Hand(NamedTuple):
    hand: int
    last_seq: int
    ended_ms: int


class Backlog(NamedTuple):
    """A table's next hands that are not packed."""

    table_id: str
    after_seq: int
    removed_seq: int
    reconciled_seq: int
    final_hand: int | None  # if it has closed
    hands: list[Hand]  # only those that are in the rake's totals


_BACKLOGS = f"""
SELECT table_id, {LATEST.format("last_seq", "queue.table_id")},
    {LATEST.format("removed_seq", "queue.table_id")},
    coalesce((SELECT seq FROM reconciled WHERE table_id = queue.table_id), 0),
    (
        SELECT (SELECT max(hand) FROM hands WHERE table_id = queue.table_id)
        FROM leases WHERE table_id = queue.table_id AND closed
    ),
    array(
        SELECT (hand, last_seq, ended_ms) FROM hands
        WHERE table_id = queue.table_id AND hand <= queue.last_hand
            AND hand > {LATEST.format("last_hand", "queue.table_id")}
        ORDER BY hand LIMIT $3
    )
FROM packing_queue AS queue WHERE table_id {{}} $1 ORDER BY table_id LIMIT $2
"""

# A row is keyed by its last event, so an event is in the first row at or past its own number.
_ROWS = """
SELECT seq, money, events, acks FROM log WHERE table_id = $1 AND seq > $2
    AND seq <= (SELECT min(seq) FROM log WHERE table_id = $1 AND seq >= $3)
ORDER BY seq
"""

# A trigger on `segments` removes the rows of `log`.
_PACK = f"""
WITH added AS (
    INSERT INTO segments VALUES ($1, $2, $3, $4, $5, $6, $7, length($9::bytea), $8)
    ON CONFLICT DO NOTHING RETURNING table_id
), stored AS (
    INSERT INTO segment_bodies SELECT $1, $3, $9 FROM added
), answered AS (
    DELETE FROM answers WHERE table_id = $1 AND request = ANY($10) AND EXISTS (SELECT FROM added)
), played AS (
    DELETE FROM hand_players WHERE ended_ms = ANY($12) AND table_id = $1 AND hand = ANY($11)
        AND EXISTS (SELECT FROM added)
    RETURNING *
), indexed AS (
    INSERT INTO packed_hand_players
    SELECT player_id, ended_ms - ended_ms % {HOUR_MS}, $1, $5, currency,
        array_agg(hand), array_agg(ended_ms), array_agg(rake)
    FROM played GROUP BY 1, 2, 5
), dequeued AS (
    DELETE FROM packing_queue WHERE table_id = $1 AND last_hand = $5 AND EXISTS (SELECT FROM added)
)
SELECT FROM added
"""


async def backlogs(db: Database, after_table: str, tables: int, hands: int) -> list[Backlog]:
    rows = await db.fetch(_BACKLOGS.format(">"), after_table, tables, hands)
    return [_backlog(*row) for row in rows]


async def backlog(db: Database, table_id: str, hands: int) -> Backlog | None:
    rows = await db.fetch(_BACKLOGS.format("="), table_id, 1, hands)
    return _backlog(*rows[0]) if rows else None


async def rows_through(db: Database, backlog: Backlog, seq: int) -> list[LogRow]:
    return [
        LogRow(**row) for row in await db.fetch(_ROWS, backlog.table_id, backlog.after_seq, seq)
    ]


async def answers(db: Database, table_id: str) -> list[StoredAnswer]:
    query = "SELECT request, fingerprint, reply FROM answers WHERE table_id = $1"
    rows = await db.fetch(f"{query} ORDER BY request LIMIT {MAX_ANSWERS}", table_id)
    return [StoredAnswer(**row) for row in rows]


async def store(
    db: Database,
    backlog: Backlog,
    last_seq: int,
    removed_seq: int,
    keys: Sequence[bytes],
    body: bytes,
) -> None:
    """Packs `backlog.hands`. It does nothing if another process has got to them first."""
    hands, _, ends_ms = zip(*backlog.hands, strict=True)
    await db.fetch(
        _PACK,
        *(backlog.table_id, backlog.after_seq, last_seq, removed_seq, hands[-1], max(ends_ms)),
        *([short_key(key) for key in keys], sha256(body).digest(), body, keys, hands, ends_ms),
    )


async def older_nodes(db: Database) -> list[str]:
    """Live nodes of a version that would take packed history for lost."""
    query = "SELECT address FROM nodes WHERE expires_at > greatest(now(), segments_until)"
    return [address for (address,) in await db.fetch(query)]


async def claim_due(db: Database, every_s: float, settling_in_s: float) -> bool:
    """True for one caller in each period, once the migration is `settling_in_s` old."""
    claim = """
        UPDATE archiving SET began_at = now() WHERE began_at < now() - make_interval(secs => $1)
            AND set_up_at < now() - make_interval(secs => $2)
        RETURNING true
    """
    return bool(await db.value(claim, every_s, settling_in_s))


def _backlog(*row: object) -> Backlog:
    listed = Backlog._make(row)
    return listed._replace(hands=[Hand(*hand) for hand in listed.hands])
