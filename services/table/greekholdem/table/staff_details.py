"""Puts the details of a line of the staff log into words.

They are stored as the rest of the request in protobuf's text format, which loses nothing.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from google.protobuf import descriptor_pool, message_factory, text_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from greekholdem.money import money
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.wire.words import duration, word_for

_MONEY = frozenset({"buy_in", "fee", "guarantee", "min_buy_in", "max_buy_in", "rake_cap", "cap"})
_STAKES = frozenset({"small_blind", "big_blind", "ante"})  # in chips, in a tournament
_MOMENTS = frozenset({"starts_at_ms", "before_ms"})
_WRAPPERS = frozenset({"config", "template"})


def in_words(action: StaffAction) -> str:
    try:
        kind = descriptor_pool.Default().FindMessageTypeByName(
            f"greekholdem.v1.{action.action}Request"
        )
        request = text_format.Parse(action.details, message_factory.GetMessageClass(kind)())
        return "; ".join(_terms(request, ""))
    except (KeyError, ValueError, text_format.ParseError):
        return (
            action.details
        )  # It is in words already, or has a field or a date that we cannot read.


def _terms(message: Message, currency: str) -> Iterator[str]:
    currency = getattr(message, "currency", currency)
    for field, value in message.ListFields():
        label = field.name.removesuffix("_ms").removesuffix("_bps").replace("_", " ")
        if field.name in _WRAPPERS:
            yield from _terms(value, currency)
        elif not field.name.startswith("page_"):
            values = value if field.is_repeated else [value]
            yield f"{label}: {', '.join(_value(field, each, currency) for each in values)}"


def _value(field: FieldDescriptor, value: Any, currency: str) -> str:
    if field.message_type:
        return f"({'; '.join(_terms(value, '' if field.name == 'levels' else currency))})"
    if field.enum_type:
        return word_for(field.enum_type, value).replace("_", " ")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if field.name in _MONEY | _STAKES:
        return money(value, currency)
    if field.name in _MOMENTS:
        return f"{datetime.fromtimestamp(value // 1000, UTC):%Y-%m-%d %H:%M:%S} UTC"
    if field.name.endswith("_ms"):
        return duration(value)
    return f"{value / 100:g}%" if field.name.endswith("_bps") else str(value)
