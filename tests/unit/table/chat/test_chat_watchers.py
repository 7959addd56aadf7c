"""What may be said, and how a node's watchers come to hear it."""

import asyncio
from collections import defaultdict
from contextlib import asynccontextmanager
from unittest.mock import Mock

import pytest

from greekholdem.runtime.concurrency.tasks import loop_time, stop
from greekholdem.runtime.errors import Refusal
from greekholdem.table.chat import rules
from greekholdem.table.chat.copies import POLL_S, Copies
from greekholdem.table.chat.watchers import HEARTBEAT_S, ChatWatchers, Watcher
from greekholdem.v1.chat_pb2 import ChatMessage
from tests.support.memory.cluster import in_virtual_time

NOW_MS = 10**12


class Lists:
    """Each one's version is its length."""

    def __init__(self):
        self.stored, self.reads, self.down = defaultdict(list), 0, False
        self.copies = Copies(self.versions, self.read)

    async def versions(self, keys):
        if self.down:
            raise ConnectionError
        return {key: len(self.stored[key]) for key in keys}

    async def read(self, keys):
        self.reads += 1
        return {key: list(self.stored[key]) for key in keys}

    def say(self, author="ann", time_ms=NOW_MS):
        said = self.stored["table"]
        said.append(ChatMessage(message_id=len(said) + 1, author=author, time_ms=time_ms))


@asynccontextmanager
async def node():
    """Its bus loses everything."""
    messages, mutes, streams = Lists(), Lists(), []
    watchers = ChatWatchers(messages.copies, mutes.copies, Mock())
    running = asyncio.create_task(watchers.run())

    def watch(player_id=None):
        streams.append(watchers.follow(Watcher("table", player_id, NOW_MS), lambda: None))
        return streams[-1]

    yield watchers, messages, mutes, watch
    await stop(running)
    for stream in streams:
        await stream.aclose()


async def heard(stream):
    change = await anext(stream)
    return [each.message_id for each in change.messages], list(change.removed_message_ids)


@pytest.mark.parametrize("text", ["", "  ", "a" * 201, "two\nlines", "\N{RIGHT-TO-LEFT OVERRIDE}a"])
def test_a_message_is_one_short_line_that_cannot_turn_the_page_round(text):
    with pytest.raises(Refusal, match=r"text .*INVALID_FIELD"):
        rules.check_message(text)


@pytest.mark.parametrize("text", ["<b>ω</b>", "😀" * 200, "👩\N{ZERO WIDTH JOINER}💻", "שלום"])
def test_any_other_text_is_kept_as_it_is(text):
    assert rules.check_message(f" {text} ") == text


@in_virtual_time
async def test_many_watchers_share_one_read_and_a_quiet_table_needs_none():
    async with node() as (watchers, messages, _, watch):
        messages.say(time_ms=NOW_MS - rules.OLDEST_SHOWN_MS - 1)
        messages.say()
        crowd = [watch() for _ in range(20)]
        assert await asyncio.gather(*map(heard, crowd)) == [([2], [])] * 20
        began_s = loop_time()
        assert await heard(crowd[0]) == ([], [])
        assert (round(loop_time() - began_s), messages.reads) == (HEARTBEAT_S, 1)
        messages.say()
        watchers.messages_changed("table")
        assert await heard(crowd[0]) == await heard(crowd[1]) == ([3], [])
        assert messages.reads == 2


@in_virtual_time
async def test_a_message_arrives_with_no_bus_and_after_an_outage():
    async with node() as (_, messages, _, watch):
        await heard(stream := watch())
        messages.down = True
        messages.say()
        await asyncio.sleep(2 * POLL_S)
        messages.down, began_s = False, loop_time()
        assert await heard(stream) == ([1], [])
        assert loop_time() - began_s < 2 * POLL_S


@in_virtual_time
async def test_a_mute_takes_an_authors_messages_from_that_watcher_alone():
    async with node() as (watchers, messages, mutes, watch):
        messages.say("ann")
        messages.say("cy")
        bob, other = watch("bob"), watch("di")
        assert await heard(bob) == await heard(other) == ([1, 2], [])
        mutes.stored["bob"].append("ann")
        assert await heard(bob) == ([], [1])
        messages.say("ann")
        messages.say("cy")
        assert (await heard(bob), await heard(other)) == (([4], []), ([3, 4], []))
        watchers.stop()
        with pytest.raises(Refusal, match="stopping"):
            await heard(bob)
