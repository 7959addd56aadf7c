"""What the dealer gives out once play is over: a proof to anyone, an attempt to the auditor."""

from dataclasses import dataclass, field

from greekholdem.fairness.endings import Burn, Closing
from greekholdem.fairness.seal import Seal


@dataclass(frozen=True, slots=True)
class BurnedSeal:
    seal: Seal
    burn: Burn
    secrets: tuple[bytes, ...]


@dataclass(frozen=True, slots=True)
class Proof:
    """The public side of a closed hand's deal. It opens no card of the played deck."""

    burned: tuple[BurnedSeal, ...]
    seal: Seal
    nonces: tuple[bytes, ...]
    leaves: tuple[bytes, ...]
    unplayed_secret: bytes
    closing: Closing

    @property
    def key_ids(self) -> list[str]:
        burned = [signed.key_id for each in self.burned for signed in (each.seal, each.burn)]
        return [*burned, self.seal.key_id, self.closing.key_id]


@dataclass(frozen=True, slots=True)
class Attempt:
    """One seal and what became of it. It has `secrets` only once it is burned or closed."""

    seal: Seal
    burn: Burn | None = None
    nonces: tuple[bytes, ...] | None = None  # None until the cut, which may need no nonce
    closing: Closing | None = None
    secrets: tuple[bytes, ...] = field(default=(), repr=False)
    changed_at_ms: int | None = None  # when it last moved on, by the dealer's database

    @property
    def key_ids(self) -> list[str]:
        return [signed.key_id for signed in (self.seal, self.burn, self.closing) if signed]
