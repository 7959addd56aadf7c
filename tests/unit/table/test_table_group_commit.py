"""The group commit, in virtual time, on a log that fails as it is told to."""

import asyncio

import pytest

from greekholdem.runtime.concurrency.tasks import stop
from greekholdem.table.cluster.load_shedding import LoadShedder
from greekholdem.table.linger import Linger
from greekholdem.table.log.commit import Commit
from greekholdem.table.owner import group_commit
from greekholdem.table.owner.group_commit import GroupCommitter
from greekholdem.table.owner.journal import Draft
from greekholdem.table.ports import Blocked
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.timing import now

WRITE_S, LOCK_TIMEOUT_S = 0.01, 0.1
ALL = "a fault that an empty batch meets too"


class FailingLog:
    def __init__(self, faults=(), write_s=WRITE_S):
        self.faults, self.batches, self._write_s = dict(faults), [], write_s

    async def write(self, batch):
        self.batches.append(names := [commit.table_id for commit in batch])
        error = next((self.faults[name] for name in (ALL, *names) if name in self.faults), None)
        await asyncio.sleep(LOCK_TIMEOUT_S if isinstance(error, Blocked) else self._write_s)
        if error:
            raise error
        return set(names)


class Table:
    dropped = suspect = False

    def __init__(self, name):
        self.name, self.drafts, self.commits, self.at_fault = name, 0, [], None

    def take_draft(self):
        self.drafts += 1
        return Draft(Commit(self.name, 1, self.drafts - 1, self.drafts), (), ())

    def committed(self, draft):
        self.commits.append(draft.commit.seq)
        self.committed_at = now()

    def failed(self, error, at_fault):
        self.dropped, self.error, self.at_fault = True, error, at_fault


def queued(log, count):
    committer, tables = GroupCommitter(log), [Table(str(number)) for number in range(count)]
    for table in tables:
        committer.queue(table)
    return committer, tables


def blamed(tables):
    return {table.name: table.at_fault for table in tables if table.dropped}


@pytest.mark.parametrize("faulty", [["0"], ["499"], ["3", "4", "250"]])
@pytest.mark.parametrize("error", [ValueError("a trigger"), Blocked("a row")], ids=str)
@in_virtual_time
async def test_only_the_tables_at_fault_fail_and_the_others_commit_within_a_second(faulty, error):
    _, tables = queued(FailingLog(dict.fromkeys(faulty, error)), 500)
    await asyncio.sleep(60)
    assert blamed(tables) == dict.fromkeys(faulty, True)
    others = [table for table in tables if table.name not in faulty]
    assert all(table.commits == [1] and table.committed_at < 1 for table in others)


@in_virtual_time
async def test_a_blocked_table_holds_up_no_later_batch_and_keeps_its_order():
    committer, (blocked, other) = queued(log := FailingLog({"0": Blocked()}), 2)
    await asyncio.sleep(1)
    committer.queue(blocked)
    committer.queue(other)
    await asyncio.sleep(2 * WRITE_S)
    assert (blocked.drafts, blocked.commits, other.commits) == (1, [], [1, 2])
    log.faults.clear()
    await asyncio.sleep(1)
    assert (blocked.commits, blocked.dropped) == ([1, 2], False)


@in_virtual_time
async def test_an_outage_during_a_split_is_what_every_table_is_told_of():
    _, tables = queued(log := FailingLog({"0": ValueError("a trigger")}), 20)
    await asyncio.sleep(WRITE_S / 2)
    log.faults[ALL] = outage = ConnectionError()
    await asyncio.sleep(1)
    assert {(table.error, table.at_fault) for table in tables} == {(outage, False)}


@in_virtual_time
async def test_a_lock_on_a_whole_relation_is_waited_out_unsplit():
    _, tables = queued(log := FailingLog({ALL: Blocked()}), 20)
    await asyncio.sleep(group_commit.BLOCKED_PATIENCE_S - 1)
    log.faults.clear()
    await asyncio.sleep(1)
    assert all(table.commits == [1] for table in tables)
    assert {len(batch) for batch in log.batches} == {0, 20}


@pytest.mark.parametrize("error", [ConnectionError(), Blocked(), ValueError()], ids=repr)
@in_virtual_time
async def test_a_fault_that_is_no_tables_own_fails_them_all_and_blames_none(error):
    _, tables = queued(FailingLog({ALL: error}), 3)
    await asyncio.sleep(60)
    assert blamed(tables) == dict.fromkeys("012", False)


@in_virtual_time
async def test_a_commit_whose_outcome_is_unknown_is_never_sent_again():
    queued(log := FailingLog({"1": ConnectionError()}), 3)
    await asyncio.sleep(60)
    assert log.batches == [["0", "1", "2"]]


@pytest.mark.parametrize("step", ["take_draft", "committed"])
@in_virtual_time
async def test_a_table_whose_own_code_raises_fails_alone(step):
    _, tables = queued(FailingLog(), 3)
    setattr(tables[1], step, None)
    await asyncio.sleep(1)
    assert (blamed(tables), tables[0].commits, tables[2].commits) == ({"1": True}, [1], [1])


@in_virtual_time
async def test_a_suspect_shares_no_statement():
    _, tables = queued(log := FailingLog(), 3)
    tables[1].suspect = True
    await asyncio.sleep(1)
    assert sorted(log.batches) == [["0", "2"], ["1"]]


@pytest.mark.parametrize(
    ("count", "wait_s"),
    [
        (group_commit.CROWDED_COMMIT - 1, 0),
        (group_commit.CROWDED_COMMIT, 1),
        (group_commit.MAX_TABLES_PER_COMMIT + 100, 2),  # The queue never empties.
    ],
)
@in_virtual_time
async def test_the_wait_is_that_of_a_crowded_commits_oldest_table(count, wait_s):
    (committer, tables), waits_s = queued(FailingLog(write_s=1), count), []
    for table in tables:
        table.committed = lambda _, table=table: now() < 10 and committer.queue(table)
    await asyncio.sleep(0.5)
    for _ in range(15):
        waits_s.append(committer.crowded_wait_s())
        await asyncio.sleep(1)
    assert (max(waits_s), waits_s[-1]) == (pytest.approx(wait_s), 0)


@in_virtual_time
async def test_a_long_wait_for_commits_is_overload():
    load = LoadShedder(max_lag_ms=60_000)
    watching = asyncio.create_task(load.watch(lambda: 61))
    await asyncio.sleep(1)
    assert load.overloaded
    await stop(watching)


async def take_turns(committer, count, seconds):
    """500 moves a second, by each table in turn. Gives how long the last hundred waited."""
    tables, queued_at = [Table(str(number)) for number in range(count)], {}
    for move in range(500 * seconds):
        committer.queue(table := tables[move % count])
        queued_at[table] = now()
        await asyncio.sleep(0.002)
    await committer.flush(1)
    return [table.committed_at - at for table, at in queued_at.items()][-100:]


@pytest.mark.parametrize(
    ("tables", "commits_a_second"), [(1, 500), (10, 500), (250, 50), (500, 25), (1000, 25)]
)
@in_virtual_time
async def test_a_node_lingers_longer_the_more_tables_are_active(tables, commits_a_second):
    committer = GroupCommitter(log := FailingLog(write_s=0), Linger(0.04))
    await take_turns(committer, tables, 2)
    log.batches.clear()
    waits_s = await take_turns(committer, tables, 1 + (tables > 500))
    assert len(log.batches) / (1 + (tables > 500)) == pytest.approx(commits_a_second, rel=0.3)
    assert max(waits_s) <= 0.0401


def test_a_room_lingers_alike_on_one_node_and_on_four():
    one, each_of_four = Linger(0.04), Linger(0.04)
    each_of_four.nodes = 4
    for linger, tables in ((one, 401), (each_of_four, 101)):
        linger.commit_began(range(tables), 0)
        linger.commit_began((), 1)
    assert one.until_s == each_of_four.until_s == pytest.approx(1.032)


@in_virtual_time
async def test_a_node_that_has_gone_quiet_commits_at_once():
    committer = GroupCommitter(FailingLog(write_s=0), Linger(0.04))
    await take_turns(committer, 500, 2)
    await asyncio.sleep(60)
    assert await take_turns(committer, 1, 1) == [0]


@in_virtual_time
async def test_lingering_is_not_taken_for_overload():
    committer, waits_s = GroupCommitter(FailingLog(write_s=WRITE_S), Linger(0.1)), []
    await take_turns(committer, 500, 2)
    playing = asyncio.create_task(take_turns(committer, 500, 1))
    while not playing.done():
        waits_s.append(committer.crowded_wait_s())
        await asyncio.sleep(0.01)
    assert max(waits_s) == pytest.approx(WRITE_S, abs=1e-4)
