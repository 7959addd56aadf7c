"""Writes what many tables have decided, in one fenced statement.

It has to be one statement. Reading the epoch first would let a stale owner commit just after its
successor had loaded the log, and holding a lock across statements would let a frozen owner block
its successor.
"""

from collections.abc import Sequence

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.log.commit import Commit
from greekholdem.v1.tournament_pb2 import ENTRY_STATUS_REFUNDED, TournamentEntry

_WRITE = """
WITH asked AS (
    SELECT * FROM unnest(
        $1::text[], $2::bigint[], $3::bigint[], $4::bigint[],
        $5::boolean[], $6::bytea[], $7::boolean[], $8::bytea[], $9::bytea[]
    ) AS asked (table_id, epoch, after_seq, seq, closed, summary, money, events, acks)
), passed AS (
    UPDATE leases
    SET seq = asked.seq, closed = asked.closed, summary = coalesce(asked.summary, leases.summary)
    FROM asked
    WHERE leases.table_id = ANY($1) AND leases.table_id = asked.table_id
        AND leases.epoch = asked.epoch AND leases.seq = asked.after_seq
    RETURNING asked.*
), logged AS (
    INSERT INTO log SELECT table_id, seq, money, events, acks FROM passed WHERE seq > after_seq
), answered AS (
    INSERT INTO answers
    SELECT * FROM unnest($10::text[], $11::bytea[], $12::bytea[], $13::bytea[])
        AS new (table_id)
    WHERE table_id IN (SELECT table_id FROM passed)
    ON CONFLICT DO NOTHING
), queued AS (
    INSERT INTO outbox (table_id, number, entry, attribution)
    SELECT * FROM unnest($14::text[], $15::bigint[], $16::bytea[], $17::bytea[]) AS new (table_id)
    WHERE table_id IN (SELECT table_id FROM passed)
), indexed AS (
    INSERT INTO hands
    SELECT * FROM unnest($18::text[], $19::bigint[], $20::bigint[], $21::bigint[], $22::bigint[])
        AS new (table_id)
    WHERE table_id IN (SELECT table_id FROM passed)
), attributed AS (
    INSERT INTO hand_players (table_id, hand, player_id, ended_ms, currency, rake)
    SELECT * FROM unnest(
        $23::text[], $24::bigint[], $25::text[], $26::bigint[], $27::text[], $28::bigint[]
    ) AS new (table_id)
    WHERE table_id IN (SELECT table_id FROM passed)
), saved AS (
    INSERT INTO snapshots
    SELECT * FROM unnest($29::text[], $30::bytea[]) AS new (table_id)
    WHERE table_id IN (SELECT table_id FROM passed)
    ON CONFLICT (table_id) DO UPDATE SET snapshot = excluded.snapshot
), chosen AS (
    INSERT INTO pre_actions
    SELECT * FROM unnest($31::text[], $32::bytea[]) AS new (table_id)
    WHERE table_id IN (SELECT table_id FROM passed)
    ON CONFLICT (table_id) DO UPDATE SET pre_actions = excluded.pre_actions
)
"""
# These are left out of the statement unless they are needed, so that play does not pay for them.
_SELDOM = """
, staff_logged AS (
    INSERT INTO staff_log (at_ms, action)
    SELECT at_ms, action
    FROM unnest($33::text[], $34::bigint[], $35::bytea[]) AS new (table_id, at_ms, action)
    WHERE table_id IN (SELECT table_id FROM passed)
), entered AS (
    INSERT INTO entries
    SELECT * FROM unnest(
        $36::text[], $37::bigint[], $38::text[], $39::boolean[], $40::bigint[], $41::bytea[]
    ) AS new (table_id)
    WHERE table_id IN (SELECT table_id FROM passed)
    ON CONFLICT (tournament_id, number) DO UPDATE
    SET refunded = excluded.refunded, place = excluded.place, entry = excluded.entry
), seated AS (
    INSERT INTO seatings
    SELECT * FROM unnest($42::text[], $43::bigint[], $44::bytea[]) AS new (table_id)
    WHERE table_id IN (SELECT table_id FROM passed)
    ON CONFLICT (tournament_id, number) DO UPDATE SET seating = excluded.seating
), noticed AS (
    INSERT INTO notices (id, type, subject)
    SELECT md5(table_id)::uuid, 'tournament.finished', table_id
    FROM passed JOIN tournaments ON tournament_id = table_id
    WHERE closed AND seq > after_seq ON CONFLICT DO NOTHING
), listed AS (
    INSERT INTO rosters
    SELECT table_id, string_to_array(players, E'\\n'), string_to_array(waiters, E'\\n')
    FROM unnest($45::text[], $46::text[], $53::text[]) AS new (table_id, players, waiters)
    WHERE table_id IN (SELECT table_id FROM passed)
    ON CONFLICT (table_id) DO UPDATE
    SET player_ids = excluded.player_ids, waiter_ids = excluded.waiter_ids
    WHERE (rosters.player_ids, rosters.waiter_ids) <> (excluded.player_ids, excluded.waiter_ids)
), unreserved AS (
    DELETE FROM seat_reservations WHERE player_id = ANY($48)
        AND (table_id, player_id) IN (SELECT * FROM unnest($47::text[], $48::text[]))
        AND table_id IN (SELECT table_id FROM passed)
), named AS (
    INSERT INTO aliases
    SELECT * FROM unnest($49::text[], $50::text[], $51::text[], $52::bytea[]) AS new (table_id)
    WHERE table_id IN (SELECT table_id FROM passed)
)
"""
_PASSED = "SELECT table_id FROM passed"


async def write(db: Database, commits: Sequence[Commit]) -> set[str]:
    heads = (
        (c.table_id, c.epoch, c.after_seq, c.seq, c.closed, c.summary, c.money, c.events, c.acks)
        for c in commits
    )
    answers = (
        (c.table_id, a.key, a.fingerprint, a.reply.SerializeToString())
        for c in commits
        for a in c.answers
    )
    outbox = (
        (c.table_id, number, entry.SerializeToString(), c.attribution_of(number))
        for c in commits
        for entry in c.outbox
        for number in [entry.settlement.number]
    )
    ends = [(c, event.hand_ended, event) for c in commits for event in c.hand_ends]
    hands = ((c.table_id, end.hand, end.first_seq, e.seq, e.time_ms) for c, end, e in ends)
    players = (
        (
            c.table_id,
            end.hand,
            c.player_of(result.player_id),
            event.time_ms,
            c.currency,
            result.rake,
        )
        for c, end, event in ends
        for result in end.results
    )
    snapshots = ((c.table_id, c.snapshot.SerializeToString()) for c in commits if c.snapshot)
    chosen = ((c.table_id, c.pre_actions.SerializeToString()) for c in commits if c.pre_actions)
    seldom = _seldom_columns(commits)
    passed = await db.fetch(
        _WRITE + _SELDOM * bool(seldom) + _PASSED,
        *columns_of(heads, 9),
        *columns_of(answers, 4),
        *columns_of(outbox, 4),
        *columns_of(hands, 5),
        *columns_of(players, 6),
        *columns_of(snapshots, 2),
        *columns_of(chosen, 2),
        *seldom,
    )
    return {row[0] for row in passed}


def _seldom_columns(commits: Sequence[Commit]) -> list[object]:
    commits = [c for c in commits if c.staff_actions or c.standings or c.closed or c.roster]
    if not commits:
        return []
    staff = (
        (c.table_id, a.time_ms, a.SerializeToString()) for c in commits for a in c.staff_actions
    )
    changed = [(c.table_id, c.standings) for c in commits if c.standings]
    entries = ((name, *_entry(each)) for name, new in changed for each in new.entries.values())
    seatings = (
        (name, each.table, each.SerializeToString())
        for name, new in changed
        for each in new.seatings.values()
    )
    rosters = [(c.table_id, c.roster) for c in commits if c.roster]
    return [
        *columns_of(staff, 3),
        *columns_of(entries, 6),
        *columns_of(seatings, 3),
        *columns_of(((name, "\n".join(new.player_ids)) for name, new in rosters), 2),
        *columns_of(((name, p) for name, new in rosters for p in new.ended_reservations), 2),
        *columns_of(((name, *i) for name, new in rosters for i in new.new_identities), 4),
        ["\n".join(new.waiter_ids) for _, new in rosters],
    ]


def _entry(entry: TournamentEntry) -> tuple[object, ...]:
    refunded = entry.status == ENTRY_STATUS_REFUNDED
    place = None if refunded or entry.table_id else entry.place
    return entry.entry, entry.player_id, refunded, place, entry.SerializeToString()
