"""Input past a limit is refused, and costs other players nothing. Every flood has an end."""

import asyncio
import re
from pathlib import Path

import grpc
import pytest

from greekholdem.runtime import fields
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc import quotas
from greekholdem.runtime.rpc.listeners import MAX_REQUEST_BYTES
from greekholdem.table.api import names, rate_limiter, session
from greekholdem.table.requests import TABLE_ID_BYTES
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from greekholdem.wallet.api import protection_service
from tests.e2e.guard.scene import Scene, plausible
from tests.e2e.guard.test_guard_access import NOT_PROTOBUF, documented, reason_for
from tests.support.room import PlayStream, new_id
from tests.support.services import refused
from tests.support.stack import eventually

MAX_GROWTH_KIB = 100 * 1024
BATCH = 20


@pytest.fixture(autouse=True)
async def bystanders(abused, room):
    """Afterwards they finish their hand, and the node has not grown by much."""
    status = Path(f"/proc/{abused.processes['table-1'].pid}/status")

    def peak_kib():
        return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])

    table, before = await room.game(), peak_kib()
    yield
    await table.check_down()
    assert peak_kib() - before < MAX_GROWTH_KIB


async def taken_before_a_refusal(send, burst):
    for sent in range(0, 20 * burst, BATCH):
        reasons = await asyncio.gather(*(send() for _ in range(BATCH)))
        if over := reasons.count(Reason.LIMIT_EXCEEDED):
            return sent + BATCH - over
    pytest.fail("nothing was refused")


async def answers(stream, commands):
    stream.heard.Clear()
    await stream.call.write(pb.PlayRequest(commands=commands))
    await stream.until(lambda: len(stream.heard.replies) == len(commands))
    return [reply.error for reply in stream.heard.replies]


async def test_a_message_that_is_too_large_is_refused(room, rpcs):
    player = await room.player()
    for name in ("TableService.Act", "TableService.Play", "WalletService.GetBalance"):
        with pytest.raises(grpc.aio.AioRpcError) as caught:
            await rpcs[name].send(bytes(MAX_REQUEST_BYTES + 1), player.metadata)
        assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED, name


async def test_every_listing_refuses_a_page_that_is_too_large(room, rpcs):
    scene, grants = await Scene.of(room), documented()
    await scene.open_tournament(room)
    listings = [rpc for rpc in rpcs.values() if hasattr(rpc.request(), "page_size")]
    assert listings
    for rpc in listings:
        request = plausible(rpc.request(page_size=fields.MAX_PAGE_SIZE), scene)
        roles = grants[rpc.name][1]
        staff = room.as_role(min(roles)) if roles else scene.player.metadata
        if rpc.name != "PrivateTableService.ListGuests":  # The scene's table is a public one.
            await rpc.send(request, staff)
        request.page_size += 1
        with refused(Reason.INVALID_FIELD, "page_size"):
            await rpc.send(request, staff)


async def test_a_name_that_is_too_long_is_refused(room, rpcs):
    player, rpc, longest = await room.player(), rpcs["NameService.SetName"], names.MAX_NAME_CHARS
    await rpc.send(rpc.request(request_id="a", name="é" * longest), player.metadata)
    with refused(Reason.INVALID_FIELD, f"longer than {longest}"):
        await rpc.send(rpc.request(request_id="b", name="e" * (longest + 1)), player.metadata)


async def test_a_player_has_only_so_many_streams(room, rpcs):
    player, other = await room.player(), await room.player()
    streams = [PlayStream(room, player.token) for _ in range(quotas.MAX_STREAMS_PER_PLAYER)]
    for stream in streams:
        await stream.ask(renew=pb.Renew(token=player.token))
    lobby = rpcs["LobbyService.WatchTables"]
    with refused(Reason.LIMIT_EXCEEDED, "open streams for a player"):
        await lobby.send(b"", player.metadata)
    await lobby.send(b"", other.metadata)

    async def admitted():
        return await reason_for(lobby, b"", player.metadata) is None

    streams.pop().call.cancel()
    await eventually(admitted)
    for stream in streams:
        stream.call.cancel()


async def test_a_player_has_only_so_many_unanswered_calls(room, rpcs):
    player, rpc = await room.player(), rpcs["NameService.GetNames"]
    request = rpc.request(player_ids=[player.id])
    async with room.database("table") as connection, connection.transaction():
        await connection.execute("LOCK TABLE names")
        calls = [
            asyncio.create_task(reason_for(rpc, request, player.metadata))
            for _ in range(quotas.MAX_CALLS_PER_PLAYER + 1)
        ]
        assert await next(asyncio.as_completed(calls)) is Reason.LIMIT_EXCEEDED
    assert (await asyncio.gather(*calls)).count(None) == quotas.MAX_CALLS_PER_PLAYER


async def test_a_player_has_only_so_many_watches(room):
    table, player = await room.open_table(), await room.player()
    stream, watch = PlayStream(room, player.token), pb.SubscribeRequest(table_id=table.id)
    watches = [pb.Command(id=n, watch=watch) for n in range(session.MAX_WATCHES_PER_PLAYER + 1)]
    (error,) = (error for error in await answers(stream, watches) if error.reason)
    assert (error.reason, "watches for a player" in error.message) == (Reason.LIMIT_EXCEEDED, True)
    stream.call.cancel()


async def test_a_flood_of_calls_is_refused_but_costs_no_turn(room, rpcs):
    scene, burst = await Scene.of(room), quotas.CALLS_IN_A_BURST

    def send():
        return reason_for(rpcs["RoomService.GetSite"], NOT_PROTOBUF, scene.player.metadata)

    assert await taken_before_a_refusal(send, burst) >= burst - 1  # one was the Sit
    await scene.table.act(game.MOVE_CALL, scene.turn)


async def test_one_players_flood_through_a_gateway_costs_nobody_a_turn(room):
    scene, stream = await Scene.of(room), PlayStream(room, room.token(Role.GATEWAY))
    (rival,) = (player for player in scene.table.players.values() if player is not scene.player)
    for player in (scene.player, rival):
        await stream.ask(attach=pb.Attach(token=player.token))
    flood = [pb.Command(player_id=scene.player.id, leave=pb.LeaveRequest())] * 1000
    errors = [error for _ in range(10) for error in await answers(stream, flood)]
    assert {error.reason for error in errors[: quotas.CALLS_IN_A_BURST]} == {Reason.INVALID_FIELD}
    assert {error.message for error in errors if error.reason == Reason.LIMIT_EXCEEDED} == {
        "the limit is 100 commands a second, after a burst of 1000; slow down"
    }
    act, sit_out = plausible(pb.ActRequest(), scene), plausible(pb.SitOutRequest(), scene)
    assert not (await stream.ask(player_id=scene.player.id, act=act)).HasField("error")
    assert not (await stream.ask(player_id=rival.id, sit_out=sit_out)).HasField("error")
    stream.call.cancel()


async def test_a_players_stream_has_only_so_many_unanswered_commands(room):
    stream = PlayStream(room, (await room.player()).token)
    leave = pb.LeaveRequest(request_id="a", table_id="00" * TABLE_ID_BYTES)
    flood = [pb.Command(leave=leave)] * (session.MAX_UNANSWERED_FOR_A_PLAYER + 1)
    reasons = [error.reason for error in await answers(stream, flood)]
    assert reasons == [Reason.LIMIT_EXCEEDED] + [Reason.TABLE_NOT_FOUND] * (len(flood) - 1)
    stream.call.cancel()


@pytest.mark.parametrize("waste", ["refused", "repeated"])
@pytest.mark.parametrize("way", ["calls", "commands"])
async def test_moves_that_change_nothing_are_limited(room, rpcs, waste, way):
    scene, burst = await Scene.of(room), rate_limiter.WASTED_MOVES_IN_A_BURST
    act = plausible(pb.ActRequest(), scene)
    act.turn += waste == "refused"
    rpc = rpcs["TableService.Act"]
    await reason_for(rpc, act, scene.player.metadata)
    if way == "calls":
        taken = await taken_before_a_refusal(
            lambda: reason_for(rpc, act, scene.player.metadata), burst
        )
        assert taken >= burst - 1
    else:
        stream = PlayStream(room, scene.player.token)
        for _ in range(2 * burst):
            errors = await answers(stream, [pb.Command(act=act)] * 10)
            if "repeated moves" in errors[-1].message:
                break
        assert errors[-1].reason == Reason.LIMIT_EXCEEDED
        stream.call.cancel()


async def test_changes_to_protection_are_limited_but_never_delay_a_self_exclusion(room, rpcs):
    player, other = await room.player(), await room.player()
    check, exclude = (rpcs[f"ProtectionService.{n}"] for n in ("SetRealityCheck", "SelfExclude"))
    burst = protection_service.CHANGES_IN_A_BURST

    def send(by=player):
        return reason_for(check, check.request(request_id=new_id()), by.metadata)

    assert burst <= await taken_before_a_refusal(send, burst) < quotas.CALLS_IN_A_BURST
    assert await send(other) is None
    done = await exclude.send(exclude.request(request_id="a", permanent=True), player.metadata)
    assert done.protection.barred
