"""Takes every signal over a hand."""

from greekholdem.table.integrity.observation import ObservedHand
from greekholdem.table.integrity.signals import bots, collusion, dumping
from greekholdem.table.integrity.signals.memory import Finding, Memory

# An account is compared with the nearest in style, within these bounds.
NEAR_LOOSENESS = 0.04
NEAR_AGGRESSION = 0.08
MAX_NEIGHBOURS = 50


def take(memory: Memory, hand: ObservedHand, styles: list[bots.Style]) -> list[Finding]:
    """Adds to `styles` those that are due to be compared with other accounts'."""
    return [
        *dumping.take(memory, hand),
        *collusion.take(memory, hand),
        *bots.take(memory, hand, styles),
    ]
