"""Amounts, measurements, times and the contracts' enums, as staff read them."""

from datetime import UTC, datetime
from typing import Any

from google.protobuf.message import Message

from greekholdem.money import figure
from greekholdem.v1.game_pb2 import Category, Structure, TableConfig, TableStatus
from greekholdem.v1.tournament_pb2 import EntryStatus, Tournament, TournamentProgress
from greekholdem.v1.tournament_terms_pb2 import BlindLevel, CancelPayment, TournamentStatus
from greekholdem.web.console.monitoring.panels import Unit
from greekholdem.wire import words as wire_words

_SCALES: dict[Unit, tuple[tuple[float, str], ...]] = {
    Unit.COUNT: ((1, ""),),
    Unit.SECONDS: ((86_400, " d"), (3600, " h"), (60, " min"), (1, " s"), (1e-3, " ms")),
    Unit.RATIO: ((0.01, "%"),),
    Unit.BYTES: ((1e9, " GB"), (1e6, " MB")),
}


def money(amount: int, currency: str, signed: bool = False) -> str:
    return figure(amount, currency, signed).replace("-", "\N{MINUS SIGN}")


def unit_of(currency: str) -> str:
    """A tournament's table has no currency."""
    return currency or "chips"


def amount(minor: int, currency: str) -> str:
    return f"{money(minor, currency)} {unit_of(currency)}"


def count(number: int) -> str:
    return f"{number:,}"


def blinds(level: BlindLevel) -> str:
    return f"{level.small_blind:,}/{2 * level.small_blind:,}"


def minutes(ms: int) -> str:
    return "{}:{:02}".format(*divmod(-(-ms // 1000), 60))


def scale(value: float, unit: Unit) -> tuple[float, str]:
    """The largest multiple of the unit that the value reaches, and its symbol."""
    return next((each for each in _SCALES[unit] if value >= each[0]), _SCALES[unit][-1])


def measure(value: float | None, unit: Unit) -> str:
    if value is None:
        return "\N{EN DASH}"
    if unit is Unit.SECONDS and round(value, 1) >= 60:
        return _long_duration(value)
    size, symbol = scale(value or 1, unit)
    value /= size
    return (f"{value:,.0f}" if value >= 100 else f"{round(value, 3):.3g}") + symbol


def _long_duration(seconds: float) -> str:
    """In its two largest units, each whole: "1 min 8 s", "2 h", "3 d 4 h"."""
    whole, units = round(seconds), _SCALES[Unit.SECONDS]
    place = units.index(scale(whole, Unit.SECONDS))
    (large, large_symbol), (small, small_symbol) = units[place : place + 2]
    first, rest = f"{whole // large:,.0f}{large_symbol}", whole % large // small
    return f"{first} {rest:.0f}{small_symbol}" if rest else first


def moment(at_ms: int, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    return datetime.fromtimestamp(at_ms / 1000, UTC).strftime(form)


def status(value: TableStatus.ValueType) -> str:
    return _words(TableStatus, value)


def structure(value: Structure.ValueType) -> str:
    return _words(Structure, value).replace(" ", "-")


def game(config: TableConfig) -> str:
    blinds = (
        f"{money(config.small_blind, config.currency)}/{amount(config.big_blind, config.currency)}"
    )
    return f"{structure(config.structure).capitalize()} · {blinds}"


def category(value: Category.ValueType) -> str:
    return _words(Category, value)


def word(message: Message, field: str) -> str:
    return wire_words.word(message, field).replace("_", " ")


def exact_time(at_ms: int) -> str:
    return f"{moment(at_ms - at_ms % 1000, '%H:%M:%S')}.{at_ms % 1000:03}"


def start(tournament: Tournament) -> str:
    at_ms = tournament.progress.started_at_ms or tournament.config.starts_at_ms
    return moment(at_ms, "%Y-%m-%d %H:%M") if at_ms else "when full"


def stage(progress: TournamentProgress) -> str:
    word = _words(TournamentStatus, progress.status)
    if progress.ended_at_ms or progress.cancel_payment:
        return word
    finer = {
        "paused": progress.paused,
        "on a break": progress.clock.on_break,
        "hand for hand": progress.hand_for_hand,
        "late registration": bool(progress.started_at_ms) and progress.registration_open,
    }
    return next((each for each, holds in finer.items() if holds), word)


def payment(value: CancelPayment.ValueType) -> str:
    words = _words(CancelPayment, value)
    return words.replace(" ", "-")


def entry(value: EntryStatus.ValueType) -> str:
    return _words(EntryStatus, value)


def _words(enum: Any, value: int) -> str:
    """During an upgrade, a service may send a member that is newer than we are."""
    known = value in enum.values()
    return wire_words.word_for(enum.DESCRIPTOR, value).replace("_", " ") if known else "unknown"
