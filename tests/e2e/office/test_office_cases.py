"""From dumped chips to a case and a repayment, by the Celery task on a real stack."""

import json

import pytest

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.table.adapters.postgres.cases import MAX_REPORTS_A_DAY
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import integrity_pb2 as pb
from tests.support.services import refused
from tests.support.stack import eventually

STACK = 20_000
HALF_AND_ONE = {"structure": game.STRUCTURE_NO_LIMIT, "small_blind": 50, "return_window_ms": 0}


async def heads_up(room, players, **config):
    table = await room.open_table(**HALF_AND_ONE | config)
    for player in players:
        await table.seat(player, STACK, allow_anonymous=True)
    return table


async def dump(table, giver, amount):
    """The giver puts that much in, and folds to a raise."""
    while True:
        turn = await table.turn()
        gives, is_in = table.players[turn.seat] is giver, turn.call > 100
        if gives and is_in:
            return await table.act(game.MOVE_FOLD, turn)
        if gives or is_in:
            await table.act(game.MOVE_RAISE, turn, raise_to=amount if gives else turn.max_raise_to)
        else:
            await table.act(game.MOVE_CALL, turn)


async def scan_once(room):
    """As if a minute had passed."""
    async with room.database("table") as db:
        newest = await db.fetchval("SELECT max(position) FROM hands")
        await db.execute("UPDATE dumping_scan SET began_at = '-infinity'")
        await eventually(lambda: db.fetchval("SELECT hand >= $1 FROM integrity_scan", newest))


async def cases_of(staff, player):
    return [case async for case in staff.integrity.cases(player.id)]


@pytest.mark.parametrize("anonymous", [False, True])
async def test_950_euros_dumped_in_five_hands_open_a_case_at_the_next_scan(
    room, client, admin, anonymous
):
    giver, taker = await room.player(6 * STACK), await room.player(6 * STACK)
    tables = [await heads_up(room, [giver, taker], anonymous=anonymous) for _ in range(5)]
    for table in tables:
        await dump(table, giver, 19_000)
    await scan_once(room)

    (listed,) = await cases_of(admin, giver)
    case = await admin.integrity.case(listed.case_id)
    assert (case.player_ids, case.status) == (sorted([giver.id, taker.id]), pb.CASE_STATUS_OPEN)
    assert case.reasons[0].signal == pb.SIGNAL_DUMPING_LARGE_POTS
    assert case.reasons[0].text.startswith(f"{giver.id} lost ")
    assert case.score >= 50
    assert {hand.table_id for hand in case.hands} == {table.id for table in tables}
    assert [(e.player_id, e.amount, e.suspect) for e in case.losses] == [(giver.id, 95_000, True)]
    assert (await (await client(Role.PLAYER, giver.id).player()).buy_in_range(tables[0].id)).max


async def test_one_all_in_cooler_opens_none(room, admin):
    players = [await room.player(STACK) for _ in range(2)]
    table = await heads_up(room, players)
    await table.act(game.MOVE_RAISE, raise_to=STACK)
    await table.act(game.MOVE_CALL)
    await eventually(lambda: table.facts("hand_ended"))
    await scan_once(room)
    assert await cases_of(admin, players[0]) == []


async def test_a_reported_hand_is_opened_decided_and_repaid_and_each_step_is_logged(
    room, client, admin, command
):
    victim, cheat = await room.player(STACK), await room.player(STACK)
    table = await heads_up(room, [victim, cheat])
    await table.turn()
    held = {p.id: [c.text for c in (await table.view(p)).hole_cards.cards] for p in (victim, cheat)}
    await dump(table, victim, 5000)
    reporter = client(Role.PLAYER, victim.id).integrity
    for reason, attempt in [
        (Reason.FORBIDDEN, client(Role.PLAYER).integrity.report(table.id, 1, "I watched")),
        (Reason.NOT_FOUND, reporter.report(table.id, 2, "still in play")),
        (Reason.INVALID_FIELD, reporter.report(table.id, 1, "me", seats=[1])),
        (Reason.INVALID_FIELD, reporter.report(table.id, 1, " ")),
    ]:
        with refused(reason):
            await attempt
    for _ in range(MAX_REPORTS_A_DAY):
        await reporter.report(table.id, 1, "He knew my cards [/b]")
    with refused(Reason.TOO_MANY_REPORTS):
        await reporter.report(table.id, 1, "again")

    ((number, score),) = [(case.case_id, case.score) for case in await cases_of(admin, cheat)]
    assert score == 20
    await client(Role.PLAYER, cheat.id).integrity.report(table.id, 1, "No, she cheated")
    assert [list(case.player_ids) for case in await cases_of(admin, victim)] == [[victim.id]]
    shown = (await command("cases", "show", number)).out
    assert f"{victim.id} reports: He knew my cards [/b]" in shown
    assert f"{victim.id} lost 50.00 EUR." in shown
    risk = client(Role.INTEGRITY, "rita").integrity
    opened = await risk.cards(number, table.id, 1, "the report")
    assert {hole.player_id: [card.text for card in hole.cards] for hole in opened} == held
    for reason, attempt in [
        (Reason.FORBIDDEN, admin.integrity.cards(number, table.id, 1, "curious")),
        (
            Reason.FORBIDDEN,
            client(Role.INTEGRITY, victim.id).integrity.cards(number, table.id, 1, "x"),
        ),
        (Reason.NOT_FOUND, risk.cards(number, table.id, 2, "the live hand")),
        (Reason.NOT_FOUND, client(Role.ADMIN, cheat.id).integrity.decide(number, False, "me")),
        (Reason.INVALID_FIELD, admin.integrity.repay(number)),
    ]:
        with refused(reason):
            await attempt

    assert (
        f"{cheat.id} is frozen" in (await command("cases", "freeze", number, "--reason", "x")).out
    )
    (frozen,) = json.loads((await command("cases", "freeze", number, "--reason=x", "--json")).out)
    assert frozen["player_id"] == cheat.id
    assert (await risk.decide(number, True, "clear")).decided_by == "rita"
    with refused(Reason.ALREADY_DECIDED):
        await risk.decide(number, False, "on second thoughts")
    (proposed,) = json.loads((await command("cases", "repay", number, "--json")).out)
    (again,) = await client(Role.SUPPORT).integrity.repay(number)
    assert (again.adjustment_id, again.amount) == (proposed["adjustment_id"], 5000)
    assert (await victim.balance()).available == 0
    await client(Role.FINANCE).wallet.accounting.approve_adjustment(again.adjustment_id)
    assert (await victim.balance()).available == 5000
    logged = [(a.action, a.reason) async for a in admin.site.staff_log() if a.staff_id == "rita"]
    assert sorted(logged) == [("DecideCase", "clear"), ("GetCaseHoleCards", "the report")]


async def test_a_deposit_that_is_withdrawn_unplayed_opens_a_case(room, client, admin):
    player = await room.player(500_000)
    await client(Role.CASHIER).wallet.withdraw(player.id, "EUR", 499_000, key=player.id)
    await scan_once(room)
    (case,) = await eventually(lambda: cases_of(admin, player))
    assert case.reasons[0].text == (
        f"{player.id} deposited 5,000.00 EUR, staked only 0.00 EUR, and withdrew 4,990.00 EUR."
    )


async def test_a_hand_is_repaid_once_whatever_its_cases_and_again_after_a_rejection(
    admin, client, room
):
    table = await room.open_table()
    await table.call("PauseTable", table.admin, reason="so that three are dealt in")
    for _ in range(3):
        await table.seat(await room.player())
    await table.call("ResumeTable", table.admin, reason="a test")
    for _ in range(2):
        await table.act(game.MOVE_FOLD)
    await table.until(lambda state: state.hand == 2)
    results = (await table.facts("hand_ended"))[0].results
    victim, winner = (pick(results, key=lambda each: each.net) for pick in (min, max))
    for seats in ([winner.seat], []):
        await client(Role.PLAYER, victim.player_id).integrity.report(
            table.id, 1, "odd", seats=seats
        )
    cases = [case async for case in admin.integrity.cases(winner.player_id)]
    assert min(case.score for case in cases) >= 1
    first, second = [(await admin.integrity.decide(c.case_id, True, "yes")).case_id for c in cases]
    [proposed] = await admin.integrity.repay(first)
    with refused(Reason.ALREADY_DECIDED, f"case {first} already repays"):
        await admin.integrity.repay(second)
    await admin.wallet.accounting.reject_adjustment(proposed.adjustment_id, "too soon")
    [again] = await admin.integrity.repay(first)
    assert (again.adjustment_id, again.amount) == (f"{proposed.adjustment_id}-2", -victim.net)
    assert await admin.integrity.repay(first) == [again]
