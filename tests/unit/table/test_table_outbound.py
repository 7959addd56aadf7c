import asyncio

from greekholdem.runtime.errors import Reason
from greekholdem.table.streams.outbound import MAX_UNREAD_BYTES, MESSAGE_BYTES, Outbound
from greekholdem.v1 import table_pb2 as pb
from tests.support.services import refused


async def test_all_that_is_queued_goes_in_one_message():
    outbound = Outbound()
    for command_id in (1, 2, 3):
        outbound.reply(command_id, pb.Reply(seq=7))
    outbound.end()
    (message,) = [message async for message in outbound.messages()]
    assert [(reply.id, reply.seq) for reply in message.replies] == [(1, 7), (2, 7), (3, 7)]


async def test_a_reader_who_falls_too_far_behind_is_cut_off():
    outbound = Outbound()
    for _ in range(MAX_UNREAD_BYTES // MESSAGE_BYTES):
        outbound.update(bytes(MESSAGE_BYTES))
    assert not outbound.ended
    outbound.update(bytes(MESSAGE_BYTES))
    with refused(Reason.SLOW_READER):
        await anext(outbound.messages())


async def test_a_replay_that_waits_for_room_is_never_cut_off():
    outbound, count = Outbound(), 10 * MAX_UNREAD_BYTES // MESSAGE_BYTES

    async def replay():
        for watch_id in range(count):
            await outbound.room()
            outbound.update(bytes([watch_id]) * MESSAGE_BYTES)
        outbound.end()

    writer = asyncio.create_task(replay())
    read = [each[0] async for message in outbound.messages() for each in message.updates]
    await writer
    assert read == list(range(count))
