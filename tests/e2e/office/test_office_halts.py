"""A table that a refused settlement has stopped is inspected, repaired and retried."""

import json

from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import game_pb2 as game
from tests.support.services import refused
from tests.support.stack import eventually, stopped


async def test_a_damaged_a_lost_and_a_forged_settlement_are_repaired_from_the_log(
    room, parlour, client, command
):
    damaged, lost, finance = await room.game(), await room.game(), client(Role.FINANCE, "fay")
    first = "WHERE table_id = $1 AND number = 1"
    async with room.database("table") as db, stopped(parlour.stack, "settlement"):
        for table in (damaged, lost, lost):
            await table.act(game.MOVE_FOLD)
        await db.execute(f"DELETE FROM outbox {first}", lost.id)
        entry = OutboxEntry.FromString(
            await db.fetchval(f"SELECT entry FROM outbox {first}", damaged.id)
        )
        entry.settlement.hand.nets[0].net += 5
        stored = entry.SerializeToString()
        await db.execute(f"UPDATE outbox SET entry = $2 {first}", damaged.id, stored)
        entry.settlement.number = 9
        stored = entry.SerializeToString()
        await db.execute("INSERT INTO outbox VALUES ($1, 9, $2)", damaged.id, stored)
    for table in (damaged, lost):
        await table.until(lambda state: state.status == game.TABLE_STATUS_HALTED)
    with refused(Reason.TABLE_CLOSED, "halted"):
        await lost.seat(await room.player())

    halts = {halt.table_id: halt async for halt in client(Role.SUPPORT).oversight.halts()}
    assert {t: (h.settlement, h.waiting) for t, h in halts.items()} == {
        damaged.id: (1, 2),
        lost.id: (2, 1),
    }
    assert "next settlement is 1" in halts[lost.id].refusal
    shown = await command("halts", "inspect", lost.id, "--json")
    found = json.loads(shown.out)
    assert (shown.code, found["logged_through"], found["settled_through"]) == (1, 2, 0)
    assert found["entries_to_repair"] == 1
    assert "settlement 1 is in neither outbox nor ledger" in " ".join(found["problems"])

    assert await finance.oversight.repair(damaged.id, "a bad disk") == 2
    repaired = await command("halts", "repair", lost.id, "--reason", "a bad disk")
    assert repaired.out.startswith("Entries changed: 1.")
    for table in (damaged, lost):
        await table.until(lambda state: state.status == game.TABLE_STATUS_OPEN)
        await table.close()
        assert sum([await player.settled() for player in table.players.values()]) == 20_000
        assert not (await finance.oversight.inspect(table.id)).problems
        assert await finance.oversight.repair(table.id, "nothing is wrong") == 0
    logged = [a async for a in client(Role.AUDITOR).site.staff_log() if a.reason == "a bad disk"]
    assert [(a.action, a.target, a.details) for a in logged] == [
        ("RepairTable", lost.id, "settlements: 1 written again, 0 removed"),
        ("RepairTable", damaged.id, "settlements: 1 written again, 1 removed"),
    ]


async def test_an_unreadable_or_misplaced_entry_halts_only_its_own_table(room, parlour, admin):
    unreadable, misplaced, sound = [await room.game() for _ in range(3)]
    async with room.database("table") as db, stopped(parlour.stack, "settlement"):
        for table in (unreadable, misplaced, sound):
            await table.act(game.MOVE_FOLD)
        anothers = await db.fetchval("SELECT entry FROM outbox WHERE table_id = $1", sound.id)
        for table, stored in ((unreadable, b"\xff"), (misplaced, anothers)):
            await db.execute("UPDATE outbox SET entry = $2 WHERE table_id = $1", table.id, stored)
    await sound.close()
    assert sum([await player.settled() for player in sound.players.values()]) == 20_000
    for table in (unreadable, misplaced):
        await table.until(lambda state: state.status == game.TABLE_STATUS_HALTED)
    assert {halt.table_id: halt.refusal async for halt in admin.oversight.halts()} == dict.fromkeys(
        (unreadable.id, misplaced.id), "its entry in the outbox is damaged"
    )
    problems = (await admin.reconcile()).problems
    for table in (unreadable, misplaced):
        assert f"table {table.id}: settlement 1 in the outbox is not the log's" in problems
        assert await admin.oversight.repair(table.id, "a torn page") == 1
        await table.until(lambda state: state.status == game.TABLE_STATUS_OPEN)


async def test_an_admin_can_waive_a_closing_that_the_dealer_refuses_for_good(
    room, parlour, client, admin, command
):
    async def is_settled():
        return not (await admin.oversight.inspect(table.id)).waiting

    table = await room.game()
    async with room.database("table") as db:
        async with stopped(parlour.stack, "settlement"):
            await table.act(game.MOVE_FOLD)
            with refused(Reason.INVALID_FIELD, "the ledger lacks settlement 1"):
                await admin.oversight.repair(table.id, "too soon", waive_closing=1)
            true = await db.fetchval("SELECT entry FROM outbox WHERE table_id = $1", table.id)
            false = OutboxEntry.FromString(true)
            false.closing.record_hash = bytes(32)
            stored = false.SerializeToString()
            await db.execute("UPDATE outbox SET entry = $2 WHERE table_id = $1", table.id, stored)
        await eventually(is_settled)
        await db.execute("INSERT INTO outbox VALUES ($1, 1, $2)", table.id, true)
    await table.until(lambda state: state.status == game.TABLE_STATUS_HALTED)
    (halt,) = [halt async for halt in admin.oversight.halts()]
    assert halt.refusal.startswith("the dealer will not close the hand: ")
    assert await admin.oversight.repair(table.id, "this cannot help") == 0
    with refused(Reason.FORBIDDEN, "admin"):
        await client(Role.FINANCE).oversight.repair(table.id, "why not", waive_closing=1)

    waived = await command("halts", "repair", table.id, "--waive-closing", 1, "--reason", "lost")
    assert waived.out.startswith("Entries changed: 1.")
    await table.until(lambda state: state.status == game.TABLE_STATUS_OPEN)
    assert (await anext(admin.site.staff_log())).details.endswith("of settlement 1 waived")
    await table.close()
    assert sum([await player.settled() for player in table.players.values()]) == 20_000
    audited = await command("audit", "--table", table.id, "--json")
    assert (audited.code, len(json.loads(audited.out)["problems"])) == (1, 1)


async def test_a_retry_posts_a_settlement_that_was_put_off(room, parlour, admin):
    async def is_going():
        return table.id not in [halt.table_id async for halt in admin.oversight.halts()]

    table = await room.game()
    async with room.database("table") as db, stopped(parlour.stack, "settlement"):
        await table.close()
        put_off = "UPDATE outbox SET refusal = 'no', overdue_at = 'infinity' WHERE table_id = $1"
        await db.execute(put_off, table.id)
    assert not await is_going()  # which the lobby cannot show of a closed table
    await admin.oversight.retry(table.id, "the dealer is mended")
    await eventually(is_going)
    assert sum([await player.settled() for player in table.players.values()]) == 20_000
    assert (await anext(admin.site.staff_log())).action == "RetryTable"


async def test_repairs_need_the_role_a_reason_and_a_table(room, client, admin):
    table, ours = await room.open_table(), admin.oversight
    for reason, attempt in [
        (Reason.FORBIDDEN, client(Role.AUDITOR).oversight.repair(table.id, "why not")),
        (Reason.FORBIDDEN, client(Role.SUPPORT).oversight.retry(table.id, "why not")),
        (Reason.FORBIDDEN, client(Role.SUPPORT).oversight.inspect(table.id)),
        (Reason.FORBIDDEN, anext(client(Role.PLAYER).oversight.halts())),
        (Reason.INVALID_FIELD, ours.repair(table.id, " ")),
        (Reason.INVALID_FIELD, ours.retry(table.id, "")),
        (Reason.TABLE_NOT_FOUND, ours.inspect("0" * 16)),
        (Reason.TABLE_NOT_FOUND, ours.repair("0" * 16, "a typo")),
        (Reason.TABLE_NOT_FOUND, ours.retry("0" * 16, "a typo")),
    ]:
        with refused(reason):
            await attempt


async def test_retire_passes_over_a_quarantined_table_whose_players_an_admin_then_pays(
    room, admin, command
):
    damaged, sound = await room.game(), await room.game()
    loser = damaged.players[(await damaged.turn()).seat]
    await damaged.act(game.MOVE_FOLD)
    await damaged.act(game.MOVE_RAISE, raise_to=6)
    with refused(Reason.INVALID_FIELD, "not in quarantine"):
        await admin.oversight.pay_out(damaged.id, "too soon")
    async with room.database("table") as db:  # Its log now lacks its last event.
        lose = "UPDATE leases SET seq = seq + 1, epoch = epoch + 1 WHERE table_id = $1"
        await db.execute(lose, damaged.id)
        await eventually(lambda: db.fetch("SELECT FROM quarantines WHERE damaged AND NOT paid_out"))

    retired = await command("retire", "--reason", "a restore")
    assert (retired.code, damaged.id in retired.err, sound.id in retired.err) == (1, True, False)
    assert [await player.settled() for player in sound.players.values()] == [10_000] * 2
    found = await admin.oversight.inspect(damaged.id)
    assert found.quarantined
    assert "its log cannot be read" in found.problems[-1]
    with refused(Reason.TABLE_CLOSED, damaged.id):
        await admin.oversight.repair(damaged.id, "worth a try")

    paid = await admin.oversight.pay_out(damaged.id, "its log is damaged")
    due = {player.id: 98 if player is loser else 102 for player in damaged.players.values()}
    assert {each.player_id: each.amount for each in paid} == due
    assert f"{loser.id}: 0.98 EUR" in (await anext(admin.site.staff_log())).details
    await admin.oversight.pay_out(damaged.id, "once more, while the first is on its way")
    for player in damaged.players.values():
        assert await player.settled() == 9_900 + due[player.id]
    assert await admin.oversight.pay_out(damaged.id, "and again") == []
    assert [halt async for halt in admin.oversight.halts()] == []


async def test_a_table_whose_hand_the_wallet_will_never_take_is_paid_out_without_it(
    room, parlour, admin, command
):
    table = await room.game()
    async with room.database("table") as db, stopped(parlour.stack, "settlement"):
        await table.act(game.MOVE_FOLD)
        await db.execute("UPDATE outbox SET entry = 'torn' WHERE table_id = $1", table.id)
    await table.until(lambda state: state.status == game.TABLE_STATUS_HALTED)
    with refused(Reason.INVALID_FIELD, "void_unsettled"):
        await admin.oversight.pay_out(table.id, "a bad disk")
    paid = await command("halts", "pay-out", table.id, "--reason", "why", "--void-unsettled")
    assert paid.out.count("1.00 EUR") == 2
    assert [await player.settled() for player in table.players.values()] == [10_000] * 2
    await table.settled()
    assert "It has been paid out." in (await command("halts", "inspect", table.id)).out
