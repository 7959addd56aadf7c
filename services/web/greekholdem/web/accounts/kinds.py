"""The two kinds of session that one browser can have."""

from enum import StrEnum

from greekholdem.runtime.auth.roles import BACK_OFFICE, Role


class Kind(StrEnum):
    PLAYER = "player"
    STAFF = "staff"


ROLES = {Kind.PLAYER: frozenset({Role.PLAYER}), Kind.STAFF: BACK_OFFICE | {Role.INTEGRITY}}


def kind_for(path: str) -> Kind:
    return Kind.STAFF if path.startswith("/console") else Kind.PLAYER
