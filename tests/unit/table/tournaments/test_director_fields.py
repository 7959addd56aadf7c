"""The director alone, on tables that lose one player in each hand."""

import pytest

from benchmarks.long.director import BUY_IN, TOURNAMENT_ID, ScriptedField
from greekholdem.table.game.state.snapshot import restore, take_snapshot
from greekholdem.tournament.prizes import prizes_of


@pytest.mark.parametrize("seats", range(2, 11))
def test_any_field_is_placed_and_paid_and_no_chip_is_lost(seats):
    for entrants in (*range(2, 2 * seats + 3), 37 * seats + 1):
        scripted = ScriptedField(entrants, seats, seed=entrants)
        scripted.register()
        tournament = scripted.table.tournament
        for _ in scripted.hands():
            assert sum(entry.chips for entry in tournament.entries.values()) == 5000 * entrants
        placed = sorted(tournament.entries.values(), key=lambda entry: entry.place)
        assert tournament.ended_at_ms
        for higher, entry in enumerate(placed):
            assert entry.place in (higher + 1, placed[higher - 1].place)
        assert placed[0].prize == prizes_of(BUY_IN * entrants, entrants)[0]


def test_a_snapshot_after_any_hand_restores_the_same_tournament():
    scripted = ScriptedField(40, seats=4)
    scripted.register()
    for _ in scripted.hands():
        live = scripted.table.tournament
        restored = restore(TOURNAMENT_ID, take_snapshot(scripted.table)).tournament
        assert restored == live
        assert restored.idle.keys() == live.idle.keys()
        assert restored.to_instruct.keys() == live.to_instruct.keys()
