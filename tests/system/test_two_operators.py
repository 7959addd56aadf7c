"""Acme keeps its players' money, and Bolt uses our wallet. Each has an "ann", as has the house."""

import json
import time
from contextlib import AsyncExitStack, suppress
from itertools import product
from types import SimpleNamespace

import grpc
import pytest

from greekholdem.client import Client, write_receipt
from greekholdem.runtime.auth.roles import INTERNAL_ROLES, Role
from greekholdem.runtime.errors import Reason
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.wallet_pb2 import DepositRequest
from tests.e2e.guard.scene import Scene, plausible
from tests.e2e.guard.test_guard_access import NOT_PROTOBUF, documented, reason_for, signed
from tests.support.commands import GREEKHOLDEM, run
from tests.support.operator_server import running_operator
from tests.support.operator_wallet import ISSUERS, issuers_setting
from tests.support.production import DATABASES, prepared_site, settled_books
from tests.support.reflected import rpcs_at
from tests.support.room import Player, PlayStream, Room, new_id
from tests.support.services import refused
from tests.support.stack import eventually

ROLES = {"realm.groups": {f"poker-{role}": role for role in set(Role) - INTERNAL_ROLES}}


@pytest.fixture(scope="module")
async def shared(tmp_path_factory, new_database, redis_url):
    folder = tmp_path_factory.mktemp("operators")
    urls = {name: await new_database() for name in DATABASES}
    async with (
        running_operator() as acme,
        running_operator() as bolt,
        prepared_site(folder, redis_url) as site,
    ):
        file = folder / "operators.toml"
        file.write_text(acme.section("acme") + bolt.section("bolt", wallet=False))
        site.settings = {"JWT_EXTRA_ISSUERS": issuers_setting(folder), "OPERATORS_FILE": file}
        async with site.running(urls, ROLES):
            yield SimpleNamespace(site=site, venue=site.venue, acme=acme, bolt=bolt)


@pytest.fixture
async def room(shared):
    venue, house = (
        shared.venue,
        SimpleNamespace(running=SimpleNamespace(issuer=shared.site.provider)),
    )
    async with (
        open_channel(venue.tables, venue.tls) as tables,
        open_channel(venue.wallets, venue.tls) as wallet,
    ):
        entered = Room(house, tables, wallet)
        entered.rpcs = await rpcs_at([tables, wallet])
        yield entered


async def player_of(room, operator, own_id):
    """With 1,000 to spend."""
    player = Player(room, f"{operator}:{own_id}" if operator in ISSUERS else own_id)
    if operator in ISSUERS:
        player.token = ISSUERS[operator].token(own_id, Role.PLAYER)
        player.metadata = bearer(player.token)
    if operator != "acme":
        deposit = DepositRequest(
            request_id=new_id(), player_id=player.id, currency="EUR", amount=1000
        )
        await room.wallet.Deposit(deposit, metadata=room.as_role(Role.CASHIER))
    return player


async def test_players_with_one_id_share_a_table_and_stay_apart(shared, room):
    ann, venue = f"ann-{new_id()}", shared.venue
    table = await room.open_table(small_blind=10, rake_bps=1000)
    await table.call("PauseTable", table.admin, reason="so that all three are dealt in")
    players = [await player_of(room, name, ann) for name in ("acme", "bolt", "house")]
    async with AsyncExitStack() as exits:
        seats = []
        for player in players:
            client = Client(
                tables=venue.tables, wallets=venue.wallets, token=player.token, tls=venue.tls
            )
            attached = await (await exits.enter_async_context(client)).attach(player.token)
            seats.append(await attached.sit(table.id, 400))
            table.players[seats[-1].number] = player
        await table.call("ResumeTable", table.admin, reason="all are seated")
        await table.check_down()
        await table.close()
        books = await settled_books(venue)
        assert f"acme:{ann}".encode() in write_receipt(await seats[0].receipt(1))
    ended = await table.facts("hand_ended")
    nets = [sum(r.net for e in ended for r in e.results if r.seat == s.number) for s in seats]
    await eventually(lambda: shared.acme.books.balances[ann] == 1000 + nets[0])
    assert [await each.settled() for each in players] == [0, 1000 + nets[1], 1000 + nets[2]]
    assert (books.difference, list(books.problems)) == (0, [])
    for operator, net in ((shared.acme, nets[0]), (shared.bolt, nets[1])):
        [told] = await eventually(lambda own=operator: own.told("sitting.ended", ann))
        assert (told["amount"], told["net"]) == (400 + net, net)
    assert {each.call for each in shared.bolt.requests} == {"webhook"}

    async with venue.client(Role.FINANCE, 60) as finance:
        today = time.strftime("%Y-%m-%d", time.gmtime())
        report = await finance.wallet.accounting.revenue_report("2020-01", today)
        rake = (await finance.wallet.house_balance("EUR")).rake
    assert {line.operator for line in report.lines if line.rake} == {"acme", "bolt", "house"}
    assert sum(line.rake for line in report.lines) == rake


async def test_no_rpc_lets_one_operator_reach_anothers_player(shared, room):
    ann, table = f"ann-{new_id()}", await room.open_table()
    for name in (ann, f"bob-{new_id()}"):
        await table.seat(await player_of(room, "acme", name))
    turn = await table.turn()
    scene = Scene(table, turn, table.players[turn.seat], (await table.state()).seq)
    await scene.open_tournament(room)
    victim, own_id = scene.player, scene.player.id.removeprefix("acme:")
    before = await table.state(), await victim.balance(), dict(shared.acme.books.balances)
    secret = (await table.view(victim)).hole_cards.cards[0].salt
    for subject, (name, rpc) in product((own_id, victim.id), room.rpcs.items()):
        player, others = documented()[name]
        metadata, request = (
            signed(ISSUERS["bolt"], sub=subject),
            rpc.request(),
        )  # It claims every role.
        if not player and "gateway" not in others:
            assert await reason_for(rpc, NOT_PROTOBUF, metadata) is Reason.FORBIDDEN, name
        elif player == "Their own":
            refusal = await reason_for(rpc, plausible(request, scene), metadata)
            assert refusal is Reason.FORBIDDEN, name
        elif not rpc.method.client_streaming:
            with suppress(grpc.aio.AioRpcError):
                answer = await rpc.send(plausible(request, scene), metadata)
                assert secret not in (answer.SerializeToString() if answer else b""), name
    stream = PlayStream(room, ISSUERS["bolt"].token("front-end", Role.GATEWAY))
    fold = pb.ActRequest(
        request_id=new_id(), table_id=table.id, hand=turn.hand, turn=turn.turn, move=game.MOVE_FOLD
    )
    assert (await stream.ask(player_id=victim.id, act=fold)).error.reason == Reason.NOT_ATTACHED
    stream.call.cancel()
    state = await table.state()
    assert (state.seats, state.turn) == (before[0].seats, before[0].turn)
    assert (await victim.balance(), dict(shared.acme.books.balances)) == before[1:]


async def test_the_house_cannot_sign_for_an_operators_player(room):
    with refused(Reason.UNAUTHENTICATED):
        await Player(room, "acme:ann").balance()


async def test_a_client_that_cannot_learn_its_id_is_refused_before_any_debit(shared, room):
    table, player = await room.open_table(), await player_of(room, "acme", ann := new_id())
    player.metadata = (("authorization", f"Bearer {player.token}"),)
    with refused(Reason.FORBIDDEN, "upgrade the client"):
        await table.seat(player)
    assert shared.acme.tries("debit", ann) == []


async def test_a_players_data_is_exported_and_then_erased_but_for_the_books(shared, room):
    async def players(*words):
        where = "--table-address", shared.venue.tables[0], "--wallet-address", *shared.venue.wallets
        trust = "--tls-ca", shared.site.ca_file, "--token", room.token(Role.ADMIN)
        return await run(*GREEKHOLDEM, "players", *words, ann.id, *where, *trust)

    async def exported():
        *records, end = map(json.loads, (await players("export")).out.splitlines())
        assert sum(end["counts"].values()) == len(records)
        return {each["record"] for each in records}, json.dumps(records)

    table, ann = await room.open_table(), await player_of(room, "acme", own_id := new_id())
    for player in (ann, await room.player()):
        await table.seat(player)
    async with shared.venue.client(Role.SUPPORT, 60) as support:
        await support.names.set("Ann Example", player_id=ann.id, reason="she asked")
    await table.check_down()
    refusal = await players("erase", "--reason", "she asked")
    assert (refusal.code, "has money in the room" in refusal.err) == (1, True)
    await table.close()
    await eventually(lambda: shared.acme.told("sitting.ended", own_id))
    await eventually(lambda: shared.acme.tries("credit", own_id))
    kinds, text = await exported()
    assert kinds >= {"account", "ledger_entry", "operator_call", "name", "hand"}
    assert "Ann Example" in text

    async def erased():
        return not (await players("erase", "--reason", "she asked")).code

    await eventually(erased)
    kinds, text = await exported()
    assert (kinds >= {"ledger_entry", "hand"}, "Ann Example" in text) == (True, False)
    assert not (await settled_books(shared.venue)).problems
