"""The measurement of the signals still runs, and counts what it says."""

from benchmarks.integrity import held_out, report, room, trial, tuning
from benchmarks.integrity.rings import Kind


def test_a_small_room_of_every_cheat_is_played_the_same_way_twice(monkeypatch):
    monkeypatch.setattr(room, "CHEATS_SHARE", 0.01)
    first, again = (trial.run(1, held_out.CHEATS, players=200, hours=4) for _ in range(2))
    assert first == again
    assert first.hands
    assert {cheat.kind for cheat in first.cheats} == set(Kind)


def test_a_flag_is_true_only_of_cheats_and_the_report_says_so(monkeypatch):
    monkeypatch.setattr(room, "CHEATS_SHARE", 0.1)
    outcome = trial.run(1, [tuning.PassThrough], players=30, hours=41)
    assert (
        sum(flag.true for flag in outcome.flags) == sum(bool(c.caught) for c in outcome.cheats) > 0
    )
    assert any(line.startswith("| Money passed through | 3 |") for line in report.tables([outcome]))


def test_an_interval_is_wilsons():
    assert report.share(80, 100) == "80% (71 to 87)"
