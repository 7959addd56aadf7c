"""The filters that the finance pages share."""

import re
from datetime import UTC, datetime

from greekholdem.runtime.errors import Refusal
from greekholdem.v1 import lobby_pb2
from greekholdem.v1.lobby_pb2_grpc import LobbyServiceStub
from greekholdem.web.console.context import StaffContext, or_refusal
from greekholdem.web.console.forms.fields import (
    Filters,
    Text,
    TimeZone,
)


class Days(Filters):
    first = Text("Day or month", "Such as 2026-03-29, or 2026-03.", required=True)
    last = Text("Through", "Another, for a longer period.")
    time_zone = TimeZone()

    @property
    def days(self) -> tuple[str, str, str]:
        return self.first.value, self.last.value or "", self.time_zone.value

    @staticmethod
    def in_own_words(message: str) -> str:
        """The wallet names its request's fields."""
        message = re.sub(r"^(date|first_day)\b|(?<=before )first_day", "“Day or month”", message)
        return re.sub(r"^last_day\b", "“Through”", message)


def today(form: str = "%Y-%m-%d") -> str:
    return datetime.now(UTC).strftime(form)


async def usual_currency(context: StaffContext) -> str:
    """That of the oldest open table. No call lists the room's currencies."""
    method, first = (
        LobbyServiceStub(context.api.tables).ListTables,
        lobby_pb2.ListTablesRequest(page_size=1),
    )
    found = await or_refusal(context.call(method, first))
    return (
        "EUR" if isinstance(found, Refusal) or not found.tables else found.tables[0].config.currency
    )
