"""Output of the production dealing code, on tables that exist nowhere else."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import TypeAlias

from greekholdem.fairness import Cut, Deck, DeckId, cut, new_secret
from greekholdem.fairness.deck import deck_generator
from greekholdem.fairness.generator import MAX_REQUEST_BYTES

Secrets: TypeAlias = Callable[[], bytes]


def decks(secrets: Secrets = new_secret) -> Iterator[bytes]:
    """The cards of one secret shuffle after another, by slot."""
    return (Deck.from_secret(deck_id, secrets()).cards for deck_id in _deck_ids())


def cuts(secrets: Secrets = new_secret) -> Iterator[Cut]:
    """Each from a random seal hash and one random nonce."""
    return (cut(secrets(), [secrets()]) for _ in count())


def raw_blocks() -> Iterator[bytes]:
    """Each block is the first request of a generator that is seeded as a deck's is."""
    for deck_id in _deck_ids():
        yield deck_generator(deck_id, new_secret()).generate(MAX_REQUEST_BYTES)


def _deck_ids() -> Iterator[DeckId]:
    return (DeckId("lab", hand, 1, 0) for hand in count(1))
