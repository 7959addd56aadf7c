"""When two names would be taken for each other: by Unicode's TR39 skeleton, whatever the case.

No one skeleton can serve. A capital I looks like a small L, and is the same letter as a small I; a
Greek nu looks like N as a capital, and like v otherwise. So a name has up to three, and two names
are alike if they share any.

Keys are stored. A change to them, or to the library's tables, needs a migration that clears
`names.keyed_name`, so that they are made again.
"""

import unicodedata
from hashlib import blake2s

from disarm import skeleton_key

# Only the accents of Latin, Greek and Cyrillic. Other scripts' marks are vowels, or make a letter.
_ACCENTS = range(0x300, 0x370)
# Khmer and Mongolian marks that show nothing. The library drops the other invisible characters.
_INVISIBLE = (0x17B4, 0x17B5, *range(0x180B, 0x1810))
_DROPPED = dict.fromkeys((*_ACCENTS, *_INVISIBLE))
_SEPARATORS = ("P", "Z")  # punctuation and spaces, by their general category


def skeletons(name: str) -> set[str]:
    """Empty for a name of nothing but punctuation and blanks."""
    bare = unicodedata.normalize("NFKD", name).translate(_DROPPED)
    return {_skeleton(form) for form in (bare, bare.lower(), bare.upper())} - {""}


def keys(name: str) -> list[int]:
    """Its skeletons' hashes, as PostgreSQL's `bigint`."""
    digests = (blake2s(each.encode(), digest_size=8).digest() for each in skeletons(name))
    return sorted(int.from_bytes(digest, signed=True) for digest in digests)


def _skeleton(text: str) -> str:
    mapped = skeleton_key(text, digit_policy="tr39")
    kept = (each for each in mapped if not unicodedata.category(each).startswith(_SEPARATORS))
    return "".join(kept).replace("rn", "m")  # TR39 has this pair, and the library has not.
