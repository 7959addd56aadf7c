"""A tournament as released calls, receipts, histories, the audit and the archive give it."""

import json
import re
from contextlib import asynccontextmanager, suppress
from itertools import product

import duckdb
import grpc
import pytest

from greekholdem.client import CheckFailed, HandFilter, verify_draws
from greekholdem.fairness import PublicKeys, Signer
from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.local import throwaway_stack
from greekholdem.table.log.encoding import decode
from greekholdem.v1.events_pb2 import TableEvents
from greekholdem.v1.game_pb2 import MOVE_FOLD
from greekholdem.v1.table_pb2 import SubscribeRequest
from greekholdem.v1.tournament_pb2 import Tournament
from tests.support.commands import GREEKHOLDEM, run
from tests.support.hands import audit, client_for, command, verify
from tests.support.played_tournament import start_tournament
from tests.support.reflected import reflected
from tests.support.room import PlayStream, Table, enter, new_id
from tests.support.stack import eventually

READS = ("Get", "List", "Export", "Stream", "Watch", "Sign", "Reconcile")
FILTERS = {"GetHands", "ListHandSpans", "ListAttempts"}  # which find nothing at an unknown table
ASKING = {"include_tournaments", "allow_tournament"}
WHEN_ASKED = {
    *("ListHands", "ExportHands", "GetReceipt", "GetHands", "ListHandSpans", "GetTimeline"),
    *("StreamHands", "ListAttempts", "SignCheckpoint", "GetTable", "Subscribe"),
}


@pytest.fixture(scope="module")
async def stack():
    async with throwaway_stack(extra_env={"table": {"GREEKHOLDEM_LEASE_S": "20"}}) as started:
        yield started


@pytest.fixture(scope="module")
async def finished(stack):
    """Its first player has also played a cash hand."""
    async with enter(stack) as room:
        played = await start_tournament(room, 7, starting_stack=500)
        await played.finish(folding_through=1)  # which leaves some with less than the ante
        cash = await room.open_table()
        for player in played.players[:2]:
            await cash.seat(player)
        await cash.turn()
        await cash.close()
        await cash.settled()
        yield played


def fill(message, values):
    """Sets each field that `values` names, at any depth. Gives the names that it met."""
    met = set()
    for field in message.DESCRIPTOR.fields:
        if field.name in values:
            message.MergeFrom(type(message)(**{field.name: values[field.name]}))
            met.add(field.name)
        elif field.name in ("filter", "ids") and field.message_type:
            inner = getattr(message, field.name)
            met |= fill(inner.add() if field.is_repeated else inner, values)
    return met


async def answers(room, rpcs, player, subjects, asking):
    """Each public call that reads, or that names a table, as the player and as staff."""
    staff = [*map(room.as_role, (Role.ADMIN, Role.AUDITOR, Role.FINANCE))]
    usual = {"reason": "a test", "hand": 1, "from_seq": 1, "include_closed": True}
    for rpc, named in product(rpcs.values(), subjects):
        service, name = rpc.method.containing_service, rpc.method.name
        if ".internal." in service.full_name or service.name == "TournamentService":
            continue
        values = usual | named | {"request_id": new_id()} | dict.fromkeys(ASKING, asking)
        met = fill(request := rpc.request(), values)
        if met >= named.keys() and ("table_id" in met or name.startswith(READS)):
            for metadata in player.metadata, *staff:
                with suppress(grpc.aio.AioRpcError):
                    answer = await rpc.send(request, metadata)
                    yield name, named, answer.SerializeToString() if answer else b""
                    if metadata in staff:
                        break


async def test_no_released_call_gives_chips_unasked_nor_ever_the_director_or_its_seed(room, stack):
    played = await start_tournament(room, 2)
    player, table_id = played.players[0], f"{played.id}-1"
    await played.act(*await eventually(played.turns), move=MOVE_FOLD)
    await eventually(played.turns)
    await Table(room, table_id).settled()
    async with room.database("table") as sql:
        stored = "SELECT terms FROM tournaments WHERE tournament_id = $1"
        assert (seed := Tournament.FromString(await sql.fetchval(stored, played.id)).seat_seed.seed)

    subjects = [
        *({}, {"player_id": player.id}, {"after_position": 0}),
        *({"table_id": table_id}, {"table_id": played.id}, {"table_ids": [table_id, played.id]}),
    ]
    shown, took_the_director = {False: set(), True: set()}, set()
    async with reflected(stack) as (rpcs, _):
        for asking in shown:
            async for name, named, answer in answers(
                room, rpcs, await room.player(), subjects, asking
            ):
                assert seed not in answer, name
                # The first gives all, and the second is asked only for tournaments.
                exempt = name in ("ExportRoomData", "ListPlayerTournaments")
                if table_id.encode() in answer and not exempt:
                    shown[asking].add(name)
                if played.id.encode() in answer.replace(table_id.encode(), b""):
                    assert name not in ("ListHandSpans", "ListTables", "WatchTables")
                if named.get("table_id") == played.id and name not in FILTERS:
                    took_the_director.add(name)
    # The staff log names the table that this has paused and resumed, and has no amounts.
    assert shown == {False: {"ListRoomActions"}, True: {"ListRoomActions", *WHEN_ASKED}}
    assert took_the_director <= {"InspectTable", "RepairTable", "RetryTable"}  # Its money can halt.

    stream = PlayStream(room, player.token)
    for name, allowed in (table_id, False), (played.id, True):
        watch = SubscribeRequest(table_id=name, from_seq=1, allow_tournament=allowed)
        assert (await stream.ask(watch=watch)).error.reason
    stream.call.cancel()
    assert seed not in (await played.call("ReadTournamentLog")).SerializeToString()
    early = await run(*GREEKHOLDEM, "tournaments", "verify", played.id, "--data", stack.data_dir)
    assert (early.code, "only when it is over" in early.err) == (1, True)

    running = await audit(stack, "--incremental", "--table", played.id)
    assert (running["tournaments"], running["draws"], running["problems"]) == (1, 0, [])
    await played.finish()
    over, again = [await audit(stack, "--incremental", "--table", played.id) for _ in range(2)]
    assert (over["tournaments"], over["draws"], over["problems"]) == (1, 1, [])
    assert again["tournaments"] == 0


async def own_hands(stack, player, **which):
    async with client_for(stack, Role.PLAYER, player.id) as client:
        hands = [hand async for hand in client.history.hands(HandFilter(**which))]
        return hands, [await client.history.receipt(h.table_id, h.hand) for h in hands]


async def test_receipts_and_histories_name_the_tournament_and_level(finished, stack, tmp_path):
    player = finished.players[0]
    cash, _ = await own_hands(stack, player)
    chips, receipts = await own_hands(stack, player, tournament_id=finished.id)
    assert [hand.config.currency for hand in cash] == ["EUR"]
    assert (await own_hands(stack, player, include_tournaments=True))[0] == chips + cash
    assert await own_hands(stack, player, tournament_id=f"t{'0' * 16}") == ([], [])
    assert {receipt.record.tournament.tournament_id for receipt in receipts} == {finished.id}
    assert set(await verify(stack, tmp_path, *receipts)) == {"ok consistent"}

    heading = f"in chips\nTournament {finished.id}, Level 1, Hand"
    for flags, count in ((), 0), (("--tournaments",), len(chips)):
        told = await command(stack, "hands", "--player", player.id, *flags)
        assert (told.out.count(heading), told.out.count("in EUR")) == (count, 1)
        fed = await command(stack, "hand-feed", *flags)
        assert (finished.id in fed.out) == bool(flags)
    exported = [
        await command(stack, "hands", "--table", table_id, "--format", "phh")
        for table_id in finished.table_ids
    ]
    (tmp_path / "hands.phhs").write_text("".join(each.out for each in exported))
    replayed = await run(*GREEKHOLDEM, "replay", tmp_path / "hands.phhs")
    assert (replayed.code, f"Tournament {finished.id}, Level 1" in replayed.out) == (0, True)
    assert re.search(r"posts an ante of [12]\d\d and is all-in", replayed.out)

    disputed = await command(stack, "dispute", f"{finished.id}-1", 1)
    assert disputed.code == 0
    assert "antes 300 chips" in disputed.out
    assert "The receipt verifies" in disputed.out


async def test_a_player_checks_the_draws(finished, stack):
    seen = (await finished.get()).seat_seed.commitment
    verifying = (*GREEKHOLDEM, "tournaments", "verify", finished.id, "--json")
    as_player = "--table-address", stack.running.table_addresses[0], "--token"
    for commitment, code in (seen.hex(), 0), ("00" * 32, 1):
        ended = await run(
            *verifying, *as_player, finished.players[0].token, "--commitment", commitment
        )
        assert (ended.code, json.loads(ended.out)["ok"]) == (code, not code)
    async with client_for(stack, Role.PLAYER) as client:
        keys = await client.history.dealer_keys()
        found = await verify_draws(client.tournaments, finished.id, keys)
        assert (found.draws >= 2, found.entries, found.commitment) == (True, 7, seen)
        with pytest.raises(CheckFailed, match="signature"):
            await verify_draws(
                client.tournaments, finished.id, PublicKeys([Signer(bytes(32)).public_key])
            )


async def test_the_search_for_dumping_leaves_chips_alone(finished, room):
    async def scanned():
        await sql.execute("UPDATE dumping_scan SET began_at = '-infinity'")  # A minute has passed.
        query = "SELECT position >= (SELECT max(position) FROM hands) FROM dumping_scan"
        return await sql.fetchval(query)

    async with room.database("table") as sql:
        await eventually(scanned)
        assert await sql.fetchval("SELECT count(*) FROM chip_flows") == 0


@asynccontextmanager
async def doubled_stack(room, tournament_id):
    """In the director's log, the first player sits down with twice their chips."""
    async with room.database("table") as sql:

        async def store(events):
            await sql.execute("ALTER TABLE log DISABLE TRIGGER USER")
            query = "UPDATE log SET events = $3 WHERE table_id = $1 AND seq = $2"
            await sql.execute(query, tournament_id, seq, events)
            await sql.execute("ALTER TABLE log ENABLE TRIGGER USER")

        query = "SELECT seq, events FROM log WHERE table_id = $1 ORDER BY seq"
        seq, honest = next(
            row
            for row in await sql.fetch(query, tournament_id)
            if any(e.tournament_event.table_instructed.arrivals for e in decode(row["events"]))
        )
        false = TableEvents.FromString(honest)
        told = (event.tournament_event.table_instructed for event in false.events)
        next(each for each in told if each.arrivals).arrivals[0].stack.chips *= 2
        await store(false.SerializeToString())
        try:
            yield
        finally:
            await store(honest)


async def test_every_audit_lists_a_doubled_stack_until_it_is_fixed(finished, room, stack, tmp_path):
    pinned = tmp_path / "checkpoint.json"
    report = await audit(stack, "--write-checkpoint", pinned)
    assert (report["problems"], report["draws"] >= 2) == ([], True)
    assert f"{finished.id}-1" in pinned.read_text()
    async with doubled_stack(room, finished.id):
        assert (await audit(stack, "--incremental"))["problems"] == []
        (problem,) = (await audit(stack, "--incremental", "--recheck", 600))["problems"]
        assert f"tournament {finished.id}: chips check" in problem
        assert "has 500 chips, but sits down with 1,000" in problem
        for flags in (), ("--incremental",):
            assert (await audit(stack, *flags))["problems"] == [problem]
    assert (await audit(stack, "--incremental"))["problems"] == []


async def test_the_archive_keeps_chips_apart_and_every_reader_gets_them_back(
    finished, room, stack, tmp_path
):
    async def reads():
        hands = await own_hands(stack, finished.players[0], include_tournaments=True)
        fed = await command(stack, "hand-feed", "--tournaments")
        return hands, fed.out, await audit(stack), await finished.call("ReadTournamentLog")

    before = await reads()
    ended = await command(stack, "archive", "--before", "2200-01-01", "--to", tmp_path, "--json")
    assert (ended.code, json.loads(ended.out)["hands"]) == (0, before[2]["hands"]), ended.out
    assert await reads() == before
    assert not (await room.reconcile()).problems

    cash = duckdb.sql(f"SELECT currency FROM '{tmp_path}/hands/*/*.parquet'")
    chips = duckdb.sql(f"FROM '{tmp_path}/tournament-hands/*/*.parquet'")
    assert cash.fetchall() == [("EUR",)]
    assert (finished.id, 1) in chips.select("tournament_id, level").fetchall()
    assert "currency" not in chips.columns
    async with room.database("table") as sql:
        assert await sql.fetchval("SELECT array_agg(DISTINCT currency) FROM rake_totals") == ["EUR"]
