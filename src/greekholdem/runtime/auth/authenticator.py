"""Who is calling. On the public API, identity and roles come from a verified JWT alone."""

import math
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import jwt
import structlog

from greekholdem.runtime.auth.callers import Caller
from greekholdem.runtime.auth.claims import claim_id, claim_values
from greekholdem.runtime.auth.issuers import TrustedIssuer, open_issuers
from greekholdem.runtime.auth.revocations import Revocations
from greekholdem.runtime.auth.token_keys import UnknownKey
from greekholdem.runtime.config.settings import ServiceSettings
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_id

MAX_TOKEN_CHARS = 8192
MAX_CACHED_TOKENS = 20_000
ISSUER_CLOCK_LEAD_S = 30
HASH_CLAIMS = {"device": "device_hash", "address": "address_hash"}

_EMAIL = re.compile(r"[^@]+@[^@]+\.[^@]+")
_HASH = re.compile(r"[A-Za-z0-9+/=_-]{16,128}")  # which no IP address is
_log = structlog.get_logger()


class Authenticator:
    """Checks a token against its issuer's keys, and gives it only what that issuer may grant."""

    def __init__(self, *issuers: TrustedIssuer) -> None:
        self.issuers = issuers
        self.revocations = Revocations()
        self.on_new_token: Callable[[Caller], None] = lambda _: None
        self._verified: dict[str, Caller] = {}
        self._withdrawals = 0
        self._warned_of_addresses = False

    @property
    def operators(self) -> frozenset[str]:
        """The names of all but the house."""
        return frozenset(issuer.operator for issuer in self.issuers if issuer.operator)

    async def identify_patiently(self, token: str) -> Caller:
        """Waits for the provider's keys, if the token names one that may be new."""
        try:
            return self.identify(token)
        except UnknownKey as unknown:
            await unknown.fetched.wait()
        return self.identify(token)

    def identify(self, token: str) -> Caller:
        """Never waits: a token under a key that may be new is refused as UNAVAILABLE."""
        withdrawals = sum(issuer.keys.withdrawals for issuer in self.issuers)
        if self._withdrawals != withdrawals:
            self._withdrawals = withdrawals
            self._verified.clear()
        caller = self._verified.get(token)
        if caller is None:
            caller = self._verify(token)
            if len(self._verified) >= MAX_CACHED_TOKENS:
                self._verified.clear()
            self._verified[token] = caller
            self.on_new_token(caller)
        if caller.expires_at_s <= time.time():
            raise Refusal(Reason.UNAUTHENTICATED, "the token has expired")
        if revoked := self.revocations.refusal_for(caller):
            raise revoked
        return caller

    def _verify(self, token: str) -> Caller:
        if len(token) > MAX_TOKEN_CHARS:
            raise Refusal(Reason.UNAUTHENTICATED, "the token is too long")
        try:
            issuer = self._issuer_of(token)
            key = issuer.keys.key_for(token)
            claims = jwt.decode(
                token,
                key.public,
                algorithms=key.algorithms,
                # An issuer whose clock runs ahead of ours must not lock its users out. This
                # forgives `nbf` alone, since `identify` holds a token to its expiry.
                leeway=ISSUER_CLOCK_LEAD_S,
                options={"require": ["exp"], "verify_iat": False, "verify_aud": False},
            )
            subject = self._subject(issuer, claims)
            roles = issuer.roles.roles(claims)
            lifetime = float(claims["exp"]), _issued_at_s(claims)
            caller = Caller(subject, roles, *lifetime, issuer.operator, _hashes(claims))
            self._warn_of_address(caller, issuer)
            return caller
        except jwt.ExpiredSignatureError:
            raise Refusal(Reason.UNAUTHENTICATED, "the token has expired") from None
        except (jwt.DecodeError, OverflowError, RecursionError, UnicodeError):
            problem = "it is malformed, or not signed by the trusted issuer"
        except jwt.PyJWTError as error:
            problem = str(error)
        except UnknownKey:
            raise
        except Refusal as refusal:
            problem = refusal.message
        raise Refusal(Reason.UNAUTHENTICATED, f"the token is not valid: {problem}")

    def _issuer_of(self, token: str) -> TrustedIssuer:
        """The first that its claims fit. They count only once that issuer's key has signed them."""
        claims = jwt.decode(token, options={"verify_signature": False})
        named = [issuer for issuer in self.issuers if issuer.name == claims.get("iss")]
        if not named:
            raise jwt.InvalidTokenError("its issuer is not trusted")
        meant = [
            issuer
            for issuer in named
            if not issuer.audiences.isdisjoint(claim_values(claims, issuer.audience_claim))
        ]
        if not meant:
            read = " or ".join(sorted({issuer.audience_claim for issuer in named}))
            raise jwt.InvalidTokenError(f"its {read} does not name this room's audience")
        return next((issuer for issuer in meant if claim_id(claims, issuer.id_claim)), meant[0])

    def _subject(self, issuer: TrustedIssuer, claims: dict[str, Any]) -> str:
        if not (own_id := claim_id(claims, issuer.id_claim)):
            raise jwt.InvalidTokenError(f"it has no id in the claim {issuer.id_claim}")
        subject = check_id(issuer.id_claim, issuer.id_prefix + own_id)
        # People often choose their own names, and one who chose "staff:ann" must not become her.
        for other in () if issuer.operator else self.issuers:
            if len(other.id_prefix) > len(issuer.id_prefix) and subject.startswith(other.id_prefix):
                raise jwt.InvalidTokenError("its id begins with another issuer's prefix")
        return subject

    def _warn_of_address(self, caller: Caller, issuer: TrustedIssuer) -> None:
        if not self._warned_of_addresses and _EMAIL.fullmatch(caller.player_id or ""):
            self._warned_of_addresses = True
            _log.warning(
                "a player's id looks like an e-mail address, and other players see it;"
                " GREEKHOLDEM_JWT_ID_CLAIM chooses another claim",
                issuer=issuer.name,
                claim=issuer.id_claim,
            )


def _hashes(claims: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    given = ((kind, claim_id(claims, claim) or "") for kind, claim in HASH_CLAIMS.items())
    return tuple((kind, value) for kind, value in given if _HASH.fullmatch(value))


def _issued_at_s(claims: dict[str, Any]) -> float:
    """A time after the expiry, such as one in milliseconds, would outlast every revocation."""
    stated = claims.get("iat", claims.get("nbf"))
    if isinstance(stated, int | float) and 0 <= stated <= float(claims["exp"]):
        return stated
    return -math.inf


@asynccontextmanager
async def open_authenticator(
    settings: ServiceSettings, *, patient: bool = True
) -> AsyncIterator[Authenticator]:
    async with open_issuers(settings, patient=patient) as issuers:
        yield Authenticator(*issuers)
