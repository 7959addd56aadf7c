import tomllib

import pytest

from greekholdem.history import PlayedHand, tell, to_phh
from tests.support.house import LEVEL, tournament_house
from tests.unit.history.replays import CHECKED_DOWN, DEAL, phh, replayed, run

HEADING = f"in chips\nTournament {LEVEL.tournament_id}, Level 3"


def played(seed):
    record = tournament_house(seed, stacks={1: 3, 4: 2000, 10: 2000}).deal().record
    stacks = {seat.seat: seat.stack for seat in record.seats}
    named = {"tournament_id": LEVEL.tournament_id, "level": LEVEL.level}
    return PlayedHand(record.rules, record.button, stacks, record.facts, **named)


def test_the_story_and_its_replay_name_the_tournament_and_level_in_chips(tmp_path):
    (path := tmp_path / "hand.phh").write_text(to_phh(hand := played(0)))
    for story in tell(hand), run(path).stdout:
        assert HEADING in story
        assert "has 2,000" in story
        assert "posts an ante of 3 and is all-in" in story


def test_a_short_ante_replays_to_the_same_stacks(tmp_path):
    texts = [to_phh(played(seed)) for seed in range(12)]
    assert 9 in [tomllib.loads(text)["finishing_stacks"][-1] for text in texts]
    for text in texts:
        fields, (line,) = tomllib.loads(text), replayed(tmp_path, text)
        assert (fields["_amounts"], "currency" in fields) == ("chips", False)
        assert line["finishing_stacks"] == fields["finishing_stacks"]
        assert (line["tournament_id"], line["level"]) == (LEVEL.tournament_id, 3)


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"_tournament_id": 7}, "_tournament_id must be text in quotes"),
        ({"_tournament_id": '"t"', "level": '"high"'}, "level must be a whole number from 1"),
        ({"level": '"high"'}, None),
    ],
)
def test_a_bad_field_is_named_but_another_rooms_level_is_ignored(tmp_path, fields, error):
    (line,) = replayed(tmp_path, phh([*DEAL, *CHECKED_DOWN], **fields))
    assert line.get("error") == error
