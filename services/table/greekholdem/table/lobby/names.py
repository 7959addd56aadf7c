"""A table's name as a search and a sort see it: without case or accents."""

import re
import unicodedata
from functools import lru_cache

NAMES_REMEMBERED = 1024  # A template's tables share one.

# Only the accents of Latin, Greek and Cyrillic. Other scripts' marks are vowels, or make a letter.
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
# Unicode does not split these into a letter and an accent.
_PLAIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "\u2019": "'"}
)
_NUMBER = re.compile("[0-9]+")


@lru_cache(NAMES_REMEMBERED)
def folded(name: str) -> str:
    """The accents go first, since folding the case makes a letter of an iota subscript."""
    bare = unicodedata.normalize("NFKD", name).translate(_ACCENTS)
    return " ".join(bare.casefold().translate(_PLAIN).split())


def sort_key(folded_name: str) -> str:
    """Puts "table 2" before "table 10"."""

    def with_length(number: re.Match[str]) -> str:
        digits = number[0].lstrip("0")
        return f"{len(digits):03}{digits}"

    return _NUMBER.sub(with_length, folded_name)
