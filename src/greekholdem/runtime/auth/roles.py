"""Our roles, and how an identity provider's claims grant them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from greekholdem.runtime.auth.claims import claim_values
from greekholdem.runtime.errors import SetupError


class Role(StrEnum):
    PLAYER = "player"
    GATEWAY = "gateway"
    CASHIER = "cashier"
    SUPPORT = "support"
    FINANCE = "finance"
    AUDITOR = "auditor"
    ADMIN = "admin"
    INTEGRITY = "integrity"
    TABLE = "table"
    SETTLEMENT = "settlement"
    SCANNER = "scanner"  # the search for cheats, which the settlement service runs


BACK_OFFICE = frozenset({Role.SUPPORT, Role.FINANCE, Role.AUDITOR, Role.ADMIN})
INTERNAL_ROLES = frozenset({Role.TABLE, Role.SETTLEMENT, Role.SCANNER})


class RoleMap:
    """For each claim, the role that each of its values grants. Nothing else grants any."""

    def __init__(self, grants: Mapping[str, Mapping[str, Role]]) -> None:
        self._grants = grants

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            names = TypeAdapter(dict[str, dict[str, str]]).validate_json(text)
        except ValidationError:
            raise SetupError(
                'GREEKHOLDEM_JWT_ROLES must be JSON such as {"groups": {"customers": "player"}}'
            ) from None
        return cls.of(names, "GREEKHOLDEM_JWT_ROLES")

    @classmethod
    def of(cls, names: Mapping[str, Mapping[str, str]], setting: str) -> Self:
        grantable = sorted(set(Role) - INTERNAL_ROLES)
        for name in (name for values in names.values() for name in values.values()):
            if name not in grantable:
                raise SetupError(f"{setting} cannot grant {name!r}: only {', '.join(grantable)}")
        return cls({c: {v: Role(name) for v, name in vs.items()} for c, vs in names.items()})

    @property
    def granted(self) -> frozenset[Role]:
        """Every role that some token could get."""
        return frozenset(role for grants in self._grants.values() for role in grants.values())

    def roles(self, claims: Mapping[str, Any]) -> frozenset[Role]:
        return frozenset(
            grants[value]
            for claim, grants in self._grants.items()
            for value in claim_values(claims, claim)
            if value in grants
        )


OWN_NAMES = RoleMap({"roles": {role.value: role for role in Role}})
