"""What a check found."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum

MAX_CLOCK_SKEW_S = 1.0


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    subject: str
    check: str
    status: Status
    detail: str


@dataclass(frozen=True)
class Subject:
    """Something that is checked, such as a database."""

    name: str

    def ok(self, check: str, detail: str) -> Finding:
        return Finding(self.name, check, Status.OK, detail)

    def warning(self, check: str, detail: str) -> Finding:
        return Finding(self.name, check, Status.WARNING, detail)

    def failed(self, check: str, detail: object) -> Finding:
        return Finding(self.name, check, Status.FAILED, str(detail))


async def check_clock(subject: Subject, read_s: Callable[[], Awaitable[float]]) -> Finding:
    """Their clock was read at some moment of the round trip, so a slow answer is no skew."""
    before_s = time.time()
    theirs_s = await read_s()
    ahead_s = theirs_s - min(max(theirs_s, before_s), time.time())
    if abs(ahead_s) <= MAX_CLOCK_SKEW_S:
        return subject.ok("clock", f"within {MAX_CLOCK_SKEW_S:g} s of this machine's")
    return subject.failed(
        "clock",
        f"{abs(ahead_s):.1f} s {'ahead of' if ahead_s > 0 else 'behind'} this machine's;"
        " deadlines and tokens need NTP on every host",
    )
