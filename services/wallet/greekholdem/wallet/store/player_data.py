"""All that the wallet holds on one player, and the erasure of what the books do not need."""

from collections.abc import AsyncGenerator

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.postgres.database import Database
from greekholdem.wallet.ledger.postings import AuditEntry
from greekholdem.wallet.store import locks, staff_log
from greekholdem.wallet.store.audit import BEGIN_LONG_READ, QUERY_TIMEOUT_S
from greekholdem.wallet.store.pools import ConcurrencyLimit
from greekholdem.wallet.store.rakeback import RATE

RECORDS_PER_PIECE = 500

_RECORDS = {
    "account": "SELECT name, kind, currency, balance FROM accounts WHERE player_id = $1",
    "ledger_entry": """
        SELECT name AS account, currency, transaction_id, scope, key, transactions.kind, amount,
               entries.balance, posted_ms AS time_ms
        FROM accounts JOIN entries ON account_id = accounts.id
        JOIN transactions ON transactions.id = transaction_id
        WHERE player_id = $1 ORDER BY transaction_id, name
    """,
    "tournament_stake": """
        SELECT owner AS tournament_id, currency, stakes.staked
        FROM stakes JOIN accounts ON id = account_id WHERE stakes.player_id = $1
    """,
    "adjustment": "SELECT * FROM adjustments WHERE player_id = $1 ORDER BY id",
    "protection": "SELECT * FROM protections WHERE player_id = $1",
    "protection_change": """
        SELECT at_ms AS time_ms, caller AS changed_by, split_part(asked, E'\\t', 1) AS action,
               split_part(asked, E'\\t', 3) AS details
        FROM requests WHERE split_part(asked, E'\\t', 2) = $1 ORDER BY at_ms, position
    """,
    "registration": "SELECT * FROM registrations WHERE player_id = $1",
    "operator_call": """
        SELECT transaction_id, operator, type, body::json, state, created_ms, ended_ms, last_answer
        FROM calls WHERE player_id = $1 ORDER BY position
    """,
    "rakeback_rate": "SELECT * FROM rakeback_rates WHERE player_id = $1",
    "rake_awaiting_rakeback": "SELECT * FROM rake_by_player WHERE player_id = $1 ORDER BY slot_ms",
    "rakeback_payment": "SELECT * FROM rakeback_payments WHERE player_id = $1 ORDER BY start_ms",
    "wallet_staff_action": """
        SELECT at_ms AS time_ms, staff_id, action, reason, details FROM staff_actions
        WHERE target = $1 ORDER BY at_ms, id
    """,
}
_OPEN_BUSINESS = {
    "has money in the room, or a debt": """
        SELECT FROM accounts WHERE in_use AND player_id = $1 AND balance <> 0
    """,
    "has paid into a tournament that has not ended": """
        SELECT FROM stakes JOIN accounts ON id = account_id
        WHERE stakes.player_id = $1 AND stakes.staked > 0 AND balance > 0
    """,
    "has a call that their operator has yet to take": """
        SELECT FROM calls WHERE player_id = $1 AND state = 'pending' AND type <> 'webhook'
    """,
    "is frozen": "SELECT FROM freezes WHERE player_id = $1",
    "may be due rakeback, until the period ends": f"""
        SELECT FROM rakeback_payments WHERE player_id = $1 AND NOT posted
        UNION ALL
        SELECT FROM rakeback_plan, rake_by_player LEFT JOIN rakeback_rates USING (player_id)
        WHERE player_id = $1 AND {RATE} > 0
        UNION ALL
        -- Fees earn it in the period in which their tournament ends.
        SELECT FROM rakeback_plan, stakes LEFT JOIN rakeback_rates USING (player_id)
        WHERE player_id = $1 AND {RATE} > 0
          AND (SELECT at_risk_until_ms FROM accounts WHERE id = account_id) >= start_ms
    """,
}
# A webhook that is still pending may tell of a self-exclusion, so it is left to be delivered.
_ERASED = {
    "webhook": "calls WHERE player_id = $1 AND type = 'webhook' AND state <> 'pending'",
    "registration": "registrations WHERE player_id = $1",
    "rakeback_rate": "rakeback_rates WHERE player_id = $1",
    "rake_awaiting_rakeback": "rake_by_player WHERE player_id = $1",
}


class PlayerData:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._slots = ConcurrencyLimit(1)

    async def export(self, player_id: str) -> AsyncGenerator[tuple[str, list[str]]]:
        """A kind of record and some of them as JSON, all from one snapshot."""
        async with self._slots, self._db.connection() as connection:
            await connection.execute(BEGIN_LONG_READ)
            for kind, query in _RECORDS.items():
                as_json = f"SELECT to_json(found)::text FROM ({query}) AS found"
                cursor = await connection.cursor(as_json, player_id, timeout=QUERY_TIMEOUT_S)
                while rows := await cursor.fetch(RECORDS_PER_PIECE, timeout=QUERY_TIMEOUT_S):
                    yield kind, [text for (text,) in rows]
            await connection.execute("COMMIT")

    async def erase(self, player_id: str, logged: AuditEntry) -> dict[str, int]:
        async with self._db.connection() as connection:
            await connection.execute(locks.BEGIN)
            for problem, query in _OPEN_BUSINESS.items():
                if await connection.fetchval(f"SELECT EXISTS ({query})", player_id):
                    raise Refusal(
                        Reason.PLAYER_NOT_ERASABLE, f"nothing was erased: the player {problem}"
                    )
            erased = {
                kind: len(await connection.fetch(f"DELETE FROM {rows} RETURNING 1", player_id))
                for kind, rows in _ERASED.items()
            }
            await staff_log.record(
                connection, await connection.fetchval("SELECT now_ms()"), [logged]
            )
            await connection.execute("COMMIT")
        return erased
