"""Which operators share the room, and what each does for itself."""

from dataclasses import dataclass

from greekholdem.runtime import room_ids


@dataclass(frozen=True)
class Operators:
    names: frozenset[str] = frozenset()  # all but the house
    with_wallet: frozenset[str] = frozenset()
    with_webhooks: frozenset[str] = frozenset()

    def split(self, player_id: str) -> tuple[str, str]:
        """The player's operator, and its own id for them."""
        return room_ids.split(player_id, self.names)

    def of(self, player_id: str) -> str:
        return self.split(player_id)[0]

    def keep_money_of(self, player_id: str) -> bool:
        return self.of(player_id) in self.with_wallet
