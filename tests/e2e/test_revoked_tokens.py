"""Staff end a subject's tokens: in every process, with their streams, and for good."""

import asyncio
import json
import time

import grpc
import pytest

from greekholdem.client import Client
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.stack.local import throwaway_stack
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.room_pb2_grpc import RoomServiceStub
from tests.e2e.guard.test_guard_access import NOT_PROTOBUF, reason_for
from tests.support.commands import GREEKHOLDEM, run
from tests.support.reflected import reflected
from tests.support.room import PlayStream, enter, new_id, persistently
from tests.support.services import refused
from tests.support.stack import eventually, restart, stopped

GATEWAY_CALLS_PER_S = 1


@pytest.fixture(scope="module")
async def stack():
    limited = {"table": {"GREEKHOLDEM_GATEWAY_CALLS_PER_S": str(GATEWAY_CALLS_PER_S)}}
    async with throwaway_stack(table_nodes=2, extra_env=limited) as started:
        yield started


@pytest.fixture
async def room(stack):
    """Through the node that takes no revocation itself, and must learn of it."""
    async with enter(stack, "table-2") as entered:
        yield entered


@pytest.fixture
async def rpcs(stack):
    async with reflected(stack) as (found, _):
        yield found


@pytest.fixture
async def revoke(stack, room, rpcs):
    async with open_channel([stack.processes["table-1"].program.address]) as channel:

        def send(subject, by=Role.ADMIN, **fields):
            fields = {"request_id": new_id(), "reason": "stolen", "subject": subject} | fields
            request = rpcs["RoomService.RevokeTokens"].request(**fields)
            return RoomServiceStub(channel).RevokeTokens(request, metadata=room.as_role(by))

        yield send


def connect(room, token):
    running = room.stack.running
    return Client(tables=running.table_addresses, wallets=running.wallet_addresses, token=token)


async def shut_out_of(rpcs, token):
    return {
        name
        for name, rpc in rpcs.items()
        if await reason_for(rpc, NOT_PROTOBUF, bearer(token)) is Reason.UNAUTHENTICATED
    }


async def until_shut_out(rpcs, token):
    async def everywhere():
        return await shut_out_of(rpcs, token) == set(rpcs)

    await eventually(everywhere)


async def read_to_the_end(call):
    while await call.read() is not grpc.aio.EOF:
        pass


async def test_every_call_refuses_the_old_token_and_none_a_new_one(room, rpcs, revoke):
    old, another = room.token(Role.AUDITOR, subject := new_id()), room.token(Role.AUDITOR)
    assert not await shut_out_of(rpcs, old)
    await revoke(subject)
    await until_shut_out(rpcs, old)
    assert not await shut_out_of(rpcs, another)
    assert not await shut_out_of(rpcs, room.token(Role.AUDITOR, subject))


async def test_every_kind_of_open_stream_ends(room, rpcs, revoke):
    table, subject = await room.open_table(), new_id()
    metadata, calls = bearer(room.token(Role.ADMIN, subject)), []
    for name, fields in {
        "TableService.Subscribe": {"table_id": table.id},
        "LobbyService.WatchTables": {},
        "OversightService.StreamHands": {"follow": True},
        "AccountingService.StreamMovements": {"follow": True},
    }.items():
        rpc = rpcs[name]
        path = f"/{rpc.method.containing_service.full_name}/{rpc.method.name}"
        request = rpc.request(**fields).SerializeToString()
        calls.append(rpc.channel.unary_stream(path)(request, metadata=metadata))
        await calls[-1].read()
    await revoke(subject)
    for call in calls:
        with refused(Reason.UNAUTHENTICATED, "revoked"):
            await read_to_the_end(call)


async def test_a_player_loses_their_streams_but_not_their_seat(room, revoke):
    table = await room.game()
    victim, other = table.players.values()
    own, gateway = PlayStream(room, victim.token), PlayStream(room, room.token(Role.GATEWAY))
    await own.ask(watch=pb.SubscribeRequest(table_id=table.id))
    for player in (victim, other):
        await gateway.ask(attach=pb.Attach(token=player.token))
    await revoke(victim.id, by=Role.SUPPORT)

    with refused(Reason.UNAUTHENTICATED, "revoked"):
        await own.until(lambda: False)
    await gateway.until(lambda: gateway.heard.detached_player_ids)
    assert gateway.heard.detached_player_ids == [victim.id]
    again = await gateway.ask(attach=pb.Attach(token=victim.token))
    assert again.error.reason == Reason.UNAUTHENTICATED
    watched = await gateway.ask(player_id=other.id, watch=pb.SubscribeRequest(table_id=table.id))
    assert not watched.HasField("error")
    gateway.call.cancel()

    victim.metadata = bearer(room.token(Role.PLAYER, victim.id))
    await table.check_down()


async def test_support_ends_no_token_of_staff(room, rpcs, revoke):
    subject = new_id()
    as_player, as_admin = (room.token(role, subject) for role in (Role.PLAYER, Role.ADMIN))
    assert (await revoke(subject, by=Role.SUPPORT)).players_only
    await until_shut_out(rpcs, as_player)
    assert not await shut_out_of(rpcs, as_admin)


async def test_only_tokens_from_before_the_moment_end(room, rpcs, revoke):
    older, moment_ms = room.token(Role.PLAYER, subject := new_id()), int(time.time() * 1000) + 1
    await eventually(lambda: time.time() * 1000 > moment_ms)
    newer = room.token(Role.PLAYER, subject)
    await revoke(subject, before_ms=moment_ms)
    await until_shut_out(rpcs, older)
    assert not await shut_out_of(rpcs, newer)
    for wrong_ms in (-1, moment_ms // 1000, moment_ms + 3_600_000):
        with refused(Reason.INVALID_FIELD, "before_ms"):
            await revoke(subject, before_ms=wrong_ms)


async def test_a_retry_finishes_what_an_outage_cut_short_and_is_logged_once(
    stack, room, rpcs, revoke
):
    old, request_id = room.token(Role.FINANCE, subject := new_id()), new_id()
    async with stopped(stack, "dealer"):
        with refused(Reason.UNAVAILABLE, "the dealer did not answer, and may still take"):
            await revoke(subject, request_id=request_id)
        balance = rpcs["WalletService.GetBalance"]
        assert await reason_for(balance, NOT_PROTOBUF, bearer(old)) is Reason.UNAUTHENTICATED
    since_then = room.token(Role.FINANCE, subject)
    await persistently(lambda *_, **__: revoke(subject, request_id=request_id), None, None)
    await until_shut_out(rpcs, old)
    assert not await shut_out_of(rpcs, since_then)
    with refused(Reason.REQUEST_ID_REUSED):
        await revoke(new_id(), request_id=request_id)
    async with connect(room, room.token(Role.AUDITOR)) as auditor:
        logged = [a async for a in auditor.site.staff_log() if a.target == subject]
    assert [(a.action, a.reason) for a in logged] == [("RevokeTokens", "stolen")]


async def test_a_process_that_starts_later_refuses_from_its_first_call(stack, room, revoke):
    player = await room.player()
    await revoke(player.id)
    await restart(stack, "wallet")
    with refused(Reason.UNAUTHENTICATED, "revoked"):
        await player.balance()


async def test_the_sdk_goes_on_with_a_new_token_if_it_can_get_one(room, revoke):
    table, player, issued = await room.open_table(), await room.player(), []

    def new_token():
        issued.append(room.token(Role.PLAYER, player.id))
        return issued[-1]

    async with connect(room, new_token) as renewing, connect(room, player.token) as fixed:
        seat = await (await renewing.player()).sit(table.id, 100)
        await fixed.player()
        await revoke(player.id)
        await eventually(lambda: len(issued) > 1)
        assert await seat.leave() == 100
        with refused(Reason.UNAUTHENTICATED, "revoked"):
            await fixed.wallet.balances()


async def test_from_the_command_line(stack, room, rpcs):
    token = room.token(Role.CASHIER, subject := new_id())
    command = (*GREEKHOLDEM, "site", "revoke-tokens", subject, "--data", stack.data_dir)
    past = await run(*command, "--reason", "a leak", "--before", "2024-02-29", "--json")
    assert json.loads(past.out) == {"before_ms": 1_709_164_800_000, "players_only": False}
    assert not await shut_out_of(rpcs, token)
    assert "are revoked" in (await run(*command, "--reason", "a leak")).out
    await until_shut_out(rpcs, token)


async def test_a_gateway_is_held_to_its_rate_in_calls_and_in_its_own_commands(room):
    table, player = await room.open_table(), await room.player()
    token, burst = room.token(Role.GATEWAY, new_id()), 10 * GATEWAY_CALLS_PER_S
    stream, watch = PlayStream(room, token), pb.SubscribeRequest(table_id=table.id)
    await stream.ask(attach=pb.Attach(token=player.token))
    for command in ({"watch": watch}, {"attach": pb.Attach(token=player.token)}):
        replies = [await stream.ask(**command) for _ in range(10 * burst)]
        assert Reason.LIMIT_EXCEEDED in {reply.error.reason for reply in replies}
    assert not (await stream.ask(player_id=player.id, watch=watch)).HasField("error")
    for _ in range(10 * burst):
        renewed = await stream.ask(player_id=player.id, attach=pb.Attach(token=player.token))
        assert renewed.player_id == player.id
    stream.call.cancel()
    request = pb.GetTableRequest(table_id=table.id)
    with refused(Reason.LIMIT_EXCEEDED, "1 calls a second"):
        await asyncio.gather(
            *(room.tables.GetTable(request, metadata=bearer(token)) for _ in range(10 * burst))
        )
