"""Money that is deposited and withdrawn with hardly any play between."""

from dataclasses import dataclass

from greekholdem.money import money
from greekholdem.table.integrity.signals.memory import Finding
from greekholdem.v1.integrity_pb2 import SIGNAL_PASS_THROUGH

PERIOD_MS = 30 * 86_400_000
DEFAULT_LEAST = 100_000  # minor units
MAX_STAKED_PERCENT = 20


@dataclass(slots=True)
class Turnover:
    """One player's, in one currency, since a deposit that came after a quiet period."""

    deposited: int = 0
    withdrawn: int = 0
    staked: int = 0
    last_deposit_ms: int = 0

    def deposit(self, amount: int, time_ms: int) -> None:
        if time_ms > self.last_deposit_ms + PERIOD_MS or self.withdrawn >= self.deposited:
            self.deposited = self.withdrawn = self.staked = 0
        self.deposited, self.last_deposit_ms = self.deposited + amount, time_ms


def withdraw(
    turnover: Turnover, player_id: str, currency: str, amount: int, time_ms: int, least: int
) -> Finding | None:
    turnover.withdrawn += amount
    passed = min(turnover.deposited, turnover.withdrawn)
    lately = time_ms <= turnover.last_deposit_ms + PERIOD_MS
    if not lately or passed < least or 100 * turnover.staked >= MAX_STAKED_PERCENT * passed:
        return None
    deposited, staked, withdrawn = (
        money(each, currency) for each in (turnover.deposited, turnover.staked, turnover.withdrawn)
    )
    turnover.deposited, turnover.withdrawn = turnover.deposited - passed, 0
    reason = f"{player_id} deposited {deposited}, staked only {staked}, and withdrew {withdrawn}."
    return Finding(SIGNAL_PASS_THROUGH, [player_id], passed / least, (), reason)
