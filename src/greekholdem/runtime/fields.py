"""Checks on the fields that every API shares. No message repeats the text that it refuses."""

import base64
import binascii
import re
from collections.abc import Sequence, Set
from functools import cache
from zoneinfo import available_timezones

from greekholdem.runtime.errors import Reason, Refusal, WrongArgument

MAX_AMOUNT = 10**15  # below 2**53, so that JavaScript holds it exactly
MAX_ID_CHARS = 128
MAX_REASON_CHARS = 500
DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 500

_CURRENCY = re.compile(r"[A-Z][A-Z0-9]{2,7}")
_POOL = re.compile(r"[a-z0-9-]{0,32}")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def check_text(field: str, value: str, max_chars: int) -> str:
    """One line of text, which may be empty."""
    if len(value) > max_chars:
        raise Refusal(Reason.INVALID_FIELD, f"{field} is longer than {max_chars} characters")
    if _CONTROL.search(value):
        raise Refusal(Reason.INVALID_FIELD, f"{field} contains a control character")
    return value


def check_id(field: str, value: str) -> str:
    if not value:
        raise Refusal(Reason.INVALID_FIELD, f"{field} is required")
    return check_text(field, value, MAX_ID_CHARS)


def check_reason(reason: str, required: bool = True) -> str:
    if not check_text("reason", reason, MAX_REASON_CHARS).strip() and required:
        raise Refusal(Reason.INVALID_FIELD, "reason is required")
    return reason


def check_currency(value: str) -> str:
    if not _CURRENCY.fullmatch(value):
        raise Refusal(
            Reason.INVALID_FIELD, "currency must be an upper-case code of 3 to 8 characters: EUR"
        )
    return value


def check_currency_taken(currency: str, taken: Set[str] | None) -> None:
    """None stands for any currency."""
    if taken is not None and currency not in taken:
        problem = f"this room takes {', '.join(sorted(taken))}, not {currency}"
        raise Refusal(Reason.CURRENCY_MISMATCH, problem)


def check_pool(field: str, value: str) -> str:
    """A jackpot's name, which may be empty."""
    if not _POOL.fullmatch(value):
        problem = f"{field} must be up to 32 lower-case letters, digits and hyphens"
        raise Refusal(Reason.INVALID_FIELD, problem)
    return value


def check_whole(field: str, value: int) -> int:
    """For an argument of the SDK, which protobuf would refuse without naming it."""
    if not _is_integer(value):
        problem = f"{field} must be a whole number, not {type(value).__name__}"
        raise WrongArgument(Reason.INVALID_FIELD, problem)
    return value


def check_minor_units(field: str, value: int) -> int:
    if not _is_integer(value):
        problem = f"{field} must be a whole number of minor units: write 0.50 as 50"
        raise WrongArgument(Reason.INVALID_AMOUNT, problem)
    return value


def _is_integer(value: object) -> bool:
    return hasattr(value, "__index__") and not isinstance(value, bool)


def check_amount(field: str, value: int, least: int = 1) -> int:
    if not least <= check_minor_units(field, value) <= MAX_AMOUNT:
        raise Refusal(
            Reason.INVALID_AMOUNT, f"{field} must be from {least} to {MAX_AMOUNT}, not {value}"
        )
    return value


def check_period(since_ms: int, until_ms: int) -> tuple[int, int]:
    """An end of 0 is no end."""
    until_ms = until_ms or 2**63 - 1
    if not 0 <= since_ms <= until_ms:
        raise Refusal(
            Reason.INVALID_FIELD, "since_ms and until_ms must be Unix milliseconds, in that order"
        )
    return since_ms, until_ms


def check_time_zone(name: str) -> str:
    if name not in _zone_names():
        raise Refusal(Reason.INVALID_FIELD, "time_zone must be an IANA name such as Europe/Athens")
    return name


@cache
def _zone_names() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime"})  # which differs between machines


def check_count(field: str, count: int, most: int) -> None:
    if count > most:
        raise Refusal(Reason.INVALID_FIELD, f"{field} has {count} items; the most is {most}")


def check_page_size(value: int) -> int:
    if value > MAX_PAGE_SIZE:
        raise Refusal(Reason.INVALID_FIELD, f"page_size is more than {MAX_PAGE_SIZE}")
    return value or DEFAULT_PAGE_SIZE


def page_token(position: int) -> str:
    return base64.urlsafe_b64encode(position.to_bytes(9, "big")).decode()


def next_page(found: Sequence[tuple[int, object]], size: int) -> str:
    """The token after `size` items, each with its position, of which one more has been read."""
    return page_token(found[size - 1][0]) if len(found) > size else ""


def page_position(token: str) -> int | None:
    """The position that `page_token` wrapped, or None on the first page."""
    if not token:
        return None
    try:
        position = int.from_bytes(base64.urlsafe_b64decode(token.encode()), "big")
    except binascii.Error:
        position = None
    if position is None or position >= 2**63 or page_token(position) != token:
        raise Refusal(Reason.INVALID_FIELD, "page_token is not one that this call gave out")
    return position
