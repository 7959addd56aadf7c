"""Names by which a player could pass for the house, or for a player at an anonymous table."""

import re
from collections.abc import Iterable

from greekholdem.table.names.look_alikes import skeletons

# These are refused as any word of a name.
STAFF_WORDS = (
    *("admin", "administrator", "moderator", "official", "staff", "support"),
    *("διαχειριστής", "διαχείριση", "συντονιστής", "υποστήριξη"),
)
# These only as the whole of it, since "Full House" is a fair name.
HOUSE_NAMES = (
    *("cashier", "dealer", "house", "security", "system"),
    *("ασφάλεια", "λέσχη", "ντίλερ", "σύστημα", "ταμείο"),
)

_ALIAS = re.compile(r"anon\W*[0-9a-f]{12}", re.IGNORECASE)
# A digit or a capital may stand for a letter, or may begin a new word.
_WORD_PATTERNS = tuple(map(re.compile, (r"[^\W_]+", r"[^\W\d_]+", r"[A-Z][a-z]+")))
_LONGEST_PHRASE = 4  # words


class ReservedNames:
    def __init__(self, operators_words: Iterable[str] = ()) -> None:
        self._words = _skeletons_of((*STAFF_WORDS, *operators_words))
        self._whole = self._words | _skeletons_of(HOUSE_NAMES)

    def __contains__(self, name: str) -> bool:
        """A name with nothing to read in it counts too."""
        whole = skeletons(name)
        return (
            not whole
            or not whole.isdisjoint(self._whole)
            or bool(_ALIAS.fullmatch(name))
            or not self._words.isdisjoint(_skeletons_of(_phrases(name)))
        )


def _phrases(name: str) -> set[str]:
    return {
        " ".join(words[start : start + length])
        for words in (pattern.findall(name) for pattern in _WORD_PATTERNS)
        for start in range(len(words))
        for length in range(1, _LONGEST_PHRASE + 1)
    }


def _skeletons_of(texts: Iterable[str]) -> set[str]:
    return {skeleton for text in texts for skeleton in skeletons(text)}
