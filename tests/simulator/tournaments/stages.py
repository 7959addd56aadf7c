"""The stages of a tournament in which a fault has most to lose, and the rare states of each."""

from enum import Enum

from tests.simulator.rare_states import Rare


class Stage(Enum):
    MOVE = Rare.FAULT_IN_MOVE, Rare.TAKEOVER_IN_MOVE
    ROUND = Rare.FAULT_IN_ROUND, Rare.TAKEOVER_IN_ROUND
    PAYOUT = Rare.FAULT_IN_PAYOUT, Rare.TAKEOVER_IN_PAYOUT

    def __init__(self, fault, takeover):
        self.fault, self.takeover = fault, takeover
