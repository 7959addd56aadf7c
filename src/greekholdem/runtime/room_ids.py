"""Operators' names, and their players' ids in the room: "acme:ann" is acme's "ann".

Every other id is the house's. No name has a colon, so no two operators' ids can be equal, and the
house's issuers are refused an id that begins as an operator's do.
"""

from collections.abc import Container

HOUSE = "house"
NAME_PATTERN = "^[a-z][a-z0-9-]{0,30}$"
# A client sends this to say that it takes its player's id from the server, and not from the token.
HEADER = "greekholdem-prefixed-ids"


def prefix_of(operator: str) -> str:
    return f"{operator}:"


def split(room_id: str, operators: Container[str]) -> tuple[str, str]:
    """The operator, and its own id for the player."""
    name, colon, own_id = room_id.partition(":")
    return (name, own_id) if colon and name in operators else (HOUSE, room_id)
