"""When days, weeks and months begin and end in a named time zone."""

import re
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_time_zone

_DATE = re.compile(r"2\d{3}-\d\d-\d\d")
_MONTH = re.compile(r"2\d{3}-\d\d")


class Calendar(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"

    def following(self, day: date) -> date:
        """The first day of the next one."""
        if self is Calendar.MONTH:
            return (day.replace(day=1) + timedelta(days=31)).replace(day=1)
        return day + timedelta(days=7 - day.weekday() if self is Calendar.WEEK else 1)

    def end_ms(self, at_ms: int, time_zone: str) -> int:
        """The end of the one in which that moment lies."""
        zone = ZoneInfo(check_time_zone(time_zone))
        return _start_ms(self.following(datetime.fromtimestamp(at_ms // 1000, zone).date()), zone)


def span_ms(day: str, time_zone: str) -> tuple[int, int]:
    """From its first moment to the next day's, so that days meet whatever the clocks do."""
    if _MONTH.fullmatch(day):
        return range_ms(day, day, time_zone)
    zone = ZoneInfo(check_time_zone(time_zone))
    first = _read(day, "date must be a day from the year 2000 on, written as 2026-03-29")
    return _start_ms(first, zone), _start_ms(Calendar.DAY.following(first), zone)


def range_ms(first: str, last: str, time_zone: str) -> tuple[int, int]:
    """From the start of one day or month to the end of another."""
    zone = ZoneInfo(check_time_zone(time_zone))
    (start, _), (_, end) = _days("first_day", first), _days("last_day", last or first)
    if end <= start:
        raise Refusal(Reason.INVALID_FIELD, "last_day is before first_day")
    return _start_ms(start, zone), _start_ms(end, zone)


def _days(field: str, text: str) -> tuple[date, date]:
    """Its first day, and the one after its last."""
    unit, day = (Calendar.MONTH, f"{text}-01") if _MONTH.fullmatch(text) else (Calendar.DAY, text)
    first = _read(day, f"{field} must be a day such as 2026-03-29, or a month such as 2026-03")
    return first, unit.following(first)


def _read(day: str, problem: str) -> date:
    try:
        return date.fromisoformat(day if _DATE.fullmatch(day) else "")
    except ValueError:
        raise Refusal(Reason.INVALID_FIELD, problem) from None


def _start_ms(day: date, zone: ZoneInfo) -> int:
    # A midnight that comes twice is taken the first time, and one that is skipped as the jump.
    return int(datetime.combine(day, time(), zone).timestamp()) * 1000
