"""Seeded games on the table's pure rules, with joins, leaves, burns, time-outs and voids."""

from collections import Counter
from contextlib import suppress
from itertools import pairwise

import pytest

from greekholdem.client.play.view import CHANGES, view_of
from greekholdem.internal.v1.table_storage_pb2 import Snapshot
from greekholdem.runtime.errors import Refusal
from greekholdem.table.game import flow
from greekholdem.table.game.cash.money import outbox_entries
from greekholdem.table.game.state.penalties import MAX_REMEMBERED_PLAYERS, Penalties
from greekholdem.table.game.state.snapshot import restore, take_snapshot
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.view import public_state
from greekholdem.table.log import encoding
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1.game_pb2 import MOVE_CHECK
from greekholdem.wire.facts import content
from tests.support.paper_table import TABLE_ID, PaperTable

STEPS = 2000


def played(seed):
    paper = PaperTable(seed)
    for _ in range(STEPS):
        with suppress(Refusal):
            paper.something_happens()
        paper.advance()
    return paper.table


@pytest.mark.parametrize("seed", range(12))
def test_a_snapshot_and_the_log_since_rebuild_the_table_at_every_step(seed):
    paper = PaperTable(seed)
    table = paper.table
    rebuilt = Table(TABLE_ID, table.config)

    def checkpoint():
        nonlocal rebuilt
        rebuilt = restore(TABLE_ID, Snapshot.FromString(take_snapshot(table).SerializeToString()))

    if seed % 3:
        paper.between_hands = checkpoint
    for _ in range(STEPS):
        seq = table.seq
        try:
            paper.something_happens()
        except Refusal:
            assert table.seq == seq
        paper.advance()
        for event in encoding.decode(
            encoding.encode(ev.TableEvents(events=table.events.events[rebuilt.seq :]))
        ):
            rebuilt.apply(event)
        assert rebuilt == table
    assert table.hand > 10


@pytest.mark.parametrize("seed", range(4))
def test_a_client_that_knows_only_the_first_releases_money_events_sees_every_stack_right(seed):
    paper = PaperTable(seed)
    table = paper.table
    view = view_of(public_state(table))
    assert "chips_returned" not in CHANGES
    for _ in range(STEPS):
        with suppress(Refusal):
            paper.something_happens()
        paper.advance()
        for event in table.events.events[view.seq :]:
            CHANGES.get(event.WhichOneof("fact"), lambda *_: None)(view, content(event))
        view.seq = table.seq
        assert view == view_of(public_state(table))


@pytest.mark.parametrize("seed", range(12))
def test_every_chip_bought_is_on_the_table_raked_or_sent_home(seed):
    table = played(seed)
    bought = sum(event.buy_in_resolved.amount for event in table.events.events)
    hands = [event.hand_ended for event in table.events.events]
    gone = sum(event.player_left.amount for event in table.events.events)
    gone += sum(hand.jackpot_drop + sum(result.rake for result in hand.results) for hand in hands)
    assert bought - gone == sum(seat.stack + seat.pending_chips for seat in table.seats.values())
    entries = [entry for e in table.events.events for entry in outbox_entries("", "", content(e))]
    assert [entry.settlement.number for entry in entries] == list(range(1, table.settlement + 1))


@pytest.mark.parametrize("seed", range(12))
def test_no_seat_posts_the_big_blind_twice_running(seed):
    blinds = [
        event.blind_posted.seat
        for event in played(seed).events.events
        if event.blind_posted.big and not event.blind_posted.newcomer
    ]
    assert all(seat != following for seat, following in pairwise(blinds))


def test_these_games_reach_every_kind_of_event_but_those_of_a_stop():
    seen = Counter(
        event.WhichOneof("fact") for seed in range(4) for event in played(seed).events.events
    )
    kinds = {kind.name for kind in ev.Event.DESCRIPTOR.oneofs_by_name["fact"].fields}
    not_cash = {"entry_seated", "entry_unseated", "instruction_taken", "tournament_event"}
    assert kinds - not_cash - seen.keys() == {"status_changed", "deal_abandoned"}


def until(paper, need, also=lambda: True):
    while not (paper.wait and paper.wait.need is need and also()):
        with suppress(Refusal):
            paper.something_happens()
        paper.advance()


def test_a_restarted_clock_keeps_the_turn_and_moves_its_deadline():
    paper = PaperTable(1)
    until(paper, flow.Need.ACTION)
    flow.restart_clock(paper.table)
    before = paper.table.play.turn
    paper.table.now_ms += 5000
    flow.restart_clock(paper.table)
    after = paper.table.play.turn
    assert (after.turn, after.deadline_ms) == (before.turn, before.deadline_ms + 5000)


def test_nobody_is_blamed_for_a_burn_after_an_outage_of_ours():
    paper = PaperTable(1)
    until(paper, flow.Need.REVEALS)
    flow.restart_clock(paper.table)
    flow.run_out_of_time(paper.table)
    closed = paper.table.deal.closed
    assert closed.missing_seats
    assert not closed.blamed
    assert not paper.table.penalties.by_player


def test_running_out_of_time_checks_when_that_is_free():
    paper = PaperTable(1)
    until(paper, flow.Need.ACTION, lambda: not paper.table.play.turn.call)
    paper.table.seats[paper.table.play.turn.seat].time_bank_ms = 0
    seq = paper.table.seq
    flow.run_out_of_time(paper.table)
    acted = paper.table.events.events[seq].player_acted
    assert (acted.move, acted.cause) == (MOVE_CHECK, ev.CAUSE_TIMED_OUT)


def test_each_burn_doubles_the_penalty_up_to_a_limit():
    penalties, lengths = Penalties(), []
    for _ in range(11):
        penalties.blame("slow", hand=1)
        lengths.append(penalties.by_player["slow"].until_hand - 1)
    assert lengths == [4, 8, 16, 32, 64, 128, 256, 512, 1024, 1024, 1024]
    assert penalties.bars("slow", 1024)
    assert not penalties.bars("slow", 1025)
    for number in range(100):
        penalties.blame(f"player-{number}", hand=1)
    assert len(penalties.by_player) == MAX_REMEMBERED_PLAYERS
