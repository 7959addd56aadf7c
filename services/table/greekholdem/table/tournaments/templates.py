"""What a tournament template may hold, and when its tournaments start."""

import re
from collections.abc import Iterator
from copy import copy
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_count, check_id, check_time_zone
from greekholdem.table.game.config import within
from greekholdem.table.game.director import config
from greekholdem.v1.tournament_pb2 import TournamentSchedule, TournamentTemplate

DAY_MS = 24 * 3_600_000
MIN_REGISTRATION_MS = 10_000
MAX_REGISTRATION_MS = 31 * DAY_MS
MAX_TIMES = 96

_TIME = re.compile(r"([01][0-9]|2[0-3]):[0-5][0-9]")


def complete(asked: TournamentTemplate, last: TournamentTemplate | None) -> TournamentTemplate:
    """With its defaults filled in. Refuses one that could not be followed."""
    check_id("template_id", asked.template_id)
    if asked.retired and not asked.HasField("config"):
        if last is None:
            raise Refusal(Reason.NOT_FOUND, "no tournament template has that id")
        template = copy(last)
        template.retired = True
        return template
    if asked.config.starts_at_ms:
        raise Refusal(Reason.INVALID_FIELD, "a template has no starts_at: give it a schedule")
    template, scheduled = copy(asked), asked.HasField("schedule")
    template.config.CopyFrom(config.complete(asked.config, scheduled))
    template.config.template_id = asked.template_id
    if scheduled:
        _complete_schedule(template.schedule)
    return template


def open_starts_ms(schedule: TournamentSchedule, now_ms: int) -> Iterator[int]:
    """The starts whose registration is open, earliest first.

    A time that the clocks skip is taken an hour later, and one that comes twice the first time.
    """
    zone = ZoneInfo(schedule.time_zone)
    today = datetime.fromtimestamp(now_ms / 1000, zone).date()
    for ahead in range(schedule.registration_ms // DAY_MS + 3):
        day = today + timedelta(days=ahead)
        for hour in schedule.times if day.isoweekday() in (schedule.weekdays or range(8)) else ():
            start_ms = int(datetime.combine(day, time.fromisoformat(hour), zone).timestamp()) * 1000
            if now_ms < start_ms <= now_ms + schedule.registration_ms:
                yield start_ms


def _complete_schedule(schedule: TournamentSchedule) -> None:
    check_time_zone(schedule.time_zone)
    check_count("times", len(schedule.times), MAX_TIMES)
    if not schedule.times or not all(map(_TIME.fullmatch, schedule.times)):
        raise Refusal(
            Reason.INVALID_FIELD, 'times must be one or more times of day, such as "20:30"'
        )
    schedule.times[:] = sorted(set(schedule.times))
    schedule.weekdays[:] = sorted({within("weekdays", day, 1, 7) for day in schedule.weekdays})
    schedule.registration_ms = within(
        "registration_ms",
        schedule.registration_ms or DAY_MS,
        MIN_REGISTRATION_MS,
        MAX_REGISTRATION_MS,
    )
