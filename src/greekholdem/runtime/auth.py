"""Who is calling. Identity and roles come from a verified JWT and from nowhere else."""

import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from greekholdem.runtime.errors import Reason, Refusal, SetupError
from greekholdem.runtime.fields import check_id

MAX_TOKEN_CHARS = 8192
MAX_CACHED_TOKENS = 20_000


class Role(StrEnum):
    PLAYER = "player"
    GATEWAY = "gateway"
    CASHIER = "cashier"
    SUPPORT = "support"
    FINANCE = "finance"
    AUDITOR = "auditor"
    ADMIN = "admin"
    TABLE = "table"
    SETTLEMENT = "settlement"


@dataclass(frozen=True, slots=True)
class Caller:
    subject: str
    roles: frozenset[Role]
    expires_at_s: float

    @property
    def player_id(self) -> str | None:
        return self.subject if Role.PLAYER in self.roles else None

    def require(self, roles: frozenset[Role], what: str) -> None:
        if self.roles.isdisjoint(roles):
            wanted = " or ".join(sorted(roles))
            raise Refusal(Reason.FORBIDDEN, f"{what} needs the role {wanted}")


class Authenticator:
    """Checks tokens against the identity provider's public key."""

    def __init__(self, public_key_pem: bytes, issuer: str, audience: str) -> None:
        try:
            key = load_pem_public_key(public_key_pem)
        except (ValueError, UnsupportedAlgorithm):
            raise SetupError("the JWT public key is not a PEM public key") from None
        # The key decides the algorithm. A token's own header never does.
        match key:
            case ed25519.Ed25519PublicKey():
                self._algorithms = ["EdDSA"]
            case ec.EllipticCurvePublicKey():
                self._algorithms = [f"ES{min(key.key_size, 512)}"]
            case rsa.RSAPublicKey():
                self._algorithms = ["RS256", "PS256"]
            case _:
                raise SetupError("the JWT public key must be an Ed25519, ECDSA or RSA key")
        self._key = key
        self._issuer = issuer
        self._audience = audience
        self._verified: dict[str, Caller] = {}

    def identify(self, token: str) -> Caller:
        caller = self._verified.get(token)
        if caller is None:
            caller = self._verify(token)
            if len(self._verified) >= MAX_CACHED_TOKENS:
                self._verified.clear()
            self._verified[token] = caller
        if caller.expires_at_s <= time.time():
            raise Refusal(Reason.UNAUTHENTICATED, "the token has expired")
        return caller

    def _verify(self, token: str) -> Caller:
        if len(token) > MAX_TOKEN_CHARS:
            raise Refusal(Reason.UNAUTHENTICATED, "the token is too long")
        try:
            claims = jwt.decode(
                token,
                self._key,
                algorithms=self._algorithms,
                issuer=self._issuer,
                audience=self._audience,
                # An issuer whose clock runs a second ahead of ours must not lock its users out.
                options={"require": ["exp", "sub"], "verify_iat": False},
            )
            return Caller(check_id("sub", claims["sub"]), _roles(claims), float(claims["exp"]))
        except jwt.ExpiredSignatureError:
            raise Refusal(Reason.UNAUTHENTICATED, "the token has expired") from None
        except (jwt.DecodeError, OverflowError):
            problem = "it is malformed, or not signed by the trusted issuer"
        except jwt.PyJWTError as error:
            problem = str(error)
        except Refusal as refusal:
            problem = refusal.message
        raise Refusal(Reason.UNAUTHENTICATED, f"the token is not valid: {problem}")


def _roles(claims: dict[str, Any]) -> frozenset[Role]:
    named = claims.get("roles")
    names = named if isinstance(named, list) else [named]
    return frozenset(role for role in Role if role in names)
