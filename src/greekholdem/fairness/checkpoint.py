"""A checkpoint: the dealer's signature over the newest seal of every table."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256

from greekholdem.fairness.hashing import encode, preimage


@dataclass(frozen=True, slots=True)
class Head:
    table_id: str
    hand: int
    attempt: int
    seal_hash: bytes


@dataclass(frozen=True, slots=True)
class Checkpoint:
    time_ms: int
    heads: tuple[Head, ...]
    key_id: str
    signature: bytes

    def hash(self) -> bytes:
        hasher = CheckpointHasher(self.time_ms, self.key_id)
        hasher.add(self.heads)
        return hasher.hash()


class CheckpointHasher:
    """Takes the heads a few at a time, so that the dealer never holds them all."""

    def __init__(self, time_ms: int, key_id: str) -> None:
        self._hasher = sha256(preimage("checkpoint", time_ms, key_id))

    def add(self, heads: Iterable[Head]) -> None:
        for head in heads:
            self._hasher.update(encode(head.table_id, head.hand, head.attempt, head.seal_hash))

    def hash(self) -> bytes:
        return self._hasher.digest()
