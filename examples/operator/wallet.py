"""An operator's wallet that keeps every promise of the protocol, on SQLite.

Each call is one database transaction, which stores its answer under its `transaction_id`.
"""

import json
import sqlite3
from pathlib import Path
from typing import Any

# A real operator would answer `unknown_player` instead of opening an account.
PLAY_MONEY = 1_000_000

SCHEMA = """
CREATE TABLE IF NOT EXISTS balances (
    player_id TEXT, currency TEXT, balance INTEGER NOT NULL CHECK (balance >= 0),
    PRIMARY KEY (player_id, currency)
);
CREATE TABLE IF NOT EXISTS calls (
    transaction_id TEXT PRIMARY KEY, type TEXT, player_id TEXT, currency TEXT,
    amount INTEGER NOT NULL,  -- what the player gained; 0 if no money moved
    status INTEGER NOT NULL, answer TEXT NOT NULL, at TEXT DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE IF NOT EXISTS rolled_back (debit_id TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS blocked (player_id TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS events (webhook_id TEXT PRIMARY KEY, type TEXT, data TEXT);
"""

Body = dict[str, Any]


class Wallet:
    def __init__(self, file: Path) -> None:
        self.db = sqlite3.connect(file, isolation_level=None)
        self.db.executescript(SCHEMA)

    def answer(self, call: str, body: Body) -> tuple[int, Body]:
        account = body["player_id"], body["currency"]
        with self.db:
            # With PostgreSQL, lock the player's row here: two copies of a call can come at once.
            self.db.execute("BEGIN IMMEDIATE")
            self.db.execute(
                "INSERT OR IGNORE INTO balances VALUES (?, ?, ?)", (*account, PLAY_MONEY)
            )
            [balance] = self._row(
                "balance FROM balances WHERE (player_id, currency) = (?, ?)", *account
            )
            if call == "balance":
                return 200, {"balance": balance}
            id_ = body["transaction_id"]
            if first := self._row("status, answer FROM calls WHERE transaction_id = ?", id_):
                return first[0], json.loads(first[1])
            error = self._refusal(body, balance) if call == "debit" else None
            gain = 0 if error else self._gain(call, body)
            status, answer = (
                (422, {"error": error}) if error else (200, {"balance": balance + gain})
            )
            self.db.execute(
                "UPDATE balances SET balance = balance + ? WHERE (player_id, currency) = (?, ?)",
                (gain, *account),
            )
            self.db.execute(
                "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, CURRENT_TIMESTAMP)",
                (id_, call, *account, gain, status, json.dumps(answer)),
            )
            return status, answer

    def take_event(self, webhook_id: str, event: Body) -> None:
        """An event can come twice, and out of order."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            row = webhook_id, event["type"], json.dumps(event["data"])
            is_new = self.db.execute("INSERT OR IGNORE INTO events VALUES (?, ?, ?)", row).rowcount
            if is_new and event["type"] == "player.excluded":  # Stop their other games too.
                player_id = event["data"]["player_id"]
                self.db.execute("INSERT OR IGNORE INTO blocked VALUES (?)", (player_id,))

    def _refusal(self, debit: Body, balance: int) -> str | None:
        if self._row("1 FROM rolled_back WHERE debit_id = ?", debit["transaction_id"]):
            return "rolled_back"
        if self._row("1 FROM blocked WHERE player_id = ?", debit["player_id"]):
            return "player_blocked"
        return "insufficient_funds" if debit["amount"] > balance else None

    def _gain(self, call: str, body: Body) -> int:
        if call != "rollback":
            return body["amount"] if call == "credit" else -body["amount"]
        # It gives back what the debit took, which is nothing if that was refused or never came.
        debit_id = body["debit_id"]
        is_first = self.db.execute(
            "INSERT OR IGNORE INTO rolled_back VALUES (?)", (debit_id,)
        ).rowcount
        debit = self._row("amount FROM calls WHERE transaction_id = ? AND type = 'debit'", debit_id)
        return -debit[0] if debit and is_first else 0

    def _row(self, query: str, *arguments: object) -> Any:
        return self.db.execute(f"SELECT {query}", arguments).fetchone()
