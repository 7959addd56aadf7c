"""What audits remember, and the order in which the full pass and new tables are taken."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from greekholdem.auditor import IncrementalAudit
from greekholdem.auditor.state import Known, Place, open_state
from greekholdem.runtime.errors import SetupError
from greekholdem.v1.history_pb2 import HandSpan
from tests.support.house import KEYS, MARKED_KEYS


class EmptyTables:
    """A room whose tables closed without a hand. It notes which the dealer is asked about."""

    def __init__(self, *table_ids):
        self.table_ids = list(table_ids)
        self.only_at_dealer = []
        self.public_keys = KEYS
        self.asked = []

    async def keys(self):
        return self.public_keys

    async def checkpoint(self):
        return SimpleNamespace(heads=[SimpleNamespace(table_id=t) for t in self.only_at_dealer])

    async def opened_after(self, position):
        numbered = enumerate(self.table_ids, 1)
        return [HandSpan(table_id=t, position=n, closed=True) for n, t in numbered][position:]

    async def spans_of(self, table_ids):
        return {s.table_id: s for s in await self.opened_after(0) if s.table_id in table_ids}

    async def attempts(self, scope, *_):
        self.asked.append(scope.table_id)
        yield []


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state"


async def tables_read(room, path, recheck_s=None):
    room.asked = []
    with open_state(path) as state:
        audit = IncrementalAudit(room, state)
        if recheck_s is not None:
            await audit.recheck(recheck_s, "test")
        else:
            await audit.survey()
            await audit.run("test")
    return room.asked


async def test_a_closed_table_is_read_once(path):
    room = EmptyTables("b", "c")
    assert await tables_read(room, path) == ["b", "c"]
    room.table_ids.append("a")
    assert [await tables_read(room, path) for _ in range(2)] == [["a"], []]


async def test_everything_is_read_again_after_a_restore_or_a_distrusted_key(path):
    room = EmptyTables("a", "b")
    await tables_read(room, path)
    room.table_ids[1] = "c"
    assert await tables_read(room, path) == ["a", "b", "c"]
    room.public_keys = MARKED_KEYS
    assert [await tables_read(room, path) for _ in range(2)] == [["a", "b", "c"], []]


async def test_the_pass_keeps_its_place_and_takes_in_tables_that_only_the_dealer_has(path):
    room = EmptyTables("c", "a")
    room.only_at_dealer = ["b"]
    covered = []
    for table_id in "abca":
        assert await tables_read(room, path, recheck_s=0) == [table_id]
        with open_state(path) as state:
            covered.append(bool(state.progress().covered_since_ms))
    assert covered == [False, False, True, True]


def test_an_audit_that_began_before_a_problem_was_found_does_not_clear_it(path):
    with open_state(path) as slow, open_state(path) as other:
        slow.enrol(["t"])
        began = slow.tables(unfinished_only=True)["t"]
        other.record_faulty(["t"], from_start=True)
        slow.record_sound([("t", began._replace(place=Place(9, 1, b"hash"), finished=True))])
        assert other.tables(unfinished_only=True) == {"t": Known(faulty=True, findings=1)}


async def test_what_a_checkpoint_showed_is_listed_until_another_passes(path):
    with open_state(path) as state:
        state.record_checkpoint_problems(["rewritten"], replace=False)
        assert (await IncrementalAudit(EmptyTables(), state).run("test")).problems == ["rewritten"]
        state.record_checkpoint_problems([], replace=True)
        assert (await IncrementalAudit(EmptyTables(), state).run("test")).problems == []


def test_another_file_is_named_and_left_alone(path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE notes (note)")
    database = path.read_bytes()
    for content, cause in (database, "another program"), (b"{}" * 99, "not a database"):
        path.write_bytes(content)
        with pytest.raises(SetupError, match=cause), open_state(path):
            pass
        assert path.read_bytes() == content
