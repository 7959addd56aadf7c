"""What owners store of requests: the answers that make a retry safe, and pre-actions."""

from collections.abc import Sequence
from dataclasses import dataclass

from greekholdem.internal.v1.table_storage_pb2 import PreActions
from greekholdem.table.store.database import Database
from greekholdem.v1.table_pb2 import Reply


@dataclass(slots=True)
class Answer:
    hand: int
    key: bytes
    fingerprint: bytes
    reply: Reply


async def find_answers(
    db: Database, table_id: str, hands: Sequence[int], keys: Sequence[bytes]
) -> dict[bytes, Answer]:
    rows = await db.fetch(
        """
        SELECT found.* FROM unnest($2::bigint[], $3::bytea[]) AS asked (hand, request),
        LATERAL (
            SELECT hand, request, fingerprint, reply FROM answers
            WHERE table_id = $1 AND hand = asked.hand AND request = asked.request LIMIT 1
        ) AS found
        """,
        table_id,
        hands,
        keys,
    )
    return {
        key: Answer(hand, key, fingerprint, Reply.FromString(reply))
        for hand, key, fingerprint, reply in rows
    }


async def find_pre_actions(db: Database, table_id: str) -> PreActions:
    stored = await db.value("SELECT pre_actions FROM pre_actions WHERE table_id = $1", table_id)
    return PreActions.FromString(stored or b"")
