"""Each player's rake, from totals that follow the feed of finished hands.

A report adds up the widest totals that fit its period, the few hands that are not yet counted,
and the single hands of a part of an hour at either end. One statement reads them all.
"""

from collections.abc import Iterator

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres import hands
from greekholdem.table.adapters.postgres.database import IS_CASH, Database
from greekholdem.table.adapters.postgres.hands import HOUR_MS
from greekholdem.v1.books_pb2 import PlayerRake

SPANS_MS = (HOUR_MS, 24 * HOUR_MS, 32 * 24 * HOUR_MS)
HANDS_PER_STEP = 2000

# OFFSET 0 keeps the join a look-up by key, whatever the tables' sizes were when it was planned.
_PLAYERS = """LATERAL (
    SELECT player_id, currency, rake FROM hand_players
    WHERE (ended_ms, table_id, hand) = (hands.ended_ms, hands.table_id, hands.hand) OFFSET 0
) AS played"""

_COUNT = f"""
WITH next AS (
    SELECT position, table_id, hand, ended_ms FROM hands
    WHERE position > $1 AND position <= $2 ORDER BY position LIMIT {HANDS_PER_STEP}
), moved AS (
    UPDATE counting SET position = (SELECT coalesce(max(position), $2) FROM next)
    WHERE position = $1 RETURNING position
), added AS (
    INSERT INTO rake_totals AS old
    SELECT currency, span_ms, ended_ms - ended_ms % span_ms, player_id, count(*), sum(rake)
    FROM moved, next AS hands, {_PLAYERS}, unnest($3::bigint[]) AS span_ms
    WHERE {IS_CASH} GROUP BY 1, 2, 3, 4
    ON CONFLICT (currency, span_ms, start_ms, player_id)
    DO UPDATE SET hands = old.hands + excluded.hands, rake = old.rake + excluded.rake
), queued AS (
    INSERT INTO packing_queue SELECT table_id, max(hand) FROM moved, next GROUP BY table_id
    ON CONFLICT (table_id) DO UPDATE SET last_hand = excluded.last_hand
)
SELECT position FROM moved
"""

_STARTS = "FROM rake_totals WHERE currency = $1 AND span_ms = run.span_ms"
_REPORT = f"""
WITH whole AS (
    SELECT * FROM unnest($4::bigint[], $5::bigint[], $6::bigint[]) AS run (span_ms, since, until)
), part AS (
    SELECT * FROM unnest($7::bigint[], $8::bigint[]) AS run (since, until)
)
SELECT player_id, sum(hands)::bigint, sum(rake)::bigint FROM (
    SELECT totals.* FROM whole AS run, generate_series(
        greatest(since, (SELECT coalesce(min(start_ms), until) {_STARTS})),
        least(until - 1, (SELECT max(start_ms) {_STARTS})),
        span_ms
    ) AS start, LATERAL (
        SELECT player_id, hands, rake {_STARTS} AND start_ms = start AND player_id > $2
        ORDER BY player_id LIMIT $3
    ) AS totals
    UNION ALL
    SELECT player_id, 1, rake FROM (
        SELECT * FROM hands WHERE position > (SELECT position FROM counting)
            AND position <= (SELECT max(position) FROM hands) OFFSET 0
    ) AS hands, {_PLAYERS}
    WHERE ended_ms >= (SELECT min(since) FROM whole) AND ended_ms < (SELECT max(until) FROM whole)
        AND currency = $1
    UNION ALL
    SELECT single.* FROM part, LATERAL (
        SELECT player_id, 1, rake FROM hand_players
        WHERE ended_ms >= since AND ended_ms < until AND currency = $1
        UNION ALL
        SELECT player_id, 1, rake
        FROM packed_hand_players, unnest(ends_ms, rakes) AS played (ended_ms, rake)
        WHERE hour_ms = since - since % {HOUR_MS} AND ended_ms >= since AND ended_ms < until
            AND currency = $1
        OFFSET 0
    ) AS single
) AS paid WHERE player_id > $2 GROUP BY player_id ORDER BY player_id LIMIT $3
"""


async def count_new_hands(db: Database) -> None:
    """Any number may run at once: a step counts only if it is the one to move the place on."""
    through = await hands.complete_through(db)
    after: int | None = await db.value("SELECT position FROM counting")
    while after is not None and after < through:
        after = await db.value(_COUNT, after, through, SPANS_MS)


async def rake_by_player(
    db: Database, currency: str, since_ms: int, until_ms: int, after_player: str, count: int
) -> list[PlayerRake]:
    runs = list(split_period(since_ms, until_ms))
    whole = columns_of((run for run in runs if run[0]), 3)
    parts = columns_of((run[1:] for run in runs if not run[0]), 2)
    rows = await db.fetch(_REPORT, currency, after_player, count, *whole, *parts)
    return [PlayerRake(player_id=player, hands=hands, rake=rake) for player, hands, rake in rows]


def split_period(
    since_ms: int, until_ms: int, spans_ms: tuple[int, ...] = SPANS_MS
) -> Iterator[tuple[int, int, int]]:
    """Each run's span, start and end. A run with a span of 0 lies within one hour."""
    if since_ms >= until_ms:
        return
    if not spans_ms:
        yield 0, since_ms, until_ms
        return
    *shorter, span_ms = spans_ms
    start_ms = min(since_ms + -since_ms % span_ms, until_ms)
    end_ms = max(until_ms - until_ms % span_ms, start_ms)
    yield from split_period(since_ms, start_ms, tuple(shorter))
    if start_ms < end_ms:
        yield span_ms, start_ms, end_ms
    yield from split_period(end_ms, until_ms, tuple(shorter))
