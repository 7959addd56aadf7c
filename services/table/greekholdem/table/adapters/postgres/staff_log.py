"""What staff have changed. A row is written by the very statement that makes its change."""

from typing import NamedTuple

from greekholdem.table.adapters.postgres.database import Database
from greekholdem.v1.staff_pb2 import StaffAction


class Change(NamedTuple):
    """A request that no table's owner carries out. It has an action if staff made it."""

    key: bytes
    fingerprint: bytes
    action: StaffAction | None


def columns(action: StaffAction | None) -> tuple[int, bytes | None]:
    return (action.time_ms, action.SerializeToString()) if action else (0, None)


def clause(source: str, first: int) -> str:
    """SQL that logs if `source` has a row. `first` numbers the arguments from `columns`."""
    return f"""staff_logged AS (
        INSERT INTO staff_log (at_ms, action)
        SELECT ${first}, ${first + 1} FROM {source} WHERE ${first + 1}::bytea IS NOT NULL
    )"""


async def once(
    db: Database,
    change: Change,
    statement: str,
    *arguments: object,
    only_if: str = "true",
    same: str = "false",
) -> bool:
    """Makes a change and logs it. False if its key was used for another, or `only_if` failed.

    The statement's own arguments begin at $5. It must act only if `fresh` has a row.
    `same` is SQL that holds if it would leave everything as it is. Nothing is logged then.
    """
    await db.fetch(
        f"""
        WITH fresh AS (
            INSERT INTO requests SELECT $1, $2 WHERE {only_if}
            ON CONFLICT DO NOTHING RETURNING request
        ), changing AS (SELECT FROM fresh WHERE NOT ({same})), {clause("changing", 3)}
        {statement}
        """,
        change.key,
        change.fingerprint,
        *columns(change.action),
        *arguments,
    )
    return await _first_fingerprint(db, change) == change.fingerprint


async def note(db: Database, action: StaffAction) -> None:
    """For a look at something secret, which changes nothing."""
    await db.fetch("INSERT INTO staff_log (at_ms, action) VALUES ($1, $2)", *columns(action))


async def was_used(db: Database, change: Change) -> bool:
    return await _first_fingerprint(db, change) is not None


async def used_for_another(db: Database, change: Change) -> bool:
    return await _first_fingerprint(db, change) not in (None, change.fingerprint)


async def _first_fingerprint(db: Database, change: Change) -> bytes | None:
    query = "SELECT fingerprint FROM requests WHERE request = $1"
    first: bytes | None = await db.value(query, change.key)
    return first


async def page(
    db: Database, since_ms: int, until_ms: int, after: int | None, count: int
) -> list[tuple[int, StaffAction]]:
    """Newest first, each with its position."""
    rows = await db.fetch(
        """
        SELECT position, action FROM staff_log
        WHERE at_ms >= $1 AND at_ms < $2 AND ($3::bigint IS NULL
            OR (at_ms, position) < (SELECT at_ms, position FROM staff_log WHERE position = $3))
        ORDER BY at_ms DESC, position DESC LIMIT $4
        """,
        since_ms,
        until_ms,
        after,
        count,
    )
    return [(position, StaffAction.FromString(stored)) for position, stored in rows]
