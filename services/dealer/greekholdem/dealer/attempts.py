"""An attempt at a hand, as the dealer keeps it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from greekholdem.fairness import NONCE_BYTES, Burn, Closing, Seal
from greekholdem.v1 import dealing_pb2
from greekholdem.wire.seals import seal_from_proto

HandKey: TypeAlias = tuple[str, int]

MAX_HAND = 2**53 - 1  # the most that a receipt's JSON holds exactly in every language


class AttemptKey(NamedTuple):
    table_id: str
    hand: int
    attempt: int


@dataclass
class StoredAttempt:
    key: AttemptKey
    seal_hash: bytes
    encoded_seal: bytes
    key_id: str
    ciphertext: bytes = field(repr=False)
    nonces: tuple[bytes, ...] | None = None
    burn: Burn | None = None
    closing: Closing | None = None
    changed_at_ms: int | None = None  # only in a `chain_segment`

    @cached_property
    def seal(self) -> Seal:
        return seal_from_proto(dealing_pb2.Seal.FromString(self.encoded_seal))


def attempt_from_row(table_id: str, row: Any) -> StoredAttempt:
    """The row has the columns of the view `attempts`."""
    key = AttemptKey(table_id, row["hand"], row["attempt"])
    attempt = StoredAttempt(key, row["seal_hash"], row["seal"], row["key_id"], row["ciphertext"])
    if (nonces := row["nonces"]) is not None:
        starts = range(0, len(nonces), NONCE_BYTES)
        attempt.nonces = tuple(nonces[start : start + NONCE_BYTES] for start in starts)
    elif (missing := row["missing"]) is not None:
        attempt.burn = Burn(
            tuple(missing), row["blamed"], row["burn_key_id"], row["burn_signature"]
        )
    if (record_hash := row["record_hash"]) is not None:
        attempt.closing = Closing(
            record_hash, row["voided"], row["closing_key_id"], row["closing_signature"]
        )
    return attempt


@dataclass
class Additions:
    """The attempts that a batch has sealed, has cut or burned, and has closed."""

    sealed: list[StoredAttempt] = field(default_factory=list)
    decided: list[StoredAttempt] = field(default_factory=list)
    closed: list[StoredAttempt] = field(default_factory=list)
