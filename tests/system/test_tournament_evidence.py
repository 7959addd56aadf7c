"""A tournament as released calls, receipts, histories, the audit and the archive give it."""

import json
from contextlib import asynccontextmanager, suppress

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
ASKING = {"include_tournaments", "allow_tournament"}
WHEN_ASKED = {
    *("ListHands", "ExportHands", "GetReceipt", "GetHands", "ListHandSpans", "GetTimeline"),
    *("StreamHands", "ListAttempts", "SignCheckpoint", "GetTable", "Subscribe"),
}


@pytest.fixture(scope="module")
async def stack():
    async with throwaway_stack(extra_env={"table": {"GREEKHOLDEM_LEASE_S": "20"}}) as started:
        yield started


async def one_hand_in(room, entrants):
    """Its first table has settled a hand, which left one player with less than the ante."""
    played = await start_tournament(room, entrants, starting_stack=500)
    table_id = f"{played.id}-1"

    async def folded():
        for state in await played.turns():
            if state.table_id == table_id:
                if state.hand > 1:
                    return True
                await played.act(state, move=MOVE_FOLD)
        return False

    await eventually(folded)
    await Table(room, table_id).settled()
    return played, table_id


@pytest.fixture(scope="module")
async def finished(stack):
    """Its first player has also played a cash hand."""
    async with enter(stack) as room:
        played, _ = await one_hand_in(room, 7)
        await played.finish()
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


async def answers(room, rpcs, player, named, asking):
    """Each public call that reads, or that names a table, in each role that may make it."""
    callers = [player.metadata, *map(room.as_role, (Role.ADMIN, Role.AUDITOR, Role.FINANCE))]
    for rpc in rpcs.values():
        service = rpc.method.containing_service
        if ".internal." in service.full_name or service.name == "TournamentService":
            continue
        for metadata in callers:
            usual = {"request_id": new_id(), "reason": "a test", "hand": 1, "from_seq": 1}
            values = usual | {"include_closed": True} | named | dict.fromkeys(ASKING, asking)
            met = fill(request := rpc.request(), values)
            if "table_id" in met or rpc.method.name.startswith(READS):
                with suppress(grpc.aio.AioRpcError):
                    if answer := await rpc.send(request, metadata):
                        yield rpc.method.name, answer.SerializeToString()


async def test_no_released_call_gives_chips_unasked_nor_ever_the_director_or_its_seed(room, stack):
    played, table_id = await one_hand_in(room, 3)
    player, stranger = played.players[0], await room.player()
    async with room.database("table") as sql:
        stored = "SELECT terms FROM tournaments WHERE tournament_id = $1"
        assert (seed := Tournament.FromString(await sql.fetchval(stored, played.id)).seat_seed.seed)

    shown, took_the_director = {False: set(), True: set()}, set()
    async with reflected(stack) as (rpcs, _):
        for asking in False, True:
            for caller, named in (
                (player, {"player_id": player.id}),
                (stranger, {"after_position": 0}),
                (stranger, {"table_ids": [table_id, played.id]}),
                (stranger, {"table_id": table_id}),
                (stranger, {"table_id": played.id}),
            ):
                async for name, answer in answers(room, rpcs, caller, named, asking):
                    assert seed not in answer, name
                    if table_id.encode() in answer:
                        shown[asking].add(name)
                    if answer.count(played.id.encode()) > answer.count(table_id.encode()):
                        took_the_director |= {name} & {"ListHandSpans", "ListTables", "WatchTables"}
                    if named.get("table_id") == played.id and name.endswith(
                        ("Table", "Hand", "Subscribe")
                    ):
                        took_the_director.add(name)
    # The staff log names the table that this has paused and resumed, and has no amounts.
    assert shown == {False: {"ListRoomActions"}, True: {"ListRoomActions", *WHEN_ASKED}}
    assert took_the_director <= {"InspectTable", "RepairTable", "RetryTable"}  # Its money can halt.

    stream = PlayStream(room, stranger.token)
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
    exported = await command(stack, "hands", "--table", f"{finished.id}-1", "--format", "phh")
    (tmp_path / "hands.phhs").write_text(exported.out)
    replayed = await run(*GREEKHOLDEM, "replay", tmp_path / "hands.phhs")
    assert (replayed.code, f"Tournament {finished.id}, Level 1" in replayed.out) == (0, True)
    assert "has nothing left to post" in replayed.out  # a short ante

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
