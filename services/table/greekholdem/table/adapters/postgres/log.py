"""The `Log` port on PostgreSQL."""

from collections.abc import Collection, Sequence

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres import aliases as stored_aliases
from greekholdem.table.adapters.postgres import commits
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.segments import LATEST, Segments
from greekholdem.table.game.state.identities import Identity
from greekholdem.table.log.commit import Answer, Commit, unpack_acks
from greekholdem.table.log.segment import answer_in, short_key
from greekholdem.table.ports import Answers, AnswersWanted, LogEnd, StoredTable
from greekholdem.v1.table_pb2 import Reply

ROWS_PER_READ = 200

# OFFSET 0 keeps each join a look-up by key, whatever the tables' sizes were when it was planned.
_STORED = """
SELECT table_id, found.* FROM unnest($1::text[]) AS asked (table_id), LATERAL (
    SELECT seq, coalesce(snapshot, ''), coalesce(pre_actions, ''), coalesce(paid_out, false)
    FROM leases LEFT JOIN snapshots USING (table_id) LEFT JOIN pre_actions USING (table_id)
        LEFT JOIN quarantines USING (table_id)
    WHERE table_id = asked.table_id OFFSET 0
) AS found
"""
_REMOVED = LATEST.format("removed_seq", "asked.table_id")
_ROWS = f"""
SELECT CASE WHEN greatest(from_seq, 1) > {_REMOVED} THEN array(
    SELECT events FROM log WHERE table_id = asked.table_id AND seq >= from_seq {{}}
    ORDER BY seq LIMIT {ROWS_PER_READ}
) END FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS asked (table_id, from_seq, place)
ORDER BY place
"""
_ENDS = """
SELECT table_id, seq, closed, coalesce(paid_out, false), coalesce(public_address, '')
FROM leases LEFT JOIN quarantines USING (table_id)
    LEFT JOIN nodes ON address = node AND expires_at > now()
WHERE table_id = ANY($1)
"""
# The key is looked for first, since a busy table has far more segments than a key has matches.
_PACKED_WITH_KEY = """(
    SELECT table_id, last_seq FROM segments WHERE answer_keys @> ARRAY[{}::bigint] OFFSET 0
) AS packed"""
# A row with no reply stands for a segment that has the key.
_ANSWERS = f"""
SELECT place, key, found.*
FROM unnest($1::integer[], $2::text[], $3::bytea[], $4::bigint[])
    AS asked (place, table_id, key, short_key), LATERAL (
    SELECT fingerprint, reply FROM answers WHERE table_id = asked.table_id AND request = asked.key
    UNION ALL
    SELECT NULL, NULL FROM {_PACKED_WITH_KEY.format("short_key")} WHERE table_id = asked.table_id
    OFFSET 0
) AS found
"""
# The row that ends a hand may run on into the next, so the search goes to the end of that one.
# A row with no acks stands for a hand that is packed.
_END_OF = "(SELECT last_seq FROM hands WHERE table_id = asked.table_id AND hand = {})"
_IS_PACKED = f"number <= {LATEST.format('last_hand', 'asked.table_id')}"
_ACKS = f"""
SELECT place, number, acks
FROM unnest($1::integer[], $2::text[], $3::bigint[]) AS asked (place, table_id, number), LATERAL (
    SELECT acks FROM log WHERE NOT {_IS_PACKED} AND table_id = asked.table_id AND acks <> ''
        AND seq > CASE number WHEN 1 THEN 0 ELSE {_END_OF.format("number - 1")} END
        AND seq <= coalesce({_END_OF.format("number + 1")}, {2**63 - 1})
    UNION ALL
    SELECT NULL WHERE {_IS_PACKED}
    OFFSET 0
) AS found
"""
_PLACES_OF_KEY = f"SELECT last_seq FROM {_PACKED_WITH_KEY.format('$2')} WHERE table_id = $1"
_PLACE_OF_HAND = "SELECT last_seq FROM hands WHERE table_id = $1 AND hand = $2"


class PostgresLog:
    def __init__(
        self, reads: Database, writes: Database | None = None, checks_files: bool = False
    ) -> None:
        """With `checks_files`, reading every table's log also reads all of every archive file."""
        self._segments = Segments(reads, checks_files)
        self._reads = reads
        self._writes = writes or reads

    async def write(self, batch: Sequence[Commit]) -> set[str]:
        return await commits.write(self._writes, batch)

    async def stored(self, table_id: str) -> StoredTable | None:
        return (await self.stored_many([table_id]))[0]

    async def stored_many(self, table_ids: Sequence[str]) -> list[StoredTable | None]:
        rows = await self._reads.fetch(_STORED, table_ids)
        found = {table_id: StoredTable(*stored) for table_id, *stored in rows}
        return [found.get(table_id) for table_id in table_ids]

    async def rows(self, table_id: str, from_seq: int, money_only: bool) -> list[bytes]:
        query = _ROWS.format("AND money" * money_only)
        while (rows := await self._reads.value(query, [table_id], [from_seq])) is None:
            if not (segment := await self._segments.holding(table_id, from_seq)):
                return []
            later = (row for row in segment.rows if row.seq >= from_seq)
            if rows := [row.events for row in later if row.money or not money_only]:
                return rows[:ROWS_PER_READ]
            from_seq = segment.rows[-1].seq + 1
        return list(rows)

    async def identities(self, table_id: str, aliases: Collection[str]) -> dict[str, Identity]:
        return await stored_aliases.identities(self._reads, table_id, aliases)

    async def rows_many(self, starts: Sequence[tuple[str, int]]) -> list[list[bytes] | None]:
        found = await self._reads.fetch(_ROWS.format(""), *columns_of(starts, 2))
        return [rows for (rows,) in found]

    async def ends(self, table_ids: Sequence[str]) -> dict[str, LogEnd]:
        rows = await self._reads.fetch(_ENDS, table_ids)
        return {table_id: LogEnd(*end) for table_id, *end in rows}

    async def answers(self, wanted: Sequence[AnswersWanted]) -> list[Answers]:
        answers = [Answers({}, set()) for _ in wanted]
        keys = [
            (at, each.table_id, key, short_key(key))
            for at, each in enumerate(wanted)
            for key in each.keys
        ]
        hands = [(at, each.table_id, hand) for at, each in enumerate(wanted) for hand in each.hands]
        stored = await self._reads.fetch(_ANSWERS, *columns_of(keys, 4)) if keys else ()
        for at, key, fingerprint, reply in stored:
            if reply is None:
                answers[at].packed.add(key)
            else:
                answers[at].found[key] = Answer(key, fingerprint, Reply.FromString(reply))
        logged = await self._reads.fetch(_ACKS, *columns_of(hands, 3)) if hands else ()
        for at, hand, acks in logged:
            if acks is None:
                answers[at].packed.add(hand)
            else:
                answers[at].found.update((ack.key, ack) for ack in unpack_acks(acks))
        return answers

    async def packed_answer(self, table_id: str, key: bytes, hand: int) -> Answer | None:
        query, sought = (_PLACE_OF_HAND, hand) if hand else (_PLACES_OF_KEY, short_key(key))
        for (seq,) in await self._reads.fetch(query, table_id, sought):
            segment = await self._segments.holding(table_id, seq)
            if segment and (answer := answer_in(segment, key, await self._segments.secret())):
                return answer
        return None
