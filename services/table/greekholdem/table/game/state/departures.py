"""Keeps a winner from banking their winnings by leaving and sitting straight back down."""

from dataclasses import dataclass, field

from greekholdem.v1.game_pb2 import TableConfig

MAX_REMEMBERED_PLAYERS = 200


@dataclass(frozen=True, slots=True)
class Departure:
    amount: int
    time_ms: int


@dataclass(slots=True)
class Departures:
    by_player: dict[str, Departure] = field(default_factory=dict)  # longest ago first

    def note(self, player_id: str, departure: Departure, config: TableConfig) -> None:
        self.by_player.pop(player_id, None)
        # An alias's record also stands in for those of the same player's earlier aliases.
        if departure.amount > config.min_buy_in or config.anonymous:
            self.by_player[player_id] = departure
        for oldest in list(self.by_player):
            crowded = len(self.by_player) > MAX_REMEMBERED_PLAYERS
            if not crowded and self.owed(oldest, departure.time_ms, config):
                break
            del self.by_player[oldest]

    def owed(self, player_id: str, now_ms: int, config: TableConfig) -> int:
        """The least that the player must bring back."""
        left = self.by_player.get(player_id)
        return left.amount if left and now_ms < left.time_ms + config.return_window_ms else 0
