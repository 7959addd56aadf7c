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


@dataclass(frozen=True, slots=True)
class Attempt:
    """One seal and what became of it. It has `secrets` only once it is burned or closed."""

    seal: Seal
    burn: Burn | None = None
    nonces: tuple[bytes, ...] | None = None  # None until the cut, which may need no nonce
    closing: Closing | None = None
    secrets: tuple[bytes, ...] = field(default=(), repr=False)
