"""Reconciling a tournament and its tables, on the production nodes in memory."""

import asyncio
from contextlib import asynccontextmanager, contextmanager

import pytest

from greekholdem.internal.v1.ledger_pb2 import TableBooks
from greekholdem.internal.v1.table_storage_pb2 import Tally
from greekholdem.runtime.errors import Reason
from greekholdem.table.game.state.snapshot import take_snapshot
from greekholdem.table.log import reading
from greekholdem.table.log.encoding import decode, encode
from greekholdem.table.reconciliation import books, field, repair
from greekholdem.table.reconciliation.comparison import Mark
from greekholdem.v1.events_pb2 import TableEvents
from greekholdem.v1.tournament_pb2 import TournamentProgress
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.database import MemoryLog
from tests.support.memory.field import all_in, fold, tournament, wait
from tests.support.memory.timing import ROUND_TRIP_S
from tests.support.services import refused

TERMS = {"payouts_bps": [5000, 3000, 2000], "guarantee": 15_000}


def both_sides(game, name, since=None):
    """The table's mark, and what the ledger has gained for it."""
    rows, wallet = game.cluster.db.tables[name], game.cluster.wallet
    outbox = {number: queued.entry for number, queued in rows.outbox.items()}
    ledger = TableBooks(settled_through=wallet.settled_through[name])
    if name == game.id:
        ledger.buy_ins.update(
            {n: 1100 for (_, n), r in wallet._buy_ins.items() if not r.error.reason}
        )
        if held := wallet.sittings[name, 0]:
            ledger.sittings[0] = held
        if ledger.settled_through > (since or Tally()).settlement:
            ledger.rake = wallet.rake
    return Mark(rows.seq, outbox, closed=rows.closed), ledger


async def judge(game, name, since=None, sides=None):
    mark, ledger = sides or both_sides(game, name, since)
    return await books.judge(game.cluster.log, name, mark, ledger, game.cluster.dealer, since)


async def problems(game, name, sides=None):
    found = (await judge(game, name, sides=sides)).found
    return {each.problem.partition(": ")[2]: each.amount for each in found}


@pytest.mark.parametrize("ending", [None, "CANCEL_PAYMENT_REFUND", "CANCEL_PAYMENT_PAY_OUT"])
@in_virtual_time
async def test_a_slow_check_raises_no_alarm_and_its_checkpoints_reach_the_end(ending):
    async with tournament(10, **TERMS) as game:
        tables, tallies = game.cluster.db.tables, {}

        async def check(name):
            ROUND_TRIP_S.set(0.02)
            verdict = await judge(game, name, tallies.get(name))
            assert verdict.found == []
            tallies[name] = verdict.tally
            return verdict.finished

        game.choose = fold if ending else all_in
        while not all(await asyncio.gather(*map(check, list(tables)))):
            if ending and len(game.table_events("hand_ended")) > 5:
                ending = await game.cancel(ending)
        assert {name: tally.seq for name, tally in tallies.items()} == {
            name: rows.seq for name, rows in tables.items()
        }
        assert [await problems(game, name) for name in tables] == [{}] * len(tables)


@in_virtual_time
async def test_the_invariants_hold_after_every_commit_of_a_move(monkeypatch):
    async with tournament(10, **TERMS) as game:
        write, found, in_transit = MemoryLog.write, [], []

        async def write_and_check(log, batch):
            written = await write(log, batch)
            if any(commit.money for commit in batch):
                usual = ROUND_TRIP_S.set(0)
                director = await reading.load(log, game.id)
                found.extend(await field.problems(log, director))
                in_transit.append(director.tournament.moving)
                ROUND_TRIP_S.reset(usual)
            return written

        monkeypatch.setattr(MemoryLog, "write", write_and_check)
        game.choose = all_in
        await game.settled()
        assert found == []
        assert sum(map(bool, in_transit)) > 5


@asynccontextmanager
async def paused():
    """Seven have begun. No hand is in play, and all is settled."""
    async with tournament(7, **TERMS) as game:
        await game.until(lambda progress: progress.started_at_ms)
        game.choose = fold
        await game.call("PauseTournament", game.admin, reason="a test")
        await asyncio.sleep(10)
        game.choose = wait
        yield game


@asynccontextmanager
async def changed_snapshot(game, name):
    rows, table = game.cluster.db.tables[name], await reading.load(game.cluster.log, name)
    kept = rows.snapshot

    def store():
        rows.snapshot = take_snapshot(table).SerializeToString()

    yield table, store
    rows.snapshot = kept


@contextmanager
def changed_events(game, name, kind, change):
    rows = game.cluster.db.tables[name]
    kept = [row.events for row in rows.log]
    for row in rows.log:
        events = list(decode(row.events))
        for event in events:
            holder = event.tournament_event if name == game.id else event
            if holder.HasField(kind):
                change(getattr(holder, kind))
        row.events = encode(TableEvents(events=events))
    yield
    for row, events in zip(rows.log, kept, strict=False):
        row.events = events


def open_tables(game):
    return [name for name in game.table_ids() if not game.cluster.db.tables[name].closed]


@in_virtual_time
async def test_a_doubled_stack_is_found_and_is_no_sum_of_money():
    async with paused() as game:
        name = open_tables(game)[0]
        async with changed_snapshot(game, name) as (table, store):
            seat = next(iter(table.seats.values()))
            stack, seat.stack = seat.stack, 2 * seat.stack
            store()
            assert await problems(game, name) == {
                f"the stack of entry {seat.sitting} is {2 * stack:,} chips in the table,"
                f" but {stack:,} chips by the log": 0
            }
            assert await problems(game, game.id) == {
                f"{7000 + stack:,} chips are in play, but its entries were given 7,000 chips": 0
            }


@in_virtual_time
async def test_a_player_who_sits_twice_is_found():
    async with paused() as game:
        first, second = (f"{game.id}-{number}" for number in (1, 2))
        seat = next(iter((await reading.load(game.cluster.log, first)).seats.values()))
        async with changed_snapshot(game, second) as (table, store):
            other = next(iter(table.seats.values()))
            other.player_id, other.sitting = seat.player_id, seat.sitting
            store()
            found = await problems(game, game.id)
            assert f"{seat.player_id} sits twice, at tables 1 and 2" in found
            assert f"entry {seat.sitting} sits at table 2, where it was not sent" in found


@pytest.mark.parametrize(
    ("place", "words"),
    [
        (3, ["is given twice", "place 2 is given to nobody"]),
        (0, ["entries without a place number 1"]),
    ],
)
@in_virtual_time
async def test_a_place_that_is_given_twice_or_not_at_all_is_found(place, words):
    async with tournament(5, seats=2, **TERMS) as game:
        game.choose = all_in
        second = (await game.settled())[1]
        async with changed_snapshot(game, game.id) as (director, store):
            director.tournament.entries[second.entry].place = place
            store()
            found = " ".join(await problems(game, game.id))
            assert f"entry {second.entry} does not have the result that the log gives it" in found
            assert [each for each in words if each not in found] == []


@in_virtual_time
async def test_a_log_that_places_one_entry_twice_or_makes_chips_is_found():
    def make_chips(ended):
        ended.results[0].net += 1

    async with tournament(2, **TERMS) as game:
        game.choose = all_in
        await game.settled()
        (name,) = game.table_ids()
        async with changed_snapshot(game, game.id) as (_, store):
            store()
            with changed_events(game, game.id, "entry_placed", lambda it: setattr(it, "entry", 1)):
                found = " ".join(await problems(game, game.id))
        assert "entry 1 is placed twice" in found
        assert "which the log does not give" in found
        with changed_events(game, name, "hand_ended", make_chips):
            found = " ".join(await problems(game, name))
        assert "hand 1 does not conserve chips" in found
        assert "in its departure" in found


@in_virtual_time
async def test_a_ledger_that_differs_from_a_tournaments_log_is_found_with_its_size():
    async with paused() as game:
        mark, ledger = both_sides(game, game.id)
        held = ledger.sittings[0]
        ledger.sittings[0] -= 300
        ledger.rake += 5
        ledger.buy_ins[99] = ledger.buy_ins.pop(7)
        found = await problems(game, game.id, (mark, ledger))
        assert found == {
            "buy-in 7 is missing from the ledger": 1100,
            "the ledger has buy-in 99, which the log does not": 1100,
            "the rake is 0.05 EUR in the ledger, but 0.00 EUR by the log": 5,
            f"the tournament's account is {(held - 300) / 100:.2f} EUR in the ledger,"
            f" but {(held - 1100) / 100:.2f} EUR by the log": 800,
        }
        name = open_tables(game)[0]
        sides = both_sides(game, name)[0], TableBooks(sittings={1: 1000})
        assert await problems(game, name, sides) == {
            "the ledger has postings for it, though its chips are not money": 0
        }


@in_virtual_time
async def test_a_repair_restores_a_lost_closing_or_prize_and_never_pays_chips():
    async with tournament(2, **TERMS) as game:
        game.choose = all_in
        await game.settled()
        (name,), log, dealer = game.table_ids(), game.cluster.log, game.cluster.dealer
        dealer.closed.remove((name, 1))
        assert await problems(game, name) == {
            "hand 1 has no receipt: its closing is in neither outbox nor dealer": 0
        }
        mark, ledger = both_sides(game, name)
        (lost,) = (await repair.from_log(log, dealer, name, mark, ledger)).to_write
        assert (lost.closing.hand, lost.settlement.WhichOneof("kind")) == (1, None)

        mark.outbox, mark.refused = {1: lost}, 1
        assert (await repair.from_log(log, dealer, name, mark, ledger, waived=1))[1:] == ([], [1])

        mark, ledger = both_sides(game, game.id)
        ledger.settled_through = 1
        due = (await repair.from_log(log, dealer, game.id, mark, ledger)).to_write
        kinds = [entry.settlement.WhichOneof("kind") for entry in due]
        assert kinds == ["prize", "prize", "tournament_end"]


def test_a_tournaments_table_is_given_up_only_when_no_hand_is_to_come_and_its_director_never():
    name, cancelled = "t0123456789abcdef", TournamentProgress(cancel_payment=1, remaining=5)
    with refused(Reason.CASH_TABLES_ONLY, f"tournaments cancel {name}`"):
        repair.check_may_give_up(f"{name}-2", TournamentProgress(started_at_ms=1, remaining=2))
    with refused(Reason.CASH_TABLES_ONLY, "whose its money is"):
        repair.check_may_give_up(name, cancelled)
    repair.check_may_give_up(f"{name}-2", cancelled)
    repair.check_may_give_up(f"{name}-2", TournamentProgress(started_at_ms=1, remaining=1))
