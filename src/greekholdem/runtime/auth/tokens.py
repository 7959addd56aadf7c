"""Stands in for an identity provider on the local stack."""

import time

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import SetupError

DEFAULT_LIFETIME_S = 12 * 3600


class Issuer:
    def __init__(
        self,
        private_key_pem: bytes,
        issuer: str = "greekholdem-local",
        audience: str = "greekholdem",
    ) -> None:
        try:
            key = serialization.load_pem_private_key(private_key_pem, password=None)
        except (ValueError, TypeError):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise SetupError("the token key is not an unencrypted Ed25519 private key in PEM form")
        self._key = key
        self.issuer = issuer
        self.audience = audience

    @staticmethod
    def new_key() -> bytes:
        return Ed25519PrivateKey.generate().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )

    @property
    def public_key_pem(self) -> bytes:
        return self._key.public_key().public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        )

    def token(
        self, subject: str, role: Role, lifetime_s: float = DEFAULT_LIFETIME_S, **others: object
    ) -> str:
        """`others` are further claims. Settlement's token lets it search for cheats as well."""
        claims = {
            "iss": self.issuer,
            "aud": self.audience,
            "sub": subject,
            "roles": [role, Role.SCANNER] if role == Role.SETTLEMENT else [role],
            "iat": time.time(),
            "exp": int(time.time() + lifetime_s),
        }
        return jwt.encode(others | claims, self._key, algorithm="EdDSA")
