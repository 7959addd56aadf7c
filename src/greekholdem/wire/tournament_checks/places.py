"""Each entry gets one place: the one that the rules give, with its prize."""

from collections import deque
from collections.abc import Mapping, Sequence

from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.tournament import places
from greekholdem.tournament.places import Finish
from greekholdem.v1.tournament_log_pb2 import EntryPlaced
from greekholdem.wire.tournament_checks.tables import Entry


class Places:
    def __init__(self, entries: Mapping[int, Entry]) -> None:
        self.given: dict[int, Finish] = {}
        self.prizes: Sequence[int] | None = None  # once they are fixed
        self.paying_out = False  # It was cancelled, and those who remain are placed by chips.
        self._entries = entries
        self._knockouts: deque[dict[int, int]] = deque()
        self._round: dict[int, int] | None = None
        self._due: dict[int, Finish] = {}

    def knock_out(self, stacks: dict[int, int]) -> None:
        """By entry, the chips with which each began the hand."""
        if self._round is not None:
            self._round |= stacks
        elif stacks:
            self._knockouts.append(stacks)

    def change_round(self, in_round: bool) -> None:
        if self._round:
            self._knockouts.append(self._round)
        self._round = {} if in_round else None

    def give(self, placed: EntryPlaced) -> None:
        entry = placed.entry
        if entry in self.given:
            raise CheckFailed(Check.PLACES, f"entry {entry} is placed twice")
        self._due = self._due or {finish.entry: finish for finish in self._next_finishes()}
        if not (due := self._due.pop(entry, None)):
            raise CheckFailed(Check.PLACES, f"entry {entry} is placed before its turn")
        if placed.place != due.place:
            problem = f"entry {entry} is given place {placed.place}, and not {due.place}"
            raise CheckFailed(Check.PLACES, problem)
        if (placed.prize, placed.player_id) != (due.prize, self._entries[entry].player_id):
            raise CheckFailed(Check.PLACES, f"entry {entry} is not paid the prize of its place")
        self.given[entry] = due

    def check_complete(self) -> None:
        if unplaced := self._entries.keys() - self.given.keys():
            raise CheckFailed(Check.PLACES, f"it ends with no place for entry {min(unplaced)}")

    def _next_finishes(self) -> list[Finish]:
        if self.prizes is None:
            return []
        if self._knockouts:
            stacks = self._knockouts.popleft()
            survivors = len(self._entries) - len(self.given) - len(stacks)
            return places.knock_out(stacks, survivors, self.prizes)
        stacks = {number: entry.chips for number, entry in self._entries.items() if entry.chips}
        return places.pay_out(stacks, self.prizes) if self.paying_out or len(stacks) == 1 else []
