"""Where days begin and end."""

from datetime import datetime

import pytest

from greekholdem.runtime.errors import Refusal
from greekholdem.wallet.ledger.days import Calendar, range_ms, span_ms


@pytest.mark.parametrize(
    ("day", "zone", "start", "hours"),
    [
        pytest.param("2018-11-04", "America/Sao_Paulo", "2018-11-04T03:00Z", 23, id="no midnight"),
        pytest.param("2025-11-02", "America/Havana", "2025-11-02T04:00Z", 25, id="two midnights"),
        pytest.param("2025-10-05", "Australia/Lord_Howe", "2025-10-04T13:30Z", 23.5, id="half"),
        pytest.param("2011-12-30", "Pacific/Apia", "2011-12-30T10:00Z", 0, id="a skipped day"),
    ],
)
def test_a_day_runs_from_its_first_moment_to_the_next_days(day, zone, start, hours):
    start_ms = datetime.fromisoformat(start).timestamp() * 1000
    assert span_ms(day, zone) == (start_ms, start_ms + hours * 3_600_000)


def ms(text):
    return datetime.fromisoformat(text).timestamp() * 1000


@pytest.mark.parametrize(
    ("first", "last", "start", "end"),
    [
        ("2026-03", "", "2026-02-28T22:00Z", "2026-03-31T21:00Z"),
        ("2024-02", "2024-02", "2024-01-31T22:00Z", "2024-02-29T22:00Z"),
        ("2025-12-31", "2026-01", "2025-12-30T22:00Z", "2026-01-31T22:00Z"),
    ],
)
def test_a_range_has_all_of_its_last_day_or_month(first, last, start, end):
    assert range_ms(first, last, "Europe/Athens") == (ms(start), ms(end))


@pytest.mark.parametrize(
    ("first", "last", "problem"),
    [
        ("2026-13", "", "first_day must be"),
        ("2026-03", "03/2026", "last_day must be"),
        ("2026-03", "2026-02-28", "last_day is before"),
    ],
)
def test_a_wrong_range_is_named(first, last, problem):
    with pytest.raises(Refusal, match=problem):
        range_ms(first, last, "UTC")


@pytest.mark.parametrize(
    ("period", "end"),
    [("day", "2026-03-23T22:00Z"), ("week", "2026-03-29T21:00Z"), ("month", "2026-03-31T21:00Z")],
)
def test_a_period_that_begins_on_a_monday_ends_at_local_midnight(period, end):
    assert Calendar(period).end_ms(int(ms("2026-03-22T22:00Z")), "Europe/Athens") == ms(end)
