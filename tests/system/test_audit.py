"""An honest house: the audit and every receipt are clean, whatever else is going on."""

import asyncio
import json
import secrets
import time
from datetime import UTC, datetime

import pytest

from greekholdem import fairness
from greekholdem.client.bots import Plan, play
from greekholdem.receipts.reader import read_receipt
from greekholdem.runtime.auth.roles import Role
from greekholdem.stack.local import throwaway_stack
from greekholdem.v1.game_pb2 import MOVE_FOLD
from tests.support.commands import GREEKHOLDEM, run
from tests.support.hands import audit, command, sdk_game, venue_of, verify
from tests.support.stack import eventually, kill, stopped


@pytest.fixture(scope="module")
async def stack():
    """Its own, since an audit reads all that any test has done, and keys are rotated."""
    unhurried = {"table": {"GREEKHOLDEM_LEASE_S": "20"}}  # so that no stall excuses a burn
    async with throwaway_stack(extra_env=unhurried) as started:
        yield started


async def test_bots_save_a_fair_receipt_for_every_seat_and_the_audit_counts_their_hands(
    stack, tmp_path
):
    since = datetime.now(UTC).isoformat()
    flags = ("--tables", 2, "--players", 3, "--hands", 30, "--rake-bps", 300, "--json")
    ended = await command(stack, "bots", *flags, "--receipts", tmp_path / "new")
    tally = json.loads(ended.out)
    report = await audit(stack, "--since", since)
    assert (report["hands"], report["problems"]) == (tally["hands"], [])

    receipts = [read_receipt(path.read_bytes()) for path in (tmp_path / "new").glob("*.json")]
    seats = {(r.record.table_id, r.record.hand): len(r.record.seats) for r in receipts}
    assert len(seats) == tally["hands"]
    assert len(receipts) == sum(seats.values()) == tally["receipts_verified"]
    key = stack.running.dealer_public_key
    checked = await run(*GREEKHOLDEM, "verify", tmp_path / "new", "--key", key)
    assert (ended.code, checked.code, checked.out.count(" fair: ")) == (0, 0, len(receipts))


async def test_witnesses_outlast_a_long_outage_and_an_audit_in_play_is_clean(stack, tmp_path):
    played = [0]
    plan = Plan(1, 2, 260, "no-limit", receipts=tmp_path)
    async with stopped(stack, "settlement"):
        bots = asyncio.create_task(play(venue_of(stack), plan, played.append))
        await eventually(lambda: played[-1] > 120, patience_s=200)
        waiting = await audit(stack)
        assert (waiting["problems"], waiting["pending"] > 120) == ([], True)
    await kill(stack, "dealer")
    assert (await audit(stack))["problems"] == []
    tally = await bots
    receipts = [read_receipt(path.read_bytes()) for path in tmp_path.glob("*.json")]
    assert (tally.receipts_verified, tally.receipts_failed) == (2 * tally.hands, 0)
    assert all(receipt.witnesses for receipt in receipts)


@pytest.mark.parametrize(("hands", "least", "most"), [(5, 5, 20), (230, 22, 23)])
async def test_without_a_folder_bots_verify_a_sample(stack, hands, least, most):
    tally = await play(venue_of(stack), Plan(2, 2, hands, "no-limit"))
    assert max(least, min(tally.hands, 20)) <= tally.receipts_verified <= min(most, tally.hands)


async def test_keys_rotate_in_play_and_old_and_new_receipts_verify(room, stack, tmp_path):
    async with sdk_game(room) as game:
        await game.table.act(MOVE_FOLD)
        old = await game.seats[0].receipt(1)
        await game.table.turn()
        rotated = await run(*GREEKHOLDEM, "keys", "rotate", "--data", stack.data_dir)
        assert rotated.code == 0, rotated.err

        async def sealed_with_the_new_key():
            turn = await game.table.turn()
            await game.table.act(MOVE_FOLD, turn)
            receipt = await game.seats[0].receipt(turn.hand)
            return receipt.proof.seal.key_id != old.proof.seal.key_id and receipt

        new = await eventually(sealed_with_the_new_key)
        astride = await game.seats[0].receipt(2)
        await game.finish()
    assert await verify(stack, tmp_path, old, astride, new) == ["ok fair"] * 3
    assert (await audit(stack, "--table", game.table.id))["problems"] == []


async def test_burns_and_voids_show_in_receipts_and_by_seat_and_a_live_hand_stays_closed(
    room, stack, tmp_path
):
    table = await room.open_table(reveal_timeout_ms=5000)
    silent = await room.player()
    promise = fairness.commitment(table.id, silent.id, secrets.token_bytes(32))
    await table.seat(silent, commitment=promise)
    async with sdk_game(room, table) as game:
        await table.call("VoidHand", table.admin, hand=1, reason="a test")
        receipt = await game.seats[0].receipt(1)
        await table.turn()
        report = await audit(stack, "--table", table.id, "--reason", "a look at the burn")
        await game.finish()
    assert [burned.burn.missing_seats for burned in receipt.proof.burned] == [(1,)]
    assert [witness.seal.attempt for witness in receipt.witnesses] == [1, 2]
    assert await verify(stack, tmp_path, receipt) == ["ok fair"]
    counts = [report[name] for name in ("hands", "burned", "voided", "pending", "problems")]
    assert counts == [0, 1, 1, 1, []]
    marks = {"table_id": table.id, "seat": 1, "burns": 1, "blamed": 1, "voids": 1}
    assert report["seats"][0] == marks
    async with room.database("dealer") as sql:
        opened = await sql.fetch("SELECT reason, hands FROM openings WHERE table_id = $1", table.id)
    assert list(map(tuple, opened)) == [("a look at the burn", [1])]
    shown = await command(stack, "audit", "--table", table.id)
    assert [table.id, "1", "1", "1", "1"] in [line.split() for line in shown.out.splitlines()]


async def test_two_time_ranges_share_the_hands_even_with_one_astride_them(room, stack):
    async with sdk_game(room) as game:
        await game.table.act(MOVE_FOLD)
        await game.table.turn()
        middle = datetime.fromtimestamp(time.time(), UTC).isoformat()
        await game.table.act(MOVE_FOLD)
        await game.table.turn()
        await game.finish()
    running = stack.running
    remote = (
        *("--table-address", running.table_addresses[0]),
        *("--wallet-address", running.wallet_addresses[0]),
        *("--dealer-address", running.dealer_addresses[0]),
        *("--table", game.table.id, "--json"),
    )
    for flag, hands in (("--until", 2), ("--since", 1)):
        token = ("--token", room.token(Role.AUDITOR))
        ended = await run(*GREEKHOLDEM, "audit", *remote, *token, flag, middle)
        assert (ended.code, json.loads(ended.out)["hands"]) == (0, hands)
    ended = await run(*GREEKHOLDEM, "audit", *remote, "--token", room.token(Role.ADMIN))
    assert (ended.code, ended.out, "auditor" in ended.err) == (1, "", True)


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (("--since", "yesterday"), 2, "--since"),
        (("--checkpoint", __file__), 2, "--checkpoint"),
        (("--table", "nowhere"), 1, "no table"),
        (("--incremental", "--table", "nowhere"), 1, "no table"),
        (("--incremental", "--since", "2020-01-01"), 2, "cannot go with"),
        (("--recheck", "5"), 2, "needs --incremental"),
        (("--incremental", "--state", __file__), 2, "not a database"),
    ],
)
async def test_a_mistake_is_one_line_and_never_a_clean_audit(stack, flags, code, cause):
    ended = await command(stack, "audit", "--json", *flags)
    assert (ended.code, ended.out, ended.err.count("\n")) == (code, "", 1)
    assert cause in ended.err
