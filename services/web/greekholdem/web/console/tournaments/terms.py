"""The fields that state a tournament's terms."""

import re
from collections.abc import Iterator
from copy import copy
from typing import Any, ClassVar

from greekholdem.frontend.v1 import preview_pb2
from greekholdem.frontend.v1.preview_pb2_grpc import PreviewServiceStub
from greekholdem.money import money
from greekholdem.runtime.fields import MAX_AMOUNT
from greekholdem.tournament.prizes import pool_of, prizes_of
from greekholdem.v1.tournament_pb2 import TournamentTemplate
from greekholdem.v1.tournament_terms_pb2 import BlindLevel, TournamentConfig
from greekholdem.web.console import figures
from greekholdem.web.console.forms.actions import Action
from greekholdem.web.console.forms.fields import (
    MAX_COUNT,
    Amount,
    Chips,
    Choice,
    Count,
    Currency,
    Duration,
    Fields,
    Lines,
    Text,
    named,
)
from greekholdem.web.console.forms.numbers import read_number, write_number
from greekholdem.web.console.tables.terms import STRUCTURES
from greekholdem.wire.words import duration

_WHOLE_BPS = 10_000
_HUNDREDTH_OF_A_MINUTE_MS = 600


class _Levels(Lines):
    def read_line(self, line: str, form: Fields) -> BlindLevel:
        if len(words := line.split()) not in (3, 4):
            raise ValueError(f"a level needs three or four numbers, not {len(words)}")
        small_blind, ante, minutes, break_minutes = [*words, "0"][:4]
        level = BlindLevel(
            small_blind=_number("the small blind", small_blind, 0, MAX_AMOUNT),
            ante=_number("the ante", ante, 0, MAX_AMOUNT),
            duration_ms=_ms("the length", minutes),
            break_ms=_ms("the break", break_minutes),
        )
        if not level.duration_ms:  # The service would say so in milliseconds.
            raise ValueError("it lasts 0 minutes: its third number is the minutes")
        return level

    def write_line(self, item: BlindLevel, form: Fields) -> str:
        spans_ms = [item.duration_ms, *[item.break_ms] * bool(item.break_ms)]
        minutes = (write_number(ms // _HUNDREDTH_OF_A_MINUTE_MS, 2, trim=True) for ms in spans_ms)
        return " ".join([str(item.small_blind), str(item.ante), *minutes])

    def say(self, value: Any, form: Fields) -> str:
        return "\n".join(
            figures.blinds(x)
            + f", ante {x.ante:,}" * bool(x.ante)
            + f", for {duration(x.duration_ms)}"
            + f", then a break of {duration(x.break_ms)}" * bool(x.break_ms)
            for x in value
        )


class _Payouts(Text):
    def read(self, text: str, form: Fields) -> list[int]:
        spaced = re.search(r"\d%?[\s/]+\d", text)  # Then a comma between digits is a decimal mark.
        words = re.findall(r"\d[\d.]*(?:,\d+)?|[^\s,/%]+" if spaced else r"[^\s,/%]+", text)
        shares = [read_number(each, 2) for each in words]
        if sum(shares) != _WHOLE_BPS or min(shares) < 0:
            raise ValueError(f"must sum to 100%, not {sum(map(abs, shares)) / 100:g}%")
        return shares

    def write(self, value: Any, form: Fields) -> str:
        return " ".join(f"{bps / 100:g}%" for bps in value)


def _number(what: str, text: str, places: int, most: int) -> int:
    if not 0 <= (number := named(what, read_number, text, places)) <= most:
        raise ValueError(f"{what} is out of range")
    return number


def _ms(what: str, minutes: str) -> int:
    return _HUNDREDTH_OF_A_MINUTE_MS * _number(
        what, minutes, 2, MAX_COUNT // _HUNDREDTH_OF_A_MINUTE_MS
    )


class TournamentTerms(Action):
    sections: ClassVar = {
        "name": "Game",
        "currency": "Money",
        "min_entrants": "Field",
        "levels": "Levels and clocks",
    }
    name = Text("Name", "Players see it.")
    structure = Choice("Betting", STRUCTURES, default="no-limit")
    seats = Count("Seats at a table", default="9")
    starting_stack = Chips("Starting stack", "In chips.", required=True, default="5000")
    currency = Currency("Currency", required=True, default="EUR")
    buy_in = Amount("Buy-in", "Goes to the prize pool.")
    fee = Amount("Fee", "Goes to the house.")
    guarantee = Amount("Guarantee", "The house adds what the buy-ins lack.")
    payouts_bps = _Payouts(
        "Payouts", "Percentages, such as 50 30 20. With none, about 15% are paid."
    )
    min_entrants = Count("Fewest entries", default="2")
    max_entrants = Count("Most entries", required=True, default="9")
    late_registration_levels = Count("Late registration", "Through how many levels.")
    re_entries = Count("Re-entries", "For each player.")
    levels = _Levels(
        "Levels",
        "One to a line: the small blind, the ante, its minutes, and those of any break after it.",
        required=True,
        default="25 0 5\n50 0 5\n100 10 5 2\n200 25 5",
    )
    action_timeout_ms = Duration("Time to act", "seconds", "By default 30.")
    time_bank_ms = Duration("Time bank", "seconds", "By default the time to act.")
    disconnect_time_ms = Duration(
        "Extra time", "seconds", "If disconnected. By default the time to act."
    )
    reveal_timeout_ms = Duration("Time to cut", "seconds", "By default 3.")
    hand_pause_ms = Duration("Pause", "seconds", "Between hands. By default 3.")

    def config(self, last: TournamentConfig) -> TournamentConfig:
        """What the form has no field for stays as in `last`."""
        self.store_in(config := copy(last))
        return config

    def field_named(self, name: str) -> Any:
        return super().field_named("levels" if name == "level" else name)

    async def preview(self, template: TournamentTemplate) -> TournamentTemplate:
        method = PreviewServiceStub(self.context.api.tables).PreviewTournament
        request = preview_pb2.PreviewTournamentRequest(template=template)
        return (await self.context.call(method, request)).template


def costs(config: TournamentConfig, scheduled: bool) -> Iterator[str]:
    """What the smallest and the largest field would mean in money."""
    least = config.min_entrants if scheduled else config.max_entrants
    for entries in sorted({least, config.max_entrants}):
        pool = pool_of(entries, config.buy_in, config.fee, config.guarantee)
        first = prizes_of(pool.amount, entries, config.payouts_bps)[0]
        amount, added, won = (
            money(n, config.currency) for n in (pool.amount, pool.shortfall, first)
        )
        house = f", of which the house adds {added}" * bool(pool.shortfall)
        yield f"With {entries:,} entries the prize pool is {amount}{house}. The winner gets {won}."
