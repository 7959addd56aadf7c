"""The public keys that tokens are checked with. A key decides its algorithm; a token never does."""

from dataclasses import dataclass
from typing import Protocol, Self

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from greekholdem.runtime.errors import SetupError


@dataclass(frozen=True)
class TokenKey:
    public: ed25519.Ed25519PublicKey | ec.EllipticCurvePublicKey | rsa.RSAPublicKey
    algorithms: tuple[str, ...]

    @classmethod
    def of(cls, key: object) -> Self:
        match key:
            case ed25519.Ed25519PublicKey():
                return cls(key, ("EdDSA",))
            case ec.EllipticCurvePublicKey():
                return cls(key, (f"ES{min(key.key_size, 512)}",))
            case rsa.RSAPublicKey():
                return cls(key, ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"))
        raise SetupError("the JWT public key must be an Ed25519, ECDSA or RSA key")


class TokenKeys(Protocol):
    withdrawals: int  # rises whenever a key stops being trusted

    def key_for(self, token: str) -> TokenKey:
        """Never waits. UNAVAILABLE means that the key may be known after `refreshed`."""

    async def refreshed(self) -> None: ...


class FixedKey:
    withdrawals = 0

    def __init__(self, pem: bytes) -> None:
        try:
            self._key = TokenKey.of(load_pem_public_key(pem))
        except (ValueError, UnsupportedAlgorithm):
            raise SetupError("the JWT public key is not a PEM public key") from None

    def key_for(self, token: str) -> TokenKey:
        return self._key

    async def refreshed(self) -> None:
        pass
