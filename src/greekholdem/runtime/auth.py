"""Who is calling. On the public API, identity and roles come from a verified JWT alone."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import jwt

from greekholdem.runtime.errors import Reason, Refusal, SetupError
from greekholdem.runtime.fields import check_id
from greekholdem.runtime.jwks import ProviderKeys
from greekholdem.runtime.roles import OWN_NAMES, Role, RoleMap
from greekholdem.runtime.settings import ServiceSettings
from greekholdem.runtime.token_keys import LOCAL_MARK, FixedKey, TokenKeys

__all__ = ["Authenticator", "Caller", "Role", "open_authenticator"]

MAX_TOKEN_CHARS = 8192
MAX_CACHED_TOKENS = 20_000
ISSUER_CLOCK_LEAD_S = 30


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
    """Checks tokens against the identity provider's keys, or one public key in PEM form."""

    def __init__(
        self, keys: TokenKeys | bytes, issuer: str, audience: str, roles: RoleMap = OWN_NAMES
    ) -> None:
        self._keys = FixedKey(keys) if isinstance(keys, bytes) else keys
        self._issuer = issuer
        self._audience = audience
        self._roles = roles
        self._verified: dict[str, Caller] = {}
        self._withdrawals = self._keys.withdrawals

    async def identify_patiently(self, token: str) -> Caller:
        """Waits for the provider's keys, if the token names one that may be new."""
        try:
            return self.identify(token)
        except Refusal as refusal:
            if refusal.reason is not Reason.UNAVAILABLE:
                raise
        await self._keys.refreshed()
        return self.identify(token)

    def identify(self, token: str) -> Caller:
        """Never waits: a token under a key that may be new is refused as UNAVAILABLE."""
        if self._withdrawals != self._keys.withdrawals:
            self._withdrawals = self._keys.withdrawals
            self._verified.clear()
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
            key = self._keys.key_for(token)
            claims = jwt.decode(
                token,
                key.public,
                algorithms=key.algorithms,
                issuer=self._issuer,
                audience=self._audience,
                # An issuer whose clock runs ahead of ours must not lock its users out. This
                # forgives `nbf` alone, since `identify` holds a token to its expiry.
                leeway=ISSUER_CLOCK_LEAD_S,
                options={"require": ["exp", "sub"], "verify_iat": False},
            )
            subject = check_id("sub", claims["sub"])
            return Caller(subject, self._roles.roles(claims), float(claims["exp"]))
        except jwt.ExpiredSignatureError:
            raise Refusal(Reason.UNAUTHENTICATED, "the token has expired") from None
        except (jwt.DecodeError, OverflowError):
            problem = "it is malformed, or not signed by the trusted issuer"
        except jwt.PyJWTError as error:
            problem = str(error)
        except Refusal as refusal:
            if refusal.reason is Reason.UNAVAILABLE:
                raise
            problem = refusal.message
        raise Refusal(Reason.UNAUTHENTICATED, f"the token is not valid: {problem}")


@asynccontextmanager
async def open_authenticator(
    settings: ServiceSettings, *, patient: bool = True
) -> AsyncIterator[Authenticator]:
    """If `patient`, it waits a while for an identity provider that does not answer."""
    key_file, url = settings.jwt_public_key_file, settings.jwks_url
    roles = RoleMap.parse(settings.jwt_roles) if settings.jwt_roles else OWN_NAMES
    expected = settings.jwt_issuer, settings.jwt_audience, roles
    if key_file and not url:
        pem = key_file.read_bytes()
        if settings.is_deployed and LOCAL_MARK.strip() in pem:
            raise SetupError(
                "GREEKHOLDEM_JWT_PUBLIC_KEY_FILE is a local stack's key, with which anyone who has"
                " that stack's folder is an admin; use your identity provider's"
            )
        yield Authenticator(pem, *expected)
    elif key_file or not url:
        raise SetupError("set either GREEKHOLDEM_JWKS_URL or GREEKHOLDEM_JWT_PUBLIC_KEY_FILE")
    elif not settings.jwt_roles:
        # A provider serves other applications too, whose "admin" is not ours.
        raise SetupError("GREEKHOLDEM_JWKS_URL needs GREEKHOLDEM_JWT_ROLES, to say who may do what")
    else:
        async with ProviderKeys(url, patient=patient) as keys:
            yield Authenticator(keys, *expected)
