"""Planted dumping bots are flagged by the Celery job, and a person judges."""

import asyncio
import json

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1.oversight_pb2 import FLAG_VERDICT_CONFIRMED
from tests.support.services import refused
from tests.support.stack import eventually, kill


async def pass_chips(room, client, players, givers):
    """In each hand its giver puts 40 or more in the pot, and folds to a raise."""
    table = await room.open_table(structure="STRUCTURE_NO_LIMIT", max_buy_in=2000)

    async def play(seat, player):
        async for turn in seat.turns():
            if turn.hand > len(givers):
                await turn.fold()
                await seat.leave()
            elif givers[turn.hand - 1] is player:
                await (turn.fold() if turn.to_call >= 10 else turn.raise_to(40))
            else:
                await (turn.raise_to(100) if turn.to_call >= 10 else turn.call())

    seats = [await (await client(Role.PLAYER, p.id).player()).sit(table.id, 1000) for p in players]
    playing = [asyncio.create_task(play(*each)) for each in zip(seats, players, strict=True)]
    await table.until(lambda state: state.hand > len(givers))
    await table.call("CloseTable", table.admin)
    await asyncio.gather(*playing)
    return table


async def scanned(room):
    async def caught_up():
        await db.execute("UPDATE dumping_scan SET began_at = '-infinity'")  # A minute has passed.
        return await db.fetchval("SELECT position >= $1 FROM dumping_scan", newest)

    async with room.database("table") as db:
        newest = await db.fetchval("SELECT max(position) FROM hands")
        await eventually(caught_up)


async def test_dumping_is_flagged_once_across_tables_scans_and_a_crash(
    room, parlour, client, command
):
    giver, taker, ann, bob = [await room.player() for _ in range(4)]
    support = client(Role.SUPPORT, "sue").oversight
    first = await pass_chips(room, client, [giver, taker], [giver] * 7)
    await pass_chips(room, client, [ann, bob], [ann, bob] * 7)
    await scanned(room)
    assert [flag async for flag in support.flags()] == []
    await kill(parlour.stack, "settlement")
    second = await pass_chips(room, client, [taker, giver], [giver] * 8)
    await scanned(room)

    (flag,) = [flag async for flag in support.flags()]
    assert (flag.giver_id, flag.taker_id, flag.amount) == (giver.id, taker.id, 12 * 40)
    assert [(hand.table_id, hand.hand) for hand in flag.hands] == [
        *((first.id, hand) for hand in range(1, 8)),
        *((second.id, hand) for hand in range(1, 6)),
    ]
    await pass_chips(room, client, [giver, taker], [giver])
    await scanned(room)
    assert [each async for each in support.flags(taker.id)] == [flag]
    assert [each async for each in support.flags(ann.id)] == []

    async def reasons():
        cases = client(Role.SUPPORT).integrity.cases(giver.id)
        return [r.flag_id async for case in cases for r in case.reasons if r.flag_id]

    assert await eventually(reasons) == [flag.flag_id]
    listed = await command("dumping", "list")
    assert f"4.80 EUR from {giver.id} to {taker.id}; not judged" in listed.out

    for reason, attempt in [
        (Reason.FORBIDDEN, anext(client(Role.PLAYER, giver.id).oversight.flags())),
        (Reason.FORBIDDEN, client(Role.AUDITOR).oversight.judge(flag.flag_id, True, "clear")),
        (Reason.FORBIDDEN, client(Role.ADMIN, taker.id).oversight.judge(flag.flag_id, False, "me")),
        (Reason.INVALID_FIELD, support.judge(flag.flag_id, True, "")),
        (Reason.NOT_FOUND, support.judge(2**64 - 1, True, "clear")),
    ]:
        with refused(reason):
            await attempt
    judged = await support.judge(flag.flag_id, True, "folds to every raise")
    assert (judged.verdict, judged.judged_by) == (FLAG_VERDICT_CONFIRMED, "sue")
    again = await command("dumping", "judge", flag.flag_id, "--dismiss", "--reason", "unlucky")
    assert (again.code, "has been judged" in again.err) == (1, True)
    assert [each async for each in support.flags()] == []
    (printed,) = json.loads((await command("dumping", "list", "--all", "--json")).out)
    assert (printed["reason"], len(printed["hands"])) == ("folds to every raise", 12)
    logged = [a async for a in client(Role.AUDITOR).site.staff_log() if a.action == "JudgeFlag"]
    assert [(action.staff_id, action.target) for action in logged] == [("sue", giver.id)]
