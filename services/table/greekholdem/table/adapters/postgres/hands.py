"""Finds finished hands by the index that each commit keeps, and reads them from the log."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import structlog
from google.protobuf.message import DecodeError

from greekholdem.runtime.archive.store import DamagedArchive
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.postgres.database import Connection, columns_of
from greekholdem.runtime.postgres.horizon import horizon
from greekholdem.table.adapters.postgres.database import IS_CASH, Database, is_listed
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.adapters.postgres.segments import LATEST, Segments
from greekholdem.table.game.state.table import UnknownFormat
from greekholdem.table.log import reading
from greekholdem.table.log.encoding import decode
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.game_pb2 import TableConfig
from greekholdem.v1.history_pb2 import FinishedHand, HandSpan
from greekholdem.wire.hands import HAND_EVENTS

NEWEST = "SELECT max(position) FROM hands"
SEQUENCE = "hands_position_seq"

HOUR_MS = 3_600_000
MAX_EVENTS_BEFORE_HAND = 500  # how far back its seals are looked for

_TIMED_EVENTS = HAND_EVENTS | {"turn_started"}
_COURSE_EVENTS = _TIMED_EVENTS | {
    *("seal_requested", "decks_sealed", "reveals_closed", "seal_burned"),
    *("leave_requested", "status_changed"),
}

_log = structlog.get_logger()

_COLUMNS = "ended_ms, table_id, hand, first_seq, last_seq"

# A row is keyed by its last event, so a hand ends in the first row at or past its own last.
_READ = f"""
SELECT first_seq <= {LATEST.format("removed_seq", "wanted.id")},
       ARRAY(SELECT events FROM log
             WHERE table_id = wanted.id AND seq >= first_seq AND seq < last_seq ORDER BY seq)
       || ARRAY(SELECT events FROM log
                WHERE table_id = wanted.id AND seq >= last_seq ORDER BY seq LIMIT 1)
FROM unnest($1::text[], $2::bigint[], $3::bigint[])
    WITH ORDINALITY AS wanted (id, first_seq, last_seq, place)
ORDER BY place
"""

_OF_TABLE = """
SELECT * FROM (
    SELECT ended_ms, table_id, hand FROM hands WHERE $1 = '' AND table_id = $2 AND {kind} {page}
) h
"""
# Each packed row has at least one hand. So a page lies within the hour of its start, and the hours
# of as many rows as it has hands.
_THEIRS = "WHERE player_id = $1 AND $2 IN ('', table_id) AND {kind}"
_OF_PLAYER = f"""
(SELECT ended_ms, table_id, hand FROM hand_players {_THEIRS} {{page}})
UNION ALL (
    SELECT ended_ms, table_id, hand FROM (
        SELECT * FROM packed_hand_players {_THEIRS} AND hour_ms = $5 - $5 % {HOUR_MS}
        UNION ALL (
            SELECT * FROM packed_hand_players {_THEIRS} AND hour_ms {{beyond}} $5 - $5 % {HOUR_MS}
                AND hour_ms > $3 - {HOUR_MS} AND hour_ms < $4
            ORDER BY hour_ms {{order}} FETCH FIRST $8 ROWS WITH TIES
        )
    ) AS packed, unnest(hands, ends_ms) AS played (hand, ended_ms) WHERE true {{page}}
)
"""

_BETWEEN = "FROM hands WHERE position > $1 AND position <= $2 AND {} ORDER BY position LIMIT $3"
_ROW_AT = """
(SELECT events FROM log WHERE table_id = hands.table_id AND seq >= {} ORDER BY seq LIMIT 1)
"""

_IN_TIME = "FROM hands WHERE table_id = t.table_id AND ended_ms >= $2 AND ended_ms < $3"
_SPANS = f"""
SELECT position, table_id, closed,
       (SELECT hand {_IN_TIME} ORDER BY ended_ms, hand LIMIT 1) AS first_hand,
       (SELECT hand {_IN_TIME} ORDER BY ended_ms DESC, hand DESC LIMIT 1) AS last_hand,
       (SELECT min(number) FROM outbox WHERE table_id = t.table_id) AS first_unsettled
FROM tables t JOIN leases USING (table_id)
WHERE $1 IN ('', table_id) AND {{}} AND position > $4 ORDER BY position LIMIT $5
"""


class Place(NamedTuple):
    """Where a hand comes in a listing."""

    ended_ms: int
    table_id: str
    hand: int


class Entry(NamedTuple):
    ended_ms: int
    table_id: str
    hand: int
    first_seq: int
    last_seq: int


class Outcome(NamedTuple):
    position: int
    table_id: str
    config: TableConfig
    ended: Event


class Selection(NamedTuple):
    """It names a player, a table, or both."""

    player_id: str
    table_id: str
    since_ms: int
    until_ms: int
    newest_first: bool
    include_tournaments: bool = False
    tournament_id: str = ""  # only this one's hands


async def select(db: Database, which: Selection, after: Place | None, count: int) -> list[Entry]:
    beyond, order = ("<", "DESC") if which.newest_first else (">", "ASC")
    start = after or Place(which.until_ms if which.newest_first else which.since_ms, "", 0)
    ordering = f"ORDER BY ended_ms {order}, table_id {order}, hand {order}"
    page = f"""
        AND ended_ms >= $3 AND ended_ms < $4
        AND ended_ms {beyond}= $5 AND (ended_ms, table_id, hand) {beyond} ($5, $6, $7)
        {ordering} LIMIT $8
    """
    listed = is_listed(which.include_tournaments or bool(which.tournament_id))
    kind = f"{listed} AND starts_with(table_id, $9)"
    found = _OF_PLAYER if which.player_id else _OF_TABLE
    rows = await db.fetch(
        f"""
        SELECT {_COLUMNS} FROM (
            {found.format(kind=kind, page=page, beyond=beyond, order=order)} {ordering} LIMIT $8
        ) page JOIN hands USING (ended_ms, table_id, hand) {ordering}
        """,
        *(which.player_id, which.table_id, which.since_ms, which.until_ms, *start, count),
        which.tournament_id,
    )
    return [Entry(*row) for row in rows]


async def find(db: Database, ids: Sequence[tuple[str, int]]) -> dict[tuple[str, int], Entry]:
    rows = await db.fetch(
        f"""
        SELECT found.* FROM unnest($1::text[], $2::bigint[]) AS wanted (id, number), LATERAL (
            SELECT {_COLUMNS} FROM hands WHERE table_id = id AND hand = number LIMIT 1
        ) found
        """,
        *columns_of(ids, 2),
    )
    return {(row["table_id"], row["hand"]): Entry(*row) for row in rows}


async def at_positions(db: Database, positions: Sequence[int]) -> list[Entry]:
    query = f"SELECT {_COLUMNS} FROM hands WHERE position = ANY($1) ORDER BY position"
    return [Entry(*row) for row in await db.fetch(query, positions)]


async def read(db: "Database | Connection", entries: Sequence[Entry]) -> list[FinishedHand | None]:
    """The public part of each hand, or None where the log is damaged."""
    found = await read_or_explain(db, entries)
    for each in found:
        if isinstance(each, Refusal):
            raise each
    return [each for each in found if not isinstance(each, Refusal)]


async def read_or_explain(
    db: "Database | Connection", entries: Sequence[Entry], with_turns: bool = False
) -> list[FinishedHand | DamagedArchive | None]:
    """Like `read`, but a lost or changed archive file costs only the hands that are in it."""
    stored = await db.fetch(
        _READ,
        [entry.table_id for entry in entries],
        [entry.first_seq for entry in entries],
        [entry.last_seq for entry in entries],
    )
    segments = Segments(db)
    found: list[FinishedHand | DamagedArchive | None] = []
    for entry, (is_packed, rows) in zip(entries, stored, strict=True):
        try:
            if is_packed:
                rows = await segments.rows(entry.table_id, entry.first_seq, entry.last_seq)
            found.append(_hand(entry, rows, _TIMED_EVENTS if with_turns else HAND_EVENTS))
        except DamagedArchive as damage:
            found.append(damage)
        except reading.DamagedLog:
            found.append(_hand(entry, [], HAND_EVENTS))
    return found


async def course(db: Database, entry: Entry) -> list[Event]:
    """A hand's events, with its seals and its clocks."""
    events: list[Event] = []
    log = PostgresLog(db)
    from_seq = max(1, entry.first_seq - MAX_EVENTS_BEFORE_HAND)
    while from_seq <= entry.last_seq and (
        stretch := await reading.read(log, entry.table_id, from_seq)
    ):
        for event in stretch:
            if (event.seal_requested.hand, event.seal_requested.attempt) == (entry.hand, 1):
                events.clear()
            if event.seq <= entry.last_seq and event.WhichOneof("fact") in _COURSE_EVENTS:
                events.append(event)
        from_seq = stretch[-1].seq + 1
    if not events or events[-1].hand_ended.hand != entry.hand:
        raise damaged(entry)
    return events


async def complete_through(db: Database) -> int:
    """The position up to which no hand is still being committed."""
    async with db.connection() as connection:
        return await horizon(connection, NEWEST, SEQUENCE)


async def between(
    db: Connection, after: int, through: int, count: int, include_tournaments: bool = False
) -> dict[int, Entry]:
    """The next hands in the feed, by position."""
    query = f"SELECT position, {_COLUMNS} {_BETWEEN.format(is_listed(include_tournaments))}"
    rows = await db.fetch(query, after, through, count)
    return {position: Entry(*entry) for position, *entry in rows}


async def outcomes(db: Database, after: int, through: int, count: int) -> tuple[list[Outcome], int]:
    """The next cash hands in the feed, and the position reached. Only their two ends are read."""
    ends = f"{_ROW_AT.format('first_seq')}, {_ROW_AT.format('last_seq')}"
    is_packed = f"first_seq <= {LATEST.format('removed_seq', 'hands.table_id')}"
    in_turn = _BETWEEN.format(IS_CASH)
    query = f"SELECT position, table_id, first_seq, last_seq, {is_packed}, {ends} {in_turn}"
    found, segments = [], Segments(db)
    rows = await db.fetch(query, after, through, count)
    for position, table_id, first_seq, last_seq, packed, first_row, last_row in rows:
        if packed:
            whole = await segments.rows(table_id, first_seq, last_seq)
            first_row, last_row = whole[0], whole[-1]
        started, ended = _event(first_row, first_seq), _event(last_row, last_seq)
        if started and ended:
            found.append(Outcome(position, table_id, started.hand_started.config, ended))
        else:
            _log.error("a hand is damaged in the log", table_id=table_id, seq=last_seq)
    return found, rows[-1]["position"] if len(rows) == count else through


def damaged(entry: Entry) -> Refusal:
    problem = f"hand {entry.hand} is damaged in the log of table {entry.table_id}"
    return Refusal(Reason.INTERNAL, problem)


async def spans(
    db: Database,
    table_id: str,
    since_ms: int,
    until_ms: int,
    after: int,
    count: int,
    include_tournaments: bool,
) -> list[tuple[int, HandSpan]]:
    """Tables in the order in which they were opened, each with its position in that order."""
    query = _SPANS.format(is_listed(include_tournaments))
    rows = map(dict, await db.fetch(query, table_id, since_ms, until_ms, after, count))
    return [(row.pop("position"), HandSpan(**row)) for row in rows]


def _event(row: bytes | None, seq: int) -> Event | None:
    try:
        return next((event for event in decode(row) if event.seq == seq), None) if row else None
    except (DecodeError, UnknownFormat):
        return None


def _hand(entry: Entry, rows: Sequence[bytes], kinds: Set[str]) -> FinishedHand | None:
    first, last = entry.first_seq, entry.last_seq
    try:
        events = [event for row in rows for event in decode(row) if first <= event.seq <= last]
    except (DecodeError, UnknownFormat):
        events = []
    whole = events and len(events) == last - first + 1
    if not (whole and events[0].hand_started.hand == events[-1].hand_ended.hand == entry.hand):
        _log.error("a hand is damaged in the log", table_id=entry.table_id, hand=entry.hand)
        return None
    return FinishedHand(
        table_id=entry.table_id,
        hand=entry.hand,
        config=events[0].hand_started.config,
        events=[event for event in events if event.WhichOneof("fact") in kinds],
    )
