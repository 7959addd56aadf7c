"""Reads what a browser's form has posted."""

import re
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import parse_qsl

from starlette.requests import Request

from greekholdem.runtime.errors import Reason, Refusal

MAX_FORM_BYTES = 32 * 1024
MAX_FORM_FIELDS = 100

_Value = TypeVar("_Value")


async def read_form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise Refusal(Reason.INVALID_FIELD, f"a form has at most {MAX_FORM_BYTES} bytes")
    try:
        return dict(parse_qsl(body.decode(), True, errors="strict", max_num_fields=MAX_FORM_FIELDS))
    except ValueError:
        raise Refusal(Reason.INVALID_FIELD, "the form cannot be read") from None


def whole_number(fields: Mapping[str, str], name: str, default: int | None = None) -> int:
    """From a form, a query or a path. It fits any 64-bit field of the contracts."""
    text = fields.get(name, "")
    if not text and default is not None:
        return default
    if not re.fullmatch("[0-9]{1,18}", text):
        raise Refusal(Reason.INVALID_FIELD, f"{name} must be a number")
    return int(text)


def enum_value(fields: Mapping[str, str], name: str, choices: list[tuple[str, _Value]]) -> _Value:
    """`choices` are an enum's items. The default is the first, which means none."""
    values, (default, *others) = dict(choices), [key for key, _ in choices]
    if (text := fields.get(name) or default) not in values:
        raise Refusal(Reason.INVALID_FIELD, f"{name} must be one of {', '.join(others)}")
    return values[text]
