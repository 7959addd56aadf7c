"""Cases, and the players' reports that open some of them."""

from enum import Enum, auto

from asyncpg import Record

from greekholdem.runtime.postgres.database import Connection
from greekholdem.table.adapters.postgres import staff_log
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.links import with_player
from greekholdem.table.adapters.postgres.staff_log import Change
from greekholdem.table.integrity import cases
from greekholdem.table.integrity.cases import Ground
from greekholdem.v1 import integrity_pb2 as pb
from greekholdem.v1.oversight_pb2 import FLAG_VERDICT_CONFIRMED, FLAG_VERDICT_DISMISSED

MAX_REPORTS_A_DAY = 10
DAY_MS = 86_400_000

_COLUMNS = "case_id, weight, body, verdict, decided_by, decision"
_LOCK = f"SELECT {_COLUMNS}, hands FROM cases WHERE subject = $1 AND verdict IS NULL FOR UPDATE"
_OPEN_OR_LOCK = f"""
INSERT INTO cases (subject, player_ids) VALUES ($1, '{{}}')
ON CONFLICT (subject) WHERE verdict IS NULL DO UPDATE SET subject = excluded.subject
RETURNING {_COLUMNS}, hands
"""
_STORE = """
UPDATE cases SET player_ids = $2, weight = weight + $3, body = $4, hands = $5 WHERE case_id = $1
"""
_DECIDE = f"""
WITH decided AS (
    UPDATE cases SET verdict = $2, decided_by = $3, decision = $4, request = $5
    WHERE case_id = $1 AND verdict IS NULL RETURNING case_id
), judged AS (
    UPDATE flags SET verdict = $6, judged_by = $3, reason = $4, request = $5 FROM decided
    WHERE flag_id = ANY($7) AND verdict IS NULL
), {staff_log.clause("decided", 8)}
SELECT
"""


class Reported(Enum):
    STORED = auto()
    REUSED_ID = auto()
    TOO_MANY = auto()


async def add(connection: Connection, ground: Ground) -> None:
    """To the open case on its subject, or a new one. Call it in a transaction."""
    row = await connection.fetchrow(_OPEN_OR_LOCK if ground.reason else _LOCK, ground.subject)
    if row is None:
        return
    case = pb.Case.FromString(row["body"] + row["hands"])
    cases.add(case, ground)
    hands = pb.Case(hands=case.hands).SerializeToString()
    case.ClearField("hands")
    stored = list(case.player_ids), ground.weight, case.SerializeToString(), hands
    await connection.execute(_STORE, row["case_id"], *stored)


async def report(db: Database, change: Change, reason: pb.CaseReason, ground: Ground) -> Reported:
    (hand,) = ground.hands
    player_id, since_ms = reason.reported_by, reason.time_ms - DAY_MS
    async with db.connection() as connection, connection.transaction():
        lock = "SELECT pg_advisory_xact_lock('hand_reports'::regclass::oid::integer, hashtext($1))"
        await connection.execute(lock, player_id)
        earlier = "SELECT fingerprint FROM hand_reports WHERE request = $1"
        if first := await connection.fetchval(earlier, change.key):
            return Reported.STORED if first == change.fingerprint else Reported.REUSED_ID
        today = "SELECT table_id, hand FROM hand_reports WHERE player_id = $1 AND time_ms > $2"
        made = [tuple(row) for row in await connection.fetch(today, player_id, since_ms)]
        if len(made) >= MAX_REPORTS_A_DAY:
            return Reported.TOO_MANY
        await connection.execute(
            "INSERT INTO hand_reports VALUES ($1, $2, $3, $4, $5, $6, $7)",
            *(change.key, change.fingerprint, player_id, reason.time_ms),
            *(hand.table_id, hand.hand, reason.text),
        )
        again = (hand.table_id, hand.hand) in made  # Saying it twice does not raise the score.
        await add(connection, ground._replace(weight=0) if again else ground)
    return Reported.STORED


async def page(
    db: Database, asked: pb.ListCasesRequest, reader: str, before: int | None, count: int
) -> list[tuple[int, pb.Case]]:
    """Without their hands, and without those against the reader."""
    wanted = "true" if asked.include_decided else "verdict IS NULL"
    query = f"""
        SELECT {_COLUMNS}, ''::bytea AS hands FROM {with_player("cases", asked.player_id)} AS cases
        WHERE {wanted} AND case_id < $2 AND $3 <> ALL(player_ids)
        ORDER BY case_id DESC LIMIT $4
    """
    rows = await db.fetch(query, asked.player_id, before or 2**63 - 1, reader, count)
    return [(row["case_id"], _case(row)) for row in rows]


async def find(db: Database, case_id: int) -> pb.Case | None:
    rows = await db.fetch(f"SELECT {_COLUMNS}, hands FROM cases WHERE case_id = $1", case_id)
    return _case(rows[0]) if rows else None


async def decide(
    db: Database, change: Change, case: pb.Case, asked: pb.DecideCaseRequest, staff_id: str
) -> bool:
    """False if the case has another request's verdict."""
    request, confirmed = change.key + change.fingerprint, asked.verdict == pb.CASE_STATUS_CONFIRMED
    await db.fetch(
        _DECIDE,
        *(case.case_id, asked.verdict, staff_id, asked.reason, request),
        FLAG_VERDICT_CONFIRMED if confirmed else FLAG_VERDICT_DISMISSED,
        [reason.flag_id for reason in case.reasons if reason.flag_id],
        *staff_log.columns(change.action),
    )
    first: bytes = await db.value("SELECT request FROM cases WHERE case_id = $1", case.case_id)
    return first == request


def _case(row: Record) -> pb.Case:
    case = pb.Case(**{name: row[name] for name in ("case_id", "decided_by", "decision")})
    case.MergeFromString(row["body"] + row["hands"])
    case.score, case.status = cases.score(row["weight"]), row["verdict"] or pb.CASE_STATUS_OPEN
    return case
