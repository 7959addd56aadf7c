"""Chat's messages, mutes and bars."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from asyncpg import Record

from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.staff_log import Change, once
from greekholdem.table.chat.rules import MAX_MESSAGES_IN_A_PERIOD, MESSAGES_SHOWN, PERIOD_MS
from greekholdem.v1.chat_pb2 import ChatBar, ChatMessage, ChatRecord

MAX_MUTES = 500

_MESSAGE = ("message_id", "table_id", "author", "text", "time_ms")
_RECORDS = f"SELECT {', '.join(_MESSAGE)}, player_id, removed_by FROM chat_messages"
_ADD = f"""
INSERT INTO chat_messages (table_id, player_id, author, text, time_ms, request, fingerprint)
SELECT $1, $2, $3, $4, $5, $6, $7
WHERE within_chat_rate($2, {MAX_MESSAGES_IN_A_PERIOD}, $5::bigint - {PERIOD_MS})
ON CONFLICT (request) DO NOTHING
"""
_LATEST = f"""
SELECT found.* FROM unnest($1::text[]) AS wanted, LATERAL (
    {_RECORDS} WHERE table_id = wanted ORDER BY message_id DESC LIMIT {MESSAGES_SHOWN}
) AS found WHERE removed_by IS NULL ORDER BY message_id
"""
_REMOVE = """
UPDATE chat_messages SET removed_by = $6 FROM fresh WHERE message_id = $5 AND removed_by IS NULL
"""
# The oldest make room, since aliases would otherwise fill the list for good.
_MUTE = f"""
WITH added AS (INSERT INTO chat_mutes VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING author)
DELETE FROM chat_mutes USING added WHERE player_id = $1 AND position IN (
    SELECT position FROM chat_mutes WHERE player_id = $1
    ORDER BY position DESC OFFSET {MAX_MUTES - 1}
)
"""
_BAR = """
INSERT INTO chat_bars SELECT $5, $6, $7, $8, $3 FROM fresh
ON CONFLICT (player_id) DO UPDATE SET (until_ms, reason, barred_by, time_ms, position) =
    (excluded.until_ms, excluded.reason, excluded.barred_by, excluded.time_ms, excluded.position)
"""


class Sent(NamedTuple):
    message_id: int
    fingerprint: bytes


async def add(db: Database, change: Change, player_id: str, message: ChatMessage) -> None:
    """It stores nothing if the player is over the rate, or the request has a message."""
    said = message.author, message.text, message.time_ms
    await db.fetch(_ADD, message.table_id, player_id, *said, change.key, change.fingerprint)


async def sent_by(db: Database, change: Change) -> Sent | None:
    query = "SELECT message_id, fingerprint FROM chat_messages WHERE request = $1"
    return next((Sent(*row) for row in await db.fetch(query, change.key)), None)


async def versions(
    db: Database, kind: Literal["chat_messages", "chat_mutes"], keys: Sequence[str]
) -> dict[str, int]:
    query = "SELECT key, version FROM chat_versions WHERE kind = $1 AND key = ANY($2)"
    return dict.fromkeys(keys, 0) | {row[0]: row[1] for row in await db.fetch(query, kind, keys)}


async def latest(db: Database, table_ids: Sequence[str]) -> dict[str, list[ChatMessage]]:
    """For each table, oldest first."""
    found: dict[str, list[ChatMessage]] = {table_id: [] for table_id in table_ids}
    for row in await db.fetch(_LATEST, table_ids):
        found[row["table_id"]].append(_message(row))
    return found


async def record(db: Database, message_id: int) -> ChatRecord | None:
    return next(map(_record, await db.fetch(f"{_RECORDS} WHERE message_id = $1", message_id)), None)


async def records(
    db: Database, table_id: str, player_id: str, before: int, count: int
) -> list[tuple[int, ChatRecord]]:
    """Newest first. Each choice of filters is a statement of its own, so that it has its index."""
    given = {name: id for name, id in (("table_id", table_id), ("player_id", player_id)) if id}
    filters = "".join(f" AND {name} = ${at}" for at, name in enumerate(given, 3))
    query = f"{_RECORDS} WHERE message_id < $1{filters} ORDER BY message_id DESC LIMIT $2"
    return [(row[0], _record(row)) for row in await db.fetch(query, before, count, *given.values())]


async def remove(db: Database, change: Change, message_id: int, staff_id: str) -> bool:
    """False if the change's key was reused, as with `bar` and `lift_bar`."""
    same = "SELECT removed_by IS NOT NULL FROM chat_messages WHERE message_id = $5"
    return await once(db, change, _REMOVE, message_id, staff_id, same=same)


async def mute(db: Database, player_id: str, author: str, now_ms: int) -> None:
    await db.fetch(_MUTE, player_id, author, now_ms)


async def unmute(db: Database, player_id: str, author: str) -> None:
    await db.fetch("DELETE FROM chat_mutes WHERE player_id = $1 AND author = $2", player_id, author)


async def muted_by(db: Database, player_ids: Sequence[str]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {player_id: set() for player_id in player_ids}
    query = "SELECT player_id, author FROM chat_mutes WHERE player_id = ANY($1)"
    for player_id, author in await db.fetch(query, player_ids):
        found[player_id].add(author)
    return found


async def mutes(db: Database, player_id: str, before: int, count: int) -> list[tuple[int, str]]:
    query = """
        SELECT position, author FROM chat_mutes WHERE player_id = $1 AND position < $2
        ORDER BY position DESC LIMIT $3
    """
    return [(at, author) for at, author in await db.fetch(query, player_id, before, count)]


async def bar(db: Database, change: Change, new: ChatBar) -> bool:
    terms = new.player_id, new.until_ms or None, new.reason, new.barred_by
    return await once(db, change, _BAR, *terms)


async def lift_bar(db: Database, change: Change, player_id: str) -> bool:
    statement = "DELETE FROM chat_bars USING fresh WHERE player_id = $5"
    same = "NOT EXISTS (SELECT FROM chat_bars WHERE player_id = $5)"
    return await once(db, change, statement, player_id, same=same)


async def bars(
    db: Database, player_id: str, now_ms: int, before: int, count: int
) -> list[tuple[int, ChatBar]]:
    """Those in force, newest first."""
    query = f"""
        SELECT position, player_id, until_ms, reason, barred_by, time_ms FROM chat_bars
        WHERE coalesce(until_ms > $1, true) AND position < $2
            {"AND player_id = $4" if player_id else ""}
        ORDER BY position DESC LIMIT $3
    """
    rows = map(dict, await db.fetch(query, now_ms, before, count, *filter(None, [player_id])))
    return [(row.pop("position"), ChatBar(**row)) for row in rows]


def _message(row: Record) -> ChatMessage:
    return ChatMessage(**{name: row[name] for name in _MESSAGE})


def _record(row: Record) -> ChatRecord:
    return ChatRecord(
        message=_message(row), player_id=row["player_id"], removed_by=row["removed_by"]
    )
