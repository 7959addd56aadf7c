"""Which hands were allowed, which of them were played hand-for-hand, and who went out together.

It works out for itself when play is hand-for-hand, and does not read the director's word on that.
"""

from dataclasses import dataclass, field


@dataclass
class Hand:
    """From the director's allowing it until the director has its report."""

    commit: int  # that allowed it
    in_round: bool
    started: bool = False
    ended: bool = False
    out: dict = field(default_factory=dict)  # entries, with the chips that each began with


class Rounds:
    def __init__(self, problems):
        self.knockouts = []  # each is all who went out together, the earliest first
        self._hands = {}  # by table
        self._out_in_round = {}
        self._problems = problems

    @property
    def out(self):
        return sum(map(len, self.knockouts))

    @property
    def in_round(self):
        return any(hand.in_round for hand in self._hands.values())

    @property
    def is_quiet(self):
        return not self._hands

    def allow(self, table_id, commit, on_the_bubble):
        earlier = [h for h in self._hands.values() if h.commit < commit or not h.in_round]
        if table_id in self._hands or (on_the_bubble and earlier):
            self._problems.append(f"rounds: table {table_id} may deal before a hand has ended")
        self._hands[table_id] = Hand(commit, on_the_bubble)

    def start(self, table_id):
        if (hand := self._hands.get(table_id)) and not hand.started:
            hand.started = True
        else:
            self._problems.append("rounds: a hand starts that the director has not allowed")

    def end(self, table_id, out):
        hand = self._hands[table_id]
        hand.ended, hand.out = True, out

    def report(self, table_id, cancelled):
        hand = self._hands.pop(table_id)
        if not hand.ended and (hand.started or not cancelled):
            self._problems.append(f"rounds: table {table_id} is reported before its hand ends")
        self._out_in_round |= hand.out
        if self._out_in_round and not self.in_round:
            self.knockouts.append(self._out_in_round)
            self._out_in_round = {}
