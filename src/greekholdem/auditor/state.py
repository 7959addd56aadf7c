"""What an auditor remembers between audits, in an SQLite file of their own.

It holds a row for each table and tournament, and an audit touches only unfinished ones. Several
audits may share the file: each problem raises its table's `findings`, and an audit that began
before then cannot clear it.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from greekholdem.runtime.errors import SetupError

APPLICATION_ID = 0x47484131  # "GHA1". A new format takes a new one.
LOCK_WAIT_S = 60

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS tables (
    table_id TEXT PRIMARY KEY,
    hand INTEGER NOT NULL DEFAULT 1,  -- This and the next two are a `Place`.
    attempt INTEGER NOT NULL DEFAULT 1,
    previous_hash BLOB NOT NULL DEFAULT x'',
    finished INTEGER NOT NULL DEFAULT 0,
    faulty INTEGER NOT NULL DEFAULT 0,
    findings INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS unfinished ON tables (table_id) WHERE NOT finished;
CREATE TABLE IF NOT EXISTS checkpoint_problems (problem TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS progress (
    the_only_row INTEGER PRIMARY KEY,
    trust TEXT NOT NULL DEFAULT '',
    position INTEGER NOT NULL DEFAULT 0,
    newest_table TEXT NOT NULL DEFAULT '',
    pass_after TEXT NOT NULL DEFAULT '',
    pass_began_ms INTEGER NOT NULL DEFAULT 0,
    covered_since_ms INTEGER NOT NULL DEFAULT 0
);
INSERT OR IGNORE INTO progress (the_only_row) VALUES (1);
PRAGMA application_id = {APPLICATION_ID};
COMMIT;
"""
_FROM_START = "hand = 1, attempt = 1, previous_hash = x''"
_KNOWN = "SELECT table_id, hand, attempt, previous_hash, finished, faulty, findings FROM tables"


class Place(NamedTuple):
    """The next attempt to audit at a table, and the hash of the seal that it must name.

    For a tournament, `hand` is the next event of its log, and the hash is its seed's commitment.
    """

    hand: int = 1
    attempt: int = 1
    previous_hash: bytes = b""


class Known(NamedTuple):
    place: Place = Place()
    finished: bool = False  # closed, settled and sound
    faulty: bool = False
    findings: int = 0


class Progress(NamedTuple):
    trust: str  # what the audits so far took on trust
    position: int  # of the newest table known
    newest_table: str
    pass_after: str  # the table that the full pass did last
    pass_began_ms: int  # 0 between passes
    covered_since_ms: int  # when the last complete pass, or whole audit, began


class AuditState:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    def progress(self) -> Progress:
        query = f"SELECT {', '.join(Progress._fields)} FROM progress"
        return Progress(*self._sql.execute(query).fetchone())

    def move(self, **fields: str | int) -> None:
        """Sets fields of `Progress`."""
        with self._sql:
            changes = ", ".join(f"{name} = :{name}" for name in fields)
            self._sql.execute(f"UPDATE progress SET {changes}", fields)

    def start_again(self, trust: str) -> None:
        with self._sql:
            self._sql.execute(
                f"UPDATE tables SET {_FROM_START}, finished = 0, findings = findings + 1"
            )
            self._sql.execute(
                "UPDATE progress SET trust = ?, position = 0, newest_table = ''", (trust,)
            )

    def enrol(self, table_ids: Iterable[str]) -> None:
        with self._sql:
            self._sql.executemany(
                "INSERT OR IGNORE INTO tables (table_id) VALUES (?)", ((t,) for t in table_ids)
            )

    def tables(self, *, unfinished_only: bool) -> dict[str, Known]:
        rows = self._sql.execute(_KNOWN + " WHERE NOT finished" * unfinished_only)
        return {row[0]: Known(Place(*row[1:4]), bool(row[4]), bool(row[5]), row[6]) for row in rows}

    def has(self, table_id: str) -> bool:
        return bool(self._sql.execute(f"{_KNOWN} WHERE table_id = ?", (table_id,)).fetchone())

    def table_after(self, table_id: str) -> str | None:
        query = "SELECT min(table_id) FROM tables WHERE table_id > ?"
        following: str | None = self._sql.execute(query, (table_id,)).fetchone()[0]
        return following

    def record_sound(self, tables: Iterable[tuple[str, Known]]) -> None:
        """Each has the `findings` that it had when its audit began."""
        with self._sql:
            self._sql.executemany(
                """
                UPDATE tables SET hand = ?, attempt = ?, previous_hash = ?, finished = ?, faulty = 0
                WHERE table_id = ? AND findings = ?
                """,
                ((*now.place, now.finished, table_id, now.findings) for table_id, now in tables),
            )

    def record_faulty(self, table_ids: Iterable[str], *, from_start: bool) -> None:
        """`from_start` is for a problem that may lie before the table's place."""
        with self._sql:
            self._sql.executemany(
                f"""
                INSERT INTO tables (table_id, faulty, findings) VALUES (?, 1, 1)
                ON CONFLICT (table_id) DO UPDATE
                SET finished = 0, faulty = 1, findings = findings + 1
                {f", {_FROM_START}" * from_start}
                """,
                ((table_id,) for table_id in table_ids),
            )

    def checkpoint_problems(self) -> list[str]:
        return [row[0] for row in self._sql.execute("SELECT * FROM checkpoint_problems ORDER BY 1")]

    def record_checkpoint_problems(self, problems: Iterable[str], *, replace: bool) -> None:
        with self._sql:
            if replace:
                self._sql.execute("DELETE FROM checkpoint_problems")
            self._sql.executemany(
                "INSERT OR IGNORE INTO checkpoint_problems VALUES (?)", ((p,) for p in problems)
            )


@contextmanager
def open_state(path: Path) -> Iterator[AuditState]:
    """Makes the file if it is missing or empty. Any failure of it is a `SetupError`."""
    unusable = f"cannot use the audit's state in {str(path)!r}"
    try:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError as error:
        raise SetupError(f"{unusable}: {error.strerror}") from None
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=LOCK_WAIT_S)) as connection:
            kind, pages = connection.execute(
                "SELECT * FROM pragma_application_id, pragma_page_count"
            ).fetchone()
            if not pages:
                connection.executescript(_SCHEMA)
            elif kind != APPLICATION_ID:
                raise SetupError(f"{unusable}: another program or version wrote it")
            yield AuditState(connection)
    except sqlite3.Error as error:
        raise SetupError(f"{unusable}: {error}") from None
