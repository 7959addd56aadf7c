"""The checks of a tournament, on logs that the production director and tables wrote in memory."""

import asyncio
from copy import deepcopy
from dataclasses import dataclass
from functools import cache

import pytest

from greekholdem.auditor.tournaments import TournamentAudit
from greekholdem.fairness import PublicKeys, Signer
from greekholdem.receipts.checks import CheckFailed
from greekholdem.tournament import draws
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.game_pb2 import MOVE_FOLD
from greekholdem.v1.history_pb2 import FinishedHand, HandSpan
from greekholdem.v1.tournament_pb2 import ENTRY_STATUS_OUT, Tournament
from greekholdem.v1.tournament_terms_pb2 import SeatSeed
from greekholdem.wire.tournament_checks import check_seed
from tests.support.house import KEYS, SIGNER
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.field import all_in, tournament

LEVELS = [{"small_blind": 10, "ante": 15, "duration_ms": 2000}]


@dataclass
class Stored:
    """Stands in for the auditor's `Sources`."""

    shown: Tournament
    events: list
    finished: dict
    entries: list

    async def tournament_log(self, tournament_id):
        for event in self.events:
            yield event

    async def hands(self, ids, on_unreadable):
        return {key: self.finished[key] for key in ids if key in self.finished}

    async def spans_of(self, table_ids):
        return {table_id: HandSpan(last_hand=hand) for table_id, hand in sorted(self.finished)}

    async def standings(self, tournament_id):
        for entry in self.entries:
            yield entry

    def facts(self, kind):
        told = (event.tournament_event for event in self.events)
        return [getattr(each, kind) for each in told if each.HasField(kind)]

    def arrivals(self):
        return [each for told in self.facts("table_instructed") for each in told.arrivals]

    def draw_again(self, draw):
        """As a director would that offers other seats, and then draws honestly."""
        offered = list(zip(draw.offered_tables, draw.offered_seats, strict=True))
        drawn = draws.draw(self.shown.seat_seed.seed, draw.number, offered, len(draw.entries))
        draw.tables[:], draw.seats[:] = zip(*drawn, strict=True)

    async def audit(self):
        audit = TournamentAudit(self, self.shown, lambda _: None)
        await audit.run(from_seq=1)
        return audit.log


async def stored(field):
    shown = (await field.call("GetTournament", field.admin)).tournament
    finished = {}
    for table_id, ended in field.table_events("hand_ended"):
        started, hand = (
            field.events(table_id)[ended.hand_ended.first_seq - 1],
            ended.hand_ended.hand,
        )
        config = started.hand_started.config
        finished[table_id, hand] = FinishedHand(config=config, events=[started, ended])
    return Stored(shown, field.events(field.id), finished, await field.standings())


def now_and_then(field):
    chance = field.cluster.random.random
    return lambda table, turn: all_in(table, turn) if chance() < 0.4 else {"move": MOVE_FOLD}


async def with_late_entries(seed, seats):
    late = {"late_registration_levels": 3, "re_entries": 1, "max_entrants": 40, "starts_in_s": 5}
    async with tournament(11, seed, seats=seats, levels=LEVELS, **late) as field:
        await field.until(lambda progress: progress.started_at_ms)
        await field.enter(3)
        field.choose = now_and_then(field)
        progress = await field.until(lambda progress: progress.remaining < 14)
        running = await (await stored(field)).audit()
        assert (running.ended, len(running.entries)) == (False, progress.entries)
        for player in field.players:
            if (await field.entry(player)).status == ENTRY_STATUS_OUT:
                if field.progress.registration_open:
                    await field.call("RegisterForTournament", player.metadata)
                break
        await field.settled()
        return await stored(field)


@cache
def honest():
    kept = []

    @in_virtual_time
    async def play():
        kept.append(await with_late_entries(seed=1, seats=4))

    play()
    return kept[0]


@pytest.mark.parametrize(("seed", "seats"), [(2, 2), (3, 3), (4, 6), (5, 9)])
@in_virtual_time
async def test_an_honest_tournament_passes(seed, seats):
    found = await with_late_entries(seed, seats)
    log = await found.audit()
    assert log.ended
    assert log.seats.draws == len(found.facts("seats_drawn")) >= 5
    assert len(log.places.given) == found.shown.progress.entries >= 14


@pytest.mark.parametrize("payment", ["CANCEL_PAYMENT_PAY_OUT", "CANCEL_PAYMENT_REFUND"])
@in_virtual_time
async def test_a_cancelled_tournament_passes(payment):
    async with tournament(10, levels=LEVELS) as field:
        field.choose = now_and_then(field)
        await field.until(lambda progress: progress.remaining < 9)
        await field.cancel(payment)
        await field.settled()
        assert (await (await stored(field)).audit()).ended


FALSEHOODS = {}


def caught(message):
    return lambda change: FALSEHOODS.setdefault(change.__name__, (change, message))


@caught("draw check: .* draw 1 is not what the seed gives")
def another_seed(found):
    found.shown.seat_seed.seed = bytes(32)


@caught("draw check: .* draw 1 is not what the seed gives")
def two_entries_change_places(found):
    draw = found.facts("seats_drawn")[0]
    for drawn in draw.tables, draw.seats:
        drawn[0], drawn[1] = drawn[1], drawn[0]


@caught("draw check: .* draw 2 is missing")
def a_draw_is_thrown_away(found):
    (draw := found.facts("seats_drawn")[1]).number += 1
    found.draw_again(draw)


def offered_otherwise(which):
    def change(found):
        draw = which(found.facts("seats_drawn"))
        if len(draw.offered_seats) > len(draw.entries):
            del draw.offered_seats[0], draw.offered_tables[0]
        else:
            draw.offered_seats.reverse()
            draw.offered_tables.reverse()
        found.draw_again(draw)

    return change, r"draw check: .* draw \d+ is not among the entries and seats that the rules give"


FALSEHOODS |= {
    "the_first_draw_offers_other_seats": offered_otherwise(lambda made: made[0]),
    "a_late_entry_is_offered_fewer_seats": offered_otherwise(lambda made: made[2]),
    "a_broken_table_is_offered_other_seats": offered_otherwise(
        lambda made: next(draw for draw in made[1:-1] if len(draw.entries) > 1)
    ),
    "the_final_table_offers_other_seats": offered_otherwise(lambda made: made[-1]),
}


@caught("draw check: .* draw 2 is not among")
def a_late_entry_opens_a_table_while_another_has_room(found):
    draw = found.facts("seats_drawn")[1]
    draw.offered_tables[:], draw.offered_seats[:] = [4] * 4, [1, 2, 3, 4]
    found.draw_again(draw)


@caught("seating check: .* takes another's seat")
def an_entry_sits_where_it_did_not_draw(found):
    first, second = found.arrivals()[:2]
    first.seat, second.seat = second.seat, first.seat


@caught("seating check: .* sits twice")
def a_player_is_seated_before_their_old_table_lets_go(found):
    for confirmed in found.facts("instructions_confirmed"):
        confirmed.through = 0


@caught("seating check: .* is in it already")
def a_player_enters_twice(found):
    first, second = found.facts("entry_requested")[:2]
    second.player_id = first.player_id


@caught("seating check: .* is not free")
def a_move_is_to_a_taken_seat(found):
    at = next(n for n, e in enumerate(found.events) if e.tournament_event.table_instructed.number)
    moved, draw = found.events[at].tournament_event.entry_moved, found.facts("seats_drawn")[0]
    moved.entry, moved.table, moved.seat = draw.entries[0], draw.tables[1], draw.seats[1]


@caught("chips check: .* but sits down with")
def a_moved_stack_is_doubled(found):
    found.arrivals()[-1].stack.chips *= 2


@caught("chips check: .* chips, but reports")
def a_table_gains_a_chip(found):
    found.facts("table_reported")[3].stacks[0].chips += 1


@caught("chips check: .* out of turn")
def chips_move_with_no_hand(found):
    found.facts("table_reported")[0].hand = 0


@caught("play check: .* not given the blinds of level 1")
def one_table_has_higher_blinds(found):
    found.facts("table_instructed")[0].small_blind += 1


@caught("places check: .* is placed twice")
def an_entry_is_placed_twice(found):
    first, *_, last = found.facts("entry_placed")
    last.entry = first.entry


@caught("places check: .* before its turn")
def an_entry_with_chips_is_placed(found):
    first, *_, last = found.facts("entry_placed")
    first.entry = last.entry


@caught("places check: .* is given place 2, and not 1")
def the_winner_is_second(found):
    found.facts("entry_placed")[-1].place = 2


@caught("places check: .* not paid the prize")
def a_prize_is_a_cent_short(found):
    found.facts("entry_placed")[-1].prize -= 1


@caught("places check: .* the pool is not")
def the_pool_is_short(found):
    found.facts("prizes_fixed")[0].pool -= 1


@caught("places check: .* ends with no place")
def an_entry_gets_no_place(found):
    last = [event for event in found.events if event.tournament_event.HasField("entry_placed")][-1]
    last.CopyFrom(Event(seq=last.seq))


@caught("places check: its standings")
def the_standings_differ(found):
    found.entries[0].place = 2


@caught("record check: .* other terms")
def the_terms_have_changed(found):
    found.shown.config.fee += 1


@caught("chain check: event 31: it is missing")
def an_event_is_lost(found):
    del found.events[30]


@caught("chain check: its log stops")
def the_end_is_lost(found):
    del found.events[-5:]


@caught("chain check: .* does not follow")
def an_unknown_entry_is_seated(found):
    found.arrivals()[0].stack.entry = 999


def first_hand(found):
    return found.finished[min(found.finished)]


@caught("record check: hand 1 of table 1 was reported, but")
def a_hand_is_lost(found):
    del found.finished[min(found.finished)]


@caught("chips check: table 1 never reported")
def a_hand_is_played_on_the_side(found):
    found.finished[min(found.finished)[0], 999] = first_hand(found)


@caught("chips check: hand 1 of table 1 has other chips")
def a_hand_begins_with_other_chips(found):
    first_hand(found).events[-1].hand_ended.results[0].net += 1


@caught("chips check: .* someone not dealt in")
def a_loser_is_not_in_the_hand(found):
    results = first_hand(found).events[-1].hand_ended.results
    results.remove(min(results, key=lambda result: result.net))


@caught("seating check: hand 1 of table 1 has another player")
def a_stranger_plays(found):
    first_hand(found).events[-1].hand_ended.results[0].player_id = "stranger"


@caught("play check: hand 1 of table 1 was not played at level 1")
def a_hand_names_another_level(found):
    first_hand(found).config.tournament.level = 2


@pytest.mark.parametrize("name", FALSEHOODS)
def test_each_check_can_fail(name):
    change, message = FALSEHOODS[name]
    change(found := deepcopy(honest()))
    with (
        pytest.raises(CheckFailed, match=message),
        asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner,
    ):
        runner.run(found.audit())


def test_the_seed_must_be_the_one_whose_commitment_the_dealer_signed_for_this_tournament():
    committed = draws.commitment("t1", b"s" * 32)
    signature = SIGNER.sign(draws.signed_hash("t1", committed))
    seed = SeatSeed(commitment=committed, key_id=SIGNER.key_id, signature=signature)
    check_seed("t1", seed, KEYS, revealed=False)
    for name, keys in ("t2", KEYS), ("t1", PublicKeys([Signer(bytes(32)).public_key])):
        with pytest.raises(CheckFailed, match="signature check"):
            check_seed(name, seed, keys, revealed=False)
    for seed.seed in b"", b"x" * 32:
        with pytest.raises(CheckFailed, match="not the one to which the dealer committed"):
            check_seed("t1", seed, KEYS, revealed=True)
    seed.seed = b"s" * 32
    check_seed("t1", seed, KEYS, revealed=True)
