"""The public cut: which sealed deck is played, and which of its slots lies at each position."""

from collections.abc import Sequence
from typing import NamedTuple

from greekholdem.fairness.deck import DECK_SIZE, DECKS
from greekholdem.fairness.generator import Generator
from greekholdem.fairness.hashing import digest
from greekholdem.fairness.shuffle import shuffled

BOARD_POSITIONS = range(20, 25)


class Cut(NamedTuple):
    deck: int
    slots: bytes  # by position

    @property
    def unplayed_deck(self) -> int:
        return 1 - self.deck


def cut(seal_hash: bytes, nonces: Sequence[bytes]) -> Cut:
    stream = Generator(digest("cut", seal_hash, *nonces)).stream()
    deck = next(stream) % DECKS
    return Cut(deck, shuffled(DECK_SIZE, stream))


def hole_positions(seat: int) -> range:
    """Seat 1 gets positions 0 and 1, and seat 10 gets 18 and 19, whoever else is dealt in."""
    return range(2 * (seat - 1), 2 * seat)
