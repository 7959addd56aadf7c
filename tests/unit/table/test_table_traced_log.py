"""Which trace each committed event goes to, and when a trace ends."""

import asyncio

import pytest

from greekholdem.runtime.tracing.spans import Subject
from greekholdem.table.adapters.traced_log import trace_log
from greekholdem.table.log.commit import Commit
from greekholdem.table.log.encoding import encode
from greekholdem.table.ports import Blocked
from greekholdem.v1.events_pb2 import TableEvents


class Recorder:
    """A tracer, and the log under it."""

    def __init__(self):
        self.spans, self.unsampled, self.fenced, self.error = [], set(), set(), None
        self.record = self.spans.append
        self.log = trace_log(self, self)

    def is_sampled(self, subject):
        return subject.table_id not in self.unsampled

    async def write(self, commits):
        if self.error:
            raise self.error
        return {commit.table_id for commit in commits} - self.fenced

    async def commit(self, time_ms=1, tables="a", **facts):
        events = encode(TableEvents(events=[{k: v, "time_ms": time_ms} for k, v in facts.items()]))
        try:
            return await self.log.write([Commit(t, 1, 0, events=events) for t in tables])
        finally:
            await asyncio.sleep(0)

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    def commits(self, kind, number):
        root = Subject(kind, "a", number).root
        found = [span for span in self.named("commit") if span.parent == root]
        return [(*span.attributes["greekholdem.events"], span.error) for span in found]


async def test_one_commit_is_shared_out_among_its_hands_and_buy_ins():
    node = Recorder()
    await node.commit(5, seal_requested={"hand": 1})
    await node.commit(6, buy_in_requested={"buy_in": 3, "amount": 9}, player_acted={})
    await node.commit(7, hand_ended={"hand": 1}, chips_added={}, seal_requested={"hand": 2})
    await node.commit(8, buy_in_resolved={"buy_in": 3})
    await node.commit(9, buy_in_resolved={"buy_in": 3, "amount": -4})
    assert node.commits("hand", 1) == [
        ("seal_requested", ""),
        ("player_acted", ""),
        ("hand_ended", ""),
    ]
    assert node.commits("buy-in", 3) == [("buy_in_requested", ""), ("buy_in_resolved", "")]
    roots = [*node.named("hand"), *node.named("buy-in")]
    assert [(s.start_ns // 10**6, s.attributes["greekholdem.outcome"]) for s in roots] == [
        (5, "played"),
        (6, "refused"),
    ]


async def test_a_failed_commit_ends_no_trace_and_its_retry_goes_to_the_same_ones():
    node, last = Recorder(), {"hand_ended": {"hand": 1}, "seal_requested": {"hand": 2}}
    await node.commit(turn_started={"hand": 1})
    node.error = Blocked("the text of an error")
    with pytest.raises(Blocked):
        await node.commit(player_acted={}, **last)
    assert not node.named("hand")
    node.error = None
    await node.commit(player_acted={}, **last)
    tries = [("player_acted", "hand_ended", error) for error in ("Blocked", "")]
    assert node.commits("hand", 1)[1:] == tries
    assert [span.attributes["greekholdem.taken_over"] for span in node.named("hand")] == [True]


async def test_a_batch_links_only_to_sampled_members_and_a_fenced_one_ends_nothing():
    node = Recorder()
    node.unsampled, node.fenced = {"b"}, {"c"}
    assert await node.commit(tables="abc", hand_ended={"hand": 1}) == {"a", "b"}
    await node.commit(tables="b", hand_ended={"hand": 2})
    (batch,), members = node.named("group commit"), node.named("commit")
    assert batch.links == [member.ids for member in members]
    assert [(m.links, m.error) for m in members] == [([batch.ids], ""), ([batch.ids], "FENCED")]
    assert [span.ids for span in node.named("hand")] == [Subject("hand", "a", 1).root]


async def test_a_tracer_that_fails_cannot_fail_a_commit():
    node, loop, caught = Recorder(), asyncio.get_running_loop(), []
    node.record = lambda _: 1 / 0
    handler = loop.get_exception_handler()
    loop.set_exception_handler(lambda _, context: caught.append(context["exception"]))
    try:
        assert await node.commit(hand_ended={"hand": 1}) == {"a"}
    finally:
        loop.set_exception_handler(handler)
    assert {type(error) for error in caught} == {ZeroDivisionError}


def test_switched_off_the_log_is_not_wrapped():
    log = object()
    assert trace_log(None, log) is log
