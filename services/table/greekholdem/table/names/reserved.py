"""Names by which a player could pass for the house, or for a player at an anonymous table."""

import re
from collections.abc import Iterable
from string import digits

from greekholdem.table.names.look_alikes import skeletons

# These are refused as any word of a name.
STAFF_WORDS = (
    *("admin", "administrator", "cashier", "moderator", "official", "security", "staff", "support"),
    *("ασφάλεια", "διαχειριστής", "διαχείριση", "συντονιστής", "ταμείο", "υποστήριξη"),
)
# These only as the whole of it, or with a number, since "Full House" is a fair name.
HOUSE_NAMES = ("dealer", "house", "system", "you", "εσύ", "λέσχη", "ντίλερ", "σύστημα")

_ALIAS = re.compile(r"anon\W*[0-9a-f]{12}", re.IGNORECASE)
# A digit or a capital may stand for a letter, or may begin a new word.
_WORD_PATTERNS = tuple(map(re.compile, (r"[^\W_]+", r"[^\W\d_]+")))
_LONGEST_PHRASE = 4  # words


class ReservedNames:
    def __init__(self, operators_words: Iterable[str] = ()) -> None:
        self._words = _skeletons_of(
            word + end
            for word in (*STAFF_WORDS, *operators_words)
            if word.strip()
            for end in ("", "team")
        )
        self._whole = self._words | _skeletons_of(HOUSE_NAMES)

    def __contains__(self, name: str) -> bool:
        """A name with nothing to read in it counts too."""
        whole = skeletons(name)
        return (
            not whole
            or not self._whole.isdisjoint(whole | skeletons(name.rstrip(digits)))
            or bool(_ALIAS.fullmatch(name))
            or not self._words.isdisjoint(_skeletons_of(_phrases(name)))
        )


def _phrases(name: str) -> set[str]:
    parted = "".join(f" {letter}" if letter.isupper() else letter for letter in name)
    return {
        " ".join(words[start : start + length])
        for words in (each.findall(text) for each in _WORD_PATTERNS for text in (name, parted))
        for start in range(len(words))
        for length in range(1, _LONGEST_PHRASE + 1)
    }


def _skeletons_of(texts: Iterable[str]) -> set[str]:
    return {skeleton for text in texts for skeleton in skeletons(text)}
