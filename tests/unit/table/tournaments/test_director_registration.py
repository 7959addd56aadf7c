"""Entering and withdrawing, and the money that goes with them."""

import asyncio

from greekholdem.internal.v1.ledger_pb2 import SettlementResult
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1 import tournament_pb2 as pb
from greekholdem.v1 import tournament_terms_pb2 as terms
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import all_in, fold, tournament, wait
from tests.support.services import refused
from tests.support.stack import eventually

LATE = {"starts_in_s": 5, "max_entrants": 10, "late_registration_levels": 1}


@in_virtual_time
async def test_a_player_who_withdraws_gets_both_parts_back_and_may_enter_again():
    async with tournament(max_entrants=2) as field:
        player = await field.enter()
        assert field.gains() == [-1100]
        with refused(Reason.ALREADY_REGISTERED):
            await field.call("RegisterForTournament", player.metadata)
        await field.call("UnregisterFromTournament", player.metadata)
        with refused(Reason.NOT_REGISTERED):
            await field.call("UnregisterFromTournament", player.metadata)
        await eventually(lambda: field.gains() == [0])
        assert (await field.entry(player)).status == pb.ENTRY_STATUS_REFUNDED
        await field.call("RegisterForTournament", player.metadata)
        await field.enter()
        with refused(Reason.TOURNAMENT_CONFLICT, "has started"):
            await field.call("UnregisterFromTournament", player.metadata)
        assert field.gains() == [-1100, -1100]


@in_virtual_time
async def test_no_entry_is_sold_while_a_refused_refund_halts_the_tournament():
    async with tournament(max_entrants=3) as field:
        player, wallet = await field.enter(), field.cluster.wallet
        settle, error = wallet.settle, Refusal(Reason.INTERNAL, "no").to_error()

        async def refuse(settlements):
            return [SettlementResult(error=error) for _ in settlements]

        def shows(status):
            changes = [e.status_changed for e in field.events(field.id) if e.status_changed.status]
            return changes and changes[-1].status == status

        wallet.settle = refuse
        await field.call("UnregisterFromTournament", player.metadata)
        await field.until(lambda _: shows(game.TABLE_STATUS_HALTED))
        with refused(Reason.TOURNAMENT_CONFLICT, "is halted"):
            await field.enter()
        assert field.gains() == [-1100, 0]

        wallet.settle = settle
        await field.until(lambda _: shows(game.TABLE_STATUS_OPEN))
        await field.call("RegisterForTournament", field.players[1].metadata)
        assert field.gains() == [0, -1100]


@in_virtual_time
async def test_a_retry_is_paid_once_though_the_director_has_moved():
    async with tournament(max_entrants=3) as field:
        field.players.append(player := await field.room.player())
        with field.cluster.wallet.stopped():
            first = asyncio.create_task(
                field.call("RegisterForTournament", player.metadata, request_id="once")
            )
            await eventually(lambda: field.facts("entry_requested"))
            await field.room.fail_over(field)
        assert await first == await field.call(
            "RegisterForTournament", player.metadata, request_id="once"
        )
        assert (field.gains(), field.progress.entries) == ([-1100], 1)


@in_virtual_time
async def test_an_open_intent_holds_a_place_but_starts_nothing_until_it_is_paid():
    async with tournament(max_entrants=2) as field:
        await field.enter()
        poor, next_one = await field.room.player(funds=1099), await field.room.player()
        with field.cluster.wallet.frozen():
            asking = asyncio.create_task(field.call("RegisterForTournament", poor.metadata))
            await eventually(lambda: len(field.facts("entry_requested")) == 2)
            with refused(Reason.TOURNAMENT_FULL):
                await field.call("RegisterForTournament", next_one.metadata)
        with refused(Reason.INSUFFICIENT_FUNDS):
            await asking
        assert not field.progress.started_at_ms
        await field.call("RegisterForTournament", next_one.metadata)
        assert field.progress.started_at_ms


@in_virtual_time
async def test_an_entry_that_is_paid_too_late_is_refunded_and_the_prizes_wait_for_it():
    async with tournament(2, starts_in_s=5, max_entrants=3) as field:
        with field.cluster.wallet.stopped():
            asking = asyncio.create_task(field.enter())
            field.choose = all_in
            progress = await field.until(lambda now: now.started_at_ms and now.remaining == 1)
            assert not progress.prizes_fixed
            assert not field.facts("entry_placed")
        with refused(Reason.REGISTRATION_CLOSED, "on its way back"):
            await asking
        assert len(await field.settled()) == 2
        assert sorted(field.gains()) == [-1100, 0, 900]


@in_virtual_time
async def test_with_too_few_at_its_start_it_is_cancelled_with_full_refunds():
    async with tournament(
        2, starts_in_s=5, min_entrants=3, max_entrants=9, guarantee=9000
    ) as field:
        assert await field.settled() == []
        assert field.progress.status == terms.TOURNAMENT_STATUS_CANCELLED
        assert "2 of the 3" in field.progress.cancel_reason
        wallet = field.cluster.wallet
        assert (field.gains(), wallet.rake, wallet.guaranteed) == ([0, 0], 0, 0)


@in_virtual_time
async def test_a_player_who_is_barred_before_the_start_is_refunded():
    async with tournament(2, max_entrants=3) as field:
        field.cluster.wallet.restrict(field.players[0].id, barred_until_ms=2**62)
        await eventually(lambda: field.gains() == [0, -1100])
        assert field.progress.entries == 1


@in_virtual_time
async def test_the_house_adds_5000_to_ten_entries_and_takes_1000_in_fees():
    async with tournament(10, guarantee=15_000) as field:
        field.choose = all_in
        assert sum(entry.prize for entry in await field.settled()) == 15_000
        assert (field.cluster.wallet.guaranteed, field.cluster.wallet.rake) == (5000, 1000)


@in_virtual_time
async def test_a_freeroll_pays_its_guarantee():
    async with tournament(3, buy_in=0, fee=0, guarantee=500) as field:
        field.choose = all_in
        await field.settled()
        assert sorted(field.gains()) == [0, 0, 500]


@in_virtual_time
async def test_a_late_entrant_draws_among_all_the_shortest_tables():
    async with tournament(10, **LATE | {"seats": 4, "max_entrants": 12}) as field:
        await field.until(lambda now: now.started_at_ms)
        await field.enter()
        draw = field.facts("seats_drawn")[-1]
        assert (draw.offered_tables, draw.offered_seats) == ([2, 3], [4, 4])


@in_virtual_time
async def test_a_late_entrant_opens_a_table_if_all_are_full_and_is_then_dealt_in():
    async with tournament(3, **LATE) as field:
        await field.until(lambda now: now.started_at_ms)
        late, field.choose = await field.enter(), fold
        await eventually(lambda: [len(table.seats) for table in field.tables()] == [2, 2])
        entry = await field.entry(late)
        assert (entry.table_id, field.progress.prize_pool) == (f"{field.id}-2", 4000)
        await eventually(lambda: entry.table_id in dict(field.table_events("hand_ended")))


@in_virtual_time
async def test_a_player_enters_again_only_when_out_and_no_place_is_given_meanwhile():
    def two_go_all_in(table, turn):
        first_two = [player.id for player in field.players[:2]]
        return (all_in if table.seats[turn.seat].player_id in first_two else fold)(table, turn)

    async with tournament(3, re_entries=1, **LATE) as field:
        field.choose = two_go_all_in
        await field.until(lambda now: now.remaining == 2)
        field.choose = wait
        (out,) = [p for p in field.players if (await field.entry(p)).status == pb.ENTRY_STATUS_OUT]
        assert not field.facts("entry_placed")
        await field.call("RegisterForTournament", out.metadata)
        assert (await field.entry(out)).re_entries == 1
        field.choose = all_in
        standings = await field.settled()
        assert field.progress.clock.level == 1  # It closed early, with one player left.
        assert (standings[-1].player_id, standings[-1].place) == (out.id, 4)
        assert sum(entry.prize for entry in standings) == 4000


@in_virtual_time
async def test_registration_closes_with_its_last_level():
    levels = [{"small_blind": 10, "duration_ms": 5000}]
    async with tournament(2, levels=levels, **LATE) as field:
        assert (await field.until(lambda now: not now.registration_open)).clock.level == 2
        with refused(Reason.REGISTRATION_CLOSED):
            await field.enter()
