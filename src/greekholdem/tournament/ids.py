"""An id tells what it names, so no reader needs a look-up to keep chips apart from money.

A cash table's is 16 hex digits, after a `p` if it is private. A tournament's is `t` and 16 hex
digits, and each of its tables adds a hyphen and its number.
"""

import re

PREFIX = "t"
PRIVATE_PREFIX = "p"

_TOURNAMENT = re.compile(f"{PREFIX}[0-9a-f]{{16}}")
_TABLE = re.compile(f"({_TOURNAMENT.pattern})-([1-9][0-9]{{0,8}})")
_ANY = re.compile(f"[{PRIVATE_PREFIX}{PREFIX}]?[0-9a-f]{{16}}(-[0-9]+)?")


def looks_like_one(text: str) -> bool:
    """Like a table's or a tournament's id, and so not like a name."""
    return bool(_ANY.fullmatch(text))


def is_tournament(name: str) -> bool:
    return bool(_TOURNAMENT.fullmatch(name))


def is_tournament_table(name: str) -> bool:
    return bool(_TABLE.fullmatch(name))


def is_cash(name: str) -> bool:
    """False for a tournament, and for each of its tables."""
    return not _TOURNAMENT.match(name)


def is_private(name: str) -> bool:
    return name.startswith(PRIVATE_PREFIX)


def table_id(tournament_id: str, number: int) -> str:
    return f"{tournament_id}-{number}"


def tournament_of(table_id: str) -> str:
    """Empty for a cash table."""
    found = _TABLE.fullmatch(table_id)
    return found[1] if found else ""


def number_of(table_id: str) -> int:
    """Of a tournament's table."""
    return int(table_id.rpartition("-")[2])
