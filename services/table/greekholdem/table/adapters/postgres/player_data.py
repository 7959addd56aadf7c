"""All that the table service holds on one player besides their hands, and what can be erased."""

import json
from collections.abc import AsyncGenerator, Iterable, Mapping

from greekholdem.table.adapters.postgres import flags
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.staff_log import Change, once
from greekholdem.v1.integrity_pb2 import CASE_STATUS_CONFIRMED
from greekholdem.v1.oversight_pb2 import Link
from greekholdem.v1.player_data_pb2 import PlayerRecord
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.tournament_pb2 import TournamentEntry
from greekholdem.wire.plain import plain

_ROWS = {
    "name": "SELECT name FROM names WHERE player_id = $1",
    "connection": """
        SELECT table_id, at_ms AS time_ms, node, ($2::text[])[link + 1] AS link FROM sightings
        WHERE player_id = $1 ORDER BY at_ms, position
    """,
    "large_pot_with_another_player": """
        SELECT table_id, hand, ended_ms AS time_ms, currency,
               CASE WHEN first_id = $1 THEN -amount ELSE amount END AS won
        FROM chip_flows WHERE $1 IN (first_id, second_id) ORDER BY position
    """,
    "alias": "SELECT table_id, alias FROM aliases WHERE player_id = $1 ORDER BY 1, 2",
    "link_group": """
        SELECT group_id, time_ms FROM link_groups WHERE player_ids @> ARRAY[$1] ORDER BY 1
    """,
    "hosted_table": "SELECT table_id, time_ms FROM hosted_tables WHERE host_id = $1 ORDER BY 2",
    "invitation": """
        SELECT table_id, time_ms, removed FROM guests WHERE player_id = $1 ORDER BY position
    """,
    "chat_message": """
        SELECT message_id, table_id, time_ms, text, removed_by IS NOT NULL AS removed
        FROM chat_messages WHERE player_id = $1 ORDER BY message_id
    """,
    "chat_mute": "SELECT time_ms FROM chat_mutes WHERE player_id = $1 ORDER BY position",
    "chat_bar": "SELECT time_ms, until_ms, reason FROM chat_bars WHERE player_id = $1",
    "token_hash": "SELECT kind, hash FROM token_hashes WHERE player_ids @> ARRAY[$1] ORDER BY 1, 2",
    "hand_report": """
        SELECT table_id, hand, time_ms, text FROM hand_reports WHERE player_id = $1 ORDER BY 3
    """,
    # A case's reasons tell of other players' cards, and an open one would warn its suspect.
    "decided_case": f"""
        SELECT case_id, verdict = {CASE_STATUS_CONFIRMED} AS confirmed FROM cases
        WHERE player_ids @> ARRAY[$1] AND verdict IS NOT NULL ORDER BY 1
    """,
    "turnover": """
        SELECT currency, deposited, withdrawn, staked FROM turnovers WHERE player_id = $1 ORDER BY 1
    """,
    "note": "SELECT time_ms, staff_id, text FROM notes WHERE player_id = $1 ORDER BY position",
    "token_revocation": "SELECT before_ms FROM revocations WHERE subject = $1 ORDER BY position",
}
_ENTRIES = "SELECT tournament_id, entry FROM entries WHERE player_id = $1 ORDER BY 1, number"
_NAMED_BY_STAFF = """
    SELECT action FROM staff_log WHERE target_of(action) = convert_to($1, 'UTF8') ORDER BY position
"""
_ERASE = """
, unseen AS (DELETE FROM sightings USING fresh WHERE player_id = $5)
, unpaired AS (DELETE FROM chip_flows USING fresh WHERE $5 IN (first_id, second_id))
, unprofiled AS (DELETE FROM profiles USING fresh WHERE player_id = $5)
, unstyled AS (DELETE FROM styles USING fresh WHERE player_id = $5)
, uncounted AS (DELETE FROM turnovers USING fresh WHERE player_id = $5)
, cleared AS (DELETE FROM pair_evidence USING fresh WHERE $5 IN (first_id, second_id))
, unnoted AS (DELETE FROM notes USING fresh WHERE player_id = $5)
, uninvited AS (
    DELETE FROM guests USING fresh WHERE player_id = $5 AND NOT removed AND invited_by <> $5
)
, unsaid AS (DELETE FROM chat_messages USING fresh WHERE player_id = $5)
, unmuted AS (DELETE FROM chat_mutes USING fresh WHERE player_id = $5)
, unhashed AS (
    UPDATE token_hashes SET player_ids = array_remove(player_ids, $5) FROM fresh
    WHERE player_ids @> ARRAY[$5] AND cardinality(player_ids) > 1
), unshared AS (DELETE FROM token_hashes USING fresh WHERE player_ids = ARRAY[$5])
DELETE FROM names USING fresh WHERE player_id = $5
"""


async def export(db: Database, player_id: str) -> AsyncGenerator[list[PlayerRecord]]:
    """Another player's id is left out."""
    for kind, query in _ROWS.items():
        arguments = (player_id, Link.keys()) if "$2" in query else (player_id,)
        rows = await db.fetch(f"SELECT to_json(found)::text FROM ({query}) AS found", *arguments)
        yield [PlayerRecord(kind=kind, json=text) for (text,) in rows]
    entries = []
    for tournament_id, stored in await db.fetch(_ENTRIES, player_id):
        entry = TournamentEntry.FromString(stored)
        entries.append({"tournament_id": tournament_id, **plain(entry)})
    yield _records("tournament_entry", entries)
    raised = [flag for _, flag in await flags.page(db, player_id, True, None, 2**31)]
    for flag in raised:
        flag.ClearField("taker_id" if flag.giver_id == player_id else "giver_id")
    yield _records("flag", map(plain, raised))
    actions = [StaffAction.FromString(row[0]) for row in await db.fetch(_NAMED_BY_STAFF, player_id)]
    yield _records("room_staff_action", map(plain, actions))


async def erase(db: Database, change: Change, player_id: str) -> bool:
    """False if the change's key was reused."""
    return await once(db, change, _ERASE, player_id)


def _records(kind: str, found: Iterable[Mapping[str, object]]) -> list[PlayerRecord]:
    return [PlayerRecord(kind=kind, json=json.dumps(fields)) for fields in found]
