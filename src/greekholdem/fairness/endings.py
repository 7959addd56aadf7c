"""The two signed ends of a seal: it is burned, or its hand is played and closed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from greekholdem.fairness.hashing import digest, numbers
from greekholdem.fairness.signing import Signer


@dataclass(frozen=True, slots=True)
class Burn:
    missing_seats: tuple[int, ...]
    blamed: bool
    key_id: str
    signature: bytes

    @classmethod
    def sign(
        cls, seal_hash: bytes, missing_seats: Sequence[int], blamed: bool, signer: Signer
    ) -> Self:
        fields = (tuple(missing_seats), blamed, signer.key_id)
        return cls(*fields, signer.sign(cls(*fields, b"").hash(seal_hash)))

    def hash(self, seal_hash: bytes) -> bytes:
        return digest("burn", seal_hash, numbers(*self.missing_seats), self.blamed, self.key_id)


@dataclass(frozen=True, slots=True)
class Closing:
    record_hash: bytes
    voided: bool
    key_id: str
    signature: bytes

    @classmethod
    def sign(cls, seal_hash: bytes, record_hash: bytes, voided: bool, signer: Signer) -> Self:
        fields = (record_hash, voided, signer.key_id)
        return cls(*fields, signer.sign(cls(*fields, b"").hash(seal_hash)))

    def hash(self, seal_hash: bytes) -> bytes:
        return digest("closing", seal_hash, self.record_hash, self.voided, self.key_id)
