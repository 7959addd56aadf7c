"""A file's amounts, which may have cents, as the integers that the engine plays with."""

from decimal import Decimal
from typing import TypeAlias

from greekholdem.history.errors import HistoryError, quoted

MAX_AMOUNT = 2**63 - 1
# Up to here, a JSON number holds every cent exactly.
MAX_TOTAL_WITH_CENTS = 10**13
CENT_DECIMALS = 2
# What our exports give as `_amounts`.
MINOR_UNITS = "minor units"
CHIPS = "chips"
# Stands for a stack that the file does not know. No hand's bets come near half of it.
UNKNOWN_STACK = 2**100

Amount: TypeAlias = int | Decimal

_CENT = Decimal(1).scaleb(-CENT_DECIMALS)
# Programs that count in floats write 0.30000000000000004.
_FLOAT_NOISE = Decimal("1e-8")


def is_unknown(value: object) -> bool:
    """PHH writes an unknown stack as `inf`."""
    return isinstance(value, Decimal) and value.is_infinite() and value > 0


def known(chips: int | None) -> int | None:
    """None for an amount that depends on an unknown stack."""
    return None if chips is None or chips > UNKNOWN_STACK // 2 else chips


def read_number(value: object, what: str) -> Amount:
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        raise HistoryError(f"{what} must be a number, not {_kind(value)}")
    if isinstance(value, Decimal) and not value.is_finite():
        raise HistoryError(f"{what} must be a finite number, not {value}")
    if value < 0:
        raise HistoryError(f"{what} cannot be negative")
    if value > MAX_AMOUNT:
        raise HistoryError(f"{what} is above the limit of {MAX_AMOUNT}")
    if isinstance(value, int):
        return value
    cents = value.quantize(_CENT)
    if abs(value - cents) > _FLOAT_NOISE:
        return value
    return int(cents) if cents == int(cents) else cents


def read_amount(value: object, what: str) -> Amount:
    """An int if `value` is whole, and otherwise a Decimal of whole cents."""
    amount = read_number(value, what)
    if isinstance(amount, Decimal) and amount % _CENT:
        raise HistoryError(f"{what} has more than two decimal places: {quoted(value)}")
    return amount


def _kind(value: object) -> str:
    if isinstance(value, str):
        return f"the text {quoted(value)}"
    return "a list or table" if isinstance(value, list | dict) else quoted(value)
