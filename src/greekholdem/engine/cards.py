"""Cards as integers: rank * 4 + suit, from the deuce of clubs (0) to the ace of spades (51)."""

from typing import TypeAlias

Card: TypeAlias = int

RANKS = "23456789TJQKA"
SUITS = "cdhs"
DECK = range(len(RANKS) * len(SUITS))

_TEXTS = {card: RANKS[card // 4] + SUITS[card % 4] for card in DECK}
_CARDS = {text.lower(): card for card, text in _TEXTS.items()}


def card_text(card: Card) -> str:
    """The card's two-letter name, such as ``Ah``."""
    try:
        return _TEXTS[card]
    except KeyError:
        raise ValueError(f"{card!r} is not a card: cards are 0 to 51") from None


def parse_card(text: str) -> Card:
    """The card that ``text`` names, in either letter case, with ``10`` or ``T`` for a ten."""
    try:
        return _CARDS[text.lower().replace("10", "t")]
    except KeyError:
        raise ValueError(
            f"{text!r} is not a card: write a rank of {RANKS} and a suit of {SUITS}"
        ) from None
