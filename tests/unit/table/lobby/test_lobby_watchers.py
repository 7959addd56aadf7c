"""One read, one difference and one encoding serve all who watch the lobby."""

import asyncio
import random
from collections import Counter
from contextlib import aclosing, asynccontextmanager

import pytest

from greekholdem.runtime.concurrency.tasks import loop_time, stop
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.lobby import watchers
from greekholdem.table.lobby.filters import Filter
from greekholdem.table.lobby.read_model import ReadModel
from greekholdem.v1 import lobby_pb2 as pb
from tests.support.memory.cluster import in_virtual_time
from tests.support.stack import eventually
from tests.support.stores import MemoryStore


class Viewer:
    """Keeps the list as a client does."""

    def __init__(self, lobby, wanted):
        self.wanted = wanted
        self.messages, self.times, self.tables = [], [], {}
        self.reading = asyncio.Event()
        self.reading.set()
        self.watcher = watchers.Watcher(Filter.of(pb.TableFilter(**wanted)))
        self.task = asyncio.create_task(self._read(lobby.watchers.follow(self.watcher)))

    async def _read(self, stream):
        async with aclosing(stream):
            async for encoded in stream:
                self.messages.append(encoded.SerializeToString())
                self.times.append(loop_time())
                change = pb.WatchTablesResponse.FromString(self.messages[-1])
                self.tables |= {table.table_id: table.free_seats for table in change.tables}
                for table_id in change.removed_table_ids:
                    del self.tables[table_id]
                await self.reading.wait()


class Lobby:
    def __init__(self):
        self.store, self.viewers, self.reads, self.down = MemoryStore(), [], 0, False
        self.open_ids = self.store.catalog.open_ids
        self.model = ReadModel(self)
        self.watchers = watchers.Watchers(self.model)

    async def changes(self, since):
        self.reads += 1
        if self.down:
            raise ConnectionError
        return await self.store.catalog.changes(since)

    def change(self, table_id, free_seats):
        summary = pb.TableSummary(table_id=table_id, free_seats=free_seats)
        self.store.db.tables[table_id].summary = summary.SerializeToString()

    async def watch(self, count=1, **wanted):
        self.viewers += (new := [Viewer(self, wanted) for _ in range(count)])
        await eventually(lambda: all(viewer.messages for viewer in new))
        return new

    async def rounds(self, count):
        reads = self.reads + count
        await eventually(lambda: self.reads > reads)


@asynccontextmanager
async def open_lobby():
    lobby = Lobby()
    try:
        yield lobby
    finally:
        await stop(*(viewer.task for viewer in lobby.viewers))


@in_virtual_time
async def test_watchers_share_each_read_and_an_unchanged_lobby_sends_them_nothing():
    async with open_lobby() as lobby:
        await lobby.store.table()
        viewers = await lobby.watch(200)
        lobby.reads = 0
        await asyncio.sleep(10)
        assert 0 < lobby.reads <= 10 / watchers.WATCH_INTERVAL_S
        assert {len(viewer.messages) for viewer in viewers} == {1}
    lobby.reads = 0
    await asyncio.sleep(10)
    assert lobby.reads == 0, "nobody is watching"


@in_virtual_time
async def test_a_change_is_encoded_once_for_a_filter_and_sent_only_to_those_it_concerns():
    async with open_lobby() as lobby:
        table_id = await lobby.store.table()
        concerned, others = await lobby.watch(100), await lobby.watch(3, min_free_seats=5)
        lobby.change(table_id, 4)
        await eventually(lambda: all(viewer.tables == {table_id: 4} for viewer in concerned))
        await lobby.rounds(2)
        assert len({id(viewer.messages[-1]) for viewer in concerned}) == 1
        assert [viewer.messages for viewer in others] == [[b""]] * 3
        for at in (0, -1):
            at_once = Counter(viewer.times[at] for viewer in concerned)
            assert max(at_once.values()) <= watchers.MESSAGES_AT_ONCE


@in_virtual_time
async def test_a_slow_watcher_holds_up_nobody_and_then_gets_the_sum_of_what_they_missed():
    async with open_lobby() as lobby:
        table_id = await lobby.store.table()
        slow, quick = await lobby.watch(2)
        slow.reading.clear()
        for free_seats in range(1, 6):
            lobby.change(table_id, free_seats)
            await eventually(lambda: quick.tables == {table_id: free_seats})  # noqa: B023
        assert slow.tables == {table_id: 1}
        slow.reading.set()
        await eventually(lambda: slow.tables == quick.tables)
        assert (len(slow.messages), len(quick.messages)) == (3, 6)


@pytest.mark.parametrize("seed", range(3))
@in_virtual_time
async def test_whenever_they_join_and_read_all_end_with_the_true_list(seed, monkeypatch):
    monkeypatch.setattr(watchers, "MAX_TABLES_PER_MESSAGE", 3)
    monkeypatch.setattr(watchers, "MAX_FILTERS_REMEMBERED", 2)
    chance = random.Random(seed)
    async with open_lobby() as lobby:
        rows = lobby.store.db.tables
        for step in range(300):
            if not step % 5:
                await lobby.store.table()
                lobby.viewers.append(Viewer(lobby, {"min_free_seats": chance.randrange(4)}))
            lobby.change(chance.choice(list(rows)), chance.randrange(4))
            chance.choice(list(rows.values())).closed |= chance.random() < 0.1
            reading = chance.choice(lobby.viewers).reading
            chance.choice([reading.set, reading.clear])()
            await chance.choice([lobby.model.fresh, lambda: asyncio.sleep(0.2)])()
        for viewer in lobby.viewers:
            viewer.reading.set()
        await lobby.rounds(3)
        listed = [table for _, table in await lobby.store.catalog.listed()]
        for viewer in lobby.viewers:
            least = viewer.wanted["min_free_seats"]
            fitting = {t.table_id: t.free_seats for t in listed if t.free_seats >= least}
            assert (viewer.tables, viewer.task.done()) == (fitting, False)


@in_virtual_time
async def test_watchers_outlast_a_short_outage_and_are_sent_away_in_a_long_one():
    async with open_lobby() as lobby:
        table_id = await lobby.store.table()
        (viewer,) = await lobby.watch()
        lobby.down = True
        lobby.change(table_id, 2)
        await lobby.rounds(1)
        lobby.down = False
        await eventually(lambda: viewer.tables == {table_id: 2})
        lobby.down = True
        with pytest.raises(Refusal, match="cannot read the lobby"):
            await viewer.task


@in_virtual_time
async def test_an_idle_watcher_is_ended_at_once_and_a_stopping_node_takes_no_more():
    async with open_lobby() as lobby:
        expired, other = await lobby.watch(2)
        expired.watcher.end(Refusal(Reason.UNAUTHENTICATED, "expired"))
        with pytest.raises(Refusal, match="expired"):
            await expired.task
        lobby.watchers.stop()
        for viewer in (other, Viewer(lobby, {})):
            with pytest.raises(Refusal, match="stopping"):
                await viewer.task


@in_virtual_time
async def test_a_damaged_summary_is_listed_by_its_id_and_logged_once(logs):
    async with open_lobby() as lobby:
        damaged, sound = await lobby.store.table(), await lobby.store.table()
        for stored in (b"\xff", b"", b"\xff"):
            lobby.store.db.tables[damaged].summary = stored
            listed = (await lobby.model.fresh()).oldest_first
            assert [table.summary.table_id for table in listed] == [damaged, sound]
        assert [line["table_id"] for line in logs] == [damaged]
