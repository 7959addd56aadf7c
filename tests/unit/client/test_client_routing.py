"""How a `RoutedStream` follows a table to its owner."""

import asyncio

import pytest

from greekholdem.client.connection.routes import AVOID_S
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import table_pb2 as pb
from tests.support.memory.cluster import in_virtual_time
from tests.support.scripted_nodes import (
    BROKEN,
    OWNER,
    TABLE,
    WATCH,
    error,
    watching,
)


@in_virtual_time
async def test_a_watch_and_its_commands_move_unseen_once_the_hinted_node_has_begun_it():
    async with watching() as scene:
        direct = await scene.try_at(OWNER)
        assert (scene.owner.token, direct.player_id, direct.watch.from_seq) == (
            "gateway",
            "ann",
            11,
        )
        await scene.act(2)
        await scene.home.reply(scene.home.take("act"))
        await scene.owner.reply(direct)
        scene.home.take("unwatch")
        await scene.act(3)
        await scene.owner.reply(scene.owner.take("act"))
        assert (scene.replies, list(scene.heard.updates)) == ([(2, 0), (3, 0)], [])


@in_virtual_time
async def test_events_and_cards_that_both_nodes_bring_are_passed_on_once():
    def started(*hands):
        events = [{"seq": 10 + hand, "hand_started": {"hand": hand}} for hand in hands]
        return {"events": events, "hole_cards": [{"hand": hand} for hand in hands]}

    async with watching() as scene:
        direct = await scene.try_at(OWNER)
        await scene.home.tell(scene.watch, update=started(1))
        await scene.owner.tell(direct, update=started(1, 2))
        await scene.home.tell(scene.watch, update=started(2))
        await scene.owner.reply(direct)
        await scene.home.tell(scene.watch, update=started(3))
        await scene.owner.tell(direct, update=started(3))
        assert scene.seqs == [11, 12, 13]
        assert [c.hand for each in scene.heard.updates for c in each.update.hole_cards] == [1, 2, 3]


@in_virtual_time
async def test_a_shared_update_brings_each_watch_only_what_is_new_to_it():
    async with watching() as scene:
        others = {}
        for watch_id in 71, 72, 73:
            await scene.send(
                watch_id, "", watch={"table_id": TABLE, "from_seq": 11, "share_updates": True}
            )
            others[watch_id] = scene.home.take("watch")
            assert others[watch_id].watch.share_updates
            await scene.home.reply(others[watch_id])
        await scene.send(2, unwatch={"watch_id": 73})
        await scene.owner.events(await scene.try_at(OWNER), 11)
        also = [each.id for each in others.values()]
        for seqs in (11, 12), (13,):
            update = {"events": [{"seq": seq} for seq in seqs]}
            await scene.home.tell(scene.watch, update=update, also_watch_ids=also)
        assert [
            ([each.watch_id, *each.also_watch_ids], [event.seq for event in each.update.events])
            for each in scene.heard.updates
        ] == [([WATCH], [11]), ([WATCH], [12]), ([71, 72], [11, 12]), ([WATCH, 71, 72], [13])]


@pytest.mark.parametrize("fault", ["silent", "broken", "another room", "untrusted"])
@in_virtual_time
async def test_a_wrong_hint_holds_nothing_up(fault):
    async with watching() as scene:
        if fault == "untrusted":
            await scene.home.tell(scene.watch, owner_address="untrusted:1")
        else:
            direct = await scene.try_at(OWNER)
        if fault == "broken":
            await scene.owner.fail()
        elif fault == "another room":
            await scene.owner.reply(direct, error=error(Reason.TABLE_NOT_FOUND))
        await scene.home.events(scene.watch, 11)
        await scene.act(2)
        await scene.home.reply(scene.home.take("act"))
        assert (scene.seqs, scene.replies) == ([11], [(2, 0)])
        assert scene.held == ([OWNER] if fault == "silent" else [])


@in_virtual_time
async def test_a_command_never_overtakes_one_that_went_the_old_way():
    async with watching() as scene:
        await scene.act(2)
        first = scene.home.take("act")
        await scene.move()
        await scene.act(3)
        await scene.home.reply(first)
        await scene.home.reply(scene.home.take("act"))
        await scene.act(4)
        scene.owner.take("act")


@in_virtual_time
async def test_a_watch_follows_its_table_and_the_old_stream_closes_after_its_last_answer():
    async with watching() as scene:
        direct = await scene.move()
        await scene.act(2)
        await scene.nodes["next:1"].reply(await scene.try_at("next:1", scene.owner, direct))
        assert scene.held == [OWNER, "next:1"]
        await scene.owner.reply(scene.owner.take("act"))
        assert (scene.held, scene.owner.is_open, scene.replies) == (["next:1"], False, [(2, 0)])


@in_virtual_time
async def test_when_a_direct_stream_fails_home_takes_over_and_its_address_is_left_alone_a_while():
    async with watching() as scene:
        await scene.owner.events(await scene.move(), 11, 12)
        await scene.act(2)
        await scene.owner.fail()
        assert scene.replies == [(2, Reason.UNAVAILABLE)]
        resumed = scene.home.take("watch")
        assert resumed.watch.from_seq == 13
        await scene.act(2)
        scene.home.take("act")
        await scene.home.reply(resumed)
        await scene.home.events(resumed, 13)
        await scene.home.tell(resumed, owner_address=OWNER)
        assert (scene.seqs, len(scene.replies), scene.held) == ([11, 12, 13], 1, [])
        await asyncio.sleep(AVOID_S)
        assert (await scene.try_at(OWNER, watch=resumed)).watch.from_seq == 14


@pytest.mark.parametrize("by_reply", [False, True])
@in_virtual_time
async def test_only_home_ends_a_watch(by_reply):
    async with watching() as scene:
        await scene.owner.tell(await scene.move(), ended=error(Reason.INTERNAL))
        assert not scene.heard.updates
        resumed, closed = scene.home.take("watch"), error(Reason.TABLE_CLOSED)
        home = scene.home
        await (home.reply(resumed, error=closed) if by_reply else home.tell(resumed, ended=closed))
        assert scene.heard == pb.PlayResponse(updates=[{"watch_id": WATCH, "ended": closed}])


@pytest.mark.parametrize("notice", [False, True])
@in_virtual_time
async def test_a_player_whom_only_the_owner_has_detached_plays_on_at_home(notice):
    async with watching() as scene:
        await scene.move()
        await scene.act(2)
        if notice:
            await scene.owner.say(detached_player_ids=["ann"], balances=[{"player_id": "ann"}])
            assert scene.heard == pb.PlayResponse()
        await scene.owner.reply(scene.owner.take("act"), error=error(Reason.NOT_ATTACHED))
        assert scene.replies == [(2, Reason.UNAVAILABLE)]
        await scene.act(2)
        assert [command.WhichOneof("kind") for command in scene.home.commands] == ["watch", "act"]


@in_virtual_time
async def test_only_tokens_that_home_has_accepted_reach_the_owner():
    async with watching() as scene:
        await scene.move()
        for kind in ("attach", "renew"):
            await scene.send(2, "", **{kind: {"token": "bad"}})
            await scene.home.reply(scene.home.take(kind), error=error(Reason.UNAUTHENTICATED))
            await scene.send(3, "", **{kind: {"token": "new"}})
            await scene.home.reply(scene.home.take(kind), player_id="ann")
            assert getattr(scene.owner.take(kind), kind).token == "new"
        await scene.send(4, "", attach={"token": "bob's"})
        await scene.home.reply(scene.home.take("attach"), player_id="bob")
        assert not scene.owner.commands


@pytest.mark.parametrize("how", ["unwatch", "detach", "lapse"])
@in_virtual_time
async def test_a_watch_that_has_ended_leaves_nothing_at_the_owner(how):
    async with watching() as scene:
        await scene.move()
        if how == "unwatch":
            await scene.send(2, unwatch={"watch_id": WATCH})
        elif how == "detach":
            await scene.send(2, detach={})
            await scene.home.reply(scene.home.take("detach"))
        else:
            await scene.home.say(detached_player_ids=["ann"])
        told = (scene.replies, list(scene.heard.detached_player_ids))
        assert told == (([], ["ann"]) if how == "lapse" else ([(2, 0)], []))
        assert (scene.held, scene.owner.is_open) == ([], False)


@in_virtual_time
async def test_a_watchs_id_is_its_own_and_no_other_id_ends_it():
    async with watching() as scene:
        await scene.send(WATCH, watch={"table_id": "another"})
        assert scene.replies == [(WATCH, Reason.INVALID_FIELD)]
        await scene.send(2, unwatch={"watch_id": scene.watch.id})
        assert scene.home.take("unwatch").unwatch.watch_id != scene.watch.id


@in_virtual_time
async def test_the_end_of_the_home_stream_ends_the_whole():
    async with watching() as scene:
        await scene.move()
        await scene.home.fail()
        assert scene.listener.exception() is BROKEN
