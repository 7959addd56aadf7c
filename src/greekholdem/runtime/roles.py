"""Our roles, and how an identity provider's claims grant them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from greekholdem.runtime.errors import SetupError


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


BACK_OFFICE = frozenset({Role.SUPPORT, Role.FINANCE, Role.AUDITOR, Role.ADMIN})
INTERNAL_ROLES = frozenset({Role.TABLE, Role.SETTLEMENT})

# Only these hold several values in one string. Elsewhere "admin assistant" must not mean "admin".
_SPACE_SEPARATED = ("scope", "scp")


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
        grantable = sorted(set(Role) - INTERNAL_ROLES)
        for name in (name for values in names.values() for name in values.values()):
            if name not in grantable:
                raise SetupError(
                    f"GREEKHOLDEM_JWT_ROLES cannot grant {name!r}: only {', '.join(grantable)}"
                )
        return cls({c: {v: Role(name) for v, name in vs.items()} for c, vs in names.items()})

    def roles(self, claims: Mapping[str, Any]) -> frozenset[Role]:
        return frozenset(
            grants[value]
            for claim, grants in self._grants.items()
            for value in _values(claims, claim)
            if value in grants
        )


OWN_NAMES = RoleMap({"roles": {role.value: role for role in Role}})


def _values(claims: Mapping[str, Any], path: str) -> list[str]:
    """A dot steps into an object, unless it is part of a name, as in https://example.com/roles."""
    match claims.get(path):
        case str(text):
            return text.split() if path in _SPACE_SEPARATED else [text]
        case list(items):
            return [item for item in items if isinstance(item, str)]
    return [
        value
        for name, inner in claims.items()
        if isinstance(inner, dict) and path.startswith(f"{name}.")
        for value in _values(inner, path.removeprefix(f"{name}."))
    ]
