"""The contracts' enum values, as callers of the SDK name them."""

from typing import Any

from greekholdem.runtime.errors import Reason, Refusal


def named(enum: Any, argument: str, word: str) -> Any:
    """For `LimitKind`, "loss" gives LIMIT_KIND_LOSS."""
    unspecified, *names = enum.keys()
    prefix = unspecified.removesuffix("UNSPECIFIED")
    known = {name.removeprefix(prefix).lower(): enum.Value(name) for name in names}
    if word.lower() not in known:
        raise Refusal(Reason.INVALID_FIELD, f"{argument} must be one of {', '.join(known)}")
    return known[word.lower()]
