"""Where each entry's chips are: at one table by its log, or in transit by the director's."""

from collections import deque
from dataclasses import dataclass, field


@dataclass
class Stack:
    player_id: str
    chips: int
    away: bool = False
    table_id: str = ""  # that has it
    sent_to: deque = field(default_factory=deque)  # tables that have yet to seat it, in order
    drawn: bool = False
    moving: bool = False  # from one table to another


class Chips:
    def __init__(self, starting_stack, problems):
        self.stacks = {}  # by entry, of all that were paid for
        self._starting_stack = starting_stack
        self._problems = problems

    @property
    def in_transit(self):
        return any(stack.moving for stack in self.stacks.values())

    def enter(self, entry, player_id):
        self.stacks[entry] = Stack(player_id, self._starting_stack)

    def send(self, entry, table_id):
        stack = self.stacks[entry]
        stack.sent_to.append(table_id)
        stack.moving, stack.drawn = stack.drawn, True

    def seat(self, table_id, seated, will_play):
        stack = self.stacks[entry := seated.stack.entry]
        if stack.table_id:
            self._problems.append(f"chips: those of entry {entry} are at two tables")
        elif any(s.table_id for s in self.stacks.values() if s.player_id == seated.player_id):
            self._problems.append(f"chips: {seated.player_id} sits twice")
        elif not stack.sent_to or stack.sent_to.popleft() != table_id:
            self._problems.append(f"chips: entry {entry} is seated with no move on record")
        elif (seated.player_id, seated.stack.chips) != (stack.player_id, stack.chips):
            self._problems.append(
                f"chips: entry {entry} had {stack.chips}, and is seated with {seated.stack.chips}"
            )
        elif will_play and seated.stack.away != stack.away:
            self._problems.append(f"away: a move changed whether entry {entry} is away")
        stack.table_id, stack.moving, stack.away = table_id, bool(stack.sent_to), seated.stack.away

    def unseat(self, unseated, may_keep_chips):
        stack = self.stacks[entry := unseated.entry]
        if unseated.chips != stack.chips:
            self._problems.append(f"chips: entry {entry} leaves with others than its own")
        elif unseated.to_table_id != (stack.sent_to[0] if stack.sent_to else ""):
            self._problems.append(f"chips: entry {entry} does not leave for where it was sent")
        elif stack.chips and not unseated.to_table_id and not may_keep_chips:
            self._problems.append(f"chips: those of entry {entry} are at no table")
        stack.table_id = ""

    def end_hand(self, ended):
        """Gives those who went out, with the chips that each began with."""
        for result in ended.results:
            self.stacks[result.sitting].chips = result.stack
        in_play = sum(stack.chips for stack in self.stacks.values())
        if in_play != (due := len(self.stacks) * self._starting_stack):
            self._problems.append(f"chips: {in_play} are in play, and {due} were bought")
        return {result.sitting: -result.net for result in ended.results if not result.stack}
