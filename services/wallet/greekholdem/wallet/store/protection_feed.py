"""Every change to a player's protection, as a feed in the order of the commits, or by player."""

from typing import NamedTuple

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.postgres.database import Connection, Pool
from greekholdem.runtime.postgres.feeds import Feed
from greekholdem.wallet.protection import changes
from greekholdem.wallet.protection.changes import ChangeRequest
from greekholdem.wallet.protection.replay import PastChange

MAX_PAGE_CHANGES = 500

# After a tab, a stored request id may have the time that tells it from another use of that id.
_PAGE = """
    SELECT position,
        coalesce((SELECT max(position) FROM requests WHERE position < page.position), 0),
        coalesce((SELECT min(position) FROM requests WHERE position > page.position), 0),
        replayed_by, caller, split_part(request_id, E'\\t', 1), asked, at_ms
    FROM requests AS page WHERE position > $1 AND position <= $2 ORDER BY position LIMIT $3
"""
# A replayed change has its first time, and no reason: the restore lost that.
_HISTORY = """
    SELECT position, replayed_by, caller, split_part(request_id, E'\\t', 1), asked, at_ms,
        coalesce((
            SELECT reason FROM staff_actions
            WHERE target = $1 AND at_ms = requests.at_ms AND staff_id = caller COLLATE "default"
              AND action = split_part(asked, E'\\t', 1) ORDER BY id LIMIT 1
        ), '')
    FROM requests WHERE split_part(asked, E'\\t', 2) = $1 AND ($2::bigint IS NULL
        OR (at_ms, position) <= ((SELECT at_ms FROM requests WHERE position = $2), $2))
    ORDER BY at_ms DESC, position DESC LIMIT $3
"""


class HistoryEntry(NamedTuple):
    position: int
    replayed_by: str
    past: PastChange
    reason: str


class FeedEntry(NamedTuple):
    position: int
    previous_position: int
    next_position: int
    replayed_by: str
    past: PastChange
    signature: bytes


def feed(pool: Pool) -> Feed:
    return Feed(pool, "SELECT max(position) FROM requests", "request_positions")


async def read_key(connection: Connection) -> bytes:
    key: bytes = await connection.fetchval("SELECT secret FROM feed_key")
    return key


async def read(connection: Connection, after: int, through: int) -> tuple[list[FeedEntry], int]:
    """It stops at a change that it cannot read, so that no reader misses one unawares."""
    key = await read_key(connection)
    found: list[FeedEntry] = []
    for row in await connection.fetch(_PAGE, after, through, MAX_PAGE_CHANGES):
        position, previous, following, replayed_by, caller, request_id, asked, at_ms = row
        try:
            past = PastChange(ChangeRequest(caller, request_id, *changes.parse(asked)), at_ms)
        except ValueError:
            if found:
                break
            problem = (
                f"change {position} is damaged, or from a newer version; ask after it to go on"
            )
            raise Refusal(Reason.INTERNAL, problem) from None
        signature = past.signature(key)
        found.append(FeedEntry(position, previous, following, replayed_by, past, signature))
    return found, found[-1].position if found else through


async def history(
    connection: Connection, player_id: str, start: int | None, count: int
) -> list[HistoryEntry]:
    """Newest first."""
    rows = await connection.fetch(_HISTORY, player_id, start, count)
    return [
        HistoryEntry(
            at, replayer, PastChange(ChangeRequest(by, id_, *changes.parse(asked)), ms), why
        )
        for at, replayer, by, id_, asked, ms, why in rows
    ]
