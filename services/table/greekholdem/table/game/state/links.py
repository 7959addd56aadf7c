"""Link groups: players of whom no two may sit together."""

from collections.abc import Collection


class Links:
    def __init__(self) -> None:
        self.version = 0
        self._groups: dict[int, Collection[str]] = {}
        self._groups_of: dict[str, set[int]] = {}

    def __bool__(self) -> bool:
        return bool(self._groups)

    def partners(self, player_id: str) -> set[str]:
        groups = self._groups_of.get(player_id, ())
        return {other for group in groups for other in self._groups[group]} - {player_id}

    def put(self, group_id: int, player_ids: Collection[str]) -> None:
        """With no players, the group ends."""
        for player_id in self._groups.pop(group_id, ()):
            self._groups_of[player_id].remove(group_id)
            if not self._groups_of[player_id]:
                del self._groups_of[player_id]
        for player_id in player_ids:
            self._groups[group_id] = player_ids
            self._groups_of.setdefault(player_id, set()).add(group_id)

    def clear(self) -> None:
        self.version, self._groups, self._groups_of = 0, {}, {}
