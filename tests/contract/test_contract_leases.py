"""The `Leases` port."""

from greekholdem.table.cluster.quarantine import FAILURES_TO_QUARANTINE, MAX_BACK_OFF_S
from greekholdem.table.ports import Claim, Failure, Holder, Holding, Survey
from tests.support.stores import LEASE_S, commit, entries

LOCKED, TORN = Failure("a row is locked", damaged=False), Failure("a torn page", damaged=True)
FAILURES_FOR_32_S = FAILURES_TO_QUARANTINE + 5


async def fail(leases, table_id, times):
    for _ in range(times):
        await leases.record_failure(table_id, LOCKED)


async def test_a_table_can_be_claimed_only_once_its_nodes_lease_has_lapsed(store):
    table_id, holder, rival = await store.table(), await store.live("a"), store.leases("b")
    assert await holder.claim(table_id) == Claim(1, failover=False)
    await store.pass_time(LEASE_S * 0.75)
    await holder.renew()
    await store.pass_time(LEASE_S * 0.75)
    assert await rival.claim(table_id) is None
    assert (await rival.survey()).ownerless == []
    await store.pass_time(LEASE_S * 0.25)
    assert (await rival.survey()).ownerless == [table_id]
    assert await rival.claim(table_id) == Claim(2, failover=True)
    assert await holder.holder(table_id) == Holder("b")


async def test_a_node_that_claims_its_own_table_again_gets_a_new_epoch(store):
    table_id, node = await store.table(), await store.live("a")
    assert [await node.claim(table_id) for _ in range(2)] == [Claim(1, False), Claim(2, False)]


async def test_a_batch_of_claims_takes_what_it_may_and_says_who_has_the_rest(store):
    free, own, lapsed, anothers, torn, paid = tables = [await store.table() for _ in range(6)]
    await (await store.live("gone")).claim(lapsed)
    await store.pass_time(LEASE_S)
    node, rival = await store.live("a"), await store.live("b")
    await node.claim(own)
    await rival.claim(anothers)
    await node.record_failure(free, LOCKED)
    await node.record_failure(torn, TORN)
    await node.record_failure(paid, TORN)
    await store.pay_out(paid)
    *found, last, unknown = await node.claim_many([*tables, "unknown"])
    assert found[:3] == [Claim(1, False, failures=1), Claim(2, False), Claim(2, failover=True)]
    assert found[3:] == [Holder("b"), Holder(None, TORN)]
    assert (last.paid_out, unknown) == (True, None)
    assert await rival.claim_many([free, own, lapsed]) == [Holder("a")] * 3
    assert await rival.claim(anothers) == Claim(2, failover=False)


async def test_an_unknown_table_has_no_holder_whatever_is_done_to_it(store):
    node = await store.live("a")
    await node.record_failure("unknown", TORN)
    for change in (node.release, node.clear_failures):
        await change("unknown", 0)
    await node.hand_over([("unknown", 0)])
    assert (await node.claim("unknown"), await node.holder("unknown")) == (None, None)


async def test_only_the_newest_epoch_releases_a_table_and_that_is_no_failover(store):
    table_id, node = await store.table(), await store.live("a")
    epoch = (await node.claim(table_id)).epoch
    await node.release(table_id, epoch - 1)
    assert await node.holder(table_id) == Holder("a")
    await node.release(table_id, epoch)
    assert await node.holder(table_id) == Holder(None)
    assert await store.leases("b").claim(table_id) == Claim(epoch + 1, failover=False)


async def test_a_table_is_handed_over_to_the_live_node_with_the_fewest(store):
    moved, kept, anothers = [await store.table() for _ in range(3)]
    await store.live("lapsed")
    await store.pass_time(LEASE_S)
    node, busy, idle = [await store.live(name) for name in ("a", "busy", "idle")]
    for leases, table_id in ((node, moved), (node, kept), (busy, anothers)):
        await leases.claim(table_id)
    await node.hand_over([(moved, 0)])
    assert await node.holder(moved) == Holder("a")
    await node.hand_over([(moved, 1)])
    assert await busy.claim(moved) is None
    assert await idle.claim(moved) == Claim(2, failover=False)


async def test_tables_handed_over_together_even_the_nodes_out(store):
    tables = [await store.table() for _ in range(9)]
    node, busy, _ = [await store.live(name) for name in ("a", "busy", "idle")]
    await busy.claim_many(tables[:2])
    await node.claim_many(tables[2:])
    await node.hand_over([(table_id, 1) for table_id in tables[5:]])
    holders = [(await node.holder(table_id)).node for table_id in tables[5:]]
    assert sorted(holders) == ["busy", "idle", "idle", "idle"]


async def test_a_draining_node_keeps_its_tables_and_is_given_no_more(store):
    moved, kept, *others = [await store.table() for _ in range(5)]
    node, busy = await store.live("a"), await store.live("busy")
    await node.claim_many([moved, kept])
    await busy.claim_many(others)
    await node.renew(draining=True)
    survey = await busy.survey()
    assert (sorted(survey.nodes), survey.draining, survey.ownerless) == (["a", "busy"], {"a"}, [])
    await node.hand_over([(moved, 1)])
    holders = [await node.holder(each) for each in (moved, await store.table(), kept)]
    assert holders == [Holder("busy"), Holder("busy"), Holder("a")]
    await node.renew()
    assert not (await busy.survey()).draining


async def test_a_table_that_is_handed_over_while_every_node_drains_has_none(store):
    table_id, node = await store.table(), await store.live("a")
    await node.claim(table_id)
    await node.renew(draining=True)
    await node.hand_over([(table_id, 1)])
    assert await node.holder(table_id) == Holder(None)


async def test_a_logs_end_gives_the_public_address_of_its_live_node(store):
    async def addresses():
        ends = await store.log.ends(tables)
        return [ends[table_id].owner_address for table_id in tables]

    tables = [await store.table() for _ in range(3)]
    await (await store.live("a", "a.example:443")).claim(tables[0])
    await (await store.live("b")).claim(tables[1])
    assert await addresses() == ["a.example:443", "", ""]
    await store.live("a", "restarted.example:443")
    assert await addresses() == ["restarted.example:443", "", ""]
    await store.pass_time(LEASE_S)
    assert await addresses() == ["", "", ""]


async def test_resigning_frees_a_nodes_tables_at_once_and_is_no_trouble(store):
    freed, kept = await store.table(), await store.table()
    leaver, stayer = await store.live("a"), await store.live("b")
    await leaver.claim(freed)
    await stayer.claim(kept)
    await leaver.resign()
    assert await stayer.survey() == Survey(["b"], 2, [freed], {kept: Holding(1, None, False)})
    assert await stayer.claim(freed) == Claim(2, failover=False)
    assert not await stayer.trouble_within(LEASE_S)


async def test_a_survey_shows_the_front_of_each_held_outbox_even_at_a_closed_table(store):
    closed, refused, forgotten = [await store.table() for _ in range(3)]
    node = await store.live("a")
    for table_id in (closed, refused):
        await node.claim(table_id)
    await store.log.write(
        [
            commit(closed, 1, closed=True, outbox=entries(closed, 4, 5)),
            commit(refused, 1, outbox=entries(refused, 1, 2)),
            commit(forgotten, closed=True),
        ]
    )
    await store.outbox.refuse(entries(refused, 1)[0].settlement, "no", 60)
    holdings = {closed: Holding(1, 4, refused=False), refused: Holding(1, 1, refused=True)}
    assert await node.survey() == Survey(["a"], 1, [], holdings)


async def test_reported_trouble_is_seen_by_every_node_for_as_long_as_is_asked(store):
    troubled, other = await store.live("a"), await store.live("b")
    assert not await other.trouble_within(LEASE_S)
    await troubled.report_trouble()
    await store.pass_time(100)
    assert (await other.trouble_within(200), await other.trouble_within(50)) == (True, False)


async def test_half_a_lease_without_renewal_is_trouble_even_once_the_node_is_back(store):
    node = await store.live("a")
    await store.pass_time(LEASE_S * 0.25)
    assert not await node.trouble_within(100)
    await store.pass_time(LEASE_S * 0.5)
    assert await node.trouble_within(100)
    await node.renew()
    assert await node.trouble_within(100)
    await store.pass_time(200)
    assert not await node.trouble_within(100)


async def test_a_node_that_died_long_ago_is_no_trouble(store):
    await store.live("dead")
    await store.pass_time(LEASE_S + 100)
    node = await store.live("a")
    assert (await node.trouble_within(200), await node.trouble_within(50)) == (True, False)


async def test_the_first_failures_are_counted_and_hold_nothing_up(store):
    table_id, node = await store.table(), await store.live("a")
    for count in range(1, FAILURES_TO_QUARANTINE):
        await node.record_failure(table_id, LOCKED)
        assert (await node.holder(table_id)).quarantine is None
        assert (await node.claim(table_id)).failures == count


async def test_damage_counts_as_enough_failures_for_quarantine(store):
    table_id, node = await store.table(), await store.live("a")
    await node.record_failure(table_id, TORN)
    await store.pass_time(MAX_BACK_OFF_S)
    assert (await node.claim(table_id)).failures == FAILURES_TO_QUARANTINE


async def test_a_table_that_backs_off_is_neither_claimed_nor_surveyed(store):
    table_id, node = await store.table(), await store.live("a")
    await node.claim(table_id)
    await fail(node, table_id, FAILURES_FOR_32_S - 1)
    await node.record_failure(table_id, TORN)
    await store.pass_time(16)
    assert await node.holder(table_id) == Holder("a", TORN)
    assert await node.claim(table_id) is None
    assert await node.survey() == Survey(["a"], 0, [], {})
    await node.release(table_id, 1)
    assert (await node.survey()).ownerless == []
    await store.pass_time(16)
    assert await node.holder(table_id) == Holder(None)
    assert await node.survey() == Survey(["a"], 1, [table_id], {})
    assert await node.claim(table_id) == Claim(2, False, FAILURES_FOR_32_S)


async def test_a_back_off_has_a_limit(store):
    table_id, node = await store.table(), await store.live("a")
    await fail(node, table_id, FAILURES_FOR_32_S + 3)
    await store.pass_time(MAX_BACK_OFF_S)
    assert await node.claim(table_id)


async def test_a_node_records_no_failure_for_a_table_that_another_live_node_has(store):
    table_id, holder, former = await store.table(), await store.live("a"), await store.live("b")
    await holder.claim(table_id)
    await former.record_failure(table_id, TORN)
    assert await holder.claim(table_id) == Claim(2, False, failures=0)
    await store.pass_time(LEASE_S)
    await former.record_failure(table_id, LOCKED)
    assert await former.claim(table_id) == Claim(3, True, failures=1)


async def test_only_the_newest_epoch_clears_failures(store):
    table_id, node = await store.table(), await store.live("a")
    epoch = (await node.claim(table_id)).epoch
    await fail(node, table_id, FAILURES_FOR_32_S)
    await node.clear_failures(table_id, epoch - 1)
    assert (await node.holder(table_id)).quarantine == LOCKED
    await node.clear_failures(table_id, epoch)
    assert await node.claim(table_id) == Claim(epoch + 1, False, failures=0)


async def test_a_table_that_was_paid_out_is_never_claimed_again(store):
    table_id, node = await store.table(), await store.live("a")
    epoch = (await node.claim(table_id)).epoch
    await node.record_failure(table_id, TORN)
    await store.pay_out(table_id)
    assert await store.log.write([commit(table_id, epoch)]) == set()
    await node.record_failure(table_id, LOCKED)
    await node.clear_failures(table_id, epoch + 1)
    await store.pass_time(LEASE_S)
    assert await node.claim(table_id) is None
    assert await node.holder(table_id) == Holder(None, TORN, paid_out=True)
