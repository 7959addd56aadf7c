"""Support's work, in Chromium."""

import json
import re
from datetime import UTC, datetime

import grpc
from playwright.async_api import expect

from greekholdem.receipts.reader import read_receipt
from greekholdem.runtime.auth.roles import Role
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.wallet_pb2 import GetBalanceRequest
from tests.support.console import (
    FORMULA,
    MARKUP,
    confirm,
    downloaded,
    fill,
    follow,
    order,
    panel,
    press,
    reviewed,
    rows,
    search,
    spreadsheet,
)
from tests.support.hands import client_for
from tests.support.room import new_id
from tests.support.stack import eventually


async def test_i_was_cheated_in_that_hand_from_a_name_down_to_the_ledger(desk, room):
    """The small blind calls, the big blind checks, and then has a pre-action ready."""
    table = await room.game(name=(title := f"Αθήνα {new_id()}"))
    first = await table.turn()
    player = table.players[first.seat]
    async with client_for(room.stack, Role.PLAYER, player.id) as own:
        await own.names.set(name := f"Ζωή {new_id()}")
    big_blind = table.players[3 - first.seat]
    await table.act(game.MOVE_CALL)
    await table.act(game.MOVE_CHECK)
    await table.turn()
    ahead = {"action": pb.PRE_ACTION_CHECK_FOLD, "seen_seq": (await table.state()).seq}
    await table.call("PreAct", player, **ahead)
    await table.act(game.MOVE_BET, by=big_blind, raise_to=2)
    await table.until(lambda state: state.hand == 2)
    await table.close()
    await table.settled()

    page = await desk(Role.SUPPORT)
    await search(page, name.replace("Ζωή", "ΖΩΗ")[:-2])
    await follow(page, "Statement", rows(page, "Players, by name", player.id))
    await rows(page, "Statement", "buy in").get_by_role("link", name="Sitting").click()
    await expect(rows(page, "Statement")).to_have_text(
        [*map(re.compile, ["cash out", "Hand 2", "Hand 1\\s*\N{MINUS SIGN}0.04", "buy in"])]
    )
    await follow(page, "Hand 1", panel(page, "Hands dealt"))
    await expect(page.get_by_role("heading", level=1)).to_have_text(f"{title}, hand 1")
    await expect(page.locator(".facts")).to_contain_text(re.compile(r"\d{4}-\d\d-\d\d"))
    steps = page.locator(".steps li")
    await expect(steps.filter(has_text=f"{name} calls")).to_have_text(
        re.compile(r"^\d\d:\d\d:\d\d .* after [\d.a-z ]+ (s|min)$")
    )
    await expect(steps.filter(has_text="pre-action")).to_have_text([re.compile(f"{name} folds")])
    assert read_receipt((await downloaded(page, "Download the receipt")).encode()).record.hand == 1
    await rows(page, "Ledger entries", name).get_by_role("link", name="No.").click()
    await follow(page, "Hand 1")

    await search(page, f"{table.id}/1")  # The first buy-in and the first hand have this key.
    await expect(rows(page, "Transactions")).to_have_text(
        [re.compile("buy in"), re.compile("hand")]
    )
    for wanted in (f"{title} hand 2", f"{table.id.upper()}-2"):
        await search(page, wanted)
        await expect(rows(page, "Hands")).to_have_text([re.compile(f"Hand 2\\s*{title}")])
    await fill(page, {"To": "2020-01-01"})
    await press(page, "Show")
    await expect(page.get_by_text("Nothing was found")).to_be_visible()
    await fill(page, {"From": "2020-01-01", "To": f"{datetime.now(UTC).year + 1}-01-01"})
    await press(page, "Show")
    await expect(rows(page, "Hands")).to_have_count(1)


async def test_a_time_out_and_a_disconnection_do_not_look_like_the_players_own_move(desk, room):
    table = await room.open_table(action_timeout_ms=100)
    for _ in range(2):
        await table.seat(await room.player())
    await eventually(lambda: table.facts("hand_ended"))
    await table.call("CloseTable", table.admin)
    await table.until(lambda state: state.status == game.TABLE_STATUS_CLOSED)
    await table.settled()
    page = await desk(Role.SUPPORT)
    await page.goto(f"/console/tables/{table.id}/hands/1")
    fold = page.locator(".steps li", has_text="folds")
    await expect(fold.locator(".badge")).to_have_text(["timed out", "disconnected"])
    await fold.click()
    await expect(page.locator("#caption")).to_contain_text("timed out")
    await expect(panel(page, "Timeline")).to_contain_text("is not connected as a clock runs out")


async def test_a_players_page_shows_an_exclusion_and_support_protects_them_from_it(desk, room):
    player, page = await room.player(), await desk(Role.SUPPORT)
    async with client_for(room.stack, Role.PLAYER, player.id) as own:
        await own.wallet.protection.self_exclude(permanent=True)
    await search(page, player.id[:-1].upper())
    await follow(page, player.id)
    await expect(page.get_by_text("Self-excluded for good")).to_be_visible()

    for limit, words in (
        ("1.000,50", "none\\s*1,000.50 EUR"),
        ("2000", "takes effect in 24 hours"),
    ):
        terms = {"On": "losses", "In any": "week", "Limit": limit, "Reason": FORMULA}
        await expect(await reviewed(page, "Set a limit", terms)).to_contain_text(re.compile(words))
        await confirm(page, "The limit is saved")
    await expect(rows(page, "Limits")).to_contain_text(re.compile("1,000.50.*rises to 2,000.00"))
    for hours, done in (("48", "The time-out has begun"), ("1", "Nothing changed")):
        await reviewed(page, "Start a time-out", {"Length, in hours": hours, "Reason": "asked"})
        await confirm(page, done)
    await reviewed(page, "Exclude", {"Length, in days": "2", "Reason": "asked"})
    await expect(page.get_by_role("alert")).to_have_text(
        "“Length, in days” must be from 30 to 3660."
    )
    await follow(page, "Go back")
    for on, notice, off in (
        ("Suspend", "Suspended:", "Lift the suspension"),
        ("Freeze", "Frozen:", "Unfreeze"),
    ):
        await order(page, on, MARKUP)
        await expect(page.get_by_text(notice)).to_be_visible()
        await order(page, off, MARKUP)
        await expect(page.get_by_text(notice)).to_have_count(0)
    await follow(page, "Protection")
    await expect(rows(page, "History").last).to_contain_text(re.compile(r"for good\s*the player"))
    history = await spreadsheet(page, "History")
    assert [(line["Change"], line["By"], line["Reason"]) for line in (history[0], history[-2])] == [
        ("Unfrozen", "test-support", MARKUP),
        ("Loss limit for a week: 1,000.50 EUR", "test-support", f"'{FORMULA}"),
    ]


async def test_notes_names_tokens_and_data_of_a_player(desk, room):
    player, page = await room.player(), await desk(Role.SUPPORT)
    await page.goto(f"/console/players?id={player.id}")
    await follow(page, "Add a note")
    await fill(page, {"Note": f"{MARKUP}\nCalled again."})
    await press(page, "Add a note")
    await expect(rows(page, "Notes")).to_contain_text(f"{MARKUP} Called again.")
    await follow(page, "Change their name")
    await fill(page, {"Name": (name := new_id()), "Reason": "it was rude"})
    await press(page, "Change their name")
    await expect(page.get_by_role("heading", level=1)).to_have_text(name)
    records = [*map(json.loads, (await downloaded(page, "Export their data")).splitlines())]
    counts = records[-1]["counts"]
    assert [counts[kind] for kind in ("note", "name", "ledger_entry", "room_staff_action")] == [
        1
    ] * 4
    await order(page, "Revoke their tokens", "her laptop was stolen")

    async def is_signed_out():
        call = room.wallet.GetBalance(GetBalanceRequest(), metadata=player.metadata)
        return await call.code() == grpc.StatusCode.UNAUTHENTICATED

    await eventually(is_signed_out)

    admin = await desk(Role.ADMIN)
    await admin.goto(f"/console/players?id={player.id}")
    await reviewed(admin, "Erase their data", {"Reason": "her request"})
    await press(admin, "Confirm")
    await expect(admin.get_by_role("alert")).to_contain_text("has money in the room")
    async with client_for(room.stack, Role.CASHIER) as cashier:
        await cashier.wallet.withdraw(player.id, "EUR", 10_000, key=new_id())
    await press(admin, "Review")
    await confirm(admin, "Their data is erased")
    await expect(admin.get_by_role("heading", level=1)).to_have_text(player.id)
    await expect(rows(admin, "Notes")).to_have_count(0)
