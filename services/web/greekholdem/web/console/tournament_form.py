"""The form for a new tournament: its fields, and the terms that they state.

Each field is named as the table service names it, so either's refusal can be shown at its field.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from greekholdem.money import decimals
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_currency
from greekholdem.v1 import game_pb2 as game
from greekholdem.v1.tournament_terms_pb2 import BlindLevel, TournamentConfig


@dataclass(frozen=True)
class Field:
    label: str
    default: str = ""
    hint: str = ""


STRUCTURES = {
    "no-limit": game.STRUCTURE_NO_LIMIT,
    "pot-limit": game.STRUCTURE_POT_LIMIT,
    "limit": game.STRUCTURE_LIMIT,
    "classic": game.STRUCTURE_CLASSIC,
}
FIELDS = {
    "name": Field("Name"),
    "structure": Field("Game", "no-limit"),
    "seats": Field("Seats at a table", "9"),
    "starting_stack": Field("Starting stack", "5000", "In chips."),
    "currency": Field("Currency", "EUR"),
    "buy_in": Field("Buy-in", "10.00", "Goes to the prize pool."),
    "fee": Field("Fee", "1.00", "Goes to the house."),
    "guarantee": Field("Guarantee", "", "The house adds what the buy-ins lack."),
    "starts_at": Field("Start", "", "With none, it starts when it is full."),
    "time_zone": Field("Time zone", "UTC", "Such as Europe/Athens."),
    "min_entrants": Field("Fewest entries", "2"),
    "max_entrants": Field("Most entries", "9"),
    "late_registration_levels": Field("Late registration", "", "Through how many levels."),
    "re_entries": Field("Re-entries", "", "For each player."),
    "payouts_bps": Field(
        "Payouts", "", "Percentages, such as 50 30 20. With none, about 15% of the field is paid."
    ),
    "levels": Field(
        "Levels",
        "25 0 5\n50 0 5\n100 10 5 2\n200 25 5",
        "One to a line: the small blind, the ante, its minutes, and those of any break after it.",
    ),
}

_COUNTS = ("seats", "min_entrants", "max_entrants", "late_registration_levels", "re_entries")
_MONEY = ("buy_in", "fee", "guarantee")
_FIELD_NAME = re.compile(rf"\b({'|'.join(FIELDS)}|level)\b")
_MAX_COUNT, _MAX_AMOUNT = 2**32 - 1, 2**63 - 1  # What the contract holds. The service says more.
_WHOLE_BPS = 10_000


def read_config(form: Mapping[str, str]) -> TournamentConfig:
    given = {name: form.get(name, "").strip() for name in FIELDS}
    if given["structure"] not in STRUCTURES:
        raise _invalid(f"structure must be one of {', '.join(STRUCTURES)}")
    config = TournamentConfig(
        name=given["name"],
        currency=check_currency(given["currency"].upper()),
        structure=STRUCTURES[given["structure"]],
        starting_stack=_number("starting_stack", given["starting_stack"], most=_MAX_AMOUNT),
        starts_at_ms=_start_ms(given["starts_at"], given["time_zone"]),
        payouts_bps=_payouts(given["payouts_bps"]),
    )
    for name in _COUNTS:
        setattr(config, name, _number(name, given[name]))
    for name in _MONEY:
        setattr(config, name, _number(name, given[name], decimals(config.currency), _MAX_AMOUNT))
    lines = filter(None, map(str.split, given["levels"].splitlines()))
    config.levels.extend(_level(number, words) for number, words in enumerate(lines, 1))
    return config


def explain(refusal: Refusal) -> tuple[str, str]:
    """The field that a refusal is about, if any, and its message in the form's own words."""
    if not (named := _FIELD_NAME.search(refusal.message)):
        return "", refusal.message

    def label(name: re.Match[str]) -> str:
        return f"“{FIELDS[name[0]].label}”" if name[0] in FIELDS else name[0].replace("_", " ")

    field = "levels" if named[0] == "level" else named[0]
    return field, re.sub(r"^[a-z_]+|\b[a-z]+(?:_[a-z]+)+", label, refusal.message)


def _number(what: str, text: str, places: int = 0, most: int = _MAX_COUNT) -> int:
    """In units of its last decimal place. Nothing at all is 0."""
    parts = re.fullmatch(r"([0-9]{1,20})(?:\.([0-9]+))?", text or "0")
    if not parts or len(parts[2] or "") > places:
        kind = (
            f"a number with at most {places} digits after a point" if places else "a whole number"
        )
        raise _invalid(f"{what} must be {kind}")
    if (number := int(parts[1] + (parts[2] or "").ljust(places, "0"))) > most:
        raise _invalid(f"{what} is too large")
    return number


def _level(number: int, words: list[str]) -> BlindLevel:
    if len(words) not in (3, 4):
        raise _invalid(f"level {number} needs three or four numbers, not {len(words)}")
    small_blind, ante, minutes, break_minutes = [*words, "0"][:4]

    def ms(what: str, text: str) -> int:
        return 600 * _number(f"the {what} of level {number}", text, 2, _MAX_COUNT // 600)

    if not (duration_ms := ms("length", minutes)):  # The service would say so in milliseconds.
        raise _invalid(f"level {number} lasts 0 minutes: its third number is the minutes")
    return BlindLevel(
        small_blind=_number(f"small_blind of level {number}", small_blind, most=_MAX_AMOUNT),
        ante=_number(f"ante of level {number}", ante, most=_MAX_AMOUNT),
        duration_ms=duration_ms,
        break_ms=ms("break", break_minutes),
    )


def _payouts(text: str) -> list[int]:
    if re.search(r"\d,\d", text) and re.search(r"\d%?[\s/]+\d", text):
        raise _invalid("payouts_bps needs a point in a fraction, as in 62.5 37.5, not a comma")
    shares = [_number("payouts_bps", word, 2) for word in re.findall(r"[^\s,/%]+", text)]
    if shares and sum(shares) != _WHOLE_BPS:  # The service would say so in hundredths of a percent.
        raise _invalid(f"payouts_bps must sum to 100%, not {sum(shares) / 100:g}%")
    return shares


def _start_ms(text: str, zone_name: str) -> int:
    if not text:
        return 0
    try:
        zone = ZoneInfo(zone_name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise _invalid("time_zone must be a name such as Europe/Athens, or UTC") from None
    try:
        start = datetime.strptime(text, "%Y-%m-%dT%H:%M").replace(tzinfo=zone)
    except ValueError:
        raise _invalid("starts_at must be a date and a time") from None
    if start.utcoffset() != start.replace(fold=1).utcoffset():
        raise _invalid("starts_at comes twice or never in that zone, for its clocks change then")
    return max(1, int(start.timestamp()) * 1000)  # 0 would make it a sit-and-go.


def _invalid(problem: str) -> Refusal:
    return Refusal(Reason.INVALID_FIELD, problem)
