"""What a `RoutedStream` does when a node stops reading or answering."""

import asyncio

import pytest

from greekholdem.client.connection import node_stream
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import table_pb2 as pb
from tests.support.memory.cluster import in_virtual_time
from tests.support.scripted_nodes import (
    OWNER,
    WATCH,
    block_loop,
    browsers,
    settle,
    watching,
)


@in_virtual_time
async def test_a_writer_waits_for_a_node_that_does_not_read_until_its_stream_fails(monkeypatch):
    async with watching() as scene:
        await scene.move()
        scene.owner.reading = False
        await scene.act(1)
        monkeypatch.setattr(node_stream, "MAX_UNSENT_BYTES", 0)
        writing = asyncio.create_task(scene.act(2))
        await asyncio.sleep(3)
        assert not writing.done()
        await scene.owner.fail()
        await settle()
        assert writing.done()


@in_virtual_time
async def test_no_writer_waits_for_a_node_that_is_only_being_tried(monkeypatch):
    monkeypatch.setattr(node_stream, "MAX_UNSENT_BYTES", 0)
    async with watching() as scene:
        scene.owner.reading = False
        await scene.try_at(OWNER)
        await scene.send(2, "", attach={"token": "new, and stuck on its way to the owner"})
        await scene.home.reply(scene.home.take("attach"), player_id="ann")
        await scene.act(3)
        scene.home.take("act")


@in_virtual_time
async def test_when_the_owner_hangs_its_stream_fails_and_home_takes_over():
    async with watching() as scene:
        await scene.owner.events(await scene.move(), 11)
        scene.owner.hung = True
        await scene.act(2)
        await asyncio.sleep(4)
        assert (scene.replies, scene.owner.probes) == ([], 1)
        await asyncio.sleep(1)
        assert scene.replies == [(2, Reason.UNAVAILABLE)]
        assert scene.home.take("watch").watch.from_seq == 12
        assert (scene.held, scene.owner.is_open) == ([], False)


@in_virtual_time
async def test_an_idle_stream_is_probed_unseen_until_it_closes():
    async with watching() as scene:
        await scene.move()
        await asyncio.sleep(60)
        assert (scene.held, scene.heard, scene.home.probes) == ([OWNER], pb.PlayResponse(), 0)
        await scene.send(2, unwatch={"watch_id": WATCH})
        probes = scene.owner.probes
        await asyncio.sleep(60)
        assert 30 <= probes == scene.owner.probes <= 40


@pytest.mark.parametrize(("gap_s", "is_probed"), [(0.9, False), (3.9, True)])
@in_virtual_time
async def test_whatever_arrives_shows_that_the_owner_is_alive(gap_s, is_probed):
    async with watching() as scene:
        direct = await scene.move()
        scene.owner.hung = True
        for seq in range(11, 31):
            await asyncio.sleep(gap_s)
            await scene.owner.events(direct, seq)
        assert (scene.held, bool(scene.owner.probes)) == ([OWNER], is_probed)


@in_virtual_time
async def test_time_for_which_our_own_loop_is_blocked_is_not_the_owners_silence():
    async with watching() as scene:
        await scene.move()
        scene.owner.hung = True
        await asyncio.sleep(2)
        for _ in range(20):
            block_loop(10)
            await settle()
        assert (scene.held, scene.owner.probes) == ([OWNER], 1)
        await asyncio.sleep(3)
        assert scene.held == []


@in_virtual_time
async def test_a_client_that_is_slow_to_read_keeps_its_stream():
    async with watching() as scene:
        direct = await scene.move()
        scene.may_read.clear()
        for seq in range(11, 16):
            await scene.owner.events(direct, seq)
        await asyncio.sleep(60)
        assert scene.seqs == [11]
        scene.may_read.set()
        await asyncio.sleep(10)
        assert (scene.held, scene.seqs) == ([OWNER], [11, 12, 13, 14, 15])


@in_virtual_time
async def test_a_hang_that_is_found_while_the_client_is_not_reading_is_not_lost():
    async with watching() as scene:
        await scene.move()
        scene.may_read.clear()
        scene.owner.hung = True
        for _ in range(3):
            await scene.home.say(balances=[{"player_id": "ann"}])
        await asyncio.sleep(60)
        scene.may_read.set()
        await settle()
        assert (scene.held, len(scene.heard.balances)) == ([], 3)


@in_virtual_time
async def test_idle_streams_to_one_node_share_a_probe():
    async with browsers(20) as scenes:
        before = sum(scene.owner.probes for scene in scenes)
        await asyncio.sleep(60)
        assert sum(scene.owner.probes for scene in scenes) - before <= 40
        assert all(scene.owner.is_open for scene in scenes)


@pytest.mark.parametrize("stuck", range(3))
@in_virtual_time
async def test_no_stream_fails_for_the_silence_of_another(stuck):
    async with browsers(3) as scenes:
        scenes.pop(stuck).owner.hung = True
        await asyncio.sleep(60)
        assert all(scene.owner.is_open for scene in scenes)


@in_virtual_time
async def test_a_hung_node_loses_every_idle_stream_though_another_still_reads_its_backlog():
    async with browsers(5) as (behind, *idle):
        for scene in (behind, *idle):
            scene.owner.hung = True
        for seq in range(11, 31):
            await behind.owner.events(behind.direct, seq)
            await asyncio.sleep(0.25)
        assert [scene.owner.is_open for scene in (behind, *idle)] == [True, *[False] * 4]
