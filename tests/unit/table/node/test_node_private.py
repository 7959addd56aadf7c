"""A private table, by every way in to a node."""

import asyncio

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game import config
from greekholdem.table.lobby import hosting
from greekholdem.table.lobby.templates import next_version
from greekholdem.table.streams.private_access import RECHECK_S
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.lobby_pb2 import PutTemplateRequest
from tests.support.memory.room import NODES, Table, in_memory
from tests.support.room import QUIET_TABLE, PlayStream, new_id
from tests.support.services import refused
from tests.support.stack import eventually


async def private_table(room, guests=2, **terms):
    table = await room.open_table(private=True, **terms)
    players = [await room.player() for _ in range(guests)]
    guest_list(room, table).update(player.id for player in players)
    return table, *players


def guest_list(room, table):
    return room.cluster.db.tables[table.id].guests


async def watch(room, table, token, from_seq=0, **command):
    stream = PlayStream(room, token)
    reply = await stream.ask(watch={"table_id": table.id, "from_seq": from_seq}, **command)
    return stream, reply.error.reason


@pytest.mark.parametrize("node", NODES)
@in_memory
async def test_an_outsider_does_not_find_it_by_any_call_through_any_node(room, node):
    table, ann, bob = await private_table(room)
    for player in ann, bob:
        await table.seat(player)
    await table.turn()
    there, eve = room.through(node), await room.player()
    table, before = table.through(there), await table.state()

    for attempt in (
        table.view(eve),
        table.seat(eve),
        table.call("Wait", eve),
        table.call("Wait", eve, give_up=True),
        there.tables.Subscribe(
            pb.SubscribeRequest(table_id=table.id), metadata=eve.metadata
        ).read(),
    ):
        with refused(Reason.TABLE_NOT_FOUND, f"no table has the id {table.id}"):
            await attempt
    for token in eve.token, room.token(Role.GATEWAY):
        for from_seq in 0, 1, before.seq + 9:
            stream, reason = await watch(there, table, token, from_seq)
            assert (reason, list(stream.heard.updates)) == (Reason.TABLE_NOT_FOUND, [])
    sit = {"request_id": new_id(), "table_id": table.id, "buy_in": 100}
    assert (await PlayStream(there, eve.token).ask(sit=sit)).error.reason == Reason.TABLE_NOT_FOUND
    assert await table.state() == before
    assert (await table.view(ann)).hole_cards.player_id == ann.id
    assert len(await table.log()) == before.seq


@in_memory
async def test_on_a_gateways_stream_only_the_guests_watch_gets_the_events(room):
    table, ann, bob = await private_table(room)
    eve, stream = await room.player(), PlayStream(room, room.token(Role.GATEWAY))
    asked, replies = {"table_id": table.id, "share_updates": True}, []
    for player in ann, eve:
        await stream.ask(attach={"token": player.token})
        replies.append(await stream.ask(player_id=player.id, watch=asked))
    seq = (await table.seat(bob)).seq
    await stream.until(lambda: any(event.seq == seq for event in stream.events(replies[0].id)))
    assert (replies[1].error.reason, stream.updates(replies[1].id)) == (Reason.TABLE_NOT_FOUND, [])


@in_memory
async def test_a_removed_guest_keeps_their_seat_and_their_view_until_they_leave(room):
    table, ann, bob = await private_table(room)
    await table.seat(ann)
    await room.fail_over(table)
    seated, railing = [(await watch(room, table, each.token))[0] for each in (ann, bob)]
    guest_list(room, table).clear()

    def ended(stream):
        return [each.ended.reason for each in stream.heard.updates if each.ended.reason]

    await railing.until(lambda: ended(railing))
    await asyncio.sleep(3 * RECHECK_S)  # of virtual time
    seq = (await table.call("TopUp", ann, amount=10)).seq
    await seated.until(lambda: any(event.seq == seq for event in seated.events(1)))
    assert ended(seated) == []
    await table.call("Leave", ann)
    await seated.until(lambda: ended(seated))
    assert ended(seated) == ended(railing) == [Reason.TABLE_NOT_FOUND]
    with refused(Reason.TABLE_NOT_FOUND):
        await table.seat(ann, 110)


@in_memory
async def test_a_removed_guest_can_give_up_their_place_in_line_but_not_take_its_seat(room):
    table, ann = await private_table(room, guests=1)
    await table.call("Wait", ann)
    guest_list(room, table).clear()
    with refused(Reason.TABLE_NOT_FOUND):
        await table.seat(ann)
    await table.call("Wait", ann, give_up=True)
    assert not (await table.state()).waiting_list


@in_memory
async def test_an_invitation_does_not_seat_linked_players_together(room):
    table, ann, bob = await private_table(room)
    room.link(ann, bob)
    await table.seat(ann)
    with refused(Reason.PLAYERS_LINKED):
        await table.seat(bob)


@in_memory
async def test_a_hosted_table_closes_after_a_deserted_day_and_one_of_the_houses_does_not(room):
    terms = hosting.terms_like(config.complete(game.TableConfig(**QUIET_TABLE)), "ann")
    hosted = Table(room, (await room.cluster.spawner.open(terms, b"key"))[0])
    (kept,) = await private_table(room, guests=0)
    for table in hosted, kept:
        await table.call("PauseTable", table.admin, reason="so that it has an owner")
    room.clock.advance(hosting.EMPTY_BEFORE_CLOSING_MS - 1)
    await asyncio.sleep(10)  # of virtual time
    assert len(await room.listed()) == 2
    room.clock.advance(1)

    async def one_is_left():
        return [each.table_id for each in await room.listed()] == [kept.id]

    await eventually(one_is_left)


def test_a_hosted_table_has_the_houses_terms_without_the_jackpot():
    public = game.TableConfig(**QUIET_TABLE, name="Athens", rake_bps=500, jackpot={"pool": "a"})
    public = config.complete(public)
    public.template_id, public.template_version = "athens", 3
    plain = config.complete(game.TableConfig(**QUIET_TABLE, rake_bps=500, private=True))
    plain.host_id = "ann"
    assert hosting.terms_like(public, "ann") == plain


@pytest.mark.parametrize("kind", ["anonymous", "quick_seat_only"])
def test_no_private_table_gets_round_a_game_in_which_nobody_chooses_opponents(kind):
    with pytest.raises(Refusal, match="choose their opponents"):
        hosting.terms_like(game.TableConfig(**{kind: True}), "ann")
    with pytest.raises(Refusal, match="a private table cannot be"):
        config.complete(game.TableConfig(**QUIET_TABLE, private=True, **{kind: True}))


def test_a_template_opens_no_private_tables():
    with pytest.raises(Refusal, match="cannot be private"):
        next_version(PutTemplateRequest(config=QUIET_TABLE | {"private": True}), None, [])
