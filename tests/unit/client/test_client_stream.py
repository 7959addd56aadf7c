"""The SDK against a server that misbehaves on cue."""

import asyncio
import itertools

import pytest

from greekholdem.client import Client, Reason, Refusal
from greekholdem.client.connection.stream import MAX_BATCH_COMMANDS
from greekholdem.client.play.feed import MAX_UNREAD
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import within
from greekholdem.v1 import game_pb2
from greekholdem.v1.table_pb2 import WatchUpdate
from tests.support.scripted_table import TABLE, scripted_table
from tests.support.servers import free_port
from tests.support.services import ISSUER, refused
from tests.support.stack import eventually

GATEWAY = ISSUER.token("gate", Role.GATEWAY)
ANN = ISSUER.token("ann", Role.PLAYER)
NOISE = {"nonce_committed": {"seat": 2}}


def turn(number, seat=1, deadline_ms=1):
    return {"turn_started": {"hand": 1, "turn": number, "seat": seat, "deadline_ms": deadline_ms}}


def acted(seat):
    return {"player_acted": {"seat": seat, "move": game_pb2.MOVE_CHECK}}


async def attached(table, client, token=ANN):
    attaching = asyncio.create_task(client.attach(token))
    table.reply(await table.take("attach"), player_id="ann")
    return await attaching


@pytest.mark.parametrize("reason", [Reason.UNAVAILABLE, Reason.LIMIT_EXCEEDED])
async def test_a_passing_refusal_brings_the_same_command_again(reason):
    async with scripted_table() as (table, client):
        seat, _ = await table.seat(await client.player())
        topping_up = asyncio.create_task(seat.top_up(5))
        first = await table.take("top_up")
        table.refuse(first, reason)
        again = await table.take("top_up")
        assert again.top_up == first.top_up
        table.reply(again, seq=10)
        await topping_up


async def test_any_other_refusal_is_raised_with_its_reason():
    async with scripted_table() as (table, client):
        seat, _ = await table.seat(await client.player())
        topping_up = asyncio.create_task(seat.top_up(5))
        table.refuse(await table.take("top_up"), Reason.INSUFFICIENT_FUNDS)
        with refused(Reason.INSUFFICIENT_FUNDS):
            await topping_up


@pytest.mark.parametrize("reason", [Reason.UNAVAILABLE, Reason.SLOW_READER])
async def test_a_new_connection_attaches_then_resumes_then_resends(reason):
    async with scripted_table(token=GATEWAY) as (table, client):
        seat, watch = await table.seat(await attached(table, client))
        events = seat.events()
        table.events(watch, 11, NOISE, NOISE)
        topping_up = asyncio.create_task(seat.top_up(5))
        unanswered = await table.take("top_up")
        table.end_stream(reason)

        assert (await table.take("attach")).attach.token == ANN
        resumed = await table.take("watch")
        assert (resumed.player_id, resumed.watch.from_seq) == ("ann", 13)
        again = await table.take("top_up")
        assert again.top_up == unanswered.top_up
        table.events(resumed, 12, NOISE, NOISE)
        table.reply(again, seq=13)
        await topping_up
        assert [(await anext(events)).seq for _ in range(3)] == [11, 12, 13]


async def test_a_gap_is_asked_for_again_and_never_passed_on():
    async with scripted_table() as (table, client):
        seat, watch = await table.seat(await client.player())
        events = seat.events()
        table.events(watch, 12, NOISE)
        again = await table.take("watch")
        assert again.watch.from_seq == 11
        table.events(again, 11, NOISE, NOISE)
        assert [(await anext(events)).seq for _ in range(2)] == [11, 12]


async def test_a_watch_that_the_server_ends_in_an_outage_is_resumed():
    async with scripted_table() as (table, client):
        _, watch = await table.seat(await client.player())
        ended = Refusal(Reason.UNAVAILABLE, "scripted").to_error()
        table.say(updates=[WatchUpdate(watch_id=watch.id, ended=ended)])
        assert (await table.take("watch")).watch.from_seq == 11


async def test_a_turn_is_offered_once_and_only_while_it_is_open():
    async with scripted_table() as (table, client):
        seat, watch = await table.seat(await client.player())
        turns = seat.turns()
        table.events(watch, 11, turn(1), acted(1), turn(2, seat=2), acted(2), turn(3))
        offered = await anext(turns)
        assert offered.number == 3

        following = asyncio.ensure_future(anext(turns))
        table.events(watch, 16, turn(3, deadline_ms=99))
        await eventually(lambda: offered.deadline_ms == 99)
        table.events(watch, 17, acted(1), turn(4))
        assert (await following).number == 4


async def test_no_turn_is_offered_until_a_resumed_watch_has_caught_up():
    async with scripted_table() as (table, client):
        seat, _ = await table.seat(await client.player())
        offered = asyncio.ensure_future(anext(seat.turns()))
        table.end_stream(Reason.UNAVAILABLE)
        watch = await table.take("watch")
        table.reply(watch, seq=14)
        for seq, fact in enumerate([turn(1), acted(1), turn(2), NOISE], 11):
            table.events(watch, seq, fact)
            await eventually(lambda seq=seq: seat.table.seq == seq)
        assert (await offered).number == 2


async def test_a_fatal_end_of_the_stream_reaches_everyone_who_waits():
    async with scripted_table() as (table, client):
        player = await client.player()
        seat, _ = await table.seat(player)
        readers = (seat.turns(), seat.events(), player.balance_changes())
        waiting = [*(asyncio.ensure_future(anext(reader)) for reader in readers)]
        waiting.append(asyncio.create_task(seat.leave()))
        await table.take("leave")
        table.end_stream(Reason.UNAUTHENTICATED)
        for waiter in waiting:
            with refused(Reason.UNAUTHENTICATED):
                await waiter


async def test_closing_the_client_reaches_everyone_who_waits_and_leaves_no_task():
    async with scripted_table(token=GATEWAY) as (table, client):
        seat, _ = await table.seat(await attached(table, client))
        waiting = [asyncio.ensure_future(anext(seat.turns())), asyncio.create_task(seat.leave())]
        await table.take("leave")
        await client.close()
        for waiter in waiting:
            with pytest.raises(RuntimeError, match="closed"):
                await waiter
        files = [task.get_coro().cr_code.co_filename for task in asyncio.all_tasks()]
        assert not [file for file in files if "greekholdem/client" in file]


async def test_a_command_that_is_never_answered_fails_when_patience_ends():
    async with scripted_table() as (table, client):
        seat, _ = await table.seat(await client.player())
        client._session._stream.patience_s = 1
        with refused(Reason.UNAVAILABLE, "within 1 s"):
            await seat.top_up(5)


async def test_a_command_that_was_refused_once_and_then_not_answered_has_no_known_outcome():
    async with scripted_table() as (table, client):
        seat, _ = await table.seat(await client.player())
        client._session._stream.patience_s = 4
        topping_up = asyncio.create_task(seat.top_up(5))
        table.refuse(await table.take("top_up"), Reason.LIMIT_EXCEEDED)
        with refused(Reason.UNAVAILABLE, "LIMIT_EXCEEDED"):
            await topping_up


async def test_a_server_that_is_not_there_fails_when_patience_ends():
    with free_port() as port:
        async with Client(tables=f"127.0.0.1:{port}", token=ANN, patience_s=0.2) as client:
            with refused(Reason.UNAVAILABLE):
                await client.player()
            with refused(Reason.UNAVAILABLE):
                await client.table(TABLE)


async def test_what_is_queued_goes_in_as_few_messages_as_the_limit_allows():
    async with scripted_table() as (table, client):
        seat, _ = await table.seat(await client.player())
        table.batches.clear()
        jobs = asyncio.gather(*(seat.top_up(5) for _ in range(MAX_BATCH_COMMANDS + 7)))
        await eventually(lambda: table.commands.qsize() == MAX_BATCH_COMMANDS + 7)
        assert table.batches == [MAX_BATCH_COMMANDS, 7]
        while not table.commands.empty():
            table.reply(table.commands.get_nowait())
        await jobs


async def test_a_reader_who_falls_behind_gets_an_error_and_the_seat_plays_on():
    async with scripted_table() as (table, client):
        seat, watch = await table.seat(await client.player())
        unread = seat.events()
        table.events(watch, 11, *[NOISE] * (MAX_UNREAD + 1), turn(1))
        assert (await anext(seat.turns())).number == 1
        assert [(await anext(unread)).seq for _ in range(MAX_UNREAD)][-1] == 10 + MAX_UNREAD
        with refused(Reason.SLOW_READER):
            await anext(unread)


async def test_the_opening_token_is_renewed_on_the_stream():
    lifetimes = itertools.chain([2], itertools.repeat(3600))

    async def token():
        return ISSUER.token("ann", Role.PLAYER, next(lifetimes))

    async with scripted_table(token=token) as (table, client):
        await client.player()
        seen = set()
        while len(seen) < 2:
            seen.add(await within(20, table.renewals.get()))


@pytest.mark.parametrize(("said", "player_id"), [("00u1", "00u1"), ("", "ann")])
async def test_the_server_says_who_the_player_is_unless_it_goes_by_sub_alone(said, player_id):
    async with scripted_table() as (table, client):
        table.opener_id = said
        assert (await client.player()).player_id == player_id


async def test_a_detached_player_is_attached_again_with_a_new_token():
    lifetimes = itertools.count(3600, 100)
    async with scripted_table(token=GATEWAY) as (table, client):
        player = await attached(
            table, client, lambda: ISSUER.token("ann", Role.PLAYER, next(lifetimes))
        )
        await table.seat(player)
        table.say(detached_player_ids=["ann"])
        table.reply(await table.take("attach"), player_id="ann")
        assert next(lifetimes) == 3800
        assert (await table.take("watch")).watch.from_seq == 11


async def test_a_player_whose_only_token_has_lapsed_is_told():
    async with scripted_table(token=GATEWAY) as (table, client):
        seat, _ = await table.seat(await attached(table, client))
        table.say(detached_player_ids=["ann"])
        table.refuse(await table.take("attach"), Reason.UNAUTHENTICATED)
        with refused(Reason.UNAUTHENTICATED):
            await anext(seat.turns())


async def test_an_error_in_the_token_source_is_raised_to_the_caller():
    def token():
        raise LookupError("the identity provider is away")

    async with scripted_table(token=token) as (_, client):
        with pytest.raises(LookupError):
            await client.player()


@pytest.mark.parametrize("token", ["", "nonsense", "a.b.c", "na\u00efve\ntoken"])
async def test_text_that_is_no_token_is_refused_by_name(token):
    async with scripted_table(token=token) as (_, client):
        with refused(Reason.UNAUTHENTICATED, "not a JWT"):
            await client.player()
