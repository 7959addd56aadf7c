"""Hints, the relay and the drain, on production nodes in memory."""

import asyncio

import pytest

from greekholdem.runtime.concurrency.tasks import loop_time
from greekholdem.runtime.errors import Reason
from greekholdem.table.requests import MAX_REQUEST_BYTES, EncodedRequest
from greekholdem.table.streams.watch import REPEAT_OWNER_S
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from tests.support.memory.cluster import public_address
from tests.support.memory.room import NODES, in_memory
from tests.support.room import PlayStream
from tests.support.services import refused
from tests.support.stack import eventually

DRAIN_S = 60


def owner_and_other(room, table):
    return sorted(NODES, key=lambda name: name != room.cluster.db.tables[table.id].node)


async def watching(room, node, table, **fields):
    stream = PlayStream(room.through(node), table.players[1].token)
    await stream.ask(watch=pb.SubscribeRequest(table_id=table.id, **fields))
    return stream


async def hints(stream):
    """All so far."""
    await stream.ask(unwatch={})
    return [each.owner_address for each in stream.heard.updates if each.owner_address]


@in_memory
async def test_only_a_watch_that_asks_and_is_not_at_the_owner_is_told_where_that_is(room):
    table = await room.game()
    owner, other = owner_and_other(room, table)
    streams = [
        await watching(room, other, table, locate_owner=True),
        await watching(room, other, table),
        await watching(room, owner, table, locate_owner=True),
    ]
    await asyncio.sleep(1.5 * REPEAT_OWNER_S)
    assert [await hints(each) for each in streams] == [[public_address(owner)] * 2, [], []]


@in_memory
async def test_a_subscriber_is_told_too(room):
    table = await room.game()
    owner, other = owner_and_other(room, table)
    request = pb.SubscribeRequest(table_id=table.id, locate_owner=True)
    stream = room.through(other).tables.Subscribe(request, metadata=table.admin.metadata)
    told = [(await stream.read()).owner_address for _ in range(2)]
    assert told == ["", public_address(owner)]


@in_memory
async def test_the_relay_passes_on_the_senders_own_bytes(room):
    table = await room.game()
    process = room.cluster.processes[owner_and_other(room, table)[1]]
    await table.through(room.through(process.ports.leases.node)).call("SitOut", table.players[1])
    passed, forward, replies = [], process.ports.relay.forward, asyncio.Queue()
    process.ports.relay.forward = lambda sent, respond: (
        passed.append(sent) or forward(sent, respond)
    )
    # No encoder would put these fields in this order.
    parts = pb.SitOutRequest(table_id=table.id), pb.SitOutRequest(request_id="1", come_back=True)
    body = b"".join(part.SerializeToString() for part in parts)
    for each in (body, body + b"\x0a\x01\xff"):
        request = EncodedRequest.of(table.players[1].id, pb.SitOutRequest, each)
        process.node.submit_encoded(request, replies.put_nowait)
        assert passed.pop().body == each
    reasons = [(await replies.get()).error.reason for _ in range(2)]
    assert sorted(reasons) == [0, Reason.INVALID_FIELD]


@pytest.mark.parametrize("body", [b"\xff", b"\x12\x01\xff", bytes(MAX_REQUEST_BYTES + 1)])
def test_a_request_that_is_too_long_or_names_no_table_is_not_passed_on(body):
    with refused(Reason.INVALID_FIELD):
        EncodedRequest.of("ann", pb.ActRequest, body)


@in_memory
async def test_a_draining_node_plays_its_hand_out_and_then_hands_the_table_over(room):
    table = await room.game()
    owner, other = owner_and_other(room, table)
    rows = room.cluster.db.tables[table.id]
    epoch, stream = rows.epoch, await watching(room, owner, table, locate_owner=True)
    node = room.cluster.processes[owner].node
    draining = asyncio.create_task(node.wind_down(DRAIN_S))
    await asyncio.sleep(DRAIN_S / 2)
    opened = [room.cluster.db.tables[(await room.open_table()).id].node for _ in range(3)]
    assert opened == [other] * 3
    await table.through(room.through(owner)).act(game.MOVE_CALL)
    await table.through(room.through(other)).act(game.MOVE_CHECK)
    assert (rows.node, rows.epoch, draining.done()) == (owner, epoch, False)

    await table.act(game.MOVE_FOLD)
    await asyncio.wait([draining], timeout=1)
    assert (rows.node, draining.done()) == (other, True)
    assert (await table.turn()).hand == 2
    await asyncio.sleep(1)
    assert await hints(stream) == [public_address(other)]
    assert not node.ownership.owners


@in_memory
async def test_a_hand_that_outlasts_the_drain_goes_on_at_another_node(room):
    table = await room.game()
    owner, other = owner_and_other(room, table)
    turn, began_s = await table.turn(), loop_time()
    await room.cluster.stop(owner, DRAIN_S)
    assert loop_time() - began_s == pytest.approx(DRAIN_S, abs=0.1)
    await table.act(game.MOVE_CALL, turn)
    assert room.cluster.db.tables[table.id].node == other


@in_memory
async def test_nodes_that_all_drain_wait_for_no_hand(room):
    await room.game(), await room.game()
    processes = room.cluster.processes.values()
    await eventually(lambda: all(each.node.ownership.owners for each in processes))
    began_s = loop_time()
    await asyncio.gather(*(room.cluster.stop(name, DRAIN_S) for name in NODES))
    assert loop_time() - began_s < 2
    await room.cluster.start("a")
