"""Seat draws. All of a tournament's come from one seed, to which the dealer commits in advance."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from greekholdem.fairness.generator import Generator
from greekholdem.fairness.hashing import digest

SEED_BYTES = 32
REQUEST_BYTES = 256
NUMBER_BYTES = 4

T = TypeVar("T")


def commitment(tournament_id: str, seed: bytes) -> bytes:
    return digest("seat-seed", tournament_id, seed)


def signed_hash(tournament_id: str, committed: bytes) -> bytes:
    """What the dealer signs."""
    return digest("seat-commitment", tournament_id, committed)


def draw(seed: bytes, number: int, offered: Sequence[T], count: int) -> list[T]:
    """The first `count` of a Fisher-Yates shuffle of `offered`, with rejection sampling."""
    if not 0 <= count <= len(offered):
        raise ValueError(f"{count} seats cannot be drawn from {len(offered)}")
    order, numbers = list(offered), _numbers(Generator(digest("seat-draw", seed, number)))
    for at in range(count):
        choices = len(order) - at
        limit = 256**NUMBER_BYTES // choices * choices
        while (drawn := next(numbers)) >= limit:
            pass
        chosen = at + drawn % choices
        order[at], order[chosen] = order[chosen], order[at]
    return order[:count]


def _numbers(generator: Generator) -> Iterator[int]:
    while block := generator.generate(REQUEST_BYTES):
        for at in range(0, REQUEST_BYTES, NUMBER_BYTES):
            yield int.from_bytes(block[at : at + NUMBER_BYTES], "big")
