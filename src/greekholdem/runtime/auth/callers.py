"""What a verified token, or a service's certificate, says of whoever sent it."""

import math
from dataclasses import dataclass

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal


@dataclass(frozen=True, slots=True)
class Caller:
    subject: str
    roles: frozenset[Role]
    expires_at_s: float
    issued_at_s: float = -math.inf  # a token that does not say is older than any revocation
    operator: str = ""  # whose issuer signed the token, unless that is one of the house's
    hashes: tuple[tuple[str, str], ...] = ()  # of a device and an address, each after its kind

    @property
    def player_id(self) -> str | None:
        return self.subject if Role.PLAYER in self.roles else None

    def require(self, roles: frozenset[Role], what: str) -> None:
        if self.roles.isdisjoint(roles):
            wanted = " or ".join(sorted(roles))
            raise Refusal(Reason.FORBIDDEN, f"{what} needs the role {wanted}")
