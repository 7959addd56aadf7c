"""The dealing protocol, as docs/dealing.md specifies it. No I/O: `new_secret` is its one input."""

from greekholdem.fairness.cut import BOARD_POSITIONS, Cut, cut, hole_positions
from greekholdem.fairness.deck import (
    DECK_SIZE,
    DECKS,
    SALT_BYTES,
    SECRET_BYTES,
    Deck,
    DeckId,
    OpenCard,
    deck_hash,
    leaf,
    new_secret,
)
from greekholdem.fairness.endings import Burn, Closing
from greekholdem.fairness.hashing import HASH_BYTES, VERSION
from greekholdem.fairness.seal import (
    NONCE_BYTES,
    Seal,
    SealedSeat,
    check_nonces,
    check_seats,
    commitment,
    seal_decks,
    seal_hash,
)
from greekholdem.fairness.signing import PublicKeys, Signer

__all__ = [
    "BOARD_POSITIONS",
    "DECKS",
    "DECK_SIZE",
    "HASH_BYTES",
    "NONCE_BYTES",
    "SALT_BYTES",
    "SECRET_BYTES",
    "VERSION",
    "Burn",
    "Closing",
    "Cut",
    "Deck",
    "DeckId",
    "OpenCard",
    "PublicKeys",
    "Seal",
    "SealedSeat",
    "Signer",
    "check_nonces",
    "check_seats",
    "commitment",
    "cut",
    "deck_hash",
    "hole_positions",
    "leaf",
    "new_secret",
    "seal_decks",
    "seal_hash",
]
