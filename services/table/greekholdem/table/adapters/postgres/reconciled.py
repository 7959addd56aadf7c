"""How far reconciling has come, and what it has found. Any number of checks may run at once."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from greekholdem.internal.v1.ledger_pb2 import LedgerPart
from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.spans import tables_complete_through
from greekholdem.table.reconciliation.comparison import Verdict

MAX_TABLES_PER_WRITE = 2000

_ENROL = """
WITH enrolled AS (
    INSERT INTO reconciled (table_id)
    SELECT table_id FROM tables WHERE position > $1 AND position <= $2 ORDER BY table_id COLLATE "C"
    ON CONFLICT DO NOTHING
)
UPDATE reconciler SET tables_through = greatest(tables_through, $2)
"""
_CHANGED = """
SELECT table_id FROM reconciled WHERE NOT finished AND (
    faulty OR (
        SELECT closed OR leases.seq <> reconciled.seq FROM leases
        WHERE leases.table_id = reconciled.table_id
    ) IS NOT FALSE
)
UNION SELECT table_id FROM outbox
"""
_SOUND = """
INSERT INTO reconciled AS old (table_id, seq, tally, finished, findings)
SELECT * FROM unnest($1::text[], $2::bigint[], $3::bytea[], $4::boolean[], $5::bigint[])
ON CONFLICT (table_id) DO UPDATE
SET seq = excluded.seq, tally = excluded.tally, finished = excluded.finished, faulty = false
WHERE old.findings = excluded.findings AND old.seq <= excluded.seq
"""
_FAULTY = """
INSERT INTO reconciled AS old (table_id, faulty, findings) SELECT unnest($1::text[]), true, 1
ON CONFLICT (table_id) DO UPDATE
SET seq = 0, tally = '', finished = false, faulty = true, findings = old.findings + 1
"""
_LACKS_ARCHIVE = """
UPDATE reconciled SET finished = false, faulty = true, findings = findings + 1,
    seq = CASE WHEN findings = $4 AND seq < $2 THEN $2 ELSE seq END,
    tally = CASE WHEN findings = $4 AND seq < $2 THEN $3 ELSE tally END
WHERE table_id = $1
"""
_TABLES_AFTER = """
(SELECT table_id FROM leases WHERE table_id > $1 ORDER BY 1 LIMIT $2)
UNION (SELECT table_id FROM reconciled WHERE table_id > $1 ORDER BY 1 LIMIT $2)
ORDER BY 1 LIMIT $2
"""
_MOVE_PASS = """
UPDATE full_pass SET step = step + 1, part = $2, after_table = $3, after = $4, until = $5,
    began_at = $6, rests_until = now() + make_interval(secs => $7)
WHERE step = $1
"""
_END_PASS = """
UPDATE full_pass SET step = step + 1, part = 0, after_table = '', after = 0, began_at = NULL,
    covered_since = greatest(covered_since, $2), rests_until = now() + make_interval(secs => $3)
WHERE step = $1
"""


class Stretch(NamedTuple):
    """Of the ledger. With no part, it is the whole."""

    part: LedgerPart.ValueType
    after: int = 0
    through: int = 0


class Progress(NamedTuple):
    """As a check finds it, before it reads anything else."""

    at: datetime
    ledger_through: int
    ledger_ms: int
    faults: list[Stretch]


class Place(NamedTuple):
    """The full pass's."""

    step: int
    part: LedgerPart.ValueType
    after_table: str
    after: int
    until: int
    began_at: datetime


async def progress(db: Database) -> Progress:
    ((*state, faults),) = await db.fetch(
        """
        SELECT now(), ledger_through, ledger_ms,
            array(SELECT (part, after, through) FROM ledger_faults ORDER BY part, after, through)
        FROM reconciler
        """
    )
    return Progress._make((*state, [Stretch(*fault) for fault in faults]))


async def enrol_new_tables(db: Database) -> None:
    done = await db.value("SELECT tables_through FROM reconciler")
    end = await tables_complete_through(db)
    for after in range(done, end, MAX_TABLES_PER_WRITE):
        await db.fetch(_ENROL, after, min(end, after + MAX_TABLES_PER_WRITE))


async def changed_tables(db: Database) -> set[str]:
    """Those with a problem, or with anything unchecked in their logs or outboxes."""
    return {table_id for (table_id,) in await db.fetch(_CHANGED)}


async def tables_after(db: Database, table_id: str, count: int) -> list[str]:
    return [each for (each,) in await db.fetch(_TABLES_AFTER, table_id, count)]


async def record(db: Database, verdicts: Sequence[Verdict], advance: bool) -> None:
    """Notes each problem. If `advance`, it also moves the sound tables' checkpoints."""
    ordered = sorted(verdicts, key=lambda verdict: verdict.table_id)  # so that none can deadlock
    if faulty := [v.table_id for v in ordered if v.found and not v.lacks_archive]:
        await db.fetch(_FAULTY, faulty)
    for verdict in filter(lambda each: each.lacks_archive, ordered):
        tally = verdict.tally if advance else verdict.mark.tally
        checkpoint = tally.seq, tally.SerializeToString(), verdict.mark.findings
        await db.fetch(_LACKS_ARCHIVE, verdict.table_id, *checkpoint)
    if moved := [
        (v.table_id, v.tally.seq, v.tally.SerializeToString(), v.finished, v.mark.findings)
        for v in ordered
        if advance and not v.found and v.moves_checkpoint
    ]:
        await db.fetch(_SOUND, *columns_of(moved, 5))


async def record_fault(db: Database, stretch: Stretch) -> None:
    await db.fetch(
        """
        INSERT INTO ledger_faults VALUES ($1, $2, $3)
        ON CONFLICT (part, after, through) DO UPDATE SET found_at = clock_timestamp()
        """,
        *stretch,
    )


async def clear_faults(db: Database, sound: Sequence[Stretch], began: Progress) -> None:
    """One that another check has found again meanwhile stays."""
    if sound:
        await db.fetch(
            """
            DELETE FROM ledger_faults WHERE found_at <= $4 AND (part, after, through) IN (
                SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::bigint[])
            )
            """,
            *columns_of(sound, 3),
            began.at,
        )


async def move_in_ledger(db: Database, began: Progress, through: int, through_ms: int) -> None:
    """It goes back only after a restore, and then not if another check has moved it."""
    if (through, through_ms) != (began.ledger_through, began.ledger_ms):
        await db.fetch(
            """
            UPDATE reconciler SET ledger_through = $2, ledger_ms = $3
            WHERE ledger_through = $1 OR ledger_through < $2
            """,
            *(began.ledger_through, through, through_ms),
        )


async def note_full_check(db: Database, began: Progress) -> None:
    await db.fetch("UPDATE full_pass SET covered_since = greatest(covered_since, $1)", began.at)


async def covered_since_s(db: Database) -> float:
    since_s: float = await db.value(
        "SELECT extract(epoch FROM covered_since)::float FROM full_pass"
    )
    return since_s


async def due_place(db: Database, every_s: float) -> Place | None:
    """None while the pass rests, or while the last is less than `every_s` old."""
    rows = await db.fetch(
        """
        SELECT step, part, after_table, after, until, coalesce(began_at, now()) FROM full_pass
        WHERE rests_until <= now()
            AND (began_at IS NOT NULL OR covered_since <= now() - make_interval(secs => $1))
        """,
        every_s,
    )
    return Place(*rows[0]) if rows else None


async def move_pass(db: Database, place: Place, rest_s: float) -> None:
    """Nothing changes if another process has taken this step too."""
    await db.fetch(_MOVE_PASS, *place, rest_s)


async def end_pass(db: Database, place: Place, rest_s: float) -> None:
    await db.fetch(_END_PASS, place.step, place.began_at, rest_s)
