"""Old hands leave the databases, and every reader still gets them."""

import asyncio
import contextlib
import hashlib
import io
import itertools
import json
import os
import re
import signal
import sys
import zlib
from datetime import UTC, datetime
from pathlib import Path

import asyncpg
import duckdb
import grpc
import pyarrow.parquet as pq
import pytest

from greekholdem.client.bots import Plan
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.rpc.channels import bearer
from greekholdem.stack.local import throwaway_stack
from greekholdem.v1 import history_pb2, table_pb2
from greekholdem.v1.game_pb2 import MOVE_FOLD
from tests.support.hands import audit, bots_play, client_for, command
from tests.support.room import Table, enter
from tests.support.s3 import BUCKET, s3_server
from tests.support.stack import eventually, kill

ROOT = Path(__file__).parents[2]
LATER = "2200-01-01"


@pytest.fixture(scope="module")
async def s3(tmp_path_factory):
    async with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
async def stack(s3):
    async with throwaway_stack(
        extra_env=dict.fromkeys(("table", "settlement", "dealer"), s3.env)
    ) as own:
        yield own


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("αρχείο #1")


async def archive(stack, to, before=LATER):
    ended = await command(stack, "archive", "--before", before, "--to", to, "--json")
    assert (ended.code, ended.err) == (0, "")
    return json.loads(ended.out)["hands"]


async def played(room, plan):
    tally, table_ids = await bots_play(room.stack, plan)
    for table_id in table_ids:
        await Table(room, table_id).settled()
    return tally, table_ids


async def count(room, service, rows):
    async with room.database(service) as db:
        return await db.fetchval(f"SELECT count(*) FROM {rows}")


async def all_reads(room, table_ids):
    """What each released way of looking back gives."""
    stack, table_id = room.stack, table_ids[0]
    log = await Table(room, table_id).log()
    player_id = next(e.hand_started.seats[0].player_id for e in log if e.HasField("hand_started"))
    own = bearer(room.token(Role.PLAYER, player_id))
    reads = {"log": log}
    for newest_first in (False, True):
        wanted = history_pb2.HandFilter(newest_first=newest_first)
        request, pages = history_pb2.ListHandsRequest(filter=wanted, page_size=30), []
        while not pages or request.page_token:
            pages.append(await room.history.ListHands(request, metadata=own))
            request.page_token = pages[-1].next_page_token
        reads[f"hands {newest_first}"] = pages
    receipts = (history_pb2.GetReceiptRequest(table_id=table_id, hand=hand) for hand in (1, 51))
    reads["receipts"] = [await room.history.GetReceipt(each, metadata=own) for each in receipts]
    stream = room.tables.Subscribe(
        table_pb2.SubscribeRequest(table_id=table_id, from_seq=1), metadata=own
    )
    reads["own cards"] = cards = []
    with contextlib.suppress(grpc.aio.AioRpcError):  # It ends with the table's closing.
        async for response in stream:
            cards += (each for update in response.updates for each in update.hole_cards)
    assert len(cards) > 50
    for words in (
        ("hands", "--table", table_id),
        ("hand-feed",),
        ("dispute", table_id, 3),
        ("rake", "EUR", "--json"),
        ("reconcile", "--json"),
        ("audit", "--json"),
    ):
        ended = await command(stack, *words)
        assert (words, ended.code) == (words, 0), ended.err + ended.out
        reads[words[0]] = re.sub(r'"covered_since_ms": \w+', "", ended.out)
    return reads


@pytest.fixture(scope="module")
async def archived(stack, folder):
    """Two closed tables' hands, archived in two runs, and what was read of them before."""
    async with enter(stack) as room:
        tally, table_ids = await played(room, Plan(2, 3, 130, "no-limit", rake_bps=300))
        async with room.database("table") as db:
            ends_ms = [row[0] for row in await db.fetch("SELECT ended_ms FROM hands ORDER BY 1")]
            longest = await db.fetchval("SELECT table_id FROM hands ORDER BY hand DESC")
        table_ids = sorted(table_ids, key=lambda each: each != longest)
        before = await all_reads(room, table_ids)
        middle = datetime.fromtimestamp(ends_ms[20] / 1000, UTC).isoformat()
        counts = [await archive(stack, folder, when) for when in (middle, LATER, LATER)]
        early = ends_ms.index(ends_ms[20])
        assert counts == [early, tally.hands - early, 0]
    return tally, table_ids, before


async def test_every_read_gives_what_it_gave_before(room, archived):
    _, table_ids, before = archived
    assert await all_reads(room, table_ids) == before


async def test_the_databases_keep_only_each_tables_end(room, archived):
    for rows in ("hand_players", "answers", "segment_bodies", "packing_queue"):
        assert await count(room, "table", rows) == 0
    assert await count(room, "table", "log") < 200
    assert await count(room, "dealer", "segments WHERE body IS NOT NULL") == 0
    for rows in ("seals", "outcomes", "closings"):
        assert await count(room, "dealer", rows) <= 2


async def test_the_manuals_query_adds_up_the_rake(archived, folder):
    query = re.search(r"```sql\n(SELECT.*?)```", (ROOT / "docs/archive.md").read_text(), re.S)[1]
    rows = duckdb.sql(query.replace("/var/lib/archive", str(folder))).fetchall()
    tally = archived[0]
    assert sum(rake for *_, rake in rows) == tally.rake > 0
    assert sum(net for *_, net, _ in rows) == -tally.rake


async def test_each_file_has_its_checksum_and_no_unshown_card(archived, folder):
    _, (table_id, _), before = archived
    for path in folder.rglob("*.parquet"):
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
        name = path.relative_to(folder)
        assert (folder / f"_checksums/{name}.sha256").read_text() == f"{checksum}  {name}\n"
    rows = pq.read_table(folder / "hands").to_pylist()
    bodies = [row["segment"] for row in rows if row["segment"]]
    stored = b"".join(
        [*map(zlib.decompress, bodies), *map(Path.read_bytes, folder.rglob("*.parquet"))]
    )
    hands = {row["hand"]: row for row in rows if row["table_id"] == table_id}
    seen = set()
    for own in before["own cards"]:
        (shown,) = (
            each["shown"] for each in hands[own.hand]["players"] if each["seat"] == own.seat
        )
        assert shown in ([], [card.text for card in own.cards])
        assert (own.cards[0].salt in stored) == bool(shown)
        seen.add(bool(shown))
    assert seen == {True, False}


async def refusal_of_receipt(client, table_id, hand):
    try:
        await client.history.receipt(table_id, hand)
    except Refusal as refusal:
        return str(refusal)
    return None


@pytest.mark.parametrize("kind", ["hands", "deals"])
@pytest.mark.parametrize("fault", ["is missing", "has changed"])
async def test_a_lost_or_changed_file_is_named(stack, archived, folder, kind, fault):
    path = max((folder / kind).rglob("*.parquet"), key=lambda each: each.stat().st_size)
    whole, problem = path.read_bytes(), f"the archive file {path.relative_to(folder)} {fault}"
    path.unlink()
    if fault == "has changed":  # in its footer, which no reader of a hand looks at
        path.write_bytes(whole[:-20] + bytes([whole[-20] ^ 1]) + whole[-19:])
    try:
        if kind == "deals" or fault == "is missing":
            first, *gaps = (await audit(stack, "--since", "2020-01-01"))["problems"]
            assert (first, [each for each in gaps if "chain check" not in each]) == (problem, [])
        if kind == "hands":
            ended = await command(stack, "reconcile")
            assert (ended.code, problem in " ".join(ended.out.split())) == (1, True)
        if fault == "is missing":
            async with client_for(stack, Role.AUDITOR) as auditor:
                # A service keeps a segment that it has just read.
                refused = await eventually(lambda: refusal_of_receipt(auditor, archived[1][0], 51))
            assert problem in refused
    finally:
        path.write_bytes(whole)
    assert (await command(stack, "reconcile")).code == 0


async def test_a_table_plays_on_without_its_archive_and_a_late_retry_gets_its_answer(
    room, archived, tmp_path
):
    table, players = await room.open_table(), [await room.player() for _ in range(2)]
    seated = [await table.seat(player, request_id="sit") for player in players]
    with pytest.raises(grpc.aio.AioRpcError, match="cannot pay"):
        await table.seat(await room.player(funds=1))
    turn = await table.turn()
    folded = await table.act(MOVE_FOLD, turn, request_id="fold")
    for _ in range(3):
        await table.act(MOVE_FOLD, await table.turn())
    await table.until(lambda state: state.turn.hand == 5)
    await table.settled()
    assert await archive(room.stack, tmp_path / "there") == 4
    (body,) = pq.read_table(tmp_path / "there/hands")["segment"].drop_null().to_pylist()
    assert b"cannot pay" not in zlib.decompress(body)

    (tmp_path / "there").rename(tmp_path / "gone")
    await kill(room.stack, "table-1")
    with pytest.raises(grpc.aio.AioRpcError, match="is missing"):
        await table.seat(players[0], request_id="sit")
    await table.act(MOVE_FOLD)
    await table.until(lambda state: state.turn.hand == 6)
    await table.settled()
    assert "is missing" in (await room.reconcile()).problems[0]
    for _ in range(2):  # Its new play is still checked, and the file stays listed.
        await table.act(MOVE_FOLD)
        await table.settled()
        books = await room.reconcile(incremental=True)
        assert (["is missing" in each for each in books.problems], books.hands > 0) == (
            [True],
            True,
        )

    (tmp_path / "gone").rename(tmp_path / "there")
    assert [await table.seat(player, request_id="sit") for player in players] == seated
    assert await table.act(MOVE_FOLD, turn, request_id="fold") == folded
    assert not (await room.reconcile(incremental=True)).problems
    with pytest.raises(grpc.aio.AioRpcError, match="was used for a different request"):
        await table.seat(players[0], 101, request_id="sit")
    assert (await players[0].balance()).available == 10_000 - 100
    await table.close()
    await table.settled()


async def test_an_archived_hand_can_never_be_dealt_again(room, archived):
    values = {
        "seals": "now(), '', '', '', ''",
        "outcomes": "now(), ''",
        "closings": "now(), '', false, '', ''",
    }
    async with room.database("dealer") as db:
        for rows, rest in values.items():
            with pytest.raises(asyncpg.RestrictViolationError, match="is packed"):
                await db.execute(f"INSERT INTO {rows} VALUES ($1, 1, 1, {rest})", archived[1][0])


async def test_killed_after_any_step_it_loses_and_doubles_nothing(room, archived, s3, tmp_path):
    await archive(room.stack, tmp_path)
    tally, (table_id,) = await played(room, Plan(1, 2, 60, "no-limit"))
    before = await all_reads(room, [table_id])
    async with room.database("table") as db:
        ready = "SELECT last_hand = $2 FROM packing_queue WHERE table_id = $1"
        await eventually(lambda: db.fetchval(ready, table_id, tally.hands))
        query = "SELECT ended_ms FROM hands WHERE table_id = $1 ORDER BY hand"
        ends_ms = [row[0] for row in await db.fetch(query, table_id)]
    archiver = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tests.support.killed_archiver"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        cwd=ROOT,
        env=os.environ | s3.env,
    )

    async def run(before_ms, step):
        asked = {"location": f"s3://{BUCKET}/killed", "before_ms": before_ms, "step": step}
        asked["urls"] = dict(room.stack.running.database_urls)
        archiver.stdin.write(json.dumps(asked).encode() + b"\n")
        return int(await archiver.stdout.readline())

    try:
        for step in itertools.count(1):  # Each try has two more hands, and starts from nothing.
            if (code := await run(ends_ms[2 * step], step)) == 0:
                break
            assert code == -signal.SIGKILL
            assert await run(ends_ms[2 * step + 1], -1) == 0
    finally:
        archiver.stdin.close()
        await archiver.wait()
    assert step > 10
    await archive(room.stack, f"s3://{BUCKET}/killed")

    files = {name: data for name, data in (await s3.files("killed")).items() if name.endswith("t")}
    rows = [row for data in files.values() for row in pq.read_table(io.BytesIO(data)).to_pylist()]
    assert sorted(row["hand"] for row in rows if "hand" in row) == [*range(1, tally.hands + 1)]
    runs = [range(row["first_hand"], row["last_hand"] + 1) for row in rows if "hand" not in row]
    assert sorted(itertools.chain(*runs)) == [*range(1, tally.hands)]
    assert await all_reads(room, [table_id]) == before


@pytest.mark.parametrize(
    ("to", "code", "complaint"),
    [
        ("https://example.com/x", 2, "s3://BUCKET/PREFIX"),
        ("s3://user:secret@bucket", 2, "s3://BUCKET/PREFIX"),
        ("/dev/null/archive", 1, "cannot use the archive"),
    ],
)
async def test_a_place_that_cannot_be_used_is_refused_and_nothing_is_lost(
    room, archived, tmp_path, to, code, complaint
):
    await archive(room.stack, tmp_path)
    tally, _ = await played(room, Plan(1, 2, 3, "no-limit"))
    ended = await command(room.stack, "archive", "--before", LATER, "--to", to)
    assert (ended.code, complaint in ended.err, "secret" in ended.err) == (code, True, False)
    assert await archive(room.stack, tmp_path) == tally.hands


async def test_packed_hands_read_as_before_and_a_changed_segment_is_named(room, archived, tmp_path):
    await archive(room.stack, tmp_path)
    tally, (table_id,) = await played(room, Plan(1, 2, 55, "no-limit"))
    before = await all_reads(room, [table_id])
    await command(room.stack, "archive", "--before", LATER, "--to", "/dev/null/archive")
    assert await count(room, "dealer", f"seals WHERE table_id = '{table_id}'") <= 2
    assert await all_reads(room, [table_id]) == before

    change = "UPDATE segments SET body = set_byte(body, 99, 255 - get_byte(body, 99))"
    async with room.database("dealer") as db:
        await db.execute(f"{change} WHERE table_id = $1 AND first_hand = 1", table_id)
        problem = f"the dealer's segment with hands 1 to 50 of table {table_id} has changed"
        assert problem in (await audit(room.stack, "--since", "2020-01-01"))["problems"]
        await db.execute(f"{change} WHERE table_id = $1 AND first_hand = 1", table_id)
    assert await archive(room.stack, tmp_path) == tally.hands


async def test_the_scheduled_task_packs_and_archives_during_play(s3):
    env = s3.env | {"GREEKHOLDEM_ARCHIVE_URL": f"s3://{BUCKET}/scheduled"}
    soon = (
        "RECONCILE_EVERY_S",
        "RECONCILE_SHARE",
        "PACK_AFTER_S",
        "ARCHIVE_AFTER_S",
        "ARCHIVE_EVERY_S",
    )
    scheduled = env | {f"GREEKHOLDEM_{name}": "1" for name in soon}
    async with (
        throwaway_stack(extra_env={"table": env, "dealer": env, "settlement": scheduled}) as own,
        enter(own) as room,
    ):
        tally, _ = await played(room, Plan(1, 2, 110, "no-limit"))

        async def is_done():
            total = "greekholdem_hands_archived_total"
            return await room.metric("settlement", total) == tally.hands

        await eventually(is_done)
        assert await count(room, "table", "segment_bodies") == 0
        report = await audit(own)
        assert (report["hands"], report["problems"]) == (tally.hands, [])
        assert not (await room.reconcile()).problems
