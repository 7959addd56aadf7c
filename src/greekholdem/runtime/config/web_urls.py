"""The addresses that a service may call over HTTP."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from greekholdem.runtime.config.settings import is_loopback


def is_local(url: str) -> bool:
    return is_loopback(f"{urlsplit(url).hostname}:0")


def check(url: str) -> str:
    """A password is refused, since libraries quote a URL in their complaints."""
    with suppress(ValueError):
        parts = urlsplit(url)
        safe = parts.scheme == "https" or (parts.scheme == "http" and is_local(url))
        named = parts.hostname and parts.port != 0 and "@" not in parts.netloc
        if named and safe and re.fullmatch("[!-~]+", url):
            return url
    raise ValueError(
        "must be an https:// address, or http:// on loopback, with no password or space in it"
    )
