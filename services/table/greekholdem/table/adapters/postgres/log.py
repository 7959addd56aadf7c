"""The `Log` port on PostgreSQL."""

from collections.abc import Collection, Sequence

from greekholdem.runtime.postgres.database import columns_of
from greekholdem.table.adapters.postgres import commits
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.log.commit import Answer, Commit, unpack_acks
from greekholdem.table.ports import AnswersWanted, LogEnd, StoredTable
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
_ROWS = f"""
SELECT array(
    SELECT events FROM log WHERE table_id = asked.table_id AND seq >= from_seq {{}}
    ORDER BY seq LIMIT {ROWS_PER_READ}
) FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS asked (table_id, from_seq, place)
ORDER BY place
"""
_ENDS = """
SELECT table_id, seq, closed, coalesce(paid_out, false), coalesce(public_address, '')
FROM leases LEFT JOIN quarantines USING (table_id)
    LEFT JOIN nodes ON address = node AND expires_at > now()
WHERE table_id = ANY($1)
"""
_ANSWERS = """
SELECT place, found.*
FROM unnest($1::integer[], $2::text[], $3::bytea[]) AS asked (place, table_id, key), LATERAL (
    SELECT request, fingerprint, reply FROM answers
    WHERE table_id = asked.table_id AND request = asked.key OFFSET 0
) AS found
"""
# The row that ends a hand may run on into the next, so the search goes to the end of that one.
_END_OF = "(SELECT last_seq FROM hands WHERE table_id = asked.table_id AND hand = {})"
_ACKS = f"""
SELECT place, acks
FROM unnest($1::integer[], $2::text[], $3::bigint[]) AS asked (place, table_id, number), LATERAL (
    SELECT acks FROM log WHERE table_id = asked.table_id AND acks <> ''
        AND seq > CASE number WHEN 1 THEN 0 ELSE {_END_OF.format("number - 1")} END
        AND seq <= coalesce({_END_OF.format("number + 1")}, {2**63 - 1})
    OFFSET 0
) AS found
"""


class PostgresLog:
    def __init__(self, reads: Database, writes: Database | None = None) -> None:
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
        rows: list[bytes] = await self._reads.value(query, [table_id], [from_seq])
        return rows

    async def rows_many(self, starts: Sequence[tuple[str, int]]) -> list[list[bytes]]:
        found = await self._reads.fetch(_ROWS.format(""), *columns_of(starts, 2))
        return [rows for (rows,) in found]

    async def ends(self, table_ids: Sequence[str]) -> dict[str, LogEnd]:
        rows = await self._reads.fetch(_ENDS, table_ids)
        return {table_id: LogEnd(*end) for table_id, *end in rows}

    async def answers(
        self, table_id: str, keys: Collection[bytes], hands: Collection[int]
    ) -> dict[bytes, Answer]:
        return (await self.answers_many([AnswersWanted(table_id, keys, hands)]))[0]

    async def answers_many(self, wanted: Sequence[AnswersWanted]) -> list[dict[bytes, Answer]]:
        found: list[dict[bytes, Answer]] = [{} for _ in wanted]
        keys = [(at, each.table_id, key) for at, each in enumerate(wanted) for key in each.keys]
        hands = [(at, each.table_id, hand) for at, each in enumerate(wanted) for hand in each.hands]
        stored = await self._reads.fetch(_ANSWERS, *columns_of(keys, 3)) if keys else ()
        for at, key, fingerprint, reply in stored:
            found[at][key] = Answer(key, fingerprint, Reply.FromString(reply))
        for at, acks in await self._reads.fetch(_ACKS, *columns_of(hands, 3)) if hands else ():
            found[at].update((answer.key, answer) for answer in unpack_acks(acks))
        return found
