"""Where an archive is: a folder's absolute path, or `s3://BUCKET/PREFIX`."""

import re
from importlib.util import find_spec
from os.path import normpath
from typing import Annotated
from urllib.parse import unquote

from pydantic import AfterValidator

from greekholdem.runtime.errors import Reason, Refusal

MAX_CHARS = 500
NEEDS_EXTRA = "the archive needs its libraries: pip install 'greekholdem[archive]'"

_S3 = re.compile(r"s3://[a-z0-9][a-z0-9.-]+(/(?!\.\.?(/|$))[\w.=-]+)*", re.ASCII)
_FILE = re.compile("file://(localhost)?(?=/)")


def parse_location(text: str) -> str:
    """Its one spelling. The error does not repeat the text, which may hold a password."""
    if prefix := _FILE.match(text):
        text = unquote(text[prefix.end() :])
    if text.isprintable() and len(text) <= MAX_CHARS:
        if text.startswith("/"):
            return normpath("/" + text.lstrip("/"))
        if _S3.fullmatch(text.rstrip("/")):
            return text.rstrip("/")
    raise ValueError(
        "expected a folder's absolute path, or s3://BUCKET/PREFIX in letters, digits and . _ = -"
    )


def _usable(text: str) -> str:
    if not has_libraries():
        raise ValueError(NEEDS_EXTRA)
    return parse_location(text)


Location = Annotated[str, AfterValidator(_usable)]


def has_libraries() -> bool:
    return all(map(find_spec, ("obstore", "pyarrow")))


def destination(asked: str, allowed: str | None, is_deployed: bool) -> str:
    """Where a caller may have files written.

    A deployed service needs to be told. Any other folder would be on the disk of one container,
    which the rest cannot read, and which goes when that container does.
    """
    if not (asked or allowed):
        problem = "say where to archive, or set GREEKHOLDEM_ARCHIVE_URL at the servers"
        raise Refusal(Reason.INVALID_FIELD, problem)
    try:
        location = _usable(asked or allowed or "")
    except ValueError as error:
        raise Refusal(Reason.INVALID_FIELD, f"cannot archive there: {error}") from None
    if allowed and not f"{location}/".startswith(f"{allowed}/"):
        raise Refusal(Reason.INVALID_FIELD, f"the archive must be within {allowed}")
    if is_deployed and not allowed:
        problem = "set GREEKHOLDEM_ARCHIVE_URL at the table, settlement and dealer services first"
        raise Refusal(Reason.INVALID_FIELD, problem)
    return location
