"""A deck: 52 cards and 52 salts drawn from one secret, and the leaves that promise them.

A leaf hides its card for as long as the salt is unknown, and a salt says nothing of the others.
So one card can be opened and the rest stay closed for good.
"""

import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple, Self

from greekholdem.fairness.generator import Generator
from greekholdem.fairness.hashing import digest, encode, preimage
from greekholdem.fairness.shuffle import shuffled

DECKS = 2
DECK_SIZE = 52
SECRET_BYTES = 32
SALT_BYTES = 16

# Encoded once, since every hand has 104 leaves.
_UP_TO_SALT = [
    [encode(slot, card, bytes(SALT_BYTES))[:-SALT_BYTES] for card in range(DECK_SIZE)]
    for slot in range(DECK_SIZE)
]
_SALTS = struct.Struct(f"{SALT_BYTES}s" * DECK_SIZE)


class DeckId(NamedTuple):
    table_id: str
    hand: int
    attempt: int
    deck: int


class OpenCard(NamedTuple):
    card: int
    salt: bytes


@dataclass(frozen=True, slots=True)
class Deck:
    id: DeckId
    cards: bytes = field(repr=False)
    salts: bytes = field(repr=False)

    @classmethod
    def from_secret(cls, deck_id: DeckId, secret: bytes) -> Self:
        generator = deck_generator(deck_id, secret)
        salts = generator.generate(DECK_SIZE * SALT_BYTES)
        return cls(deck_id, shuffled(DECK_SIZE, generator.stream()), salts)

    def open(self, slot: int) -> OpenCard:
        start = slot * SALT_BYTES
        return OpenCard(self.cards[slot], self.salts[start : start + SALT_BYTES])

    def leaves(self) -> tuple[bytes, ...]:
        """`leaf` of every slot, with the fields that they share hashed once."""
        shared, leaves = sha256(preimage("leaf", *self.id)), []
        for head, card, salt in zip(
            _UP_TO_SALT, self.cards, _SALTS.unpack(self.salts), strict=True
        ):
            hashed = shared.copy()
            hashed.update(head[card] + salt)
            leaves.append(hashed.digest())
        return tuple(leaves)


def new_secret() -> bytes:
    return os.urandom(SECRET_BYTES)


def deck_generator(deck_id: DeckId, secret: bytes) -> Generator:
    return Generator(secret + digest("deck-seed", *deck_id))


def leaf(deck_id: DeckId, slot: int, opened: OpenCard) -> bytes:
    return digest("leaf", *deck_id, slot, opened.card, opened.salt)


def deck_hash(leaves: Sequence[bytes]) -> bytes:
    return digest("deck", *leaves)
