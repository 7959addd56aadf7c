"""When a calendar day begins and ends in a named time zone."""

import re
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_time_zone

_DATE = re.compile(r"2\d{3}-\d\d-\d\d")


def span_ms(day: str, time_zone: str) -> tuple[int, int]:
    """From its first moment to the next day's, so that days meet whatever the clocks do."""
    check_time_zone(time_zone)
    try:
        first = date.fromisoformat(day if _DATE.fullmatch(day) else "")
    except ValueError:
        problem = "date must be a day from the year 2000 on, written as 2026-03-29"
        raise Refusal(Reason.INVALID_FIELD, problem) from None
    zone = ZoneInfo(time_zone)
    return _start_ms(first, zone), _start_ms(first + timedelta(days=1), zone)


def _start_ms(day: date, zone: ZoneInfo) -> int:
    # A midnight that comes twice is taken the first time, and one that is skipped as the jump.
    return int(datetime.combine(day, time(), zone).timestamp()) * 1000
