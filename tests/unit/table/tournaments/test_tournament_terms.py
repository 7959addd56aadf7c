"""What a tournament or a template may be opened with, and when a template opens one."""

from datetime import datetime

import pytest

from greekholdem.runtime.errors import Reason
from greekholdem.table.game.director import config
from greekholdem.table.tournaments import templates
from greekholdem.v1.tournament_pb2 import TournamentSchedule, TournamentTemplate
from greekholdem.v1.tournament_terms_pb2 import TournamentConfig
from tests.support.memory.field import TERMS
from tests.support.services import refused

LEVEL = {"small_blind": 10, "duration_ms": 1000}


def terms(**changes):
    return TournamentConfig(**TERMS | {"max_entrants": 9} | changes)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"payouts_bps": [5000, 3000]}, "payouts_bps must sum to 10000, not 8000"),
        ({"payouts_bps": [4000, 6000]}, "payouts_bps pays place 2 more than place 1"),
        ({"payouts_bps": [10_000, 0]}, "payouts_bps pays place 2 nothing"),
        ({"levels": []}, "the number of levels"),
        ({"levels": [LEVEL] * 201}, "the number of levels"),
        ({"levels": [LEVEL, LEVEL | {"small_blind": 5}]}, "small_blind of level 2 falls"),
        ({"levels": [{"small_blind": 10}]}, "duration_ms of level 1"),
        ({"max_entrants": 1}, "max_entrants"),
        ({"max_entrants": 300_001}, "max_entrants"),
        ({"min_entrants": 10}, "min_entrants"),
        ({"starting_stack": 10**15}, "starting_stack times max_entrants"),
        ({"re_entries": 1}, "re_entries needs late_registration_levels"),
        ({"late_registration_levels": 1}, "late_registration_levels needs starts_at"),
        ({"seats": 11}, "seats"),
    ],
)
def test_a_refusal_names_the_field(changes, problem):
    with refused(Reason.INVALID_FIELD, problem):
        config.complete(terms(**changes), scheduled=False)


def test_a_field_may_be_larger_than_the_record():
    assert config.complete(terms(max_entrants=253_693), scheduled=False).min_entrants == 2


@pytest.mark.parametrize(("starts_at_ms", "problem"), [(999, "in the past"), (10**12, "a year")])
def test_a_start_is_within_the_next_year(starts_at_ms, problem):
    with refused(Reason.INVALID_FIELD, problem):
        config.check_start(starts_at_ms, now_ms=1000)


@pytest.mark.parametrize(
    ("schedule", "problem"),
    [
        ({"time_zone": "Athens", "times": ["20:30"]}, "time_zone"),
        ({"time_zone": "UTC", "times": ["8:30 pm"]}, "times"),
        ({"time_zone": "UTC"}, "times"),
        ({"time_zone": "UTC", "times": ["20:30"], "weekdays": [0]}, "weekdays"),
    ],
)
def test_a_bad_schedule_is_refused(schedule, problem):
    with refused(Reason.INVALID_FIELD, problem):
        templates.complete(
            TournamentTemplate(template_id="a", config=terms(), schedule=schedule), None
        )


def unix_ms(time):
    return int(datetime.fromisoformat(f"{time}Z").timestamp()) * 1000


@pytest.mark.parametrize(
    ("time", "weekdays", "now", "starts"),
    [
        ("20:30", [], "2027-03-27T00:00", ["2027-03-27T18:30", "2027-03-28T17:30"]),
        ("20:30", [7], "2027-03-27T00:00", ["2027-03-28T17:30"]),
        ("03:30", [7], "2027-03-27T00:00", ["2027-03-28T01:30"]),  # The clocks skip it.
        ("03:30", [7], "2027-10-30T00:00", ["2027-10-31T00:30"]),  # It comes twice.
    ],
)
def test_a_schedule_keeps_its_zones_time_when_the_clocks_change(time, weekdays, now, starts):
    schedule = TournamentSchedule(
        time_zone="Europe/Athens",
        times=[time],
        weekdays=weekdays,
        registration_ms=2 * templates.DAY_MS,
    )
    assert list(templates.open_starts_ms(schedule, unix_ms(now))) == list(map(unix_ms, starts))
