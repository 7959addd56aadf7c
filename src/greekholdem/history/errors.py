"""The one way in which a hand history is refused."""

from greekholdem.history.text import printable

MAX_QUOTE_CHARS = 60


class HistoryError(Exception):
    """A file or hand that cannot be replayed. The message names the field or action, and why."""


def quoted(value: object) -> str:
    """A value from a file, short and safe enough for a one-line message."""
    text = str(value)
    if len(text) > MAX_QUOTE_CHARS:
        text = text[:MAX_QUOTE_CHARS] + "..."
    return f"'{printable(text)}'"
