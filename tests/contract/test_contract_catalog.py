"""The `Catalog` port."""

import asyncio
import secrets
from datetime import timedelta

from greekholdem.table.lobby.read_model import ReadModel
from greekholdem.table.ports import Failure, Holder
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED, TABLE_STATUS_HALTED, TABLE_STATUS_OPEN
from greekholdem.v1.lobby_pb2 import TableSummary, Template
from greekholdem.v1.room_pb2 import Site
from greekholdem.v1.staff_pb2 import StaffAction
from tests.support.stack import eventually
from tests.support.stores import commit, new_table


def summary_of(table_id, **fields):
    return TableSummary(table_id=table_id, **fields).SerializeToString()


async def ids(store, *arguments, **named):
    return [table.table_id for _, table in await store.catalog.listed(*arguments, **named)]


async def test_a_key_opens_one_table_and_logs_one_action_however_many_race(store):
    action = StaffAction(target=secrets.token_hex())
    racing = [new_table(b"key", fingerprint=bytes([n]), action=action) for n in range(4)]
    ((table_id, fingerprint),) = set(await asyncio.gather(*map(store.catalog.create, racing)))
    assert table_id == racing[fingerprint[0]].first.table_id
    assert await ids(store) == [table_id]
    assert list(await store.log.ends([each.first.table_id for each in racing])) == [table_id]
    assert await store.staff_actions(action.target) == [action]


async def test_a_new_table_goes_to_the_live_node_with_the_fewest(store):
    node = store.leases("a")
    assert await node.holder(await store.table()) == Holder(None)
    for name in ("a", "b"):
        await store.live(name)
        assert await node.holder(await store.table()) == Holder(name)


async def test_tables_are_listed_in_the_order_of_their_opening(store):
    first, closed, third, last = tables = [await store.table() for _ in range(4)]
    await store.log.write([commit(closed, closed=True), commit(first)])
    assert await ids(store) == [first, third, last]
    assert await ids(store, include_closed=True) == tables
    ((position, _),) = await store.catalog.listed(count=1)
    assert await ids(store, position, 1) == [third]


async def test_a_table_is_listed_by_its_last_summary_and_its_quarantine(store):
    async def listed():
        ((_, table),) = await store.catalog.listed(include_closed=True)
        return table.status, table.players, table.free_seats

    table_id, node = await store.table(), store.leases("a")
    summary = TableSummary(table_id=table_id, status=TABLE_STATUS_OPEN, players=2, free_seats=4)
    await store.log.write([commit(table_id, summary=summary.SerializeToString())])
    await store.log.write([commit(table_id, after_seq=2)])
    await node.record_failure(table_id, Failure("a row is locked", damaged=False))
    assert await listed() == (TABLE_STATUS_OPEN, 2, 4)
    await node.record_failure(table_id, Failure("a torn page", damaged=True))
    assert await listed() == (TABLE_STATUS_HALTED, 2, 0)
    await store.pay_out(table_id)
    assert await listed() == (TABLE_STATUS_CLOSED, 0, 0)
    assert await ids(store) == []


async def test_the_read_model_follows_whatever_changes_the_list(store):
    model, node = ReadModel(store.catalog), store.leases("a")

    async def agrees():
        now = await model.fresh()
        return [(t.position, t.summary) for t in now.oldest_first] == await store.catalog.listed()

    assert await agrees()
    changed, closed, damaged = [await store.table() for _ in range(3)]
    assert await agrees()
    await store.log.write([commit(changed, summary=summary_of(changed, players=2))])
    assert await agrees()
    await store.log.write([commit(closed, closed=True)])
    await store.table()  # so that their number is the same
    assert await agrees()
    await node.record_failure(damaged, Failure("a torn page", damaged=True))
    assert await agrees()
    await node.clear_failures(damaged, epoch=0)
    assert await agrees()
    await node.record_failure(damaged, Failure("a torn page", damaged=True))
    await store.pay_out(damaged)
    assert await agrees()
    assert len(model.latest.tables) == 2


async def test_a_commit_that_leaves_the_summary_leaves_the_listing(store):
    model, table_id = ReadModel(store.catalog), await store.table()
    before = await model.fresh()
    await store.log.write([commit(table_id)])
    assert await model.fresh() is before


async def test_a_read_soon_gives_no_row_that_has_not_changed(store):
    await store.table()
    mark = None

    async def none_is_given():
        nonlocal mark
        mark, rows, open_tables, _ = await store.catalog.changes(mark)
        return (rows, open_tables) == ([], 1)

    await eventually(none_is_given)  # Any transaction on the server may hold the mark back.


async def test_a_change_that_commits_after_a_later_one_is_not_missed(postgres_store):
    store, model = postgres_store, ReadModel(postgres_store.catalog)
    slow, quick = await store.table(), await store.table()
    update = "UPDATE leases SET summary = $2 WHERE table_id = $1"
    async with store.db.connection() as connection, connection.transaction():
        await connection.execute(update, slow, summary_of(slow, players=1))
        await store.log.write([commit(quick, summary=summary_of(quick, players=2))])
        for _ in range(2):
            assert [t.summary.players for t in (await model.fresh()).oldest_first] == [0, 2]
    assert [t.summary.players for t in (await model.fresh()).oldest_first] == [1, 2]


async def test_a_mark_from_another_server_or_from_the_future_gives_every_row(postgres_store):
    catalog, table_id = postgres_store.catalog, await postgres_store.table()
    mark = (await catalog.changes(None)).mark
    elsewhere = mark._replace(server_started=mark.server_started - timedelta(seconds=1))
    for wrong in (elsewhere, mark._replace(oldest_running=mark.oldest_running + 10**6)):
        assert [row.table_id for row in (await catalog.changes(wrong)).rows] == [table_id]


async def test_templates_are_their_newest_versions_and_count_closed_tables_too(store):
    for name, version in (("used", 1), ("used", 2), ("unused", 1)):
        await store.put_template(Template(template_id=name, version=version))
    closed, *_ = [await store.table(template_id=name) for name in ("used", "used", "")]
    await store.log.write([commit(closed, closed=True)])
    found = {(t.template_id, t.version, opened) for t, opened in await store.catalog.templates()}
    assert found == {("used", 2, 2), ("unused", 1, 0)}


async def test_nodes_read_the_site_and_say_which_version_they_follow(store):
    before = await store.catalog.site()
    await store.stop_site()
    assert (before, await store.catalog.site()) == (Site(), Site(version=1, stopped=True))
    for node in ("a", "b"):
        await store.live(node)
    for node in ("a", "b"):
        assert not await store.all_follow(1)
        await store.catalog.report_following(node, 1)
    assert await store.all_follow(1)
