"""The contracts' enums and durations, as people read them."""

from typing import Any

from google.protobuf.message import Message

_UNITS_MS = (("d", 86_400_000), ("h", 3_600_000), ("min", 60_000))


def word(message: Message, field: str) -> str:
    """An enum field without its prefix: LIMIT_KIND_LOSS gives "loss"."""
    enum = message.DESCRIPTOR.fields_by_name[field].enum_type
    return word_for(enum, getattr(message, field), field)


def word_for(enum: Any, number: int, unknown: str = "number") -> str:
    """`enum` is a descriptor. A newer server may send a member that it lacks."""
    if enum is None or number not in enum.values_by_number:
        return f"{unknown} {number}"
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    name: str = enum.values_by_number[number].name
    return name.removeprefix(prefix).lower()


def duration(ms: int) -> str:
    """90500 gives "1 min 30.5 s"."""
    parts = []
    for unit, size in _UNITS_MS:
        count, ms = divmod(ms, size)
        if count:
            parts.append(f"{count:,} {unit}")
    return " ".join([*parts, f"{ms / 1000:g} s"] if ms or not parts else parts)
