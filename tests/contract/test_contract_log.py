"""The `Log` port."""

import asyncpg
import pytest

from greekholdem.internal.v1.table_storage_pb2 import PreActions, Snapshot
from greekholdem.table.log.commit import ACK, Answer
from greekholdem.table.ports import AnswersWanted, Failure, LogEnd, StoredTable
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.table_pb2 import Reply
from tests.support.stores import commit, entries

ANSWER = Answer(b"key", b"print", Reply(seq=2, seat=3))
FIRST_SNAPSHOT = Snapshot(seq=1).SerializeToString()
CHOSEN = PreActions(seats={1: {"seen_seq": 1}})


def full_commit(table_id, epoch=0, after_seq=1):
    return commit(
        *(table_id, epoch, after_seq),
        answers=(ANSWER,),
        outbox=entries(table_id, 1),
        snapshot=Snapshot(seq=2),
        pre_actions=CHOSEN,
        staff_actions=(StaffAction(target=table_id),),
    )


async def answers(store, *wanted):
    return (await store.log.answers([AnswersWanted(*wanted)]))[0].found


async def all_of(store, table_id):
    return (
        await store.log.stored(table_id),
        await store.log.rows(table_id, 1, money_only=False),
        await answers(store, table_id, [ANSWER.key], ()),
        await store.outbox.oldest([table_id], 9),
        await store.staff_actions(table_id),
    )


UNTOUCHED = (StoredTable(1, FIRST_SNAPSHOT, b"", False), [b"row 1"], {}, [], [])


async def test_every_part_of_a_commit_can_be_read_back(store):
    table_id = await store.table()
    assert await store.log.write([full_commit(table_id)]) == {table_id}
    assert await all_of(store, table_id) == (
        StoredTable(2, Snapshot(seq=2).SerializeToString(), CHOSEN.SerializeToString(), False),
        [b"row 1", b"row 2"],
        {ANSWER.key: ANSWER},
        list(entries(table_id, 1)),
        [StaffAction(target=table_id)],
    )


async def test_a_stale_owner_writes_nothing_and_does_not_fail_the_other_tables(store):
    kept, lost = await store.table(), await store.table()
    epochs = {table: (await store.leases("a").claim(table)).epoch for table in (kept, lost)}
    await store.leases("b").claim(lost)
    assert await store.log.write([full_commit(*each) for each in epochs.items()]) == {kept}
    assert (await store.log.stored(kept)).seq == 2
    assert await answers(store, kept, [ANSWER.key], ()) == {ANSWER.key: ANSWER}
    assert await all_of(store, lost) == UNTOUCHED


@pytest.mark.parametrize("after_seq", [0, 2])
async def test_a_commit_that_does_not_follow_the_logs_end_writes_nothing(store, after_seq):
    table_id = await store.table()
    assert await store.log.write([full_commit(table_id, after_seq=after_seq)]) == set()
    assert await all_of(store, table_id) == UNTOUCHED


async def test_a_batch_that_is_refused_writes_nothing_for_any_table(store):
    sound, faulty = await store.table(), await store.table()
    await store.log.write([commit(faulty, outbox=entries(faulty, 1))])
    with pytest.raises((asyncpg.UniqueViolationError, ValueError)):
        await store.log.write([full_commit(sound), full_commit(faulty, after_seq=2)])
    assert await all_of(store, sound) == UNTOUCHED
    assert (await store.log.stored(faulty)).seq == 2


async def test_a_commit_with_no_events_proves_ownership_and_adds_no_row(store):
    table_id = await store.table()
    assert await store.log.write([commit(table_id, events=0)]) == {table_id}
    assert await store.log.write([commit(table_id, epoch=1, events=0)]) == set()
    assert await all_of(store, table_id) == UNTOUCHED


async def test_pre_actions_stay_until_a_commit_replaces_them(store):
    table_id = await store.table()
    await store.log.write([commit(table_id, events=0, pre_actions=CHOSEN)])
    await store.log.write([commit(table_id)])
    assert (await store.log.stored(table_id)).pre_actions == CHOSEN.SerializeToString()
    await store.log.write([commit(table_id, after_seq=2, pre_actions=PreActions())])
    assert await store.log.stored(table_id) == StoredTable(3, FIRST_SNAPSHOT, b"", False)


async def test_rows_begin_with_the_one_that_holds_the_event(store):
    table_id = await store.table()
    await store.log.write([commit(table_id, events=3, money=True)])
    await store.log.write([commit(table_id, after_seq=4)])
    for from_seq, rows in [(2, [4, 5]), (3, [4, 5]), (4, [4, 5]), (5, [5]), (6, [])]:
        assert await store.log.rows(table_id, from_seq, False) == [b"row %d" % n for n in rows]
    assert await store.log.rows(table_id, 1, money_only=True) == [b"row 4"]


async def test_ends_tell_an_open_table_from_a_closed_and_a_paid_out_one(store):
    playing, closed, paid = [await store.table() for _ in range(3)]
    await store.log.write([commit(closed, closed=True)])
    await store.leases("a").record_failure(paid, Failure("torn", damaged=True))
    await store.pay_out(paid)
    assert await store.log.ends([playing, closed, paid, "unknown"]) == {
        playing: LogEnd(1, closed=False, paid_out=False),
        closed: LogEnd(2, closed=True, paid_out=False),
        paid: LogEnd(1, closed=True, paid_out=True),
    }
    assert (await store.log.stored(paid)).paid_out


async def test_an_unknown_table_has_nothing_and_takes_nothing(store):
    assert await store.log.write([full_commit("unknown")]) == set()
    assert await all_of(store, "unknown") == (None, [], {}, [], [])


async def test_a_batch_of_reads_gives_each_its_own_result_in_order(store):
    short, long = await store.table(), await store.table()
    move = Answer(bytes(16), bytes(8), Reply(seq=2))
    acks = ACK.pack(move.key, move.fingerprint, move.reply.seq)
    await store.log.write([commit(long, answers=(ANSWER,), acks=acks)])
    stored = await store.log.stored_many([long, "unknown", short, long])
    assert [each and each.seq for each in stored] == [2, None, 1, 2]
    starts = [(long, 2), ("unknown", 1), (short, 1), (short, 2), (long, 1)]
    assert await store.log.rows_many(starts) == [
        *([b"row 2"], [], [b"row 1"], [], [b"row 1", b"row 2"])
    ]
    wanted = [(short, [ANSWER.key], [1]), (long, [], [1]), (long, [ANSWER.key], []), (long, [], [])]
    assert await store.log.answers([AnswersWanted(*each) for each in wanted]) == [
        (found, set()) for found in ({}, {move.key: move}, {ANSWER.key: ANSWER}, {})
    ]


async def test_a_key_keeps_its_first_answer_at_its_own_table(store):
    table_id, other = await store.table(), await store.table()
    for answer in (ANSWER, Answer(ANSWER.key, b"other", Reply(seq=9))):
        await store.log.write([commit(table_id, events=0, answers=(answer,))])
    assert await answers(store, table_id, [ANSWER.key, b"new"], ()) == {ANSWER.key: ANSWER}
    assert await answers(store, other, [ANSWER.key], ()) == {}


async def test_the_answers_to_moves_are_found_by_their_hand(store):
    table_id = await store.table()
    moves = {n: Answer(bytes([n]) * 16, bytes(8), Reply(seq=n + 1)) for n in range(1, 5)}
    for hand, move in moves.items():  # Each hand is one row. The last is still in play.
        ended = ev.Event(seq=hand + 1, hand_ended=ev.HandEnded(hand=hand, first_seq=hand + 1))
        acks = ACK.pack(move.key, move.fingerprint, move.reply.seq)
        ends = (ended,) if hand < len(moves) else ()
        await store.log.write([commit(table_id, after_seq=hand, acks=acks, hand_ends=ends)])
    for hand, move in moves.items():
        assert (await answers(store, table_id, (), [hand]))[move.key] == move
    assert await answers(store, table_id, (), ()) == {}
